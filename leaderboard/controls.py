"""Choices that several pages offer."""

from collections.abc import Sequence

from harness.errors import HarnessError
from harness.messages import printable
from harness.metrics import Metric
from harness.ranking.rows import Row, distinct_names
from harness.ranking.standings import Board

from . import url
from .reading import scored_rows


def choose_subset(subsets: Sequence[str], drops: Sequence[str] = ()) -> str | None:
    if not subsets:
        return None
    options = {"": "all"} | {name: name for name in subsets}
    return url.choice("Subset", "subset", options, drops=drops, width=140) or None


def choose_metric(board: Board) -> Metric:
    metrics = {metric.name: metric for metric in board.task.metrics}
    labels = {name: metric.label for name, metric in metrics.items()}
    return metrics[url.choice("Metric", "metric", labels, width=200)]


def choose_entry(board: Board, drops: Sequence[str] = ()) -> Row:
    if not (rows := scored_rows(board)):
        raise HarnessError("This dataset has no scored entry yet. The Submit page adds one.")
    return board.row(url.choice("Entry", "entry", entry_labels(rows), drops=drops, width=200))


def entry_labels(rows: Sequence[Row]) -> dict[str, str]:
    return {key: printable(name) for key, name in distinct_names(rows).items()}
