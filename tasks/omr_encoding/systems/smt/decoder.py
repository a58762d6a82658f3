"""Monotone beam search, which moves through all staves at once, one source symbol at a time."""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints, leaders, offsets, run_lengths, spread
from .language_model import LanguageModel
from .options import Options

NONE = -1


class Arcs(NamedTuple):
    """Each partial translation is an arc: an earlier one, and one more phrase."""

    previous: Ints
    options: Ints
    ends: Ints
    """The last source position that it covers."""
    fluency: Floats
    """What the phrase added to the language model's log probability."""
    scores: Floats
    winners: Ints
    """The best arc with the same future, which may be itself. Only winners are continued."""


class Paths(NamedTuple):
    """The arcs of some translations, in order."""

    owners: Ints
    arcs: Ints


def search(
    options: Options, language: LanguageModel, weights: Floats, beam: int, margin: float
) -> tuple[Arcs, Ints]:
    """All arcs, and the last of each staff's best translation. The last weight is for fluency."""
    gains = options.features @ weights[:-1]
    hopes = gains + weights[-1] * options.fluency
    best, firsts, sizes = options.best(hopes, beam, margin)
    text, made, arc_count = options.text, [], 0
    # The winners that end at each position, best first. A boundary also opens the next staff.
    scores = np.full((len(text.words), beam), -np.inf)
    states, arcs = np.full((2, len(text.words), beam), NONE)
    scores[text.starts, 0], states[text.starts, 0] = 0, language.start
    finals = np.zeros(len(text.lengths), np.int64)

    step_sizes = run_lengths(options.places)
    for place, (first, size) in enumerate(zip(offsets(step_sizes), step_sizes, strict=True)):
        phrases = options.phrases[first : first + size]
        match, rank = spread(sizes[phrases])
        option, match = best[firsts[phrases][match] + rank], match + first
        staff, origin = options.staves[match], options.ends[match] - options.lengths[match]
        # As in cube pruning, the more promising a phrase, the more histories it is tried after.
        kept, rank = leaders(staff, scores[origin, 0] + hopes[option], beam, margin)
        pair, slot = spread(beam // (rank + 1))
        pair = kept[pair]
        hope = scores[origin[pair], slot] + hopes[option[pair]]
        alive = np.flatnonzero(hope > -np.inf)
        kept = alive[leaders(staff[pair[alive]], hope[alive], 2 * beam, margin)[0]]
        pair, slot = pair[kept], slot[kept]
        staff, origin, option = staff[pair], origin[pair], option[pair]

        fluency, state = language.read(
            states[origin, slot],
            options.words,
            options.target_starts[option],
            options.target_lengths[option],
        )
        score = scores[origin, slot] + gains[option] + weights[-1] * fluency
        kept = leaders(staff, score, 2 * beam, margin)[0]
        staff, state, score = staff[kept], state[kept], score[kept]
        end, previous = options.ends[match[pair[kept]]], arcs[origin[kept], slot[kept]]
        winner = _first_of_each(staff * (state.max() + 1) + state)
        made.append((previous, option[kept], end, fluency[kept], score, winner + arc_count))

        won = np.flatnonzero(winner == np.arange(len(winner)))
        slot, is_over = spread(run_lengths(staff[won]))[1], text.lengths[staff[won]] == place
        finals[staff[won[is_over]]] = won[is_over] + arc_count
        goes_on = (slot < beam) & ~is_over
        won, at = won[goes_on], (end[won[goes_on]], slot[goes_on])
        scores[at], states[at], arcs[at] = score[won], state[won], won + arc_count
        arc_count += len(winner)
    return Arcs(*map(np.concatenate, zip(*made, strict=True))), finals


def trace(arcs: Arcs, finals: Ints, detours: Ints | None = None) -> Paths:
    """Follow arcs back to the start. A path takes its detour in place of that arc's winner."""
    detours = finals if detours is None else detours
    owners, at, steps = np.arange(len(finals)), finals, []
    while len(at):
        at = np.where(at == arcs.winners[detours[owners]], detours[owners], at)
        steps.append((owners, at))
        at = arcs.previous[at]
        owners, at = owners[at != NONE], at[at != NONE]
    owners, at = map(np.concatenate, zip(*reversed(steps), strict=True))
    order = np.argsort(owners, kind="stable")
    return Paths(owners[order], at[order])


def spell(options: Options, arcs: Arcs, paths: Paths) -> tuple[Ints, Ints]:
    """The paths' words, each path closed by a boundary, and the source position behind each."""
    chosen = arcs.options[paths.arcs]
    phrase, place = spread(options.target_lengths[chosen])
    words = options.words[options.target_starts[chosen][phrase] + place]
    return words, arcs.ends[paths.arcs][phrase]


def _first_of_each(keys: Ints) -> Ints:
    """For each key, the index of the first that equals it."""
    _, firsts, index = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[index]
