"""A Python system behind one interface, be it a function, a class, a module or an object."""

import base64
import copy
import inspect
import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..errors import InputError, name_some
from .checkpoints import start_clock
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
    """Import a file so that it can import its neighbours, and from the working folder."""
    name = path.stem if path.stem not in sys.modules else "harness_system"
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_loader(name, loader)
    assert spec is not None
    sys.path[:0] = [str(path.parent), str(Path.cwd())]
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


def learns(target: object) -> bool:
    return callable(getattr(target, "fit", None))


def packed(target: object) -> str:
    """An object as text. The user's own classes go by value: a worker may not find their module."""
    import cloudpickle

    home = None if isinstance(target, ModuleType) else inspect.getmodule(target)
    by_value = home and "site-packages" not in (getattr(home, "__file__", None) or "")
    try:
        if by_value:
            cloudpickle.register_pickle_by_value(home)
        return base64.b64encode(pickle.dumps((sys.path, cloudpickle.dumps(target)))).decode()
    except (pickle.PicklingError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"A system that learns goes to a fresh process for each fold, and this one cannot be "
            f"pickled: {error}. Give its class, or its file."
        ) from None
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(home)


def unpacked(text: str) -> object:
    sys.path[:], pickled = pickle.loads(base64.b64decode(text))
    target = pickle.loads(pickled)
    return system_in(target) if isinstance(target, ModuleType) else target


def _predicts(target: object) -> bool:
    return any(callable(getattr(target, name, None)) for name in ("predict", "predict_batch"))


class System:
    def __init__(self, target: Any, given: Mapping[str, Any], device: str) -> None:
        if not (_predicts(target) or (callable(target) and not inspect.isclass(target))):
            raise InputError("A system is a function of an item, or has a `predict` method.")
        self._target, self._device = target, device
        self.learns = learns(target)
        self._is_class = inspect.isclass(target)
        self.checkpoints, self.resumed_seconds, self._fits = Path(), 0.0, 0
        if self._is_class:
            # One set-up serves all runs, unless the system learns, so it has no run's seed.
            self._parameters = parameters(target)
            supplied: tuple[str, ...] = ("device", "seed") if self.learns else ("device",)
        else:
            self._parameters = parameters(_predictor(target), skip=1)
            supplied = ("device", "seed", "run")
        self.settings = check_settings(self._parameters, given, supplied)
        self.changed_settings = {
            name: value
            for name, value in self.settings.items()
            if name in given and value != self._parameters[name].default
        }

    def set_up(self, seed: int) -> None:
        seed_generators(seed)
        if self._is_class:
            supplied = _taken(self._parameters, device=self._device, seed=seed)
            self.instance = self._target(**supplied | self.settings)
        else:
            self.instance = self._target
        self._takes = parameters(_predictor(self.instance), skip=1)
        self._keywords = {} if self._is_class else self.settings
        self.batches = hasattr(self.instance, "predict_batch")
        self.batch_size = getattr(self.instance, "batch_size", DEFAULT_BATCH) if self.batches else 1

    def enrol(self) -> None:
        """Get ready for an active protocol, which goes back to copies of earlier states."""
        if isinstance(self._target, ModuleType):
            raise InputError(
                "This task keeps copies of a system as it learns, and a module cannot be copied. "
                "Put `fit` and `predict` in a class."
            )
        if not self._is_class:
            self._target = copy.deepcopy(self._target)

    def renew(self, seed: int) -> None:
        self.set_up(seed)
        self.enrol()

    @property
    def details(self) -> Any:
        return getattr(self.instance, "details", {})

    def fit(self, train: Sequence[Any], validation: Sequence[Any], seed: int) -> None:
        seed_generators(seed)
        takes = parameters(self.instance.fit)
        self._fits += 1
        folder = self.checkpoints / str(self._fits)
        supplied = _taken(takes, device=self._device, seed=seed, checkpoints=folder)
        if "checkpoints" in supplied:
            self.resumed_seconds += start_clock(folder)
        data = (train, validation)[: len(takes) - len(supplied) or 2]
        self.instance.fit(*([Pair(*pair) for pair in part] for part in data), **supplied)

    def predict(self, item: Any) -> Any:
        return next(self.outputs([Job(item, 0, 0)]))[1]

    def outputs(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Any]]:
        """Answer one job, or one batch where the system takes batches."""
        first, predict = jobs[0], _predictor(self.instance)
        seed_generators(first.seed)
        supplied = _taken(self._takes, device=self._device, seed=first.seed, run=first.run)
        if not self.batches:
            yield first, predict(first.item, **self._keywords, **supplied)
            return
        in_order = []
        for answer in predict(list(jobs), **self._keywords, **supplied):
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
