"""Writing events in the **mens of SEILS, whose staves are cut from one continuous encoding."""

from collections.abc import Iterator, Sequence

from ..notation.kern import spell_pitch
from ..notation.keys import KeySignature
from ..notation.pitch import Clef
from .events import Event, Meter, Note, Number, is_kind
from .mensural import spell_figure, spell_sign, with_ligature

_ACCIDENTALS = {-1: "-", 0: "n", 1: "##"}
_LONG_FIGURES = ("X", "L", "S", "s")


def write_seils(events: Sequence[Event]) -> list[str]:
    """Only written accidentals are spelled, a dot is `:`, and a figure is perfect or imperfect."""
    symbols: list[str] = []
    triple = False
    for event in _with_opening(events):
        if isinstance(event, Note):
            symbols.append(_spell_note(event, triple))
        elif is_kind(event, "barline") and symbols[-1:] == ["="]:
            symbols[-1] = "=||"
        elif sign := spell_sign(event):
            if isinstance(event, Meter | Number):
                triple = sign.startswith("*met(3")
            if isinstance(event, Meter):
                symbols.append(f"*M{event.name if triple else '4/4'}")
            symbols.append(sign)
    return symbols


def _with_opening(events: Sequence[Event]) -> Iterator[Event]:
    """A piece opens with clef, key and meter. A later staff only repeats its clef and key."""
    start = next((i for i, event in enumerate(events) if not is_kind(event, "barline")), 0)
    stop = start
    while stop < len(events) and isinstance(events[stop], Clef | KeySignature):
        stop += 1
    yield from events[:start]
    if start < stop < len(events) and isinstance(events[stop], Meter):
        yield from events[start:stop]
        if isinstance(events[stop - 1], Clef):
            yield KeySignature(0, range(0), opens_staff=True)
    yield from events[stop:]


def _spell_note(note: Note, triple: bool) -> str:
    figure = spell_figure(note)
    perfect = triple and note.step is None and figure in _LONG_FIGURES
    value = figure + ("p:" if note.dots else "p" if perfect else "i")
    if note.step is None:
        return f"{value}r"
    accidental = "" if note.accidental is None else _ACCIDENTALS.get(note.accidental, "")
    stem = note.symbol.shape[-1] if note.symbol.shape.endswith(("/", "\\")) else ""
    return with_ligature(note, value + spell_pitch(note.step) + accidental + stem)
