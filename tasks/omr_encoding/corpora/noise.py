"""The noisy condition: a recogniser's errors, made from the corpus's own vocabulary."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from random import Random

from ..notation.agnostic import parse_symbol, split_position
from ..notation.pitch import position_name

ERROR_RATE = 0.05

Draw = Callable[[], float]
"""`Random.random`, the one method whose sequence Python promises to keep."""


class Recogniser:
    """Misreads each symbol at `ERROR_RATE`, in one of the ways that are open to it."""

    def __init__(self, staves: Iterable[str]) -> None:
        symbols = Counter[str]()
        for staff in staves:
            symbols.update(staff.split())
        self._glyphs = Counter[str]()
        self._positions: dict[str, set[int | None]] = {}
        for token, count in symbols.items():
            glyph, _, position = split_position(token)
            self._glyphs[glyph] += count
            self._positions.setdefault(glyph, set()).add(position)
        self._spurious = _Lottery({t: n for t, n in symbols.items() if not t.startswith("clef")})
        self._lookalikes: dict[str, _Lottery] = {}

    def misread(self, staff: str, seed: str) -> list[str]:
        draw, symbols = Random(seed).random, []
        for token in staff.split():
            symbols += self._error(token, draw) if draw() < ERROR_RATE else [token]
        return symbols

    def _error(self, token: str, draw: Draw) -> list[str]:
        glyph, separator, position = split_position(token)
        errors: list[list[str]] = [[]]
        if self._spurious.names:
            errors.append([token, self._spurious.pick(draw)])
        if (lookalikes := self._lookalikes_of(glyph)).names:
            place = "" if position is None else separator + position_name(position)
            errors.append([lookalikes.pick(draw) + place])
        if position is not None and len(self._positions[glyph]) > 1:
            step = (2 if glyph.startswith("clef") else 1) * (1 if draw() < 0.5 else -1)
            errors.append([glyph + separator + position_name(position + step)])
        return errors[int(draw() * len(errors))]

    def _lookalikes_of(self, glyph: str) -> "_Lottery":
        if glyph not in self._lookalikes:
            alike = {g: n for g, n in self._glyphs.items() if g != glyph and _are_alike(g, glyph)}
            self._lookalikes[glyph] = _Lottery(alike)
        return self._lookalikes[glyph]


def _are_alike(*glyphs: str) -> bool:
    first, second = map(parse_symbol, glyphs)
    return first.kind == second.kind and len({first.stem, second.stem} - {""}) < 2


class _Lottery:
    """Names drawn by their frequency, whatever order they were counted in."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self.names = sorted(counts)
        self._bounds = list(accumulate(counts[name] for name in self.names))

    def pick(self, draw: Draw) -> str:
        return self.names[bisect(self._bounds, int(draw() * self._bounds[-1]))]
