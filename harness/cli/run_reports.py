"""What `harness run` prints for a curve, and for several systems."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from ..blocks import Table
from ..errors import counted
from ..messages import log
from ..ranking.curves import Curve, curve_fields, curve_table
from ..ranking.wording import UNDEFINED, duration_text, memory_text, number_text
from ..registry import get_task
from ..result import Result
from ..store import Entry
from .drawing import print_blocks
from .reports import interval_text, print_result, store_option


def print_run(result: Result, as_json: bool) -> None:
    task, curve = get_task(result.task), Curve(result.name, result.curve)
    if len(curve.points) > 1 and not as_json:
        print_blocks([curve_table(task, [curve], task.metrics[0])])
        print()
    print_result(result, as_json, {"curve": curve_fields(curve)} if result.curve else {})


def print_comparison(results: Sequence[Result]) -> None:
    """Results on one dataset, best first. Where they are stored, their counts give ranks."""
    task, first = get_task(results[0].task), results[0]
    metric = task.metrics[0]
    entries = [Entry(result.entry) for result in results if result.entry]
    is_paired = len({(result.signature, result.items) for result in results}) == 1
    ranks = _ranks(entries) if entries and is_paired and not first.partial else {}
    rows: list[Sequence[str]] = [
        (
            result.name,
            *([str(ranks[result.entry] or UNDEFINED)] if ranks else []),
            number_text(result.metrics[metric.name]),
            interval_text(result, metric.name),
            *_costs(result),
        )
        for result in sorted(results, key=lambda result: metric.loss(result.metrics))
    ]
    score = f"{metric.label} % {'↑' if metric.higher_is_better else '↓'}"
    head = ("System", *["Rank"] * bool(ranks), score, "95% interval")
    title = f"{task.name}/{first.dataset.name}: {counted(first.items, *task.item_nouns)}"
    notes = [
        "A rank is 1 plus the number of systems that a paired test finds better." * bool(ranks),
        "Times are summed over folds and runs. Partial results are never ranked."
        if first.partial
        else "Times are summed over folds and runs.",
        first.dataset.caveat or "",
    ]
    costs = ("Training", "Predicting", "Peak memory")
    tables = [Table(title, (*head, *costs), rows, "\n".join(filter(None, notes)))]
    if curves := [Curve(result.name, result.curve) for result in results if len(result.curve) > 1]:
        tables.insert(0, curve_table(task, curves, metric))
    print_blocks(tables)
    if len(entries) > 1:
        log.info("Stored in %s", ", ".join(dict.fromkeys(str(e.path.parent) for e in entries)))
        command = ["harness", "compare", *map(str, entries[:2]), *store_option(entries[0])]
        log.info("Next: %s", shlex.join(command))


def _ranks(entries: Sequence[Entry]) -> dict[Path | None, int | None]:
    from ..ranking.rows import read_row
    from ..ranking.standings import rank_rows

    standings = rank_rows(get_task(entries[0].task), list(map(read_row, entries)), None)
    return {standing.row.entry.path: standing.rank for standing in standings}


def _costs(result: Result) -> tuple[str, str, str]:
    made = result.provenance
    if made is None:
        return UNDEFINED, UNDEFINED, UNDEFINED
    training = duration_text(made.training_seconds) if made.training_seconds else UNDEFINED
    return training, duration_text(made.predicting_seconds), memory_text(made.peak_memory_mib)
