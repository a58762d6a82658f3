"""`harness.export`: from the names that a user gives to a finished table."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..catalog import DatasetLike, load_dataset
from ..dataset import Dataset
from ..errors import InputError, name_some
from ..messages import log
from ..registry import get_task
from ..store import DEFAULT_STORE, SUBMISSION, Entry, Store, StoreLike
from .formats import FORMATS, Format
from .standings import Board, Boards, load_boards
from .tables import result_table


def export(
    task: str,
    dataset: DatasetLike = None,
    *,
    format: str | None = None,
    entries: Sequence[StoreLike] | StoreLike = (),
    subsets: Sequence[str] = (),
    metrics: Sequence[str] = (),
    baseline: StoreLike | None = None,
    out: StoreLike | None = None,
    submissions: StoreLike = DEFAULT_STORE,
) -> str:
    """Return a table of stored entries, and write it to `out` if that is given.

    `format` is csv, markdown, latex or json: by default that of `out`, else markdown.
    """
    get_task(task)
    store, chosen = Store(submissions), _format(format, out)
    names = [entries] if isinstance(entries, str | os.PathLike) else list(entries)
    boards = load_boards(store, task)
    board = _board(boards, task, dataset, [*names, baseline] if baseline else names, store)
    table = result_table(
        board,
        [_key(store, board, name) for name in names],
        [subsets] if isinstance(subsets, str) else subsets,
        [metrics] if isinstance(metrics, str) else metrics,
        _key(store, board, baseline) if baseline else None,
    )
    if not names:
        _warn_of_those_left_out(board)
    text = chosen.render(table)
    if out is not None:
        _write(Path(out).expanduser(), text)
    return text


def _format(name: str | None, out: StoreLike | None) -> Format:
    if name is None:
        suffix = Path(out or "").suffix.lower()
        return next((f for f in FORMATS.values() if f.suffix == suffix), FORMATS["markdown"])
    if name not in FORMATS:
        raise InputError(f"There is no format {name!r}. Choose among {', '.join(FORMATS)}.")
    return FORMATS[name]


def _board(
    boards: Boards, task: str, dataset: DatasetLike, names: Sequence[StoreLike], store: Store
) -> Board:
    """Without a dataset: the only one that holds the named entries, or else the task's first."""
    stored = [board.dataset for board in boards]
    if not stored:
        raise InputError(
            f"{store.root} holds no entry for {task}. Add one with `harness run` or "
            "`harness submit`, or name another store with --submissions."
        )
    if dataset is None:
        holding = [d for d in stored if all(_find(store, n, f"{task}/{d}") for n in names)]
        usual = [source.name for source in get_task(task).datasets[:1] if source.name in holding]
        if not (candidates := usual or holding or stored)[1:]:
            return boards.get(task, candidates[0])
        raise InputError(f"Choose a dataset with --dataset: {name_some(candidates, 20)}.")
    if isinstance(dataset, Dataset) or (dataset not in stored and Path(dataset).exists()):
        dataset = load_dataset(task, dataset).name
    if dataset not in stored:
        raise InputError(
            f"{store.root} holds no entry on {str(dataset)!r}. Give --dataset one of "
            f"{name_some(stored, 20)}."
        )
    return boards.get(task, str(dataset))


def _key(store: Store, board: Board, name: StoreLike) -> str:
    place = f"{board.task.name}/{board.dataset}"
    if not (found := _find(store, name, place)):
        raise InputError(f"There is no entry {str(name)!r} in {place}. `harness show` lists them.")
    return found.path.name


def _find(store: Store, name: StoreLike, place: str) -> Entry | None:
    """A bare name is looked for on this board only, since systems recur across datasets."""
    try:
        entry = store.find(f"{place}/{name}" if len(Path(name).parts) == 1 else name)
    except InputError:
        return None
    return entry if f"{entry.task}/{entry.dataset}" == place else None


def _warn_of_those_left_out(board: Board) -> None:
    for apart in board.unranked:
        log.warning("Leaving out %s: %s.", apart.row.entry, apart.reason)
    for damaged in board.damaged:
        log.warning("Leaving out %s: %s", damaged.entry, damaged.error)


def _write(path: Path, text: str) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give --out the name of a file.")
    if (path.resolve().parent / SUBMISSION).exists():
        raise InputError(f"{path} lies in an entry. Give --out a file outside the store.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())  # not by renaming: the path may be a link or a device
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Give another --out."
        ) from None
