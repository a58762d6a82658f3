"""An n-gram model with interpolated, modified Kneser-Ney smoothing (Chen and Goodman, 1998)."""

from itertools import pairwise

import numpy as np

from .arrays import Floats, Ints
from .text import BOUNDARY, ROOT, Trie

_PLAIN_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


class LanguageModel:
    """An automaton whose state is the longest end of the history that the text ever continued."""

    def __init__(self, trie: Trie, order: int) -> None:
        self._trie, levels = trie, trie.levels[: order + 1]
        size = levels[-1].stop
        self._suffixes = np.full(size, ROOT)
        for length in range(2, order + 1):
            self._suffixes[trie.nodes[length, :-1]] = trie.nodes[length - 1, 1:]
        self._suffixes[ROOT] = ROOT
        # Lower orders count the words before them. The highest, and staff openings, have none.
        counts = np.bincount(self._suffixes, minlength=size)
        occurrences = np.bincount(trie.nodes[1 : order + 1, :-1].ravel(), minlength=size)
        counts = np.where(counts > 0, counts, occurrences)

        parents, words = np.divmod(trie.keys[:size], trie.width)
        probabilities, left_over = np.full(size, 1 / trie.width), np.ones(size)
        self._states = np.full(size, ROOT)
        is_continued = np.zeros(size, bool)
        is_continued[parents[1:]] = True
        for above, level in pairwise(levels):
            own, parent, lower = counts[level], parents[level] - above.start, self._suffixes[level]
            cuts = _discounts(own)[np.minimum(own, 3)]
            totals = np.bincount(parent, own, above.stop - above.start)
            freed = np.bincount(parent, cuts, len(totals))
            np.divide(freed, totals, out=left_over[above], where=totals > 0)
            probabilities[level] = (own - cuts) / totals[parent].clip(1)
            probabilities[level] += left_over[above][parent] * probabilities[lower]
            nodes = np.arange(level.start, level.stop)
            self._states[level] = np.where(is_continued[level], nodes, self._states[lower])
        self._log_probabilities, self._log_left_over = np.log(probabilities), np.log(left_over)
        self.start = int(self._states[BOUNDARY + 1])
        """The state before a staff, and after its closing boundary."""
        # One bit for each word that follows a node, modulo 64, spares most vain searches.
        self._followers = np.zeros(size, np.int64)
        np.bitwise_or.at(self._followers, parents[1:], 1 << (words[1:] & 63))

    def advance(self, states: Ints, words: Ints) -> tuple[Floats, Ints]:
        """The log probability of each word in its state, and the state after it."""
        scores, nodes = np.zeros(len(words)), words + 1
        waiting = np.flatnonzero(states != ROOT)
        states = states[waiting]
        while len(waiting):
            wanted = words[waiting]
            likely = np.flatnonzero((self._followers[states] >> (wanted & 63)) & 1)
            children = self._trie.children(states[likely], wanted[likely])
            is_found = children != ROOT
            found = likely[is_found]
            nodes[waiting[found]] = children[is_found]
            states[found] = -1
            missed = np.flatnonzero(states > ROOT)
            waiting, states = waiting[missed], states[missed]
            scores[waiting] += self._log_left_over[states]
            states = self._suffixes[states]
            deeper = np.flatnonzero(states)
            waiting, states = waiting[deeper], states[deeper]
        return scores + self._log_probabilities[nodes], self._states[nodes]

    def read(self, states: Ints, words: Ints, starts: Ints, lengths: Ints) -> tuple[Floats, Ints]:
        """The same for whole phrases, which are slices of `words`."""
        scores, states = np.zeros(len(states)), states.copy()
        for place in range(lengths.max(initial=0)):
            going = np.flatnonzero(lengths > place)
            gains, states[going] = self.advance(states[going], words[starts[going] + place])
            scores[going] += gains
        return scores, states


def _discounts(counts: Ints) -> Floats:
    """What to take from counts of 0, 1, 2 and more. Little text gives no sound estimate."""
    having = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not having.all():
        return _PLAIN_DISCOUNTS
    count, ratio = np.arange(1, 4), having[0] / (having[0] + 2 * having[1])
    cuts = count - (count + 1) * ratio * having[1:] / having[:-1]
    return np.append(0, cuts) if (cuts > 0).all() else _PLAIN_DISCOUNTS
