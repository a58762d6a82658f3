"""Word alignment: a hidden Markov model (Vogel et al., 1996) that only moves forward.

Each source symbol is emitted by a target symbol or by nothing. From one to the next, the model
stays on its target symbol, steps to the next, or skips one. EM learns all of these probabilities.
Which move is likely depends on the source symbol, so what is learnt of a dot helps every note.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .arrays import Flags, Floats, Ints, numbered, offsets, spread
from .text import BOUNDARY, Text

UNLINKED = -1
LONGEST_STAFF = 1000

# How far an alignment may stray beyond what the difference in length demands.
_SLACK = 1
_SMOOTHING = 1e-6
# A rare source symbol moves as the average one does: it counts as this many more occurrences.
_PRIOR_MOVES = 5


def can_align(source_length: int, target_length: int) -> bool:
    return 0 < source_length <= LONGEST_STAFF and target_length <= 2 * source_length


def align(source: Text, target: Text, iterations: int) -> Ints:
    """The target position that each source position is linked to. Boundaries link to boundaries."""
    lattice = Lattice(source, target)
    model = lattice.uniform_model()
    for _ in range(iterations):
        model = lattice.estimate(*lattice.expected_counts(model))
    return lattice.best_links(model)


@dataclass(frozen=True, slots=True)
class Model:
    """For each pair of symbols, the probability of a move times that of the emission."""

    step: Floats
    stay: Floats
    null: Floats
    skip: float
    """The odds of a skip against a step."""


class Lattice:
    """One row for each source position, holding a band of target positions for every staff.

    A cell stands for a lag of the target behind the source. So a step keeps to its column, a stay
    goes one to the right and a skip one to the left. A dead cell parts each band from the next.
    Longer staves come first, so that each row is the beginning of the one before.
    """

    def __init__(self, source: Text, target: Text) -> None:
        order = np.argsort(-source.lengths, kind="stable")
        lengths, target_lengths = source.lengths[order], target.lengths[order]
        self._source_starts, self._target_starts = source.starts[order], target.starts[order]
        self._positions, self._target_count = len(source.words), len(target.words) - 1
        surplus = lengths - target_lengths
        self._widths = np.abs(surplus) + 2 * _SLACK + 2
        self._bands = offsets(self._widths)
        staff, column = spread(self._widths)
        self._lags = column + np.minimum(surplus, 0)[staff] - _SLACK - 1
        self._first_cells = np.flatnonzero(self._lags == 0)
        self._last_cells = self._first_cells + surplus
        # The closing boundary has a row too.
        self._staves = np.searchsorted(-lengths, -np.arange(lengths[0] + 1), side="right")
        sizes = np.cumsum(self._widths)[self._staves - 1]

        dead = target.vocabulary_size
        limits = np.where(column > 0, target_lengths[staff] + 1, -1)
        origins, rows = self._target_starts[staff], []
        for row, (staves, size) in enumerate(zip(self._staves, sizes, strict=True), 1):
            places = row - self._lags[:size]
            emitters = target.words.take(origins[:size] + places, mode="clip")
            emitters[(places < 0) | (places > limits[:size])] = dead
            emitted = source.words[self._source_starts[:staves] + row]
            rows.append(emitters * source.vocabulary_size + emitted.repeat(self._widths[:staves]))
        pairs, cells = numbered(np.concatenate(rows))
        self._rows = np.split(cells, np.cumsum(sizes)[:-1])
        self.targets, self.sources = np.divmod(pairs, source.vocabulary_size)
        is_live, is_symbol = self.targets != dead, self.sources != BOUNDARY
        self._may_step: Flags = is_live & (is_symbol == (self.targets != BOUNDARY))
        self._may_null: Flags = is_live & is_symbol

    def uniform_model(self) -> Model:
        step, null = self._may_step.astype(np.float64), self._may_null.astype(np.float64)
        return Model(0.85 * step, 0.14 * step * null, 0.01 * null, 0.001)

    def expected_counts(self, model: Model) -> tuple[Floats, Floats, Floats]:
        """How often each pair is reached by moving on, by staying, and with no link."""
        held, forward = model.stay + model.null, []
        reach = self._start()
        for pairs, staves in zip(self._rows, self._staves, strict=True):
            same, left, right = _neighbours(reach, len(pairs))
            moved, stayed = (same + model.skip * right) * model.step[pairs], left * held[pairs]
            reach = moved + stayed
            scale = self._scale(reach, staves)
            reach *= scale
            forward.append((moved, stayed))
        moves, stays = np.zeros((2, len(held)))
        rest = np.zeros(0)
        for pairs, staves in zip(self._rows[::-1], self._staves[::-1], strict=True):
            moved, stayed = forward.pop()
            rest = np.append(rest, np.ones(len(pairs) - len(rest)))
            rest *= self._scale((moved + stayed) * rest, staves)
            np.add.at(moves, pairs, moved * rest)
            np.add.at(stays, pairs, stayed * rest)
            same, left, _ = _neighbours(rest * model.step[pairs], len(pairs))
            rest = same + model.skip * left + _neighbours(rest * held[pairs], len(pairs))[2]
            rest *= self._scale(rest, staves)
        nulls = stays * np.divide(model.null, held, out=np.zeros_like(held), where=held > 0)
        return moves, stays - nulls, nulls

    def estimate(self, moves: Floats, stays: Floats, nulls: Floats) -> Model:
        links = (moves + stays + _SMOOTHING) * self._may_step
        emission = links / (np.bincount(self.targets, links)[self.targets] + _SMOOTHING)
        unlinked = np.bincount(self.sources, nulls) + _SMOOTHING
        counts = np.stack([np.bincount(self.sources, kind) for kind in (moves, stays, nulls)])
        totals = counts.sum(axis=1, keepdims=True) + _SMOOTHING
        counts += _PRIOR_MOVES * totals / totals.sum()
        shares = counts / counts.sum(axis=0)
        # A note seldom stays, but must after an accidental. So the average is a floor.
        shares[1] = shares[1].clip(totals[1] / totals.sum())
        step, stay, null = shares[:, self.sources]
        return Model(
            step * emission,
            stay * emission * self._may_null,
            null * (unlinked / unlinked.sum())[self.sources] * self._may_null,
            max(self._target_count / moves.sum() - 1, _SMOOTHING),
        )

    def best_links(self, model: Model) -> Ints:
        links = np.zeros(self._positions, np.int64)
        is_null, cells = model.null > model.stay, self._last_cells.copy()
        rows = [*enumerate(zip(self._rows, self._staves, self._shifts(model), strict=True), 1)]
        for row, (pairs, staves, shifts) in reversed(rows):
            at = cells[:staves]
            shift, places = shifts[at], self._target_starts[:staves] + row - self._lags[at]
            places[(shift < 0) & is_null[pairs[at]]] = UNLINKED
            links[self._source_starts[:staves] + row] = places
            at += shift
        return links

    def _shifts(self, model: Model) -> Iterator[Ints]:
        """For each row, where the best path to each cell came from: -1, 0 or 1 columns away."""
        with np.errstate(divide="ignore"):
            step, held = np.log([model.step, np.maximum(model.stay, model.null)])
            reach = np.log(self._start())
        for pairs in self._rows:
            same, left, right = _neighbours(reach, len(pairs))
            skipped = right + np.log(model.skip)
            moved, stayed = np.maximum(same, skipped) + step[pairs], left + held[pairs]
            yield np.where(stayed > moved, np.int8(-1), skipped > same)
            reach = np.maximum(moved, stayed)

    def _start(self) -> Floats:
        reach = np.zeros(len(self._lags))
        reach[self._first_cells] = 1
        return reach

    def _scale(self, row: Floats, staves: int) -> Floats:
        """What makes each band sum to 1."""
        sums = np.add.reduceat(row, self._bands[:staves])
        return np.repeat(1 / sums.clip(1e-300), self._widths[:staves])


def _neighbours(row: Floats, size: int) -> tuple[Floats, Floats, Floats]:
    """The first cells of a row, the cell to the left of each and the cell to the right."""
    dead = row[:1]
    padded = np.concatenate((dead, row[:size], dead))
    return padded[1:-1], padded[:-2], padded[2:]
