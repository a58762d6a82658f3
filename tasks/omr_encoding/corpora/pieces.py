"""Staves in the order of their pieces, and the context that each gets from the earlier ones."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..item import StaffExample
from ..notation.agnostic import parse_symbol
from ..notation.keys import key_signatures
from ..notation.opening import NO_OPENING, opening_after

LATEST_STAVES = 16
OLDER_STAVES = 4
"""Beyond the latest staves, context keeps this many: the last that show a clef or a key."""


def pieces_of(examples: Sequence[StaffExample]) -> list[list[StaffExample]]:
    """Each piece's staves in order, without those that name no piece or no place in it."""
    pieces: dict[str, list[StaffExample]] = {}
    for example in examples:
        if example.item.piece is not None and example.item.index is not None:
            pieces.setdefault(example.item.piece, []).append(example)
    return [sorted(piece, key=lambda e: (e.item.index, e.item.id)) for piece in pieces.values()]


def with_context(examples: Sequence[StaffExample]) -> list[StaffExample]:
    contexts: dict[str, tuple[str, ...]] = {}
    for piece in pieces_of(examples):
        inputs = [example.item.agnostic for example in piece]
        contexts.update(zip((e.item.id for e in piece), _contexts(inputs), strict=True))
    return [
        replace(e, item=replace(e.item, context=found)) if (found := contexts.get(e.item.id)) else e
        for e in examples
    ]


def _contexts(staves: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Bounded, since every item is sent to its system whole."""
    older: deque[str] = deque(maxlen=OLDER_STAVES)
    opening = NO_OPENING
    for place in range(len(staves)):
        start = max(0, place - LATEST_STAVES)
        if start:
            leaving = staves[start - 1]
            if "clef" in leaving or key_signatures(
                [*map(parse_symbol, leaving.split())], opening.clef, opening.fifths
            ):
                older.append(leaving)
                opening = opening_after(leaving, opening)
        yield (*older, *staves[start:place])
