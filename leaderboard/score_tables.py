"""Scores as HTML tables: of ranked entries, of one result, and as papers report them."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from harness.errors import counted, shorten
from harness.metrics import Metric
from harness.ranking.reported import ReportedRow, ReportedTable
from harness.ranking.rows import Row, distinct_names
from harness.ranking.standings import Board, Standing
from harness.ranking.wording import NOT_STATED, UNDEFINED, label_text, number_text, setting_text
from harness.result import Result, Summary
from harness.task import AnyTask

from . import url
from .markup import cell, head, heading, remark, table, tag


def directed(metric: Metric) -> str:
    return f"{metric.label}\N{NO-BREAK SPACE}{'↑' if metric.higher_is_better else '↓'}"


def interval(summary: Summary, metric: Metric) -> str:
    bounds = summary.intervals.get(metric.name)
    return " – ".join(map(number_text, bounds)) if bounds else ""


def speed_text(row: Row) -> str:
    if (speed := row.speed) is None:
        return UNDEFINED
    return (
        f"{speed.items_per_second:,.0f}"
        if speed.items_per_second >= 100
        else f"{speed.items_per_second:.3g}"
    )


def standings_table(
    board: Board, standings: Sequence[Standing], metrics: Sequence[Metric]
) -> Markup:
    has_speed = any(row.speed for row in board.rows)
    names = distinct_names(board.rows)
    heads = [
        head("Rank", kind="number"),
        head("Entry"),
        *(head(directed(metric), kind="number") for metric in metrics),
        *[head(f"{board.task.item_nouns[1].capitalize()}/s\N{NO-BREAK SPACE}↑", kind="number")]
        * has_speed,
        *(head(label_text(name)) for name in board.setting_names),
        *map(head, ("Origin", "Training data", "Tuned on test")),
    ]
    rows = (
        tag("tr", *_standing_cells(board, held, metrics, has_speed, names[held.row.key]))
        for held in standings
    )
    return table(heads, rows, "standings")


def _standing_cells(
    board: Board, standing: Standing, metrics: Sequence[Metric], has_speed: bool, name: str
) -> Iterator[Markup]:
    row, stated = standing.row, standing.row.disclosures
    yield cell(standing.rank or UNDEFINED, kind="number rank")
    about = shorten(stated.description or authors_of(row) or "", 70)
    if row.empty_outputs:
        about = f"{counted(row.empty_outputs, 'output')} missing or failed. {about}"
    yield cell(url.link(name, "entry", board, entry=row.key), below=about, kind="name")
    for metric in metrics:
        yield score_cell(standing.summary, metric, is_primary=metric is board.task.metrics[0])
    if has_speed:
        factor = row.speed and row.speed.real_time_factor
        yield cell(speed_text(row), below=factor and f"RTF {factor:.3g}", kind="number")
    yield from (_stated_cell(row.settings[key]) for key in board.setting_names)
    yield cell(row.origin.status, below=row.origin.text, kind="origin")
    yield from map(_stated_cell, (stated.training_data, stated.tuned_on_test))


def authors_of(row: Row) -> str | None:
    authors = row.disclosures.authors
    return ", ".join(authors) if isinstance(authors, list) else authors


def _stated_cell(value: object) -> Markup:
    text = shorten(setting_text(value), 60)
    return cell(text, kind="unstated" if text == NOT_STATED else "")


def score_cell(summary: Summary, metric: Metric, *, is_primary: bool = False) -> Markup:
    spread = summary.run_sd.get(metric.name)
    return cell(
        number_text(summary.metrics.get(metric.name)),
        None if spread is None else tag("i", f" ±{number_text(spread)}"),
        below=interval(summary, metric),
        kind="number primary" if is_primary else "number",
    )


def result_table(task: AnyTask, result: Result) -> Markup:
    """Every metric, overall and for each subset."""
    columns: list[tuple[str, Summary]] = [("All", result), *result.by_subset.items()]
    heads = (
        head(name, below=f"{summary.items:,} {task.item_nouns[summary.items != 1]}", kind="number")
        for name, summary in columns
    )
    rows = (
        tag(
            "tr",
            cell(directed(metric)),
            *(score_cell(own, metric, is_primary=own is result) for _, own in columns),
        )
        for metric in task.metrics
    )
    return tag("div", table([head("Metric, %"), *heads], rows, "snug"), reading_aid(task, result))


def reading_aid(task: AnyTask, summary: Summary) -> Markup:
    why = summary.no_interval.get(task.metrics[0].name)
    return remark(
        "Scores are percentages, with a 95% interval beneath. ± is the standard deviation "
        "between runs, which the interval leaves out. ↓ lower is better, ↑ higher is better.",
        why and f" {task.metrics[0].label} has no interval here: {why}.",
    )


def reported_table(reported: ReportedTable, task: AnyTask, subset: str | None) -> Markup | None:
    """None where the paper gives nothing for this subset."""
    rows = [row for row in reported.rows if row.scores(subset)]
    if not rows:
        return None
    # A float forgets the zeros that the paper printed.
    digits = 1 + any(round(v, 1) != v for row in rows for v in row.scores(subset).values())
    if budgets := sorted({row.budget for row in rows if row.budget}):
        primary, points = task.metrics[0], {(row.system, row.budget): row for row in rows}
        corner = f"{directed(primary)} by {task.budgeting.nouns[1]}, as reported"
        labels = [f"{budget:,}" for budget in budgets]
        lines = [
            (name, [(points.get((name, b), ReportedRow(name, {})), primary) for b in budgets])
            for name in dict.fromkeys(row.system for row in rows)
        ]
    else:
        metrics = [m for m in task.metrics if any(m.name in row.scores(subset) for row in rows)]
        corner, labels = "System, as reported", list(map(directed, metrics))
        lines = [(row.system, [(row, metric) for metric in metrics]) for row in rows]
    heads = [head(corner), *(head(label, kind="number") for label in labels)]
    drawn = (
        tag("tr", cell(name), *(_reported_cell(*figure, subset, digits) for figure in figures))
        for name, figures in lines
    )
    title = heading(reported.corpus + (f", {subset}" if subset else ""), 4)
    return tag("div", title, table(heads, drawn, "snug"))


def _reported_cell(row: ReportedRow, metric: Metric, subset: str | None, digits: int) -> Markup:
    score = row.scores(subset).get(metric.name)
    spread = None if subset else row.fold_sd.get(metric.name)
    return cell(
        UNDEFINED if score is None else f"{score:.{digits}f}",
        below=spread and f"sd of folds {spread}",
        kind="number",
    )
