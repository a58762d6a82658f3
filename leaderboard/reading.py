"""What the pages read, kept between views until its files change. Nothing is downloaded."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from harness.blocks import Block
from harness.catalog import load_dataset
from harness.dataset import Dataset
from harness.downloads import offline
from harness.errors import HarnessError
from harness.ranking.comparison import Comparison, ItemDifference, compare_rows
from harness.ranking.evidence import file_stamp
from harness.ranking.rows import Row
from harness.ranking.standings import Board, Boards, load_boards, store_stamp
from harness.scoring import Scored
from harness.upkeep import DatasetFinder, derive

from .hosting import hosting

_TOP_PATTERNS = 15


def current_boards() -> Boards:
    store = hosting().store
    return _boards(str(store.root), store_stamp(store))


def dataset_of(board: Board, row: Row | None = None) -> Dataset[Any, Any]:
    """The dataset that an entry was scored on, by default that of the ranking."""
    names = [source.name for source in board.task.datasets]
    if row is None and (board.rows or board.dataset not in names):
        row = next(iter(scored_rows(board)), None)
    digest = row.result.dataset.digest if row else None
    try:
        return _dataset(board.task.name, board.dataset, digest, row)
    except (HarnessError, OSError):
        source = base if (base := board.dataset.partition("+")[0]) in names else "PATH"
        raise HarnessError(
            f"The dataset {board.dataset} is not at hand, and the board downloads nothing. Where "
            f"it is served, run `harness data fetch --task {board.task.name} --dataset {source}`."
        ) from None


def scored_rows(board: Board) -> list[Row]:
    """The ranked entries, best first, and then the others."""
    return [*(held.row for held in board.standings()), *(held.row for held in board.unranked)]


def outputs_of(row: Row, dataset: Dataset[Any, Any]) -> Scored:
    return _outputs(_stamp(row), row, dataset)


def patterns_of(row: Row, scored: Scored, run: int) -> Sequence[Block]:
    return _patterns(_stamp(row), run, scored)


def comparison_of(first: Row, second: Row, subset: str | None) -> Comparison:
    return _comparison(_stamp(first), _stamp(second), subset, first, second)


def differences_of(comparison: Comparison, metric: str) -> list[ItemDifference]:
    stamps = _stamp(comparison.first), _stamp(comparison.second)
    return _differences(stamps, comparison.subset, metric, comparison)


def _stamp(row: Row) -> str:
    return ascii([(path, file_stamp(path)) for path in sorted(row.entry.path.glob("*"))])


# Streamlit leaves arguments that begin with an underscore out of the key.


@st.cache_resource(max_entries=1, show_spinner=False)
def _boards(root: str, stamp: str) -> Boards:
    return load_boards(root)


@st.cache_resource(max_entries=4, show_spinner="Reading the dataset")
def _dataset(task: str, name: str, digest: str | None, _row: Row | None) -> Dataset[Any, Any]:
    with offline():
        return DatasetFinder().find(_row.entry, _row.result) if _row else load_dataset(task, name)


@st.cache_resource(max_entries=6, show_spinner="Reading the outputs")
def _outputs(stamp: str, _row: Row, _dataset: Dataset[Any, Any]) -> Scored:
    with offline():
        return derive(_row.entry, _row.result, DatasetFinder(_dataset))


@st.cache_resource(max_entries=32, show_spinner="Counting the errors")
def _patterns(stamp: str, run: int, _scored: Scored) -> Sequence[Block]:
    return _scored.task.analyse(_scored.examples, _scored.adjusted[run - 1], _TOP_PATTERNS)


@st.cache_resource(max_entries=4, show_spinner=False)
def _comparison(
    first: str, second: str, subset: str | None, _first: Row, _second: Row
) -> Comparison:
    return compare_rows(_first, _second, subset)


@st.cache_resource(max_entries=4, show_spinner="Comparing the items")
def _differences(
    stamps: tuple[str, str], subset: str | None, metric: str, _comparison: Comparison
) -> list[ItemDifference]:
    return _comparison.items(metric)
