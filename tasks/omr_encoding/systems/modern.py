"""Writing events as **kern*."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..notation.agnostic import Symbol
from ..notation.kern import spell_key, spell_pitch
from ..notation.keys import KeySignature
from ..notation.pitch import Clef, key_alteration
from .durations import spell_duration
from .events import Event, Meter, Multirest, Note, spell_clef
from .multirests import with_multirests
from .ties import mark_ties
from .tuplets import mark_tuplets

_TIE_SIGNS = {
    (False, False): ("", ""),
    (True, False): ("[", ""),
    (True, True): ("", "_"),
    (False, True): ("", "]"),
}
"""What stands before and after a note, by whether it starts a tie and whether it ends one."""


def write_kern(events: Sequence[Event], fifths: int) -> Iterator[str]:
    events = with_multirests(events)
    mark_ties(events)
    mark_tuplets(events)
    accidentals = _Accidentals(fifths)
    for event in events:
        match event:
            case Note():
                yield _spell_note(event, accidentals)
            case Symbol("barline"):
                accidentals.in_bar.clear()
                yield "="
            case Clef():
                yield spell_clef(event)
            case KeySignature():
                accidentals.fifths = event.fifths
                yield spell_key(event.fifths)
            case Meter(name):
                # The authors' encoder writes cut time as common time.
                yield f"*M{name}" if name[:1].isdigit() else "*met(C)"
            case Multirest(bars):
                yield f"rr{bars}"


@dataclass(slots=True)
class _Accidentals:
    """What alters a note that has no accidental: a tie, else its bar, else the key."""

    fifths: int = 0
    in_bar: dict[int, int] = field(default_factory=dict)
    tied: int | None = None

    def alteration(self, note: Note, step: int) -> int:
        if note.accidental is not None:
            alteration = self.in_bar[step] = note.accidental
        elif note.ends_tie and self.tied is not None:
            alteration = self.tied
        else:
            alteration = self.in_bar.get(step, key_alteration(self.fifths, step))
        if note.starts_tie:
            self.tied = alteration
        return alteration


def _spell_note(note: Note, accidentals: _Accidentals) -> str:
    duration = spell_duration(note.symbol.shape, note.tuplet) + "." * note.dots
    if note.step is None:
        return f"{duration}r"
    pitch = spell_pitch(note.step, accidentals.alteration(note, note.step))
    stem = ("\\" if note.symbol.stem == "down" else "/") if note.is_grace else ""
    before, after = _TIE_SIGNS[note.starts_tie, note.ends_tie]
    return f"{'(' * note.starts_slur}{before}{duration}{pitch}{stem}{after}{')' * note.ends_slur}"
