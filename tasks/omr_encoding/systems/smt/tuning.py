"""Minimum error rate training (Och, 2003) of the log-linear weights, against symbol errors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from .arrays import Floats, Ints, leaders, offsets, run_lengths
from .decoder import Arcs, spell, trace
from .options import Options
from .text import BOUNDARY, Text

_CANDIDATES = 64
_SWEEPS = 3
# Shorter steps come first, and win ties.
_STEPS = np.outer(0.004 * 1.7 ** np.arange(9), [1, -1]).ravel()

Search = Callable[[Floats], tuple[Arcs, Ints]]


class Candidates(NamedTuple):
    """Translations by staff and rank. A staff with too few repeats its best."""

    features: Floats
    errors: Ints


def tune(
    search: Search, options: Options, references: Text, weights: Floats, rounds: int
) -> tuple[Floats, list[int]]:
    """The weights that really decoded with the fewest errors, and the errors in each round."""
    wanted, pool, tried, errors = _rows(references.words[1:]), [], [], []
    while True:
        pool.append(_candidates(options, *search(weights), wanted))
        tried.append(weights)
        errors.append(int(pool[-1].errors[:, 0].sum()))
        if len(tried) > rounds:
            break
        merged = Candidates(*(np.concatenate(part, axis=1) for part in zip(*pool, strict=True)))
        weights = optimise(merged, tried[int(np.argmin(errors))])
        if any(np.allclose(weights, earlier) for earlier in tried):
            break
    return tried[int(np.argmin(errors))], errors


def optimise(candidates: Candidates, weights: Floats) -> Floats:
    """Search along one weight after another. The weights' sizes sum to 1, as pruning expects."""
    features, errors = candidates
    matters = errors.min(axis=1) < errors.max(axis=1)
    features, errors = features[matters], errors[matters]
    staves, steps, weights = np.arange(len(errors)), np.append(0, _STEPS), weights.copy()
    for _ in range(_SWEEPS):
        for feature in range(len(weights)):
            scores = features @ weights + steps[:, None, None] * features[:, :, feature]
            weights[feature] += steps[errors[staves, scores.argmax(axis=2)].sum(axis=1).argmin()]
        weights /= np.abs(weights).sum()
    return weights


def _candidates(options: Options, arcs: Arcs, finals: Ints, wanted: list[list[int]]) -> Candidates:
    """Each staff's best translation, and the next best that leave it at one place."""
    best = trace(arcs, finals)
    staff_of = np.full(len(arcs.winners), -1)
    staff_of[best.arcs] = best.owners
    lost = arcs.winners != np.arange(len(arcs.winners))
    detours = np.append(finals, np.flatnonzero(lost & (staff_of[arcs.winners] >= 0)))
    detours = detours[np.argsort(staff_of[arcs.winners[detours]], kind="stable")]
    staves = staff_of[arcs.winners[detours]]
    losses = arcs.scores[detours] - arcs.scores[arcs.winners[detours]]
    kept = leaders(staves, losses, _CANDIDATES, np.inf)[0]
    staves = staves[kept]
    paths = trace(arcs, finals[staves], detours[kept])

    outputs = _rows(spell(options, arcs, paths)[0])
    errors = np.array([*map(Levenshtein.distance, outputs, map(wanted.__getitem__, staves))])
    steps = np.c_[options.features[arcs.options[paths.arcs]], arcs.fluency[paths.arcs]]
    features = np.add.reduceat(steps, offsets(run_lengths(paths.owners)))
    sizes = np.bincount(staves)
    ranks = np.arange(sizes.max())
    table = offsets(sizes)[:, None] + np.where(ranks < sizes[:, None], ranks, 0)
    return Candidates(features[table], errors[table])


def _rows(words: Ints) -> list[list[int]]:
    flat, ends = words.tolist(), np.flatnonzero(words == BOUNDARY).tolist()
    return [flat[before + 1 : end] for before, end in zip([-1, *ends], ends, strict=False)]
