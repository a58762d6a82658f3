"""Telling whether the files behind a system have changed."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..cache import file_digest

Fingerprints = dict[str, str | None]

_CODE_SUFFIXES = frozenset(
    {".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".r", ".jl", ".rb", ".pl", ".lua", ".awk"}
)
_HASH_UP_TO = 16 << 20


def fingerprint(path: str) -> str:
    """A digest of the content, or for a large file its size and time of change."""
    file = Path(path)
    try:
        if not file.is_file():
            return "absent"
        status = file.stat()
        if status.st_size > _HASH_UP_TO:
            return f"{status.st_size}@{status.st_mtime_ns}"
        return file_digest(file)
    except OSError:
        return "unreadable"


def fingerprints(paths: Iterable[Path]) -> Fingerprints:
    return {name: fingerprint(name) for name in sorted(set(map(str, paths)))}


def named_paths(words: Iterable[object], folder: Path) -> list[Path]:
    """What exists among the paths in arguments such as `run.py`, `--model=x.pt` or `a:/b`."""
    parts = {part for word in map(str, words) for part in (word, *re.split(r"[=:\s]", word))}
    paths = (os.path.normpath(folder / part) for part in sorted(parts) if part.strip("./"))
    return [Path(path) for path in paths if os.path.exists(path)]  # noqa: PTH110 - never raises


def is_code(path: Path) -> bool:
    return path.suffix.lower() in _CODE_SUFFIXES and path.is_file()
