"""Finished outputs, kept in the cache so that no work is done twice.

A system has a folder, and each command adds one append-only file to it: no locks are needed, and a
kill costs at most a torn last line. A file counts only while every file that it lists is unchanged.
"""

import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from ..errors import HarnessError
from ..memory import collector_paused
from .events import Answer, Fact
from .fingerprints import Fingerprints, fingerprint, is_code


@dataclass(eq=False)
class Sitting:
    """What one command recorded about the circumstances of its outputs."""

    files: Fingerprints = field(default_factory=dict)
    is_blind: bool = False
    """Whether the system read files unseen, in another program or process."""
    if_blind: Fingerprints = field(default_factory=dict)
    own_modules: set[str] = field(default_factory=set)
    versions: dict[str, str] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    hardware: set[str] = field(default_factory=set)
    setup_seconds: float = 0.0
    lessons: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By key, the record of each training."""
    memory: dict[str, int] = field(default_factory=dict)
    """The peak in bytes, by the key of the lesson, which is empty where there is none."""

    def learn(self, record: dict[str, Any]) -> None:
        for path, print_ in record.get("files", {}).items():
            # The first reading stands, unless the system turns out to write the file itself.
            self.files[path] = self.files.get(path, print_) if print_ else None
        self.is_blind |= record.get("blind", False)
        self.if_blind.update(record.get("if_blind", {}))
        self.own_modules.update(record.get("own_modules", ()))
        self.versions.update(record.get("versions", {}))
        self.hardware.update(filter(None, [record.get("hardware")]))
        self.setup_seconds += record.get("setup", 0.0)
        if "lesson" in record:
            self.lessons[record["lesson"]] = record
        else:
            self.details.update(record.get("details", {}))
        for key, peak in record.get("memory", {}).items():
            self.memory[key] = max(peak, self.memory.get(key, 0))


class Kept(NamedTuple):
    prediction: Any
    seconds: float
    sitting: Sitting


class Journal:
    def __init__(self, folder: Path | None, *, fresh: bool) -> None:
        """With no folder, nothing outlives this object."""
        self.outputs: dict[str, Kept] = {}
        self.sitting = Sitting()
        self._unwritten: list[bytes] = []
        self._path = folder and folder / f"{time.time_ns()}-{os.getpid()}.jsonl"
        current = cache(fingerprint)
        for path in sorted(folder.glob("*.jsonl")) if folder else ():
            if fresh:
                path.unlink(missing_ok=True)
                continue
            sitting, outputs = _read(path)
            files = (sitting.if_blind if sitting.is_blind else {}) | sitting.files
            if all(old is None or old == current(file) for file, old in files.items()):
                self.outputs = outputs | self.outputs

    def add(self, events: Iterable[Answer | Fact]) -> None:
        has_outputs = False
        for event in events:
            if isinstance(event, Fact):
                self._refuse_edits(event.record.get("files", {}))
                self.sitting.learn(event.record)
                self._unwritten.append(to_json(event.record))
            else:
                self.outputs[event.key] = Kept(event.prediction, event.seconds, self.sitting)
                self._unwritten.append(to_json(event))
                has_outputs = True
        if self._path and self._unwritten and (has_outputs or self._path.exists()):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(b"\n".join([*self._unwritten, b""]))
        if has_outputs or (self._path and self._path.exists()):
            self._unwritten.clear()

    def _refuse_edits(self, files: Fingerprints) -> None:
        """A worker that starts late must not run other code than the earlier ones."""
        for path, print_ in files.items():
            first = self.sitting.files.get(path)
            if print_ and first and print_ != first and is_code(Path(path)):
                raise HarnessError(f"{path} was edited during the run. Run the system again.")


@collector_paused()
def _read(path: Path) -> tuple[Sitting, dict[str, Kept]]:
    sitting, outputs = Sitting(), {}
    for record in _records(path):
        if isinstance(record, dict):
            sitting.learn(record)
        else:
            outputs[record[0]] = Kept(record[1], record[2], sitting)
    return sitting, outputs


def _records(path: Path) -> Iterator[Any]:
    for line in path.read_bytes().split(b"\n"):
        try:
            yield from_json(line)
        except ValueError:
            return
