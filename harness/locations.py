"""Where this user's data lay last. It is noted in the cache: shared files hold no local paths."""

import contextlib
from pathlib import Path

from .cache import cache_path
from .files.atomic import write_atomically
from .names import slug


def remember_location(key: str, path: Path) -> None:
    record, location = _record(key), bytes(path.resolve())
    with contextlib.suppress(OSError):  # scoring works with a read-only home folder too
        if not record.exists() or record.read_bytes() != location:
            write_atomically(record, location)


def last_location(key: str) -> Path | None:
    if not (record := _record(key)).is_file():
        return None
    path = Path(record.read_bytes().decode(errors="surrogateescape"))
    return path if path.exists() else None


def _record(key: str) -> Path:
    return cache_path("locations", slug(key))
