"""Scores with their intervals, and scores against speed."""

from collections.abc import Sequence

from harness.errors import HarnessError
from harness.metrics import Metric
from harness.ranking.standings import Board, Standing

from . import charts, url
from .controls import choose_metric, choose_subset, entry_labels
from .markup import heading, notice, remark, show
from .score_tables import directed

_MOST_INTERVALS = 50
_MOST_LABELS = 15


def show_charts(board: Board) -> None:
    if not board.rows:
        raise HarnessError("This dataset has no ranked entry yet. The Submit page adds one.")
    subset, metric = choose_subset(board.subsets), choose_metric(board)
    standings = sorted(
        (s for s in board.standings(subset) if s.summary.metrics[metric.name] is not None),
        key=lambda standing: standing.summary.metrics[metric.name] or 0.0,
        reverse=metric.higher_is_better,
    )
    if not standings:
        notice(f"{metric.label} is undefined here.")
        return
    _show_intervals(board, standings, metric)
    _show_speeds(board, standings, metric)


def _points(board: Board, standings: Sequence[Standing], metric: Metric) -> list[dict[str, object]]:
    labels = entry_labels(board.rows)
    return [
        {
            "entry": labels[standing.row.key],
            "rank": standing.rank,
            "score": standing.summary.metrics[metric.name],
            "link": url.address("entry", board, entry=standing.row.key),
        }
        for standing in standings
    ]


def _show_intervals(board: Board, standings: Sequence[Standing], metric: Metric) -> None:
    shown = standings[:_MOST_INTERVALS]
    points = _points(board, shown, metric)
    for point, standing in zip(points, shown, strict=True):
        # An interval of no width is not drawn.
        bounds = standing.summary.intervals[metric.name] or (point["score"], point["score"])
        point["low"], point["high"] = bounds
    why = shown[-1].summary.no_interval.get(metric.name)
    aid = remark(
        f"The best {len(shown)} of {len(standings)} entries. " * (len(shown) < len(standings)),
        f"There is no interval where {why}. " if why else None,
        "Two entries whose intervals overlap may still differ: a paired test can tell.",
    )
    show(heading(title := "Scores with 95% intervals"), aid)
    charts.draw_chart(points, charts.scores_with_intervals(f"{directed(metric)}, %"), title)


def _show_speeds(board: Board, standings: Sequence[Standing], metric: Metric) -> None:
    points = [
        point | {"speed": speed.items_per_second, "hardware": speed.hardware}
        for point, standing in zip(_points(board, standings, metric), standings, strict=True)
        if (speed := standing.row.speed)
    ]
    aid = "Speed is measured only where the harness runs a system. Compare it on equal hardware."
    show(heading(title := "Score against speed"), remark(aid))
    if not points:
        notice("No entry here has a measured speed.")
        return
    speed_title = f"{board.task.item_nouns[1].capitalize()} a second, of one worker ↑"
    rates = [s.row.speed.items_per_second for s in standings if s.row.speed]
    room = min(rates) / 2, max(rates) * 2
    spec = charts.score_against_speed(
        f"{directed(metric)}, %", speed_title, room, labelled=len(points) <= _MOST_LABELS
    )
    charts.draw_chart(points, spec, title)
