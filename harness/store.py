"""The submission store: `<task>/<dataset>/<entry>/` folders that appear and change whole."""

import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from .cache import cache_path
from .errors import InputError, name_some
from .files.atomic import STAGING_SUFFIX, staging_path, write_durably
from .files.tables import parse_json
from .files.text import read_text
from .messages import log
from .names import entry_folder_name, slug
from .protocol import split_budget
from .result import Result
from .submission import Submission, validated

StoreLike = str | os.PathLike[str]
DEFAULT_STORE = "submissions"
SUBMISSION, RESULTS, COUNTS, FAILURES = (
    "submission.toml",
    "results.json",
    "counts.npz",
    "failures.jsonl",
)
_OUTPUT_FILE = re.compile(rf"predictions(-\d+)?\.jsonl|{RESULTS}|{COUNTS}|{FAILURES}")
_SET_ASIDE = ".previous"


def is_output_file(name: str) -> bool:
    """Whether it is one of the files of an entry that scoring or running writes."""
    return _OUTPUT_FILE.fullmatch(name) is not None


def prediction_names(runs: int) -> list[str]:
    if runs == 1:
        return ["predictions.jsonl"]
    return [f"predictions-{run}.jsonl" for run in range(1, runs + 1)]


@dataclass(frozen=True)
class Entry:
    path: Path

    @property
    def task(self) -> str:
        return self.path.parts[-3]

    @property
    def dataset(self) -> str:
        return self.path.parts[-2]

    @property
    def budget(self) -> int | None:
        return split_budget(self.dataset)[1]

    @property
    def curve(self) -> tuple[str, str, str]:
        """The task, dataset and name, which its points at other budgets share."""
        return self.task, split_budget(self.dataset)[0], self.path.name

    def __str__(self) -> str:
        return "/".join(self.path.parts[-3:])

    def submission(self) -> Submission:
        path = self.path / SUBMISSION
        return Submission.from_toml(read_text(path), str(path))

    def result(self) -> Result | None:
        """None while the entry waits to be run."""
        if not any(is_output_file(file.name) for file in self.path.glob("*")):
            return None
        result = validated(Result, self.result_fields(), str(self.path / RESULTS))
        return result.model_copy(update={"entry": self.path})

    def result_fields(self) -> Any:
        return parse_json(read_text(self.path / RESULTS), str(self.path / RESULTS))

    def failure_log(self) -> dict[str, bytes]:
        path = self.path / FAILURES
        return {FAILURES: path.read_bytes()} if path.is_file() else {}

    def holds(self, files: Mapping[str, bytes]) -> bool:
        """Whether it has these files, whatever line ends git gave them."""
        return all(
            (path := self.path / name).is_file()
            and path.read_bytes().splitlines() == content.splitlines()
            for name, content in files.items()
        )


class Store:
    def __init__(self, root: StoreLike = DEFAULT_STORE) -> None:
        self.root = Path(root).expanduser()
        if self.root.exists() and not self.root.is_dir():
            raise InputError(f"{self.root} is a file. Give --submissions a folder.")

    def entry(self, task: str, dataset: str, name: str) -> Entry:
        """Where an entry of this name is, or would be."""
        self._mend_if_interrupted()
        return Entry(self.root / task / dataset / entry_folder_name(name))

    def entries(self) -> list[Entry]:
        if not self.root.is_dir():
            raise InputError(f"There is no store at {self.root}. Name one with --submissions.")
        self._mend_if_interrupted()
        return self.listing()

    def listing(self) -> list[Entry]:
        """The entries as they lie, for a store that may be read-only or absent."""
        folders = sorted(self.root.glob("[!.]*/[!.]*/[!.]*"))
        return [Entry(folder) for folder in folders if folder.is_dir() and any(folder.glob("*"))]

    def find(self, reference: StoreLike) -> Entry:
        """An entry by its folder, or by `name`, `dataset/name` or `task/dataset/name`.

        A name that several budgets share stands for the largest.
        """
        return self.find_points(reference)[-1]

    def find_points(self, reference: StoreLike) -> list[Entry]:
        """The entry of that name at each budget, from the smallest to all the training data."""
        entries, folder = self.entries(), Path(reference)
        tail = tuple(slug(part) or part for part in folder.parts)

        def is_named(*parts: str) -> bool:
            return bool(tail) and tuple(map(slug, parts))[-len(tail) :] == tail

        found = (
            [entry for entry in entries if entry.path.resolve() == folder.resolve()]
            or [entry for entry in entries if is_named(*entry.path.parts[-3:])]
            or [entry for entry in entries if is_named(*entry.curve)]
        )
        if len({entry.curve for entry in found}) > 1:
            raise InputError(f"{str(reference)!r} could be {name_some(found)}. Write it in full.")
        if not found:
            raise InputError(
                f"There is no entry {str(reference)!r} in {self.root}. `harness show` lists them."
            )
        return sorted(found, key=lambda entry: entry.budget or math.inf)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold this around a check and the write that depends on it."""
        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(self.root / ".lock"):
            for previous in self.root.glob(f"*/*/.*{_SET_ASIDE}"):
                target = previous.with_name(previous.name[1 : -len(_SET_ASIDE)])
                if target.exists():
                    _discard(previous)
                else:
                    previous.rename(target)
            for unfinished in self.root.glob(f"*/*/.*{STAGING_SUFFIX}"):
                shutil.rmtree(unfinished)
            yield

    def write(self, entry: Entry, files: Mapping[str, bytes], *, keep_own: bool = False) -> None:
        """Make or replace an entry. `keep_own` keeps all but its outputs. Needs the lock."""
        with staging_path(entry.path) as staging:
            if keep_own:
                shutil.copytree(entry.path, staging, symlinks=True)
                for path in list(staging.iterdir()):
                    if is_output_file(path.name):
                        path.unlink()
            for name, content in files.items():
                write_durably(staging / name, content)
            # A folder cannot be replaced in one step. The next lock undoes or ends a broken swap.
            previous = entry.path.with_name(f".{entry.path.name}{_SET_ASIDE}")
            if entry.path.exists():
                entry.path.rename(previous)
            staging.rename(entry.path)
        if previous.exists():
            log.info("The entry as it was is kept in %s", _discard(previous))

    def remove(self, entry: Entry) -> Path:
        """Take an entry out, and return where it can be got back from."""
        with self.locked():
            kept = _discard(entry.path)
            for folder in entry.path.parents[:2]:
                if not any(folder.iterdir()):
                    folder.rmdir()
        return kept

    def _mend_if_interrupted(self) -> None:
        if any(self.root.glob(f"*/*/.*{_SET_ASIDE}")):
            with self.locked():
                pass


def _discard(folder: Path) -> Path:
    """Move a folder to the cache, so that a slip of the hand loses nothing."""
    trash = cache_path("removed")
    trash.mkdir(parents=True, exist_ok=True)
    kept = Path(tempfile.mkdtemp(dir=trash), folder.name.removesuffix(_SET_ASIDE).lstrip("."))
    shutil.copytree(folder, kept, symlinks=True)
    with staging_path(folder) as hidden:
        folder.rename(hidden)
    return kept
