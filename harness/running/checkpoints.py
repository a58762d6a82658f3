"""A folder in which a system keeps its training on one fold, to go on after a kill."""

import shutil
import time
from pathlib import Path

from pydantic_core import from_json, to_json

from ..cache import cache_path
from ..files.atomic import write_atomically

_CLOCK = ".clock"


def checkpoint_folder(*keys: str) -> Path:
    """By the keys of a system, a lesson and the system's code. With none, the root of them all."""
    return cache_path("checkpoints", *keys)


def discard_checkpoints(*keys: str) -> None:
    shutil.rmtree(checkpoint_folder(*keys), ignore_errors=True)


def start_clock(folder: Path) -> float:
    """Return the seconds that earlier attempts took, up to the last file that they saved."""
    clock, earlier = folder / _CLOCK, 0.0
    if clock.is_file():
        earlier, began = from_json(clock.read_bytes())
        earlier += max(0, max(path.stat().st_mtime for path in folder.rglob("*")) - began)
    write_atomically(clock, to_json([earlier, time.time()]))
    return earlier
