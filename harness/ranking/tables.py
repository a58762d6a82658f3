"""A table for a paper: chosen entries, ranked and tested among themselves only."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError, name_some
from ..metrics import Metric
from ..task import AnyTask
from .comparison import counts_of, metric_named
from .rows import Row
from .samples import Sample, samples_of
from .significance import Difference, holm, paired_difference
from .standings import Board, Standing, rank_rows

ALL = "all"
"""Among subsets, the whole dataset. Among metrics, every one."""

Column = tuple[str | None, str]
"""A subset and a metric's name."""


@dataclass(frozen=True)
class Contrast:
    """An entry minus the baseline."""

    difference: Difference
    p_holm: float
    """Corrected among the entries of its column."""


@dataclass(frozen=True, eq=False)
class ResultTable:
    task: AnyTask
    subsets: Sequence[str | None]
    metrics: Sequence[Metric]
    standings: dict[str | None, list[Standing]]
    """By subset."""
    baseline: Row | None
    contrasts: dict[tuple[Row, Column], Contrast]

    @property
    def leading(self) -> list[Standing]:
        """The first subset's standings, which set the order of the rows."""
        return self.standings[self.subsets[0]]

    @property
    def rows(self) -> list[Row]:
        return [standing.row for standing in self.leading]

    @property
    def signature(self) -> str:
        return self.rows[0].result.signature

    def contrast(self, row: Row, subset: str | None, metric: Metric) -> Contrast | None:
        return self.contrasts.get((row, (subset, metric.name)))


def result_table(
    board: Board,
    entries: Sequence[str] = (),
    subsets: Sequence[str] = (),
    metrics: Sequence[str] = (),
    baseline: str | None = None,
) -> ResultTable:
    """`entries` and `baseline` are rows' keys. By default: all ranked entries, the whole dataset
    and the headline metrics."""
    base = None if baseline is None else _ranked_row(board, baseline)
    chosen = [_ranked_row(board, key) for key in entries] or board.rows
    rows = list(dict.fromkeys([*chosen, base] if base else chosen))
    if not rows:
        raise InputError(
            f"{board.task.name}/{board.dataset} has no entry that can be ranked. "
            "`harness show` lists the store."
        )
    parts = list(dict.fromkeys(_subset_named(board, name) for name in subsets)) or [None]
    shown = _metrics_named(board.task, metrics)
    return ResultTable(
        board.task,
        parts,
        shown,
        {subset: rank_rows(board.task, rows, subset) for subset in parts},
        base,
        _contrasts(rows, base, parts, shown) if base else {},
    )


def _ranked_row(board: Board, key: str) -> Row:
    faults = {apart.row.key: apart.reason for apart in board.unranked}
    faults |= {waiting.entry.path.name: "it waits to be run" for waiting in board.waiting}
    faults |= {damaged.entry.path.name: damaged.error.rstrip(".") for damaged in board.damaged}
    if key in faults:
        raise InputError(f"Leave out {key}, which is not ranked: {faults[key]}.")
    return board.row(key)


def _subset_named(board: Board, name: str) -> str | None:
    if name in board.subsets:
        return name
    if name != ALL:
        choices = name_some([ALL, *board.subsets], 20)
        raise InputError(f"{board.dataset} has no subset {name!r}. Choose among {choices}.")
    return None


def _metrics_named(task: AnyTask, names: Sequence[str]) -> list[Metric]:
    if list(names) == [ALL]:
        return list(task.metrics)
    usual = [task.metrics[0], *(metric for metric in task.metrics[1:] if metric.headline)]
    return [metric_named(task, name) for name in dict.fromkeys(names)] or usual


def _contrasts(
    rows: Sequence[Row], baseline: Row, subsets: Sequence[str | None], metrics: Sequence[Metric]
) -> dict[tuple[Row, Column], Contrast]:
    base = _samples(baseline, subsets, metrics)
    columns: dict[Column, dict[Row, Difference]] = {column: {} for column in base}
    for row in (row for row in rows if row is not baseline):
        for column, sample in _samples(row, subsets, metrics).items():
            if difference := paired_difference(sample, base[column]):
                columns[column][row] = difference
    return {
        (row, column): Contrast(found[row], float(p))
        for column, found in columns.items()
        for row, p in zip(found, holm([d.p for d in found.values()]), strict=True)
    }


def _samples(
    row: Row, subsets: Sequence[str | None], metrics: Sequence[Metric]
) -> dict[Column, Sample]:
    counts = counts_of(row)
    return {
        (subset, metric.name): sample
        for subset in subsets
        for metric, sample in zip(metrics, samples_of(counts, metrics, subset), strict=True)
    }
