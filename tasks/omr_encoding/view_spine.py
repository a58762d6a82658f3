"""From a staff's symbols to a valid Humdrum file, which holds only the symbols that parse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from .item import Staff
from .notation.opening import in_force_after

_PITCH = r"(?P<pitch>r|(?P<letter>[a-gA-G])(?P=letter){0,4}(?:#{1,2}|-{1,2}|n)?)"
_EVENTS = {
    "kern": re.compile(
        r"(?P<opening>[\[({]*)(?P<value>(?:0{1,3}|[1-9]\d{0,2}(?:%[1-9]\d?)?)\.{0,4}q{0,2}|q{1,2})"
        rf"{_PITCH}(?P<closing>[/\\\]_)}};q]*)"
    ),
    "mens": re.compile(
        r"(?P<opening>[\[(<]*)(?P<value>[XLSsMmUu][~ip+:.]{0,4})"
        rf"{_PITCH}(?P<closing>[/\\\])>;:]*)"
    ),
}
_METER = re.compile(r"\*M([1-9]\d?)/([1-9]\d?)")
_REST = re.compile(r"[\d%.]+r")
_MULTIREST = re.compile(r"rr([1-9]\d{0,2})")
_SIGNS = {
    "clef": re.compile(r"\*clef[CFG]v?[1-5]"),
    "keySig": re.compile(r"\*k\[(?:[a-g][#-]){0,7}\]"),
    "meterSig": _METER,
    "mensur": re.compile(r"\*met\([CcOo23][CO.|r23/]{0,4}\)"),
    "custos": re.compile(r"\*custos"),
    "barLine": re.compile(r"=[=|!:]{0,5}"),
}
"""By the class that Verovio draws them with."""
_COMMON_TIME = re.compile(r"metersign\.C[:-]")
_INPUT_CLEF = re.compile(r"clef\.([CFG])[:-]L([1-5])")
_MOST_LINES = 5000
"""Beyond this, multirests are no longer spelled out."""


@dataclass
class Spine:
    lines: list[str]
    drawn_as: dict[int, int | str] = field(default_factory=dict)
    """By a symbol's index, its line number if it is a note or rest, and otherwise its class."""
    left_out: list[str] = field(default_factory=list)
    has_input_clef: bool = False

    @property
    def has_music(self) -> bool:
        return any(isinstance(key, int) or key == "multiRest" for key in self.drawn_as.values())

    @property
    def text(self) -> str:
        return "\n".join([*self.lines, "*-", ""])


def write_spine(staff: Staff, symbols: Sequence[str]) -> Spine:
    """Spell out what **kern* abbreviates: multirests, grace notes and meter signs."""
    is_modern = staff.notation == "kern"
    spine = Spine([f"**{staff.notation}"])
    # Where only the input repeats the clef, as in SEILS, Verovio would guess another.
    clef = _INPUT_CLEF.match(staff.agnostic) or _INPUT_CLEF.match(
        in_force_after(staff.context).clef_symbol
    )
    if clef and "*clef" not in "".join(symbols[:2]):
        spine.lines.append(clef.expand(r"*clef\1\2"))
        spine.has_input_clef = True
    for index, symbol in enumerate(symbols):
        if is_modern and len(spine.lines) < _MOST_LINES and (bars := _bars_of_rest(symbols, index)):
            spine.lines += _resting_bars(spine.lines, bars)
            spine.drawn_as[index] = "multiRest" if bars > 1 else len(spine.lines)
        elif event := _EVENTS[staff.notation].fullmatch(symbol):
            spine.lines.append(_modern_event(event) if is_modern else _mensural_event(event))
            spine.drawn_as[index] = len(spine.lines)
        elif is_modern and symbol == "*met(C)":
            # **kern* has one symbol for both signs, so the input has to tell them apart.
            is_common = _COMMON_TIME.search(staff.agnostic)
            spine.lines += ["*M4/4", "*met(c)"] if is_common else ["*M2/2", "*met(c|)"]
            spine.drawn_as[index] = "meterSig"
        elif kind := next((kind for kind, sign in _SIGNS.items() if sign.fullmatch(symbol)), None):
            # Verovio would merge two resting bars across a bare `=`, or even drop one.
            spine.lines.append("=|" if symbol == "=" and _REST.match(spine.lines[-1]) else symbol)
            spine.drawn_as[index] = kind
        else:
            spine.left_out.append(symbol)
    return spine


def _modern_event(event: re.Match[str]) -> str:
    """In **kern*, only a grace note has its stem written."""
    is_grace = "q" not in event[0] and not {"/", "\\"}.isdisjoint(event["closing"])
    return event.expand(rf"\g<opening>\g<value>{'q' * is_grace}\g<pitch>\g<closing>")


def _mensural_event(event: re.Match[str]) -> str:
    """The paper's dialect writes a dot as `.`, and SEILS one sharp as `##`."""
    return event[0].replace(".", ":").replace("##", "#")


def _bars_of_rest(symbols: Sequence[str], index: int) -> int:
    """A whole rest alone in its bar fills that bar, whatever the meter."""
    if multirest := _MULTIREST.fullmatch(symbols[index]):
        return int(multirest[1])
    opens_bar = index == 0 or symbols[index - 1][0] in "=*"
    return int(symbols[index] == "1r" and opens_bar and "=" in symbols[index + 1 : index + 2])


def _resting_bars(before: Sequence[str], bars: int) -> list[str]:
    """Verovio draws them as one sign only under a meter and after a barline, if hidden ones."""
    meter = next(filter(None, map(_METER.fullmatch, reversed(before))), None)
    recip = str(Fraction(int(meter[2]), int(meter[1]))).replace("/", "%") if meter else "1"
    hidden = [] if meter else ["*M4/4", "*met()"]
    hidden += ["=-"] * all(line[0] == "*" for line in before)
    return [*(hidden if bars > 1 else []), *[f"{recip}rr", "="] * bars][:-1]
