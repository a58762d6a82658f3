"""One line of music as a flat list of events: what every reader makes and the engraver writes.

Lengths are fractions of a whole note, as written: a triplet eighth has length 1/8.
"""

from dataclasses import dataclass
from fractions import Fraction

from ..notation.pitch import Clef

LONGEST_VALUE = Fraction(4)
SHORTEST_VALUE = Fraction(1, 128)
_LONGEST_NOTE = 64
_OCTAVES = range(-10, 20)


class UnreadableError(ValueError):
    """What is wrong in a score. Whoever knows the file adds its name and the remedy."""


@dataclass(frozen=True, slots=True)
class Key:
    fifths: int

    def __post_init__(self) -> None:
        if abs(self.fifths) > 7:
            raise UnreadableError("a key signature has more than 7 sharps or flats")


@dataclass(frozen=True, slots=True)
class Meter:
    """`as_sign` is true of common and cut time."""

    beats: int
    unit: int
    as_sign: bool = False


@dataclass(frozen=True, slots=True)
class Barline:
    pass


@dataclass(frozen=True, slots=True)
class BarRest:
    bars: int = 1


@dataclass(frozen=True, slots=True)
class Tuplet:
    """`actual` notes in the time of `normal`."""

    actual: int
    normal: int


@dataclass(frozen=True, slots=True)
class Note:
    """A note, or without a step a rest."""

    length: Fraction
    step: int | None = None
    alteration: int = 0
    grace: bool = False
    trill: bool = False
    tied_to_next: bool = False
    tied_to_previous: bool = False
    beamed_to_previous: bool = False
    tuplet: Tuplet | None = None
    opens_tuplet: bool | None = None  # None where the source does not say

    def __post_init__(self) -> None:
        if not 0 < self.length <= _LONGEST_NOTE:
            raise UnreadableError(f"a note or rest lasts {self.length} whole notes")
        if self.step is not None and self.step // 7 not in _OCTAVES:
            raise UnreadableError("a note lies far beyond any staff")

    @property
    def value(self) -> Fraction:
        """The length without its dots."""
        return plain_value(self.length)

    @property
    def dots(self) -> int:
        return (self.length / self.value).denominator.bit_length() - 1


Signature = Clef | Key | Meter
Event = Signature | Barline | BarRest | Note
Line = list[Event]


@dataclass(frozen=True, slots=True)
class Piece:
    """`label` tells it from the other pieces of its file."""

    label: str
    lines: list[Line]
    titles: tuple[str, ...] = ()


def plain_value(length: Fraction) -> Fraction:
    """The longest power of two that fits in a length."""
    value = Fraction(2) ** (length.numerator.bit_length() - length.denominator.bit_length())
    return value if value <= length else value / 2


def dotted(value: Fraction, dots: int) -> Fraction:
    return value * (2 - Fraction(1, 1 << dots))


def as_written(length: Fraction) -> tuple[Fraction, Tuplet | None]:
    """A sounding length as a written one: 1/12 is 1/8 in a tuplet of 3 in the time of 2."""
    actual = length.denominator // (length.denominator & -length.denominator)
    if actual == 1:
        return length, None
    normal = 1 << (actual.bit_length() - 1)
    return length * actual / normal, Tuplet(actual, normal)


def bars_of(line: Line) -> list[Line]:
    """Split a line after each barline."""
    bars: list[Line] = [[]]
    for event in line:
        bars[-1].append(event)
        if isinstance(event, Barline):
            bars.append([])
    return bars if bars[-1] else bars[:-1]
