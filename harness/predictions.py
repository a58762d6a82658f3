"""Finding predictions in files, and matching them to a dataset by id."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from .dataset import Dataset
from .errors import InputError, counted, name_some
from .files.entries import FileEntry, open_entries
from .files.ids import respelling
from .files.limits import ITEM_FILE, MAX_RUNS, over_limit
from .files.tables import TABLE_SUFFIXES, iter_rows, normal_label
from .messages import log

if TYPE_CHECKING:
    from .task import AnyTask

Missing = Literal["error", "empty", "skip"]
RunLike = str | PathLike[str] | Mapping[Any, Any]
COLUMNS = ("id", "prediction")


class Prediction(NamedTuple):
    id: str
    value: Any
    where: str


@dataclass(frozen=True)
class Outputs:
    """Every run's output for the same items of a dataset, in the dataset's order."""

    ids: Sequence[str]
    runs: Sequence[Sequence[Any]]
    missing: int = 0
    """How many outputs were absent and stand here as empty ones."""
    failed: int = 0
    """How many the system failed to give, which stand here as empty ones too."""


def match_predictions(
    task: "AnyTask",
    dataset: Dataset[Any, Any],
    predictions: RunLike | Sequence[RunLike],
    missing: Missing = "error",
) -> Outputs:
    """Read one run, or a list of runs, and line the outputs up with the dataset."""
    if missing not in ("error", "empty", "skip"):
        raise InputError(f"missing must be 'error', 'empty' or 'skip', not {missing!r}.")
    given: Sequence[Any] = predictions if isinstance(predictions, list | tuple) else [predictions]
    if not given or not all(isinstance(run, str | PathLike | Mapping) for run in given):
        raise InputError("Give predictions as a path or a mapping from id to output, or a list.")
    if len(given) > MAX_RUNS:
        remedy = "Each path is a run: give one run's files as the folder that holds them."
        raise over_limit(f"Giving {len(given):,} runs", f"{MAX_RUNS:,}", remedy)
    origins = [
        f"run {number}" if isinstance(run, Mapping) else str(run)
        for number, run in enumerate(given, 1)
    ]
    runs = [_read_run(task, dataset, *pair) for pair in zip(given, origins, strict=True)]
    if len(runs) > 1 and sum(map(len, runs)) == len(set().union(*runs)):
        raise InputError(
            f"The {len(runs)} paths share no id, so they are parts of one run, yet each path "
            "counts as a run. Give the one folder that holds them all."
        )
    ids = list(dataset.references)
    if missing == "skip":
        ids = _common_ids(ids, runs)
    elif missing == "error":
        for run, origin in zip(runs, origins, strict=True):
            _require_all(task, ids, run, origin)
    empty = task.empty_output()
    outputs = [[run.get(id_, empty) for id_ in ids] for run in runs]
    return Outputs(ids, outputs, missing=sum(max(0, len(ids) - len(run)) for run in runs))


def find_predictions(
    task: "AnyTask", files: Sequence[FileEntry], dataset: Dataset[Any, Any]
) -> Iterator[Prediction]:
    """One file for each item where any file is named after an item, and otherwise tables."""
    own_files = [file for file in files if file.suffix in task.output_suffixes]
    tables = [file for file in files if file.suffix in TABLE_SUFFIXES or len(files) == 1]
    if any(item_id_of(task, file, dataset) for file in own_files) or (own_files and not tables):
        yield from _per_item_predictions(task, own_files, dataset)
    else:
        yield from table_predictions(tables)


def table_predictions(files: Iterable[FileEntry]) -> Iterator[Prediction]:
    for file in files:
        for row in iter_rows(file, COLUMNS):
            yield Prediction(row.id, row.cells["prediction"], row.where)


def item_id_of(task: "AnyTask", file: FileEntry, dataset: Dataset[Any, Any]) -> str | None:
    """The id that a file is named after. Ids may hold dots and slashes, so none is cut there."""
    folders = file.path.split("/")[:-1]
    bare, dot, inner = file.stem.rpartition(".")
    stems = [file.stem, bare] if dot + inner.lower() in task.input_suffixes else [file.stem]
    for start in range(len(folders) + 1):
        for stem in stems:
            if (id_ := "/".join([*folders[start:], stem])) in dataset.references:
                return id_
    return None


def _per_item_predictions(
    task: "AnyTask", files: Sequence[FileEntry], dataset: Dataset[Any, Any]
) -> Iterator[Prediction]:
    formats: dict[tuple[str, str], list[FileEntry]] = {}
    for file in files:
        if id_ := item_id_of(task, file, dataset):
            formats.setdefault((id_, file.path.rpartition("/")[0]), []).append(
                file.within(ITEM_FILE)
            )
        else:
            yield Prediction(file.stem, None, file.origin)
    for (id_, _), same_item in formats.items():
        for file in task.choose_output_file(same_item):
            yield Prediction(id_, task.read_output(file), file.origin)


def _read_run(
    task: "AnyTask", dataset: Dataset[Any, Any], run: RunLike, origin: str
) -> dict[str, Any]:
    if isinstance(run, Mapping):
        found = (Prediction(normal_label(id_), value, origin) for id_, value in run.items())
        return _by_id(task, dataset, found, origin)
    with open_entries(Path(run).expanduser()) as files:
        return _by_id(task, dataset, task.find_predictions(files, dataset), origin)


def _by_id(
    task: "AnyTask", dataset: Dataset[Any, Any], found: Iterable[Prediction], origin: str
) -> dict[str, Any]:
    outputs: dict[str, Any] = {}
    places: dict[str, str] = {}
    unknown: dict[str, str] = {}
    known = dataset.references
    for id_, value, where in found:
        if id_ not in known:
            unknown.setdefault(id_, where)
        elif id_ in places:
            hint = respelling([id_], (other for other in known if other != id_))
            raise InputError(
                f"{where}: the id {id_!r} is repeated, after {places[id_]}. Keep one prediction "
                f"for each id, and give several runs as several paths.{hint}"
            )
        else:
            places[id_] = where
            try:
                outputs[id_] = task.parse_output(value)
            except ValueError as error:
                raise InputError(f"{where}, id {id_!r}: {str(error).rstrip('.')}.") from None
    if unknown:
        raise _unknown_ids(dataset, unknown, origin, any_known=bool(outputs))
    if not outputs:
        raise InputError(
            f"{origin} is empty: it holds no predictions. Give JSON Lines, CSV or TSV with id and "
            f"prediction, or {task.output_files}."
        )
    return outputs


def _unknown_ids(
    dataset: Dataset[Any, Any], unknown: Mapping[str, str], origin: str, any_known: bool
) -> InputError:
    hint = respelling(unknown, dataset.references)
    if any_known or hint:
        return InputError(
            f"{next(iter(unknown.values()))}: {counted(len(unknown), 'unknown id')}, not in the "
            f"dataset {dataset.name}: {name_some(unknown)}. Correct or remove them, or check "
            f"--dataset.{hint}"
        )
    return InputError(
        f"{origin}: every id is unknown to the dataset {dataset.name}, so these look like "
        f"predictions for another dataset. They have {name_some(unknown, 3)}; the dataset has "
        f"{name_some(dataset.references, 3)}. Name the right one with --dataset."
    )


def _require_all(task: "AnyTask", ids: Sequence[str], run: Mapping[str, Any], origin: str) -> None:
    if len(run) < len(ids):
        absent = [id_ for id_ in ids if id_ not in run]
        raise InputError(
            f"{origin}: predictions are missing for {len(absent):,} of "
            f"{counted(len(ids), *task.item_nouns)}: {name_some(absent)}. Add them, or use "
            "--missing empty to score them as empty output, or --missing skip to score the rest "
            "as a partial result."
        )


def _common_ids(ids: Sequence[str], runs: Sequence[Mapping[str, Any]]) -> list[str]:
    common = set(runs[0]).intersection(*runs[1:])
    if not common:
        raise InputError("No id is in every run, so there is nothing to score them all on.")
    if any(len(run) > len(common) for run in runs):
        log.warning("The runs cover different ids. Scoring the %d that all have.", len(common))
    return [id_ for id_ in ids if id_ in common]
