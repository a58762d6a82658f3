"""A folder in which a system keeps its training on one fold, to go on after a kill."""

import secrets
import shutil
import time
from pathlib import Path

from pydantic_core import from_json, to_json

from ..cache import cache_path
from ..dataset import content_digest
from ..files.atomic import write_atomically

_CLOCK = ".clock"


def checkpoint_folder(*keys: str) -> Path:
    """By a generation, a course and the system's code. With no key, the root of them all."""
    return cache_path("checkpoints", *keys)


def generation(circumstances: object, *, fresh: bool) -> str:
    """The key under which a run saves. A fresh one also hides what lies on other machines."""
    record = checkpoint_folder("generations", content_digest([circumstances])[:32])
    if record.is_file():
        if not fresh:
            return record.read_text()
        discard_checkpoints(record.read_text())
    write_atomically(record, (key := secrets.token_hex(16)).encode())
    return key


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
