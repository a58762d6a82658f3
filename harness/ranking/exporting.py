"""`harness.export`: from the names that a user gives to a finished table."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..catalog import DatasetLike, load_dataset
from ..dataset import Dataset
from ..errors import InputError, name_some
from ..locations import last_location
from ..messages import log
from ..protocol import budget_order, name_at_budget, split_budget
from ..registry import get_task
from ..store import DEFAULT_STORE, Entry, EntryIndex, Store, StoreLike
from .formats import FORMATS, Format
from .output_file import write_output
from .rows import Row
from .standings import Board, Boards, load_boards
from .tables import result_table


def export(
    task: str,
    dataset: DatasetLike = None,
    *,
    budget: int | None = None,
    format: str | None = None,
    entries: Sequence[StoreLike] | StoreLike = (),
    subsets: Sequence[str] = (),
    metrics: Sequence[str] = (),
    baseline: StoreLike | None = None,
    out: StoreLike | None = None,
    submissions: StoreLike = DEFAULT_STORE,
) -> str:
    """Return a table of stored entries, and write it to `out` if that is given.

    `format` is csv, markdown, latex or json: by default that of `out`, else markdown. Where the
    dataset has entries only at budgets, `budget` is by default the largest.
    """
    get_task(task)
    store, chosen = Store(submissions), _format(format, out)
    names = [entries] if isinstance(entries, str | os.PathLike) else list(entries)
    if not (boards := load_boards(store, task)).boards:
        raise InputError(
            f"{store.root} holds no entry for {task}. Add one with `harness run` or "
            "`harness submit`, or name another store with --submissions."
        )
    index = EntryIndex(store)
    board = _board(boards, task, dataset, budget, [*names, baseline] if baseline else names, index)
    table = result_table(
        board,
        [_key(index, board, name) for name in names],
        [subsets] if isinstance(subsets, str) else subsets,
        [metrics] if isinstance(metrics, str) else metrics,
        _key(index, board, baseline) if baseline else None,
    )
    if not names:
        _warn_of_those_left_out(board)
    text = chosen.render(table)
    if out is not None:
        write_output(Path(out).expanduser(), text.encode(), "--out")
    return text


def _format(name: str | None, out: StoreLike | None) -> Format:
    if name is None:
        suffix = Path(out or "").suffix.lower()
        return next((f for f in FORMATS.values() if f.suffix == suffix), FORMATS["markdown"])
    if name not in FORMATS:
        raise InputError(f"There is no format {name!r}. Choose among {', '.join(FORMATS)}.")
    return FORMATS[name]


def dataset_names(boards: Boards, task: str, dataset: DatasetLike) -> list[str]:
    """The store's name for a dataset. A path may stand for several, read with different options."""
    if isinstance(dataset, Dataset):
        return [dataset.name]
    stored = {split_budget(board.dataset)[0]: board for board in boards}
    if split_budget(str(dataset))[0] in stored or not (path := Path(str(dataset))).exists():
        return [str(dataset)]

    def lies_there(row: Row) -> bool:
        options = get_task(task).with_defaults(row.submission.options, "dataset")
        digest = row.result.dataset.digest
        is_known = last_location(digest) == path.resolve()
        return is_known and load_dataset(task, path, **options).digest == digest

    here = [
        name
        for name, board in stored.items()
        if any(map(lies_there, (*board.rows, *(apart.row for apart in board.unranked))[:1]))
    ]
    if len(here) == 1:
        return here
    name = load_dataset(task, path).name
    return [name] if name in stored else here or [name]


def _board(
    boards: Boards,
    task: str,
    dataset: DatasetLike,
    budget: int | None,
    names: Sequence[StoreLike],
    index: EntryIndex,
) -> Board:
    """Without a dataset: the only one that holds the named entries, or else the task's first."""
    stored = [board.dataset for board in boards]
    fitting = stored
    if dataset is not None:
        meant = dataset_names(boards, task, dataset)
        fitting = [d for d in stored if d in meant or split_budget(d)[0] in meant]
    if budget is not None:
        fitting = [d for d in fitting if split_budget(d)[1] == budget]
    if not fitting:
        asked = name_at_budget("any dataset" if dataset is None else meant[0], budget)
        raise InputError(
            f"{index.root} holds no entry on {asked!r}. Give --dataset one of "
            f"{name_some(stored, 20)}."
        )
    holding = [d for d in fitting if all(_find(index, n, f"{task}/{d}") for n in names)]
    by_budget = sorted(holding or fitting, key=budget_order)
    largest = {split_budget(d)[0]: d for d in by_budget}
    usual = [s.name for s in get_task(task).datasets[:1] if holding and s.name in largest]
    if (candidates := usual or sorted(largest))[1:]:
        raise InputError(f"Choose a dataset with --dataset: {name_some(candidates, 20)}.")
    board = boards.get(task, largest[candidates[0]])
    if len([d for d in by_budget if split_budget(d)[0] == candidates[0]]) > 1:
        log.info("The table is of %s. --budget chooses another budget.", board.dataset)
    return board


def _key(index: EntryIndex, board: Board, name: StoreLike) -> str:
    place = f"{board.task.name}/{board.dataset}"
    if not (found := _find(index, name, place)):
        raise InputError(f"There is no entry {str(name)!r} in {place}. `harness show` lists them.")
    return found.path.name


def _find(index: EntryIndex, name: StoreLike, place: str) -> Entry | None:
    """A bare name is looked for on this board only, since systems recur across datasets."""
    try:
        entry = index.find_points(f"{place}/{name}" if len(Path(name).parts) == 1 else name)[-1]
    except InputError:
        return None
    return entry if f"{entry.task}/{entry.dataset}" == place else None


def _warn_of_those_left_out(board: Board) -> None:
    for apart in board.unranked:
        log.warning("Leaving out %s: %s.", apart.row.entry, apart.reason)
    for damaged in board.damaged:
        log.warning("Leaving out %s: %s", damaged.entry, damaged.error)
