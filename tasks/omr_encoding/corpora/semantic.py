"""PrIMuS's semantic encoding as **kern*."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ..notation.kern import FIGURES, spell_key, spell_pitch
from ..notation.pitch import SHARP_ORDER, step_of

_DURATION = rf"(?P<figure>{'|'.join(FIGURES)})(?P<dots>\.*)(?:_fermata)?"
_PITCH_CLASS = r"(?P<letter>[A-G])(?P<signs>#{0,2}|b{1,2})"
_NOTE = re.compile(rf"(?P<grace>grace)?note-{_PITCH_CLASS}(?P<octave>\d)_{_DURATION}")
_REST = re.compile(rf"rest-{_DURATION}")
_KEY = re.compile(rf"keySignature-{_PITCH_CLASS}M")
_SIGNS = {
    re.compile(r"barline"): "=",
    re.compile(r"clef-([CFG][1-5])"): r"*clef\1",
    re.compile(r"timeSignature-C/?"): "*met(C)",
    re.compile(r"timeSignature-(\d+/\d+)"): r"*M\1",
    re.compile(r"multirest-(\d+)"): r"rr\1",
}


def semantic_to_kern(tokens: Sequence[str]) -> list[str]:
    """Convert one staff. Raises ValueError for a token that is not PrIMuS's.

    `tie` joins the notes on either side of it, over barlines and grace notes. Where one of them
    is missing, the other keeps its half of the tie.
    """
    kern: list[str] = []
    last_note, tied = None, False
    for token in tokens:
        if token == "tie":
            if last_note is not None and not tied:
                kern[last_note] = _tied_onwards(kern[last_note])
            tied = True
            continue
        symbol = _convert(token)
        if token.startswith(("rest", "multirest")):
            last_note, tied = None, False
        elif token.startswith("note") or (token.startswith("gracenote") and not tied):
            symbol += "]" if tied else ""
            last_note, tied = len(kern), False
        kern.append(symbol)
    return kern


def _tied_onwards(note: str) -> str:
    return f"{note[:-1]}_" if note.endswith("]") else f"[{note}"


@lru_cache(maxsize=1 << 12)
def _convert(token: str) -> str:
    if note := _NOTE.fullmatch(token):
        pitch = spell_pitch(step_of(note["letter"], int(note["octave"])), _alteration(note))
        return _duration(note) + pitch + ("/" if note["grace"] else "")
    if rest := _REST.fullmatch(token):
        return f"{_duration(rest)}r"
    if key := _KEY.fullmatch(token):
        fifths = SHARP_ORDER.index(key["letter"].lower()) - 1 + 7 * _alteration(key)
        if abs(fifths) <= len(SHARP_ORDER):
            return spell_key(fifths)
    for pattern, spelling in _SIGNS.items():
        if sign := pattern.fullmatch(token):
            return sign.expand(spelling)
    raise ValueError(f"{token!r} is not a PrIMuS semantic token")


def _duration(match: re.Match[str]) -> str:
    return FIGURES[match["figure"]] + match["dots"]


def _alteration(match: re.Match[str]) -> int:
    return match["signs"].count("#") - match["signs"].count("b")
