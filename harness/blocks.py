"""Plain pieces of a view. Tasks build them; the terminal and the board draw them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int]]
    note: str = ""


class Pair(NamedTuple):
    """A reference token over an output token. `mark` is empty for a hit, else one letter."""

    reference: str | None
    output: str | None
    mark: str = ""


@dataclass(frozen=True)
class Alignment:
    lines: Sequence[Sequence[Pair]]
    legend: str


@dataclass(frozen=True)
class File:
    name: str
    media_type: str
    make: Callable[[], bytes]
    """Called only when the content is needed. It may raise HarnessError, saying why it cannot."""


@dataclass(frozen=True)
class Image:
    title: str
    file: File
    note: str = ""


@dataclass(frozen=True)
class Audio:
    path: Path
    """The file may not have been fetched yet."""


@dataclass(frozen=True)
class Downloads:
    title: str
    files: Sequence[File]


TextBlock = Table | Alignment
"""What a terminal can draw. It passes over the other blocks."""
Block = TextBlock | Image | Audio | Downloads
