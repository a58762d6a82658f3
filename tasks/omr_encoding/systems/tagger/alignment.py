"""Training labels: an edit script pairs each target symbol with a slot of its kind."""

from collections.abc import Hashable, Sequence

from rapidfuzz.distance import Levenshtein

from .labels import Label, Speller, parse_event
from .slots import OPENING_SLOTS, Slot

_ROLES = {
    "=": "barline",
    "*clef": "clef",
    "*k[": "key",
    "*M": "meter",
    "*met": "meter",
    "*custos": "custos",
    "rr": "rest",
}
Anchor = tuple[str, Hashable]
"""A role, and a note's position."""


def labels_of(slots: Sequence[Slot], reference: str, uses_key: bool) -> list[Label]:
    units, anchors = _units(reference.split(), Speller(slots, uses_key))
    unit_of = _aligned(slots, anchors)
    speller, labels, done = Speller(slots, uses_key), [], 0
    for index, slot in enumerate(slots):
        before: list[str] = []
        own: list[str] = []
        if (unit := unit_of.get(index)) is not None:
            before = [token for skipped in units[done:unit] for token in skipped]
            own, done = units[unit] if unit < len(units) else [], unit + 1
        labels.append(speller.label(slot, before, own))
    return labels


def _units(tokens: Sequence[str], speller: Speller) -> tuple[list[list[str]], list[Anchor]]:
    """The target, with adjacent barlines or meter symbols as one unit, and each unit's anchor."""
    units: list[list[str]] = []
    anchors: list[Anchor] = []
    for token in tokens:
        anchor: Anchor
        if event := parse_event(token):
            step = event.step
            anchor = ("rest", None) if step is None else ("note", speller.clef.position_of(step))
        else:
            speller.follow([token])
            anchor = next((r for start, r in _ROLES.items() if token.startswith(start)), ""), None
        if anchor[0] in ("barline", "meter") and anchors[-1:] == [anchor]:
            units[-1].append(token)
        else:
            units.append([token])
            anchors.append(anchor)
    return units, anchors


def _aligned(slots: Sequence[Slot], anchors: Sequence[Anchor]) -> dict[int, int]:
    """By slot, its unit. The last slot gets the place after all units."""
    unit_of: dict[int, int] = {}
    for index, role in enumerate(("clef", "key")):
        if (role, None) in anchors[len(unit_of) : len(unit_of) + 1]:
            unit_of[index] = len(unit_of)
    start = len(unit_of)
    places = [index for index in range(OPENING_SLOTS, len(slots)) if slots[index].role]
    shown = [_anchor(slots[index]) for index in places]
    for tag, first, stop, first_unit, _ in Levenshtein.opcodes(shown, anchors[start:]).as_list():
        if tag in ("equal", "replace"):
            for unit, place in enumerate(places[first:stop], start + first_unit):
                if slots[place].role == anchors[unit][0]:
                    unit_of[place] = unit
    return unit_of | {len(slots) - 1: len(anchors)}


def _anchor(slot: Slot) -> Anchor:
    return slot.role, slot.symbol.position if slot.role == "note" else None
