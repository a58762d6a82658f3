"""The files that a system may depend on although it was not seen to open them."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ..cache import cache_path
from ..store import SUBMISSION, is_output_file
from .fingerprints import fingerprints, is_code, named_paths
from .recipe import Recipe

_WEIGHTS = re.compile(
    r"\.(safetensors|pth?|ckpt|onnx|bin|h5|hdf5|keras|pb|tflite|gguf|arpa|model|np[yz]|pkl|joblib)"
)
_NEARBY_DEPTH = 3
_NEARBY_FILES = 5000


class Surroundings:
    """The files that a system names, and those near its own or in the working folder."""

    def __init__(self, recipe: Recipe) -> None:
        self._began = time.time()
        named = named_paths([*recipe.command, *recipe.settings.values()], recipe.folder)
        own = [*filter(None, [recipe.file]), *(filter(is_code, named) if recipe.command else ())]
        near = {path.parent for path in own} | ({recipe.folder} if not recipe.module else set())
        self._named = [path for path in named if path.is_file()]
        self._in_named_folders = [file for path in named for file in _files_under(path)]
        self._nearby = [file for folder in sorted(near) for file in _files_under(folder)]
        self._declared = [*filter(None, [recipe.file]), *recipe.protocol_files] + [
            file for path in recipe.depends for file in (path, *path.rglob("*")) if file.is_file()
        ]

    def identity(self) -> object:
        """What must be equal for any output to be reused. A new checkpoint changes it too."""
        weights = {
            path
            for path in (*self._in_named_folders, *self._nearby)
            if _WEIGHTS.fullmatch(path.suffix.lower())
        }
        return fingerprints([*self._declared, *weights])

    def at_start(self) -> dict[str, Any]:
        code = [path for path in self._in_named_folders if is_code(path)]
        return {
            "files": fingerprints([*self._named, *code]),
            "if_blind": fingerprints(filter(is_code, self._nearby)),
        }

    def at_end(self, is_blind: bool) -> dict[str, Any]:
        """Any other file may be data, unless it changed during the run, as a log does."""
        still = []
        for path in (*self._in_named_folders, *(self._nearby if is_blind else ())):
            with contextlib.suppress(OSError):
                still += [path] * (path.stat().st_mtime < self._began)
        return {"files": fingerprints(still)}


def _files_under(root: Path) -> Iterator[Path]:
    def walk() -> Iterator[Path]:
        for name, subfolders, files in os.walk(root):
            folder = Path(name)
            is_foreign = folder == cache_path() or {"pyvenv.cfg", SUBMISSION}.intersection(files)
            if is_foreign and folder != root:
                subfolders.clear()
                continue
            deep = len(folder.parts) - len(root.parts) >= _NEARBY_DEPTH
            subfolders[:] = () if deep else sorted(filter(_may_matter, subfolders))
            yield from (folder / file for file in sorted(files) if _may_matter(file))

    return islice(walk(), _NEARBY_FILES)


def _may_matter(name: str) -> bool:
    is_clutter = name.startswith(".") or name in ("__pycache__", "node_modules", SUBMISSION)
    return not is_clutter and not is_output_file(name)
