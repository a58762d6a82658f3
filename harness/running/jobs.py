"""The work of a run, in the lines that a system is sent, each with its key in the cache."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from ..dataset import Example
from ..folds import Split
from ..memory import collector_paused
from .fingerprints import fingerprint
from .seeds import derive_seed


class JobLine(NamedTuple):
    key: str
    id: str
    run: int
    line: bytes
    inputs: tuple[str, ...]
    """The files that the item points to."""


@dataclass(frozen=True)
class Lesson:
    """What a fresh process learns from before it answers one fold of one run."""

    key: str
    seed: int
    lines: Sequence[bytes]
    inputs: tuple[str, ...]


@dataclass(frozen=True)
class Stage:
    lesson: Lesson | None
    jobs: Sequence[JobLine]


class _Input(NamedTuple):
    opening: bytes
    """The item as a JSON object that lacks its closing brace."""
    files: tuple[str, ...]
    file_prints: bytes


@collector_paused()
def plan(
    examples: Sequence[Example[Any, Any]], splits: Sequence[Split] | None, runs: int, seed: int
) -> list[Stage]:
    """One stage for a system that does not learn, else one for each run and fold."""
    input_of = _input_reader(examples[0].item)
    if splits is None:
        return [Stage(None, list(_jobs(examples, range(runs), seed, "", input_of)))]
    wanted = {example.item.id for example in examples}
    lines: dict[tuple[str, str], bytes] = {}  # shared by the folds, which overlap
    stages = []
    for split in splits:
        if test := [example for example in split.test if example.item.id in wanted]:
            digest, taught, files = _teaching(split, input_of, lines)
            for run in range(runs):
                fit_seed = derive_seed(seed, run, "fold", split.name)
                lesson = Lesson(f"{digest}-{fit_seed}", fit_seed, taught, files)
                stages.append(Stage(lesson, list(_jobs(test, [run], seed, lesson.key, input_of))))
    return stages


def _input_reader(sample: Any) -> Callable[[Any], _Input]:
    may_be_paths = [f.name for f in fields(sample) if "Path" in str(f.type)]

    def read(item: Any) -> _Input:
        if not may_be_paths:
            return _Input(to_json(item)[:-1], (), b"")
        files = tuple(str(p) for name in may_be_paths if isinstance(p := getattr(item, name), Path))
        return _Input(to_json(item)[:-1], files, "".join(map(fingerprint, files)).encode())

    return read


def _jobs(
    examples: Sequence[Example[Any, Any]],
    runs: Sequence[int],
    seed: int,
    lesson_key: str,
    input_of: Callable[[Any], _Input],
) -> Iterator[JobLine]:
    lesson = lesson_key.encode()
    for example in examples:
        id_, (opening, files, file_prints) = example.item.id, input_of(example.item)
        for run in runs:
            line = b'%b,"split":"test","run":%d,"seed":%d}' % (
                opening,
                run,
                derive_seed(seed, run, "item", id_),
            )
            key = hashlib.blake2b(lesson + file_prints + line, digest_size=12).hexdigest()
            yield JobLine(key, id_, run, line, files)


def _teaching(
    split: Split, input_of: Callable[[Any], _Input], made: dict[tuple[str, str], bytes]
) -> tuple[str, list[bytes], tuple[str, ...]]:
    digest, lines, files = hashlib.sha256(), [], list[str]()
    for part, examples in (("train", split.train), ("validation", split.validation)):
        for example in examples:
            given = input_of(example.item)
            if (key := (part, example.item.id)) not in made:
                tail = to_json({"split": part, "reference": example.reference})
                made[key] = b"%b,%b" % (given.opening, tail[1:])
            lines.append(made[key])
            files += given.files
            digest.update(made[key] + given.file_prints)
    return digest.hexdigest()[:32], lines, tuple(files)
