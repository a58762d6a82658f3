"""What of a run goes into its entry: the code, and nothing about the machine it ran on."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..store import is_output_file
from ..submission import SystemSpec
from .fingerprints import is_code
from .recipe import Recipe, split_command

_LOCAL_PATH = re.compile(
    r'(?<=File ")/[^"\n]+|(?:(?<![\w.:/~-])|(?<=file://))(?:~|/[^\s/"\':,;]+)(?:/[^\s/"\':,;]+)+'
)
_SECRET_NAME = re.compile(
    r"(api|access|auth|private|license)[-_]?key|secret|passw|credential"
    r"|(^-*|api|access|auth|hf|hub|bearer)[-_]?token$",
    re.IGNORECASE,
)
_HIDDEN = "(hidden)"


def shareable_log(text: str, recipe: Recipe) -> str:
    return without_local_paths(_without_secrets(text, recipe))


def _without_secrets(text: str, recipe: Recipe) -> str:
    """Hide the values of settings and command options that are named like secrets."""
    words = [part for word in recipe.command for part in word.split("=", 1)]
    options = [(name, value) for name, value in pairwise(words) if not Path(name).suffix]
    for name, value in (*recipe.settings.items(), *options):
        if _SECRET_NAME.search(name) and isinstance(value, str) and len(value) > 3:
            text = text.replace(value, _HIDDEN)
    return text


def without_local_paths(text: str) -> str:
    """Cut each path of this machine down to its last name. Paths inside a container stay."""

    def shortened(match: re.Match[str]) -> str:
        path = Path(match[0].replace("~", str(Path.home()), 1) if match[0][0] == "~" else match[0])
        is_local = os.path.exists(Path(*path.parts[:3])) and path.parts[1] != "dev"  # noqa: PTH110
        return path.name if is_local else match[0]

    if text.startswith("/") and " " in text and os.path.exists(text):  # noqa: PTH110
        return Path(text).name
    return _LOCAL_PATH.sub(shortened, text)


def shareable_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    def shareable(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(shareable, value))
        if isinstance(value, dict):
            return shareable_settings(value)
        return without_local_paths(str(value)) if isinstance(value, str | Path) else value

    return {
        n: shareable(value) for n, value in sorted(settings.items()) if not _SECRET_NAME.search(n)
    }


def shareable_spec(spec: SystemSpec, recipe: Recipe, settings: Mapping[str, Any]) -> SystemSpec:
    """The system as its entry names it: by the copies of its code that lie there."""
    command = spec.command and shlex.join(
        _command_word(word, position, recipe)
        for position, word in enumerate(split_command(spec.command))
    )
    changes = {
        "file": recipe.file and recipe.file.name,
        "command": command,
        "depends": [without_local_paths(name) for name in spec.depends],
        "protocol": {k: v.name if isinstance(v, Path) else v for k, v in recipe.protocol.items()},
        # TOML has no null, and settings read JSON text.
        "settings": {
            k: "null" if v is None else v for k, v in shareable_settings(settings).items()
        },
    }
    return spec.model_copy(update=changes)


def main_code(recipe: Recipe) -> list[Path]:
    """The system's file, or the scripts that its command names."""
    named = [recipe.folder / word for word in recipe.command if len(word) < 255]
    return [recipe.file] if recipe.file else [path for path in named if is_code(path)]


def code_files(recipe: Recipe, modules: Iterable[Path] = ()) -> dict[str, bytes]:
    """The main code and the protocol's files, with the neighbours that they imported."""
    files = {path.name: path for path in main_code(recipe)}
    for path in recipe.protocol_files:
        if files.setdefault(path.name, path) != path or is_output_file(path.name):
            raise InputError(f"The entry would hold two files called {path.name}. Rename {path}.")
    for path in modules:
        folder = max(filter(path.is_relative_to, recipe.code_folders))  # the innermost
        files.setdefault(path.relative_to(folder).as_posix(), path)
    return {name: path.read_bytes() for name, path in files.items()}


def _command_word(word: str, position: int, recipe: Recipe) -> str:
    if recipe.folder / word in main_code(recipe):
        return f"./{Path(word).name}" if position == 0 else Path(word).name
    return shareable_log(word, recipe)
