"""`harness compare`, `export` and `curves`."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option
from typer.core import TyperCommand

from ..errors import counted
from ..messages import log
from ..ranking.wording import UNDEFINED, number_text, p_text, setting_text
from . import options as o

if TYPE_CHECKING:
    from ..blocks import Table
    from ..ranking.comparison import Comparison, MetricComparison

_LISTS = ("--entries", "--subsets", "--metrics")


class WithLists(TyperCommand):
    """Reads `--entries a b`, where the parser itself knows only `--entries a --entries b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            goes_on = len(spelled) > 1 and spelled[-2] in _LISTS and not word.startswith("-")
            spelled += [spelled[-2], word] if goes_on else [word]
        return super().parse_args(ctx, spelled)


def compare(
    first: Annotated[str, Argument(help="An entry, by name or folder.")],
    second: Annotated[str, Argument(help="The entry that is subtracted from it.")],
    subset: Annotated[str | None, Option(metavar="NAME", help="Only this subset.")] = None,
    top: Annotated[int, Option(min=0, help="How many differing items to name.")] = 10,
    submissions: o.Submissions = o.DEFAULT_STORE,
    json: o.Json = False,
) -> None:
    """Test the differences between two entries."""
    from ..ranking import comparison
    from .drawing import print_blocks, print_json

    compared = comparison.compare(first, second, subset=subset, submissions=submissions)
    if json:
        print_json(compared.to_dict(top))
    else:
        print_blocks(list(_comparison_tables(compared, top)))


def export(
    task: o.Task,
    dataset: Annotated[
        str | None, Option(metavar="NAME|PATH", help="Needed where several have entries.")
    ] = None,
    budget: Annotated[
        int | None, Option(help="Of entries at several budgets; by default the largest.")
    ] = None,
    format: Annotated[
        Literal["csv", "markdown", "latex", "json"] | None,
        Option(help="By default, that of --out, or markdown."),
    ] = None,
    entries: Annotated[
        list[str] | None, Option(metavar="ENTRY...", help="By default, every ranked entry.")
    ] = None,
    subsets: Annotated[
        list[str] | None, Option(metavar="NAME...", help="`all`, the default, is the dataset.")
    ] = None,
    metrics: Annotated[
        list[str] | None, Option(metavar="NAME...", help="Or `all`. By default, the main ones.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="ENTRY", help="Mark significant differences from this entry.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the table there.")] = None,
    submissions: o.Submissions = o.DEFAULT_STORE,
) -> None:
    """Make a table for a paper or a spreadsheet."""
    from ..ranking import exporting

    text = exporting.export(
        task,
        dataset,
        budget=budget,
        format=format,
        entries=_split(entries),
        subsets=_split(subsets),
        metrics=_split(metrics),
        baseline=baseline,
        out=out,
        submissions=submissions,
    )
    if out is None:
        sys.stdout.write(text)
    else:
        log.info("Wrote %s", out)


def curves(
    task: o.Task,
    dataset: Annotated[
        str | None, Option(metavar="NAME|PATH", help="Needed where several have curves.")
    ] = None,
    entries: Annotated[
        list[str] | None, Option(metavar="ENTRY...", help="By default, every curve.")
    ] = None,
    metric: Annotated[str | None, Option(help="By default, the primary one.")] = None,
    plot: o.Plot = None,
    submissions: o.Submissions = o.DEFAULT_STORE,
    json: o.Json = False,
) -> None:
    """Show stored scores against the budget of training data."""
    from ..ranking import curve_lookup
    from ..ranking.comparison import metric_named
    from ..ranking.curves import curve_fields, curve_table
    from ..registry import get_task
    from .drawing import print_blocks, print_json

    found = curve_lookup.curves(
        task, dataset, entries=_split(entries), metric=metric, plot=plot, submissions=submissions
    )
    if json:
        print_json({curve.name: curve_fields(curve) for curve in found})
    else:
        definition = get_task(task)
        print_blocks([curve_table(definition, found, metric_named(definition, metric))])
    if plot:
        log.info("Wrote %s", plot)


def _split(values: Sequence[str] | None) -> list[str]:
    """Commas part names too. One with a space after it, as in `Whisper, tidied`, is in a name."""
    return [name for value in values or () for name in re.split(r",(?! )", value) if name]


def _comparison_tables(compared: "Comparison", top: int) -> Iterator["Table"]:
    from ..blocks import Table

    task, rows = compared.task, (compared.first, compared.second)
    size = counted(compared.first.summary(compared.subset).items, *task.item_nouns)
    where = f"{task.name}/{compared.first.entry.dataset}"
    where += "" if compared.subset is None else f", subset {compared.subset}"
    names = [
        (label, row.name + (f" (mean of {row.result.runs} runs)" if row.result.runs > 1 else ""))
        for label, row in zip("AB", rows, strict=True)
    ]
    yield Table(f"{where}: {size}", ("", ""), names)
    head = ("Metric", "A %", "B %", "A − B", "95% interval", "p", "Better")
    yield Table("", head, list(map(_metric_line, compared.metrics.values())))
    if top:
        items = [
            (item.id, number_text(item.first), number_text(item.second), f"{item.effect:.4f}")
            for item in compared.items(top=top)
        ]
        title = f"{task.item_nouns[1].capitalize()} that move {task.metrics[0].label} most"
        yield Table(title, ("Id", "A %", "B %", "Points of A − B"), items)
    yield Table("", ("", ""), list(_notes(compared)))


def _metric_line(found: "MetricComparison") -> Sequence[str]:
    label = f"{found.metric.label} {'↑' if found.metric.higher_is_better else '↓'}"
    scores = label, number_text(found.first), number_text(found.second)
    if (difference := found.difference) is None:
        return *scores, UNDEFINED, UNDEFINED, UNDEFINED, ""
    bounds = difference.interval
    interval = f"({', '.join(map(number_text, bounds))})" if bounds else UNDEFINED
    better = {"first": "A", "second": "B", None: ""}[found.better]
    return *scores, number_text(difference.value), interval, p_text(difference.p), better


def _notes(compared: "Comparison") -> Iterator[tuple[str, str]]:
    from ..ranking.significance import name_of_tests
    from ..statistics import FEWEST_GROUPS

    result = compared.first.result
    for setting in compared.unequal_settings:
        values = f"A {setting_text(setting.first)}, B {setting_text(setting.second)}"
        yield "Unequal", f"{setting.name}: {values}"
    exact = {found.difference.exact for found in compared.metrics.values() if found.difference}
    noun = result.dataset.group_noun
    yield "Test", f"two-sided {name_of_tests(exact, noun)}, each metric on its own"
    if True in exact:
        yield "No interval", f"where a metric rests on under {counted(FEWEST_GROUPS, noun)}"
    if result.partial:
        total = counted(result.dataset.items, *compared.task.item_nouns)
        yield "Partial", f"both cover the same {result.items:,} of {total}"
    if result.dataset.caveat:
        yield "Note", result.dataset.caveat
    yield "Signature", result.signature
