"""The whole store as boards, one for each task and dataset. It needs no dataset and no rescoring.

boards = load_boards("submissions")
for standing in boards.get("omr-encoding", "tunes").standings():
    print(standing.rank, standing.row.name, standing.summary.metrics)
"""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..dataset import content_digest
from ..errors import HarnessError, InputError, counted, name_some
from ..protocol import split_budget
from ..receipts import receipts_of
from ..registry import get_task, task_names
from ..result import DatasetRecord, Result, Summary
from ..scoring import Scored
from ..store import COUNTS, DEFAULT_STORE, SUBMISSION, Entry, Store, StoreLike
from ..task import AnyTask
from .evidence import Evidence, evidence_of, evidence_stamp, file_stamp
from .reported import ReportedTable
from .rows import Row, Waiting, read_entry, unequal_settings
from .significance import can_separate, ranks


@dataclass(frozen=True)
class Standing:
    rank: int | None
    """1 plus the number of entries significantly better. None where the score is undefined."""
    row: Row
    summary: Summary
    """Of the subset that was asked for."""


@dataclass(frozen=True)
class Unranked:
    row: Row
    reason: str


@dataclass(frozen=True)
class Damaged:
    entry: Entry
    error: str
    """It names files from the store's root on, so that it can be shown in public."""


@dataclass(frozen=True)
class Placing:
    """Where a result would stand."""

    rank: int | None
    entries: int
    """On the board, this one included."""
    reason: str = ""
    """Why it has no rank."""


@dataclass(frozen=True, eq=False)
class Board:
    task: AnyTask
    dataset: str
    rows: Sequence[Row] = ()
    """The ranked entries: complete, and of the current signature."""
    unranked: Sequence[Unranked] = ()
    waiting: Sequence[Waiting] = ()
    damaged: Sequence[Damaged] = ()
    _standings: dict[str | None, list[Standing]] = field(default_factory=dict, repr=False)

    @property
    def signature(self) -> str | None:
        return self.rows[0].result.signature if self.rows else None

    @property
    def record(self) -> DatasetRecord | None:
        """The dataset's size, licence, citation and caveat, as a ranked entry states them."""
        return self.rows[0].result.dataset if self.rows else None

    @property
    def subsets(self) -> list[str]:
        return list(self.rows[0].result.by_subset) if self.rows else []

    @property
    def setting_names(self) -> list[str]:
        """The keys of each row's `settings`."""
        return unequal_settings(self.task)

    @property
    def reported(self) -> list[ReportedTable]:
        """Papers' figures on this dataset, and on corpora that the task does not have."""
        name = split_budget(self.dataset)[0]
        return [table for table in self.task.reported if table.dataset in (None, name)]

    def row(self, key: str) -> Row:
        """A ranked or unranked entry, by its `key`."""
        if key not in self._by_key:
            raise InputError(f"There is no scored entry {key!r}. Try {name_some(self._by_key)}.")
        return self._by_key[key]

    @cached_property
    def _by_key(self) -> dict[str, Row]:
        return {row.key: row for row in (*self.rows, *(apart.row for apart in self.unranked))}

    def standings(self, subset: str | None = None) -> list[Standing]:
        """The ranked entries, best score first."""
        if subset not in self._standings:
            self._standings[subset] = rank_rows(self.task, self.rows, subset)
        return self._standings[subset]

    def rank_note(self, subset: str | None = None) -> str:
        return rank_note(self.rows, subset)

    def would_rank(self, scored: Scored) -> Placing:
        """The overall rank that a result would have if it were stored."""
        result, entries = scored.result, len(self.rows) + 1
        if reason := why_unranked(self.task, result, self.signature):
            return Placing(None, entries, reason)
        own = evidence_of(self.task, scored.counts)
        others = [row.evidence for row in self.rows if row.evidence]
        if any(other.layout != own.layout for other in others):
            return Placing(None, entries, "the ranked entries have other groups or subsets")
        rank = _ranks(self.task, [own, *others], None)[0]
        return Placing(rank, entries, "" if rank else f"{self.task.metrics[0].label} is undefined")


@dataclass(frozen=True, eq=False)
class Boards:
    boards: Sequence[Board]
    """Each task and dataset that has an entry, in order of their names."""
    strays: Sequence[Damaged]
    """Entries of tasks that are not installed."""

    def __iter__(self) -> Iterator[Board]:
        return iter(self.boards)

    def get(self, task: str, dataset: str) -> Board:
        """An empty board, with only its reported figures, where the store has no such entries."""
        found = (b for b in self.boards if (b.task.name, b.dataset) == (task, dataset))
        return next(found, None) or Board(get_task(task), dataset)

    def datasets(self, task: str) -> list[str]:
        """Those with entries, then the task's other named ones."""
        stored = [board.dataset for board in self.boards if board.task.name == task]
        return list(dict.fromkeys([*stored, *(source.name for source in get_task(task).datasets)]))

    def by_budget(self, task: str, dataset: str) -> dict[int, Board]:
        """The dataset's boards at each budget, the smallest first."""
        parts = ((split_budget(b.dataset), b) for b in self.boards if b.task.name == task)
        base = split_budget(dataset)[0]
        found = {budget: board for (name, budget), board in parts if budget and name == base}
        return dict(sorted(found.items()))

    def would_rank(self, scored: Scored) -> Placing:
        return self.get(scored.task.name, scored.dataset.name).would_rank(scored)


def load_boards(store: Store | StoreLike = DEFAULT_STORE, task: str | None = None) -> Boards:
    """Read every entry, or one task's. No entry makes it raise, and an absent store is empty."""
    by_board: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in _entries(store):
        if task in (None, entry.task):
            by_board[entry.task, entry.dataset].append(entry)
    known, boards, strays = task_names(), [], []
    for (name, dataset), entries in by_board.items():
        if name in known:
            boards.append(_board(get_task(name), dataset, entries))
        else:
            strays += [Damaged(entry, f"The task {name!r} is not installed.") for entry in entries]
    return Boards(boards, strays)


def store_stamp(store: Store | StoreLike = DEFAULT_STORE) -> str:
    """A cheap key for keeping `load_boards`' result: it changes when an entry does."""
    return content_digest(
        (ascii(e), evidence_stamp(e), file_stamp(e.path / SUBMISSION), file_stamp(receipts_of(e)))
        for e in _entries(store)
    )


def rank_rows(task: AnyTask, rows: Sequence[Row], subset: str | None) -> list[Standing]:
    """Rank comparable rows among themselves, best score first."""
    summaries = [row.summary(subset) for row in rows]
    found = _ranks(task, [row.evidence for row in rows if row.evidence], subset)
    metric = task.metrics[0]

    def order(standing: Standing) -> tuple[float, str]:
        return metric.loss(standing.summary.metrics), standing.row.key

    return sorted((Standing(*s) for s in zip(found, rows, summaries, strict=True)), key=order)


def rank_note(rows: Sequence[Row], subset: str | None) -> str:
    """Says so where there are too few groups for any rank but 1. Otherwise empty."""
    samples = [row.evidence.samples[subset] for row in rows if row.evidence]
    if len(samples) < 2 or can_separate(samples):
        return ""
    groups = counted(rows[0].summary(subset).groups, rows[0].result.dataset.group_noun)
    return f"No test on {groups} can separate {len(samples)} entries, so all share rank 1."


def why_unranked(task: AnyTask, result: Result, signature: str | None) -> str:
    """Empty for a result that belongs in the ranking of this signature."""
    if result.task_version < task.version:
        return f"scored by version {result.task_version} of the task; `harness rescore` updates it"
    if result.task_version > task.version:
        return f"scored by version {result.task_version} of the task, which is newer than this one"
    if result.partial:
        return f"partial: {result.items:,} of {counted(result.dataset.items, *task.item_nouns)}"
    name = split_budget(result.dataset.name)[0]
    digests = [s.digest for s in task.datasets if s.name == name and s.digest]
    if signature not in (None, result.signature) or (
        digests and result.dataset.digest not in digests
    ):
        return f"scored on other data ({result.signature})"
    return ""


def _ranks(task: AnyTask, evidence: Sequence[Evidence], subset: str | None) -> list[int | None]:
    samples = [own.samples[subset] for own in evidence]
    defined = [sample for sample in samples if not math.isnan(sample.estimate)]
    rank_of = dict(zip(defined, ranks(defined, task.metrics[0].higher_is_better), strict=True))
    return [int(rank_of[sample]) if sample in rank_of else None for sample in samples]


def _entries(store: Store | StoreLike) -> list[Entry]:
    return (store if isinstance(store, Store) else Store(store)).listing()


def _board(task: AnyTask, dataset: str, entries: Iterable[Entry]) -> Board:
    read = [_read_or_report(entry) for entry in entries]
    scored = [row for row in read if isinstance(row, Row)]
    damaged = [report for report in read if isinstance(report, Damaged)]
    # Without the dataset at hand, what most entries agree on has to stand for it.
    votes = Counter(_pairing(row) for row in scored if not why_unranked(task, row.result, None))
    current = max(votes, key=votes.__getitem__, default=(None, None))
    rows, unranked = [], []
    for row in scored:
        if reason := why_unranked(task, row.result, current[0]):
            unranked.append(Unranked(row, reason))
        elif _pairing(row) != current:
            fault = f"{row.entry}/{COUNTS} has other items, groups or subsets than the rest."
            damaged.append(Damaged(row.entry, f"{fault} `harness rescore` rewrites it."))
        else:
            rows.append(row)
    waiting = [entry for entry in read if isinstance(entry, Waiting)]
    return Board(task, dataset, rows, unranked, waiting, damaged)


def _pairing(row: Row) -> tuple[str | None, str | None]:
    return row.result.signature, row.evidence.layout if row.evidence else None


def _read_or_report(entry: Entry) -> Row | Waiting | Damaged:
    try:
        return read_entry(entry)
    except Exception as error:  # whatever is wrong with one entry, the others are shown
        cause = str(error) if isinstance(error, HarnessError) else f"It cannot be read: {error!r}."
        return Damaged(entry, cause.replace(os.fspath(entry.path), str(entry)))
