"""Evaluation harness for lyrics transcription and optical music recognition."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .catalog import load_dataset as load_dataset
    from .dataset import Dataset as Dataset
    from .errors import HarnessError as HarnessError
    from .errors import InputError as InputError
    from .evaluation import score as score
    from .evaluation import submit as submit
    from .ranking.comparison import compare as compare
    from .ranking.curve_lookup import curves as curves
    from .ranking.exporting import export as export
    from .result import Result as Result
    from .running.entries import run_entry as run_entry
    from .running.runner import run as run
    from .upkeep import remove as remove
    from .upkeep import rescore as rescore
    from .upkeep import verify as verify

# Loaded on first use, so that `harness --help` and worker processes start quickly.
_MODULES = {
    "Dataset": "dataset",
    "HarnessError": "errors",
    "InputError": "errors",
    "Result": "result",
    "compare": "ranking.comparison",
    "curves": "ranking.curve_lookup",
    "export": "ranking.exporting",
    "load_dataset": "catalog",
    "remove": "upkeep",
    "rescore": "upkeep",
    "run": "running.runner",
    "run_entry": "running.entries",
    "score": "evaluation",
    "submit": "evaluation",
    "verify": "upkeep",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
