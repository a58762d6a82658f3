"""Which notes a curve joins, and whether it is a tie or a slur.

An end of a curve may be listed before or after its note, so it goes to the neighbour that it is
nearer to. A curve is a tie where it joins two successive notes on one line or space.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from ..notation.agnostic import Symbol
from .events import Event, Note

_OTHER_BAR = 8
"""The distance that a barline adds, in staff positions."""
_MAX_OPEN_CURVES = 4


@dataclass(frozen=True, slots=True)
class _End:
    """One end of a curve."""

    position: int
    bar: int
    notes_before: int

    def neighbours(self, notes: Sequence[Note]) -> list[int]:
        indices = range(max(self.notes_before - 1, 0), min(self.notes_before + 1, len(notes)))
        return [index for index in indices if notes[index].step is not None]

    def distance(self, note: Note) -> int:
        return abs((note.symbol.position or 0) - self.position) + _OTHER_BAR * abs(
            note.bar - self.bar
        )


def mark_ties(events: Sequence[Event]) -> None:
    """Set the notes' tie and slur flags."""
    notes = [event for event in events if isinstance(event, Note)]
    for start, end in _curves(events):
        if start and end:
            _join(start, end, notes)
        elif start:
            _leave_staff(start, notes)
        elif end:
            _enter_staff(end, notes)


def _curves(events: Sequence[Event]) -> Iterator[tuple[_End | None, _End | None]]:
    """Pair each end with the oldest open start at its height, or else with the oldest."""
    starts: list[_End] = []
    bar = notes_before = 0
    for event in events:
        if isinstance(event, Note):
            notes_before += 1
        elif isinstance(event, Symbol) and event.kind == "barline":
            bar += 1
        elif isinstance(event, Symbol) and event.kind == "slur":
            end = _End(event.position or 0, bar, notes_before)
            if event.shape == "start":
                starts = [*starts, end][-_MAX_OPEN_CURVES:]
            elif event.shape == "end":
                yield _take_start(starts, end), end
    for start in starts:
        yield start, None


def _take_start(starts: list[_End], end: _End) -> _End | None:
    level = (index for index, start in enumerate(starts) if start.position == end.position)
    return starts.pop(next(level, 0)) if starts else None


def _join(start: _End, end: _End, notes: Sequence[Note]) -> None:
    spans = [
        (start.distance(notes[first]) + end.distance(notes[last]), last - first, first, last)
        for first, last in product(start.neighbours(notes), end.neighbours(notes))
        if first < last
    ]
    if not spans:
        return
    *_, first, last = min(spans)
    successive = all(notes[index].is_grace for index in range(first + 1, last))
    if successive and notes[first].step == notes[last].step:
        notes[first].starts_tie = notes[last].ends_tie = True
    else:
        notes[first].starts_slur = notes[last].ends_slur = True


def _leave_staff(start: _End, notes: Sequence[Note]) -> None:
    candidates = [notes[index] for index in reversed(start.neighbours(notes))]
    if note := min(candidates, key=start.distance, default=None):
        if note is notes[-1]:
            note.starts_tie = True
        else:
            note.starts_slur = True


def _enter_staff(end: _End, notes: Sequence[Note]) -> None:
    candidates = [notes[index] for index in end.neighbours(notes)]
    if note := min(candidates, key=end.distance, default=None):
        if note is notes[0]:
            note.ends_tie = True
        else:
            note.ends_slur = True
