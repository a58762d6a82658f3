"""Telling whether the files behind a system have changed."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ..cache import cache_path, file_digest
from ..store import SUBMISSION, is_output_file
from .recipe import Recipe

Fingerprints = dict[str, str | None]

CODE_SUFFIXES = frozenset(
    {".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".r", ".jl", ".rb", ".pl", ".lua", ".awk"}
)
_WEIGHT_SUFFIXES = frozenset(
    {".safetensors", ".pt", ".pth", ".ckpt", ".onnx", ".bin", ".h5", ".gguf", ".arpa", ".model"}
)
_HASH_UP_TO = 64 << 20
_NEARBY_DEPTH = 3
_NEARBY_FILES = 5000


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


def declared_files(recipe: Recipe) -> Iterator[Path]:
    """The files that a system is known to depend on before it runs."""
    yield from filter(None, [recipe.file])
    for path in recipe.depends:
        yield from [path] if path.is_file() else filter(Path.is_file, path.rglob("*"))


def probable_files(recipe: Recipe) -> Iterator[Path]:
    """Files that a system may read where no audit hook sees it: named ones, code and weights."""
    for path in named_paths([*recipe.command, *recipe.settings.values()], recipe.folder):
        yield from [path] if path.is_file() else filter(_is_code_or_weights, _files_under(path))
    kinds = _WEIGHT_SUFFIXES | CODE_SUFFIXES if recipe.command else _WEIGHT_SUFFIXES
    yield from (path for path in nearby_files(recipe) if path.suffix.lower() in kinds)


def nearby_files(recipe: Recipe) -> Iterator[Path]:
    """The files around a system's own: beside its scripts, and in a command's working folder."""
    scripts = [p for p in named_paths(recipe.command, recipe.folder) if is_code(p)]
    folders = {path.parent for path in filter(None, [recipe.file, *scripts])}
    for folder in sorted(folders | {recipe.folder} if recipe.command else folders):
        yield from _files_under(folder)


def is_code(path: Path) -> bool:
    return path.suffix.lower() in CODE_SUFFIXES and path.is_file()


def _is_code_or_weights(path: Path) -> bool:
    return path.suffix.lower() in _WEIGHT_SUFFIXES | CODE_SUFFIXES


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
