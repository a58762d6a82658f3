"""A Python system behind one interface, be it a function, a class, a module or an object."""

import copy
import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..errors import InputError, name_some
from .seeds import seed_generators
from .settings import check_settings, parameters

DEFAULT_BATCH = 32


@dataclass(frozen=True, eq=False, slots=True)
class Job:
    """One output to give: an item in one of the runs, which count from 0."""

    item: Any
    run: int
    seed: int


class Pair(NamedTuple):
    """One example to learn from."""

    item: Any
    reference: Any


def import_file(path: Path) -> ModuleType:
    """Import a file as a script would find things: its neighbours can be imported too."""
    name = path.stem if path.stem not in sys.modules else "harness_system"
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_loader(name, loader)
    assert spec is not None
    sys.path.insert(0, str(path.parent))
    sys.modules[name] = module = module_from_spec(spec)
    loader.exec_module(module)
    return module


def system_in(module: ModuleType) -> object:
    """The module where it has `predict`, else its class `System`, else its one class that has."""
    if _predicts(module):
        return module
    classes = {n: c for n, c in vars(module).items() if inspect.isclass(c) and _predicts(c)}
    own = {n: c for n, c in classes.items() if c.__module__ == module.__name__} or classes
    if "System" in classes or len(own) == 1:
        return classes.get("System") or next(iter(own.values()))
    remedy = (
        f"has several classes that predict: {name_some(own)}. Write `System = ` and the one to run."
        if own
        else "has no system. Define `def predict(item)`, or a class with that method."
    )
    raise InputError(f"{module.__file__} {remedy}")


def _predicts(target: object) -> bool:
    return any(callable(getattr(target, name, None)) for name in ("predict", "predict_batch"))


class System:
    def __init__(self, target: Any, given: Mapping[str, Any], device: str) -> None:
        if not (_predicts(target) or (callable(target) and not inspect.isclass(target))):
            raise InputError("A system is a function of an item, or has a `predict` method.")
        self._target, self._device = target, device
        self.learns = callable(getattr(target, "fit", None))
        self._is_class = inspect.isclass(target)
        self._parameters = (
            parameters(target) if self._is_class else parameters(_predictor(target), skip=1)
        )
        self.settings = check_settings(self._parameters, given)
        self.changed_settings = {
            name: value
            for name, value in self.settings.items()
            if name in given and value != self._parameters[name].default
        }

    def set_up(self, seed: int) -> None:
        """Make a fresh copy, which has learnt nothing."""
        seed_generators(seed)
        if self._is_class:
            supplied = _taken(self._parameters, device=self._device, seed=seed)
            self._instance = self._target(**self.settings, **supplied)
        elif self.learns and not isinstance(self._target, ModuleType):
            self._instance = copy.deepcopy(self._target)
        else:
            self._instance = self._target
        self._predict = _predictor(self._instance)
        self._takes = parameters(self._predict, skip=1)
        self._keywords = {} if self._is_class else self.settings
        self.details = getattr(self._instance, "details", {})
        self.batches = hasattr(self._instance, "predict_batch")
        self.batch_size = (
            getattr(self._instance, "batch_size", DEFAULT_BATCH) if self.batches else 1
        )

    def fit(self, train: Sequence[Pair], validation: Sequence[Pair], seed: int) -> None:
        seed_generators(seed)
        takes = parameters(self._instance.fit)
        supplied = _taken(takes, device=self._device, seed=seed)
        data = (train, validation)[: len(takes) - len(supplied) or 2]
        self._instance.fit(*data, **supplied)

    def outputs(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Any]]:
        """Answer one job, or one batch where the system takes batches."""
        first = jobs[0]
        seed_generators(first.seed)
        supplied = _taken(self._takes, device=self._device, seed=first.seed, run=first.run)
        if not self.batches:
            yield first, self._predict(first.item, **self._keywords, **supplied)
            return
        in_order = []
        for answer in self._predict(list(jobs), **self._keywords, **supplied):
            if isinstance(answer, tuple) and answer and isinstance(answer[0], Job):
                yield answer[0], answer[1]
            else:
                in_order.append(answer)
        # Bare outputs are trusted only once their number shows that none was skipped.
        if in_order and len(in_order) != len(jobs):
            raise ValueError(f"predict_batch gave {len(in_order)} outputs for {len(jobs)} jobs")
        yield from zip(jobs, in_order, strict=False)


def _predictor(target: Any) -> Any:
    return getattr(target, "predict_batch", None) or getattr(target, "predict", target)


def _taken(takes: Mapping[str, object], **supplied: object) -> dict[str, object]:
    return {name: value for name, value in supplied.items() if name in takes}
