"""Plain pieces of a view. Tasks build them; the terminal and the board draw them."""

from collections.abc import Sequence
from dataclasses import dataclass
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


Block = Table | Alignment
