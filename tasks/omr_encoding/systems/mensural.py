"""Writing events as **mens.

An accidental alters only the note that it stands before, since there are no bars.
"""

from collections.abc import Iterator, Sequence

from ..notation.agnostic import Symbol
from ..notation.kern import spell_key, spell_pitch
from ..notation.keys import KeySignature
from ..notation.pitch import Clef, key_alteration
from .events import Event, Meter, Note, Number, plain_name, spell_clef

_FIGURE_NAMES = {
    "X": ("maxima", "quadruplewhole", "triplewhole"),
    "L": ("longa", "doublewholestem", "doublewholeblackstem"),
    "S": ("brevis", "breve", "doublewhole"),
    "s": ("semibrevis", "whole"),
    "M": ("minima", "half"),
    "m": ("semiminima", "seminima", "quarter", "eighthvoid", "beamedleft0", "beamedright0"),
    "u": ("semifusa", "sixteenth", "beamedleft2", "beamedright2", "beamedboth2"),
    "U": ("fusa", "eighth", "beamed"),
}
"""The names that each figure's glyphs begin with. The first match counts."""
_METER_SIGNS = {
    "Ct": "C",
    "C/": "C|",
    "Ccut": "C|",
    "CZ": "C32",
    "CcutZ": "C|32",
    "Cdot": "C.",
    "Odot": "O.",
}


def write_mens(events: Sequence[Event], fifths: int) -> Iterator[str]:
    """The paper's dialect: sounding accidentals, a dot as `.`, and no perfection marks."""
    for event in events:
        if isinstance(event, Note):
            text = spell_figure(event) + "." * event.dots + _sounding_pitch(event, fifths)
            yield with_ligature(event, text)
        elif sign := spell_sign(event):
            fifths = event.fifths if isinstance(event, KeySignature) else fifths
            yield sign


def spell_sign(event: Event) -> str | None:
    """Anything but a note. None for what **mens does not write."""
    match event:
        case Clef():
            return spell_clef(event)
        case KeySignature(fifths):
            return spell_key(fifths)
        case Meter(name) | Number(name, is_on_staff=True):
            return f"*met({_METER_SIGNS.get(name, name)})"
        case Symbol("barline"):
            return "="
        case Symbol("custos"):
            return "*custos"
    return None


def spell_figure(note: Note) -> str:
    """Its letter, with `~` if it is coloured. Ligatures and unknown glyphs are semibreves."""
    name = plain_name(note.symbol.shape)
    letters = (letter for letter, names in _FIGURE_NAMES.items() if name.startswith(names))
    coloured = "black" in name or "~" in name + note.symbol.kind
    return next(letters, "s") + "~" * coloured


def with_ligature(note: Note, text: str) -> str:
    if not note.symbol.kind.startswith("ligature"):
        return text
    return {"start": f"[{text}", "end": f"{text}]"}.get(note.symbol.shape, text)


def _sounding_pitch(note: Note, fifths: int) -> str:
    if note.step is None:
        return "r"
    in_key = key_alteration(fifths, note.step)
    if note.accidental is None:
        return spell_pitch(note.step, in_key)
    # A sharp on a flattened note only cancels the flat.
    return spell_pitch(note.step, 0 if note.accidental == -in_key else note.accidental)
