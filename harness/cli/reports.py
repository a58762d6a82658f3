"""Results and entries as tables."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..blocks import Table
from ..dataset import About
from ..errors import HarnessError, InputError, counted
from ..messages import log
from ..ranking.facts import budget_text, costs
from ..ranking.origin import origin_text
from ..ranking.wording import NOT_STATED, UNDEFINED, label_text, number_text
from ..registry import get_task
from ..result import Result, Summary
from ..store import DEFAULT_STORE, Entry
from ..submission import Submission
from .drawing import print_blocks, print_json


def print_result(result: Result, as_json: bool, more: Mapping[str, object] = {}) -> None:
    entry = Entry(result.entry) if result.entry else None
    if as_json:
        print_json(result.model_dump(mode="json") | {"entry": result.entry, **more})
    else:
        print_blocks(list(_result_tables(result, entry)))
    if entry:
        log.info("Stored in %s", entry.path)
        log.info("Next: %s", shlex.join(["harness", "errors", str(entry), *store_option(entry)]))


def store_option(entry: Entry) -> list[str]:
    root = entry.path.parents[2]
    return [] if root == Path(DEFAULT_STORE) else ["--submissions", str(root)]


def print_entry(entry: Entry, as_json: bool) -> None:
    submission, result = entry.submission(), entry.result()
    if as_json:
        print_json({**(result.model_dump(mode="json") if result else {}), "submission": submission})
        return
    scores = list(_result_tables(result, entry)) if result else []
    print_blocks([*scores, Table("About the entry", ("", ""), list(_facts(submission, result)))])


def print_entries(entries: Sequence[Entry], as_json: bool) -> None:
    columns = ("Entry", "Metric", "%", "95% interval", "Origin")
    print_blocks([Table("", columns, [(str(e), *_headline(e)) for e in entries])], as_json)


def about_table(title: str, about: About, *more: tuple[str, str]) -> Table:
    rows = [
        ("What", about.description),
        ("Licence", about.licence or NOT_STATED),
        ("Citation", about.citation or NOT_STATED),
        ("Note", about.caveat or ""),
        *more,
    ]
    return Table(title, ("", ""), [row for row in rows if row[1]])


def _headline(entry: Entry) -> tuple[str, str, str, str]:
    try:
        submission, result = entry.submission(), entry.result()
        if result is None:
            return "", "", "", origin_text(submission, result)
        metric = get_task(result.task).metrics[0]
    except HarnessError as error:
        return "", "", "", f"damaged: {error}"
    origin = origin_text(submission, result) + ("; partial" if result.partial else "")
    score = number_text(result.metrics.get(metric.name))
    return metric.label, score, interval_text(result, metric.name), origin


def _result_tables(result: Result, entry: Entry | None) -> Iterator[Table]:
    task = get_task(result.task)
    metrics = [metric for metric in task.metrics if metric.name in result.metrics]
    if not metrics:
        raise InputError("The result has none of the task's metrics. `harness rescore` mends it.")
    columns = {
        "Metric": [f"{m.label} {'↑' if m.higher_is_better else '↓'}" for m in metrics],
        "%": [number_text(result.metrics[m.name]) for m in metrics],
        "95% interval": [interval_text(result, m.name) for m in metrics],
    }
    if result.runs > 1:
        columns["sd of runs"] = [number_text(result.run_sd[m.name]) for m in metrics]
    if (folds := result.folds) and len(folds.scores) > 1:
        columns[f"{len(folds.scores)} folds, mean ± sd"] = [
            f"{number_text(folds.mean[m.name])} ± {number_text(folds.sd[m.name])}".replace(
                "– ± ", ""
            )
            for m in metrics
        ]
    columns["Size"] = [f"{result.sizes[m.name]:,}" if m.size else "" for m in metrics]
    size = [counted(result.items, *task.item_nouns)]
    if result.dataset.group_noun != task.item_nouns[0]:
        size.append(counted(result.groups, result.dataset.group_noun))
    if result.runs > 1:
        size.append(f"mean of {result.runs} runs")
    who = f"{entry.submission().name or entry.path.name} on " if entry else ""
    title = f"{who}{result.task}/{result.dataset.name}: {', '.join(size)}"
    yield Table(title, list(columns), list(zip(*columns.values(), strict=True)))
    if result.by_subset:
        yield _subset_table(result)
    yield Table("", ("", ""), list(_notes(result, entry)))


def _subset_table(result: Result) -> Table:
    task = get_task(result.task)
    primary, others = task.metrics[0], [metric for metric in task.metrics[1:] if metric.headline]
    rows: list[Sequence[str | int]] = [
        (
            name,
            summary.items,
            number_text(summary.metrics[primary.name]),
            interval_text(summary, primary.name),
            *(number_text(summary.metrics[metric.name]) for metric in others),
        )
        for name, summary in result.by_subset.items()
    ]
    head = ("Subset", task.item_nouns[1].capitalize(), primary.label, "95% interval")
    return Table("", (*head, *(metric.label for metric in others)), rows)


def _notes(result: Result, entry: Entry | None) -> Iterator[tuple[str, str]]:
    task = get_task(result.task)
    if result.partial:
        total = counted(result.dataset.items, *task.item_nouns)
        yield "Partial", f"{result.items:,} of {total}, so it is never ranked"
    if result.missing:
        yield "Missing", f"{counted(result.missing, 'output')}, scored as empty"
    if result.failed:
        yield "Failed", f"{counted(result.failed, 'output')}, scored as empty"
    if result.no_interval:
        name, reason = next(iter(result.no_interval.items()))
        label = next((metric.label for metric in task.metrics if metric.name == name), name)
        yield "No interval", f"{label}: {reason}"
    if result.budget:
        yield "Budget", budget_text(result.budget)
    if result.provenance:
        yield from costs(result.provenance)
    if result.options:
        yield "Options", _listed(result.options)
    if result.dataset.caveat:
        yield "Note", result.dataset.caveat
    if entry:
        yield "Origin", origin_text(entry.submission(), result)
    yield "Signature", result.signature


def _facts(submission: Submission, result: Result | None) -> Iterator[tuple[str, str]]:
    yield "Origin", origin_text(submission, result)
    for key, value in submission.disclosures.model_dump(exclude={"training"}).items():
        if isinstance(value, bool):
            value = "yes" if value else "no"
        text = ", ".join(value) if isinstance(value, list) else value
        yield label_text(key), text or NOT_STATED
    if submission.system:
        yield "System", _listed(submission.system.model_dump(exclude_defaults=True))
    if result and (made := result.provenance):
        yield "Settings", _listed({**made.settings, **made.details, "seed": made.seed})
        if made.real_time_factor is not None:
            yield "Real-time factor", f"{made.real_time_factor:.3g}"
        yield "Hardware", " | ".join(made.hardware)
        yield "Versions", _listed(made.versions)


def _listed(values: dict[str, object] | dict[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items())


def interval_text(summary: Summary, metric: str) -> str:
    bounds = summary.intervals.get(metric)
    return " – ".join(map(number_text, bounds)) if bounds else UNDEFINED
