"""The work of a run, in the lines that a system is sent, each with its key in the cache."""

import hashlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from ..dataset import Example
from ..errors import InputError, counted
from ..folds import Split
from ..memory import collector_paused
from ..protocol import Budgets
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
    parts: Mapping[str, Sequence[bytes]]
    """For `train` and `validation`, examples as JSON objects that lack their closing brace."""
    inputs: tuple[str, ...]
    course: str
    """Lessons that share it are steps of one active protocol, which one process takes in turn."""
    active_budget: int | None = None

    @property
    def size(self) -> int:
        return sum(sum(map(len, openings)) for openings in self.parts.values())

    def lines(self) -> Iterator[bytes]:
        """Made as they are sent, since all folds share one copy of each example."""
        for part, openings in self.parts.items():
            ending = b',"split":"%b"}' % part.encode()
            yield from (opening + ending for opening in openings)


@dataclass(frozen=True)
class Stage:
    lesson: Lesson | None
    jobs: Sequence[JobLine]
    budget: int | None = None
    label: Mapping[str, object] = field(default_factory=dict)
    """Its run and fold, for the record."""


class _Input(NamedTuple):
    opening: bytes
    """The item as a JSON object that lacks its closing brace."""
    files: tuple[str, ...]
    file_prints: bytes


class _Taught(NamedTuple):
    opening: bytes
    """The item with its reference."""
    files: tuple[str, ...]
    digest: bytes


@collector_paused()
def plan(examples: Sequence[Example[Any, Any]], runs: int, seed: int) -> list[Stage]:
    """The one stage of a system that does not learn."""
    input_of = _input_reader(examples[0].item)
    return [Stage(None, list(_jobs(examples, range(runs), seed, "", input_of)))]


@collector_paused()
def plan_lessons(
    examples: Sequence[Example[Any, Any]],
    splits: Sequence[Split],
    runs: int,
    seed: int,
    budgeting: Budgets,
    budgets: Sequence[int | None],
) -> list[Stage]:
    """A stage for each fold, run and budget."""
    input_of = _input_reader(examples[0].item)
    wanted = {example.item.id for example in examples}
    made: dict[str, _Taught] = {}  # shared by the folds, which overlap
    stages = []
    for split in splits:
        if not (test := [example for example in split.test if example.item.id in wanted]):
            continue
        whole = _teaching(split, input_of, made)
        for run, budget in product(range(runs), budgets):
            fit_seed = derive_seed(seed, run, "fold", split.name)
            digest, taught, files = (
                whole
                if budget is None or budgeting.active
                else _teaching(_sample(split, budget, budgeting, fit_seed), input_of, made)
            )
            course = f"{digest}-{fit_seed}"
            lesson = Lesson(course, fit_seed, taught, files, course)
            if budgeting.active:
                lesson = replace(lesson, key=f"{course}-{budget}", active_budget=budget)
            jobs = list(_jobs(test, [run], seed, lesson.key, input_of))
            stages.append(Stage(lesson, jobs, budget, {"run": run + 1, "fold": split.name or None}))
    return stages


def _sample(split: Split, budget: int, budgeting: Budgets, seed: int) -> Split:
    """A larger budget holds the smaller ones. Validation shrinks in step: it is learnt from too."""
    if budget > len(split.train):
        raise InputError(
            f"The budget of {budget:,} is more than the "
            f"{counted(len(split.train), *budgeting.nouns)} that there are to train on."
        )

    def drawn(examples: Sequence[Example[Any, Any]]) -> list[Example[Any, Any]]:
        order = sorted(examples, key=lambda example: derive_seed(seed, example.item.id))
        return order[: math.ceil(budget * len(examples) / len(split.train))]

    return replace(split, train=drawn(split.train), validation=drawn(split.validation))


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
    split: Split, input_of: Callable[[Any], _Input], made: dict[str, _Taught]
) -> tuple[str, dict[str, list[bytes]], tuple[str, ...]]:
    def make(example: Example[Any, Any]) -> _Taught:
        opening, files, file_prints = input_of(example.item)
        opening += b',"reference":' + to_json(example.reference)
        digest = hashlib.sha256(opening + file_prints).digest()
        return made.setdefault(example.item.id, _Taught(opening, files, digest))

    digest, parts, files = hashlib.sha256(), {}, list[str]()
    for part, examples in (("train", split.train), ("validation", split.validation)):
        taught = [made.get(example.item.id) or make(example) for example in examples]
        digest.update(b"".join([part.encode(), *(each.digest for each in taught)]))
        parts[part] = [each.opening for each in taught]
        files += [file for each in taught for file in each.files]
    return digest.hexdigest()[:32], parts, tuple(files)
