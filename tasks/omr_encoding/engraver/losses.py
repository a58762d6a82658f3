"""A tally of whatever the paper's tokens cannot hold, so that the user is told of all of it."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum

from harness.errors import counted


class Loss(Enum):
    """A thing that is counted, its plural, and what became of it."""

    CHORD = "chord", "chords", "only the top note is kept"
    VOICE = "bar with several voices", "bars with several voices", "only the first voice is kept"
    PART = "part without pitched notes", "parts without pitched notes", "left out"
    UNPITCHED = "unpitched note", "unpitched notes", "written as a rest"
    HIDDEN_REST = "invisible rest", "invisible rests", "written as a visible rest"
    SPLIT = "length that no one note shows", "lengths that no one note shows", "split and tied"
    TOO_SHORT = "length under a 128th note", "lengths under a 128th note", "written as a 128th"
    TIE = (
        "tie to a different pitch or to nothing",
        "ties to a different pitch or to nothing",
        "left out",
    )
    ACCIDENTAL = (
        "microtone or triple accidental",
        "microtones or triple accidentals",
        "rounded towards the natural",
    )
    KEY = (
        "irregular key signature",
        "irregular key signatures",
        "written as a regular one, with accidentals on the notes",
    )
    OCTAVE_CLEF = (
        "octave clef",
        "octave clefs",
        "written as the plain clef, and the notes keep their place on the staff",
    )
    CLEF = (
        "line without a G, F or C clef",
        "lines without a G, F or C clef",
        "given the treble or bass clef",
    )
    TRANSPOSING = "transposing part", "transposing parts", "kept at the pitch that the file spells"
    BARLINE = (
        "repeat sign or other special barline",
        "repeat signs or other special barlines",
        "written as a plain barline",
    )
    MARK = (
        "mark without a token",
        "marks without a token",
        "left out (slurs, lyrics, dynamics, endings, ornaments other than trills and so on)",
    )


@dataclass(slots=True)
class Losses:
    counts: Counter[Loss] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)

    def add(self, loss: Loss, times: int = 1) -> None:
        self.counts[loss] += times

    def messages(self) -> list[str]:
        tallies = [
            f"{counted(self.counts[loss], *loss.value[:2])}: {loss.value[2]}."
            for loss in Loss
            if self.counts[loss]
        ]
        return self.remarks + tallies
