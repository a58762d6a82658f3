"""Scores against the budget of training data, with a link to the ranking at each budget."""

from harness.errors import HarnessError
from harness.ranking.curve_plot import curve_chart
from harness.ranking.curves import curve_table, stored_curves
from harness.ranking.standings import Board

from . import charts, url
from .controls import choose_metric
from .markup import cell, head, heading, remark, show, table, tag
from .reading import current_boards

_MOST_LINES = 10


def show_curves(board: Board) -> None:
    task, boards = board.task, current_boards()
    if not (found := stored_curves(boards, task, board.dataset)):
        raise HarnessError(
            "This dataset has no curve yet. `harness run --budget` runs a system that learns at "
            "several amounts of training data."
        )
    metric = choose_metric(board)
    curves = sorted(found.values(), key=lambda curve: metric.loss(curve.points[-1].metrics))
    rankings = [
        (" " if index == 0 else " · ", url.link(f"{budget:,}", "", ranked))
        for index, (budget, ranked) in enumerate(boards.by_budget(task.name, board.dataset).items())
    ]
    show(
        heading(title := f"{metric.label} against training {task.budgeting.nouns[1]}"),
        remark(
            f"The chart has the best {_MOST_LINES} of {len(curves)}. "
            * (len(curves) > _MOST_LINES),
            "Entries are ranked at equal budgets:",
            *(part for ranking in rankings for part in ranking),
        ),
    )
    charts.draw_chart(*curve_chart(task, curves[:_MOST_LINES], metric), title)
    figures = curve_table(task, curves, metric)
    heads = [head(figures.columns[0]), *(head(c, kind="number") for c in figures.columns[1:])]
    rows = [
        tag("tr", cell(name, kind="name"), *(cell(score, kind="number") for score in scores))
        for name, *scores in figures.rows
    ]
    show(table(heads, rows, "snug"), remark(figures.note) if figures.note else None)
