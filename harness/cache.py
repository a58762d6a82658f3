"""The user's cache folder: downloads, converted corpora and work in progress."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_path(*parts: str) -> Path:
    root = os.environ.get("HARNESS_CACHE") or user_cache_path("music-transcription-harness")
    return Path(root, *parts).expanduser().absolute()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
