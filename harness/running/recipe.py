"""All that is needed to start a system, on this machine or another."""

import os
import re
import secrets
import shlex
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import InputError, missing_extra
from ..submission import SystemSpec
from ..task import AnyTask, BuiltinSystem

HOUR = 3600.0
_SHELL_OPERATORS = frozenset({"|", "||", "&&", ";", ">", ">>", "<", "2>", "2>&1", "&"})


@dataclass(frozen=True)
class Limits:
    """Seconds that a system may take for one item, for starting, and for fitting one fold."""

    item: float
    start: float
    fit: float

    @classmethod
    def of(cls, item: float | None, start: float | None, fit: float | None) -> "Limits":
        if any(limit is not None and not limit > 0 for limit in (item, start, fit)):
            raise InputError("A time limit must be a number of seconds above zero.")
        item = item or HOUR
        return cls(item, start or min(10 * item, HOUR), fit or 7 * 24 * HOUR)


@dataclass
class Recipe:
    task: str
    folder: Path
    """The working folder."""
    settings: Mapping[str, Any]
    seed: int
    limits: Limits
    module: str | None = None
    file: Path | None = None
    packed: str | None = None
    """An object from memory, on its way to a worker."""
    command: tuple[str, ...] = ()
    learns: bool = False
    depends: tuple[Path, ...] = ()
    protocol: Mapping[str, Any] = field(default_factory=dict)
    """The task's protocol options. Those that name a file are a Path."""
    single_threaded: bool = False
    generation: str = field(default_factory=lambda: secrets.token_hex(16))
    """What its checkpoints are kept under. A system with files is given a lasting one."""
    began: float = field(default_factory=time.time)

    @property
    def protocol_files(self) -> list[Path]:
        return [value for value in self.protocol.values() if isinstance(value, Path)]

    @property
    def code_folders(self) -> list[Path]:
        """Those of the user's Python files, whose neighbours are stored if they are imported."""
        files = filter(None, (self.file, *self.protocol_files))
        return list(dict.fromkeys(file.parent for file in files if file.suffix.lower() == ".py"))


def make_recipe(task: AnyTask, spec: SystemSpec, folder: Path, limits: Limits) -> Recipe:
    """Check that a system's files are there. Nothing of it is run."""
    if spec.learns and spec.command is None:
        raise InputError("--learns is for commands. A Python system learns if it has `fit`.")
    builtin = None if spec.builtin is None else builtin_system(task, spec.builtin)
    protocol = task.check_options(spec.protocol, "protocol")
    for option in task.options:
        if option.may_be_file and Path(name := str(protocol.get(option.name) or "")).suffix:
            protocol[option.name] = _existing(folder, name)
    return Recipe(
        task=task.name,
        folder=folder,
        settings=spec.settings,
        seed=spec.seed,
        limits=limits,
        module=builtin.module if builtin else None,
        file=None if spec.file is None else _existing(folder, spec.file),
        command=() if spec.command is None else _arguments(spec.command, spec.settings, folder),
        learns=spec.learns,
        depends=tuple(_existing(folder, name) for name in spec.depends),
        protocol=protocol,
        single_threaded=bool(builtin and builtin.single_threaded),
    )


def names_a_file(system: str) -> bool:
    return system.lower().endswith(".py")


def check_system(task: AnyTask, system: str) -> None:
    """Find a slip in the last of several systems before the first is run."""
    if names_a_file(system):
        _existing(Path.cwd(), system)
    else:
        builtin_system(task, system)


def builtin_system(task: AnyTask, name: str) -> BuiltinSystem:
    systems = {system.name: system for system in task.systems}
    if name not in systems:
        choices = f"one of {', '.join(systems)}, or " if systems else ""
        raise InputError(
            f"{task.name} has no built-in system {name!r}. Give --system {choices}a .py file."
        )
    system = systems[name]
    if system.extra and not all(map(find_spec, system.needs)):
        raise missing_extra(f"The system {name}", system.extra)
    return system


def _existing(folder: Path, name: str) -> Path:
    path = folder / Path(name).expanduser()
    if not path.exists():
        raise InputError(f"{name} does not exist in {folder}. Check the path.")
    return Path(os.path.normpath(path))


def split_command(command: str) -> list[str]:
    try:
        arguments = shlex.split(command)
    except ValueError as error:
        raise InputError(f"The command cannot be split into arguments: {error}.") from None
    if not arguments:
        raise InputError("The command is empty.")
    if _SHELL_OPERATORS.intersection(arguments) and not {"'", '"'}.intersection(command):
        raise InputError("A command is run without a shell. For pipes, write: sh -c '...'")
    return arguments


def _arguments(command: str, settings: Mapping[str, Any], folder: Path) -> tuple[str, ...]:
    """Settings fill their `{key}` after splitting, so that no value can add an argument."""
    for key in settings:
        if f"{{{key}}}" not in command:
            raise InputError(f"Unknown setting {key!r}: the command has no {{{key}}} to fill.")

    def filled(placeholder: re.Match[str]) -> str:
        return str(settings.get(placeholder[1], placeholder[0]))

    arguments = [re.sub(r"\{([\w.-]+)\}", filled, part) for part in split_command(command)]
    program = arguments[0]
    if not shutil.which(str(folder / program) if os.sep in program else program):
        raise InputError(
            f"The command's program {program!r} was not found, or is not executable. Check its "
            "path, or put its interpreter before it."
        )
    return tuple(arguments)
