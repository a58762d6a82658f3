"""Recognising a tune that has been met before, in another key or with other ornaments.

It errs towards finding a repeat: a lost tune costs little, and a repeated one leaks across folds.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import accumulate, groupby, pairwise

from .events import Line, Note, Piece, bars_of

_RUN_LENGTH = 8
_MOST_SHARED = 0.12
_NOT_IN_A_NAME = re.compile(r"\b(the|reel|jig|hornpipe|strathspey|clog)\b|[\W\d]")

Runs = set[tuple[int, ...]]


class SeenTunes:
    """Two tunes are one if they share a title, or much of their melody or of its outline."""

    def __init__(self) -> None:
        self._titles: set[str] = set()
        self._melodies = _RunIndex()
        self._outlines = _RunIndex()

    def admit(self, piece: Piece) -> bool:
        """Whether the tune is new. If so, it is remembered."""
        titles = {_NOT_IN_A_NAME.sub("", title.lower()) for title in piece.titles} - {""}
        melody, outline = _runs(_melody(piece.lines[0])), _runs(_outline(piece.lines[0]))
        if titles & self._titles or self._melodies.knows(melody) or self._outlines.knows(outline):
            return False
        self._titles |= titles
        self._melodies.add(melody)
        self._outlines.add(outline)
        return True


class _RunIndex:
    def __init__(self) -> None:
        self._sizes: list[int] = []
        self._tunes_with_run: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)

    def add(self, runs: Runs) -> None:
        for run in runs:
            self._tunes_with_run[run].append(len(self._sizes))
        self._sizes.append(len(runs))

    def knows(self, runs: Runs) -> bool:
        shared = Counter(tune for run in runs for tune in self._tunes_with_run[run])
        return any(
            count >= _MOST_SHARED * min(len(runs), self._sizes[tune])
            for tune, count in shared.items()
        )


def _runs(steps: list[int]) -> Runs:
    intervals = tuple(after - before for before, after in pairwise(steps))
    return {intervals[i : i + _RUN_LENGTH] for i in range(len(intervals) - _RUN_LENGTH + 1)}


def _timed_notes(line: Line) -> list[Note]:
    return [event for event in line if isinstance(event, Note) and not event.grace]


def _melody(line: Line) -> list[int]:
    """The steps, without grace notes and repeated notes."""
    return [step for step, _ in groupby(n.step for n in _timed_notes(line) if n.step is not None)]


def _outline(line: Line) -> list[int]:
    """The steps at the start and the middle of each bar, which versions of a tune seldom change."""
    strong: list[Note] = []
    for notes in filter(None, map(_timed_notes, bars_of(line))):
        ends = list(accumulate(note.length for note in notes))
        strong += notes[0], notes[bisect_right(ends, ends[-1] / 2)]
    return [note.step for note in strong if note.step is not None]
