"""The unkeyed condition: as in many manuscripts, a piece does not repeat its clef and key."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from harness.errors import InputError, name_some

from ..item import StaffExample, UnkeyedExample
from ..notation.agnostic import Symbol, parse_symbol
from ..notation.kern import key_pitches, spell_key
from ..notation.keys import key_signatures
from ..notation.pitch import Clef
from .pieces import pieces_of


class _Heading(NamedTuple):
    """The clef and key that a staff begins with, and how many symbols they take on each side."""

    clef: Clef
    key: str
    input_length: int
    target_length: int


def without_repeated_openings(examples: Sequence[StaffExample]) -> list[StaffExample]:
    _check_order(examples)
    return [example for piece in pieces_of(examples) for example in _unkeyed(piece)]


def _check_order(examples: Sequence[StaffExample]) -> None:
    staves = [example.item for example in examples]
    remedy = 'Give each staff a "piece", and an "index" that is its own place in that piece.'
    if unplaced := sorted(s.id for s in staves if s.piece is None or s.index is None):
        raise InputError(
            "The unkeyed condition needs to know which staves follow each other, and "
            f"{len(unplaced):,} of {len(staves):,} do not say: {name_some(unplaced)}. {remedy} "
            "A page is not taken for a piece."
        )
    places = Counter((staff.piece, staff.index) for staff in staves)
    if repeated := sorted(s.id for s in staves if places[s.piece, s.index] > 1):
        raise InputError(f"Staves share a place in their piece: {name_some(repeated)}. {remedy}")


def _unkeyed(piece: Sequence[StaffExample]) -> Iterator[StaffExample]:
    """A staff keeps its heading where that is news, or follows a change within a staff."""
    in_force = None
    for example in piece:
        tokens, target = example.item.agnostic.split(), example.reference.split()
        heading = _heading([*map(parse_symbol, tokens)], target)
        if heading:
            tokens, target = tokens[heading.input_length :], target[heading.target_length :]
        if heading and (heading.clef, heading.key) == in_force:
            staff, reference = replace(example.item, agnostic=" ".join(tokens)), " ".join(target)
            labels = example.group, example.subset, example.fold
            yield UnkeyedExample(staff, reference, *labels, heading.key)
        else:
            yield example
        if any(t.startswith("clef") for t in tokens) or any(t.startswith("*k[") for t in target):
            in_force = None
        elif heading:
            in_force = heading.clef, heading.key


def _heading(symbols: Sequence[Symbol], target: Sequence[str]) -> _Heading | None:
    if not symbols or (clef := symbols[0].clef) is None:
        return None
    signature = next((key for key in key_signatures(symbols) if key.span.start == 1), None)
    key, signs = (spell_key(signature.fifths), len(signature.span)) if signature else ("*k[]", 0)
    if not target or not target[0].startswith("*clef"):  # SEILS repeats them in the input only
        return _Heading(clef, key, 1 + signs, 0)
    has_key = len(target) > 1 and target[1].startswith("*k[")
    true_key = target[1] if has_key else "*k[]"
    if true_key != key:  # only the target tells a key's last sign from a first note's accidental
        row = symbols[1 : 1 + len(key_pitches(true_key) or ())]
        signs = next((n for n, sign in enumerate(row) if sign.kind != "accidental"), len(row))
    return _Heading(clef, true_key, 1 + signs, 1 + has_key)
