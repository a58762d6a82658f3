"""Rests of several bars, and the numbers that count them."""

from collections.abc import Iterator, Sequence

from ..notation.agnostic import Symbol
from .durations import figure_length
from .events import Event, Meter, Multirest, Note, Number, is_kind

_BREVE_METERS = frozenset({"2/1", "3/1", "4/1", "4/2", "6/2", "8/2", "8/4"})
"""Meters whose bar has room for a breve rest."""


def with_multirests(events: Sequence[Event]) -> list[Event]:
    """Join each multirest with its number, which may be listed before or after it."""
    joined: list[Event] = []
    meter = ""
    for bar in _bars(events):
        meter = next((event.name for event in bar if isinstance(event, Meter)), meter)
        joined += _joined(bar, breve_fits=meter in _BREVE_METERS)
    return joined


def _bars(events: Sequence[Event]) -> Iterator[Sequence[Event]]:
    start = 0
    for stop, event in enumerate(events, 1):
        if is_kind(event, "barline"):
            yield events[start:stop]
            start = stop
    yield events[start:]


def _joined(bar: Sequence[Event], breve_fits: bool) -> Sequence[Event]:
    rest = _silence(bar)
    if rest is None:
        return bar
    number = next((event for event in bar if isinstance(event, Number)), None)
    if number:
        bars = number.digits
    elif isinstance(rest, Symbol) or (figure_length(rest.symbol.shape) == 2 and not breve_fits):
        bars = "2"
    else:
        return bar
    return [Multirest(bars) if event is rest else event for event in bar if event is not number]


def _silence(bar: Sequence[Event]) -> Note | Symbol | None:
    """The bar's multirest sign, or a long rest that is alone in it."""
    notes = []
    for event in bar:
        if isinstance(event, Note):
            notes.append(event)
        elif isinstance(event, Symbol) and event.kind == "multirest":
            return event
    if len(notes) != 1 or notes[0].step is not None or notes[0].dots:
        return None
    return notes[0] if figure_length(notes[0].symbol.shape) >= 1 else None
