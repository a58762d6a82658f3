"""From a line as it was read to one in which every event can be written as it stands."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from statistics import median

from ..notation.pitch import TREBLE, Clef, step_of
from .events import (
    LONGEST_VALUE,
    SHORTEST_VALUE,
    Barline,
    BarRest,
    Event,
    Key,
    Line,
    Meter,
    Note,
    Signature,
    Tuplet,
    as_written,
    bars_of,
    dotted,
    plain_value,
)
from .losses import Loss, Losses

_MOST_DOTS = 3


def tidy(line: Line, losses: Losses) -> Line:
    """The result opens with a clef and a key, or is empty if the line has no pitched note."""
    steps = [e.step for e in line if isinstance(e, Note) and e.step is not None]
    if not steps:
        losses.add(Loss.PART)
        return []
    line = list(_without_idle_events([Key(0), *line]))
    if not isinstance(line[0], Clef):
        losses.add(Loss.CLEF)
        clef = TREBLE if median(steps) >= step_of("c", 4) else Clef("F", 4)
        line = list(_without_idle_events([clef, *line]))
    line = [shown for event in _with_bar_rests(line) for shown in _showable(event, losses)]
    return list(_with_tuplet_openings(_with_whole_ties(line, losses)))


def _without_idle_events(line: Line) -> Iterator[Event]:
    """Drop empty bars and restated signatures, and put each change just before its first note."""
    wanted: dict[type, Signature] = {}
    written: dict[type, Signature] = {}
    bar_is_open = False
    for event in line:
        if isinstance(event, Signature):
            wanted[type(event)] = event
        elif isinstance(event, Barline):
            if bar_is_open:
                yield event
            bar_is_open = False
        else:
            yield from (wanted[k] for k in (Clef, Key, Meter) if wanted.get(k) != written.get(k))
            yield event
            written, bar_is_open = dict(wanted), True


def _with_bar_rests(line: Line) -> Line:
    """Join the silent bars that follow one another with no change of signature."""
    result: Line = []
    full_bar = Fraction(1)
    for bar in bars_of(line):
        for meter in (event for event in bar if isinstance(event, Meter)):
            full_bar = Fraction(meter.beats, meter.unit)
        is_single = sum(isinstance(event, Note | BarRest) for event in bar) == 1
        for event in bar:
            if is_single and _is_plain_rest(event, (full_bar, Fraction(1))):
                event = BarRest()
            match event, result[-2:]:
                case BarRest(more), [BarRest(bars), Barline()]:
                    result[-2:] = [BarRest(bars + more)]
                case _:
                    result.append(event)
    return result


def _is_plain_rest(event: Event, lengths: tuple[Fraction, ...]) -> bool:
    return (
        isinstance(event, Note)
        and (event.step, event.tuplet) == (None, None)
        and event.length in lengths
    )


def _showable(event: Event, losses: Losses) -> Line:
    """The event, or the tied notes that add up to it."""
    if not isinstance(event, Note):
        return [event]
    length, implied = as_written(event.length)
    if implied and not event.grace:
        outer = event.tuplet or Tuplet(1, 1)
        tuplet = Tuplet(outer.actual * implied.actual, outer.normal * implied.normal)
        event = replace(event, tuplet=tuplet)
    lengths = list(_single_note_lengths(length, losses))
    notes = [replace(event, length=lengths[0])]
    losses.add(Loss.SPLIT, len(lengths) > 1)
    for length in lengths[1:]:
        notes[-1] = replace(notes[-1], tied_to_next=event.step is not None)
        notes.append(
            replace(event, length=length, trill=False, beamed_to_previous=True, opens_tuplet=False)
        )
    return list(notes)


def _single_note_lengths(length: Fraction, losses: Losses) -> Iterator[Fraction]:
    while length >= SHORTEST_VALUE:
        value = min(plain_value(length), LONGEST_VALUE)
        if any(dotted(value, dots) == length for dots in range(_MOST_DOTS + 1)):
            yield length
            return
        part = dotted(value, 1) if dotted(value, 1) < length else value
        yield part
        length -= part
    losses.add(Loss.TOO_SHORT)
    yield SHORTEST_VALUE


def _with_whole_ties(line: Line, losses: Losses) -> Line:
    """Close each tie on the next note, or drop it if that note has another pitch."""
    result = list(line)
    timed = [i for i, event in enumerate(line) if isinstance(event, Note | BarRest)]
    for here, there in pairwise([*timed, len(line)]):
        note = result[here]
        if not (isinstance(note, Note) and note.tied_to_next):
            continue
        match result[there : there + 1]:
            case [Note(step=note.step, alteration=note.alteration) as following] if (
                note.step is not None
            ):
                result[there] = replace(following, tied_to_previous=True)
            case _:
                losses.add(Loss.TIE)
                result[here] = replace(note, tied_to_next=False)
    return result


def _with_tuplet_openings(line: Line) -> Iterator[Event]:
    """Say of every note in a tuplet whether it is the first."""
    group: list[Note] = []
    for event in line:
        if isinstance(event, Note) and event.tuplet:
            opens = (
                not group
                or group[0].tuplet != event.tuplet
                or (
                    _is_full(group, event.tuplet)
                    if event.opens_tuplet is None
                    else event.opens_tuplet
                )
            )
            event = replace(event, opens_tuplet=opens)
            group = [event] if opens else [*group, event]
        elif isinstance(event, Barline) or (isinstance(event, Note) and not event.grace):
            group = []
        yield event


def _is_full(group: list[Note], tuplet: Tuplet) -> bool:
    """Whether it holds `actual` times a plain value. Half of an even tuplet would too."""
    unit = sum((note.length for note in group), Fraction()) / tuplet.actual
    fewest = 2 if tuplet.actual % 2 else tuplet.actual
    return len(group) >= fewest and unit == plain_value(unit)
