"""The music of one ABC voice, token by token."""

import re
from dataclasses import replace
from fractions import Fraction

from .abc_fields import ACCIDENTAL, ALTERATIONS, Settings, written_step
from .events import Barline, BarRest, Line, Note, Tuplet, UnreadableError
from .losses import Loss, Losses

_LENGTH = r"\d*/*\d*"
_NOTE = re.compile(rf"({ACCIDENTAL})?([A-Ga-g][,']*)({_LENGTH})(-?)")
_TRILLS = frozenset({"T", "!trill!", "+trill+", '"tr"', '"^tr"'})
_USUAL_TUPLETS = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
TOKEN = re.compile(
    rf"""
      \[(?P<field>[A-Za-z]:[^\]]*)\]
    | (?P<ending>(?:\[|(?<=\|))\d+(?:[,-]\d+)*)
    | (?P<barline>\.?:*(?:\[\|\]?|\|[|:]*\]?):*|:+\]?)
    | (?P<tuplet>\([1-9]\d*(?::\d*){{0,2}})
    | (?P<chord>\[[^\[\]|A-Ga-g]*[A-Ga-g][^\[\]|]*\]{_LENGTH})
    | (?P<note>(?:{ACCIDENTAL})?[A-Ga-g][,']*{_LENGTH})
    | (?P<rest>[zx]{_LENGTH})
    | (?P<bar_rest>[ZX](?:[1-9]\d*)?)
    | (?P<broken_rhythm>>{{1,3}}|<{{1,3}})
    | (?P<grace>\{{/?|\}})
    | (?P<tie>-)
    | (?P<overlay>&)
    | (?P<gap>\s+)
    | (?P<mark>"[^"]*"|![^!|\s]+!|\+[a-z][^+|\s]*\+|[(.~H-Wuv]|[h-tw](?![h-tw]))  # not prose
    | (?P<layout>[)!$`\\#*;?@]|y\d*)
    """,
    re.VERBOSE,
)


class Voice:
    """`carry` is how far an accidental reaches in its bar: `not`, `octave` or `pitch`."""

    def __init__(self, settings: Settings, carry: str, losses: Losses) -> None:
        self.line: Line = []
        self.carry = carry
        self._losses = losses
        self._altered: dict[int, int] = {}
        self._last: int | None = None  # the index of the last note or rest that takes time
        self._scale_next: dict[bool, Fraction] = {}  # a broken rhythm, by whether among graces
        self._tuplet: Tuplet | None = None
        self._tuplet_notes = self._tuplet_notes_read = 0
        self._graces: list[Note] | None = None
        self._after_gap = self._trill = self._in_overlay = False
        self.change(settings)

    def change(self, settings: Settings) -> None:
        self.settings = settings
        self.line += [settings.clef, settings.key, *([settings.meter] if settings.meter else [])]

    def read(self, kind: str, text: str) -> None:
        if kind == "barline":
            self._end_bar(text)
        elif self._in_overlay:
            return
        elif kind in ("note", "chord"):
            self._add(self._top_note(text))
        elif kind == "rest":
            self._losses.add(Loss.HIDDEN_REST, text[0] == "x")
            self._add(Note(self.settings.unit_length * _multiplier(text[1:])))
        elif kind == "bar_rest":
            self._losses.add(Loss.HIDDEN_REST, text[0] == "X")
            self.line.append(BarRest(int(text[1:] or 1)))
            self._last = None
        elif kind == "tuplet":
            self._open_tuplet(text)
        elif kind == "broken_rhythm":
            self._break_rhythm(text)
        elif kind == "grace":
            self._switch_graces(opens=text != "}")
        else:
            self._read_sign(kind, text)

    def _read_sign(self, kind: str, text: str) -> None:
        if kind == "tie":
            self._tie()
        elif kind == "gap":
            self._after_gap = True
        elif kind == "overlay":
            self._in_overlay = True
            self._losses.add(Loss.VOICE)
        elif text in _TRILLS:
            self._trill = True
        elif kind in ("mark", "ending"):
            self._losses.add(Loss.MARK)

    def check_graces_closed(self) -> None:
        if self._graces is not None:
            raise UnreadableError("grace notes lack their closing }")

    def _end_bar(self, text: str) -> None:
        self.check_graces_closed()
        self._losses.add(Loss.BARLINE, text != "|")
        self.line.append(Barline())
        self._altered.clear()
        self._in_overlay = False

    def _top_note(self, text: str) -> Note:
        """A chord lasts as long as its first note, times any length after the bracket."""
        inside, _, outer_length = text.partition("]")
        found = _NOTE.findall(re.sub(r'"[^"]*"|![^!]*!', "", inside))
        if not found:
            raise UnreadableError(f"{text} holds no note")
        self._losses.add(Loss.CHORD, len(found) > 1)
        step, alteration, tie = max(
            (*self._pitch(sign, pitch), tie) for sign, pitch, _, tie in found
        )
        length = _multiplier(found[0][2]) * _multiplier(outer_length)
        unit = self.settings.unit_length if self._graces is None else Fraction(1, 8)
        return Note(unit * length, step, alteration, tied_to_next=bool(tie))

    def _pitch(self, accidental: str, pitch: str) -> tuple[int, int]:
        step = written_step(pitch) + self.settings.shift
        reach = step % 7 if self.carry == "pitch" else step
        previous = self._previous()
        if accidental:
            if self.carry != "not":
                self._altered[reach] = ALTERATIONS[accidental]
            return step, ALTERATIONS[accidental]
        if previous and previous.tied_to_next and previous.step == step:
            return step, previous.alteration
        return step, self._altered.get(reach, self.settings.alteration_of(step))

    def _previous(self) -> Note | None:
        event = None if self._last is None else self.line[self._last]
        return event if isinstance(event, Note) else None

    def _add(self, note: Note) -> None:
        grace = self._graces is not None
        note = replace(note, length=note.length * self._scale_next.pop(grace, 1))
        if self._graces is not None:
            if note.step is None:
                raise UnreadableError("a rest stands among grace notes")
            self._graces.append(note)
            return
        if self._tuplet and self._tuplet_notes_read < self._tuplet_notes:
            note = replace(note, tuplet=self._tuplet, opens_tuplet=not self._tuplet_notes_read)
            self._tuplet_notes_read += 1
        trill = self._trill and note.step is not None
        self._last = len(self.line)
        self.line.append(replace(note, trill=trill, beamed_to_previous=not self._after_gap))
        self._after_gap = self._trill = False

    def _switch_graces(self, opens: bool) -> None:
        """ABC leaves their unit open. One grace note is an eighth, and several are sixteenths."""
        if opens == (self._graces is not None):
            raise UnreadableError("the braces of grace notes do not pair up")
        graces, self._graces = self._graces or [], [] if opens else None
        for i, note in enumerate(graces):
            length = note.length / min(len(graces), 2)
            self.line.append(replace(note, length=length, grace=True, beamed_to_previous=i > 0))

    def _break_rhythm(self, text: str) -> None:
        short = Fraction(1, 1 << len(text))
        scale = 2 - short if text[0] == ">" else short
        self._scale_next[self._graces is not None] = 2 - scale
        if self._graces:
            self._graces[-1] = replace(self._graces[-1], length=self._graces[-1].length * scale)
        elif self._last is not None and (previous := self._previous()):
            self.line[self._last] = replace(previous, length=previous.length * scale)
        else:
            raise UnreadableError(f"{text} follows no note")

    def _tie(self) -> None:
        previous = self._previous()
        if self._graces is None and self._last is not None and previous:
            self.line[self._last] = replace(previous, tied_to_next=True)
        else:
            self._losses.add(Loss.TIE)

    def _open_tuplet(self, text: str) -> None:
        """`(p:q:r` puts p notes in the time of q, for the next r notes."""
        actual, normal, notes = (int(n or 0) for n in [*text[1:].split(":"), "", ""][:3])
        meter = self.settings.meter
        is_compound = meter is not None and meter.beats in (6, 9, 12)
        usual = _USUAL_TUPLETS.get(actual, 3 if is_compound else 2)
        self._tuplet = Tuplet(actual, normal or usual)
        self._tuplet_notes, self._tuplet_notes_read = notes or actual, 0


def _multiplier(text: str) -> Fraction:
    """`3/2`, `/4`, or `/` for a half and `//` for a quarter."""
    numerator, _, rest = text.partition("/")
    slashes, denominator = text.count("/"), rest.lstrip("/")
    if denominator and (slashes > 1 or not int(denominator)):
        raise UnreadableError(f"{text} is not a length")
    return Fraction(int(numerator or 1), int(denominator or 1 << slashes))
