"""Phrase pairs that agree with the alignment, and their lexical weights (Koehn et al., 2003)."""

from itertools import count
from typing import NamedTuple

import numpy as np

from .alignment import UNLINKED
from .arrays import Floats, Ints, leaders, numbered, spread
from .text import BOUNDARY, UNKNOWN, Text


class Spans(NamedTuple):
    source_starts: Ints
    source_lengths: Ints
    target_starts: Ints
    target_lengths: Ints


def extract(source: Text, links: Ints, longest: int, minimal: bool = False) -> Spans:
    """The pairs of spans that no link leaves, or only those that cannot be cut any further.

    The target span may be empty.
    """
    # A cut falls before a source position and before a target position, and crosses no link.
    lowest = np.maximum.accumulate(links)[:-1] + 1
    highest = np.minimum.accumulate(np.where(links == UNLINKED, links[-1], links)[::-1])[::-1][1:]
    before, extra = spread((highest - lowest + 1).clip(0))
    sources, targets = before + 1, lowest[before] + extra
    staves = np.cumsum(source.words == BOUNDARY)[before]
    found = []
    for distance in count(1):
        lengths = sources[distance:] - sources[:-distance]
        widths = targets[distance:] - targets[:-distance]
        is_near = (lengths <= longest) & (staves[distance:] == staves[:-distance])
        at = np.flatnonzero(is_near & (lengths > 0) & (widths >= 0) & (widths <= longest))
        found.append((sources[at], lengths[at], targets[at], widths[at]))
        if minimal or not is_near.any():
            break
    return Spans(*map(np.concatenate, zip(*found, strict=True)))


class Lexicon:
    """Word translation probabilities both ways, counted from the links."""

    def __init__(self, source: Text, target: Text, links: Ints) -> None:
        linked = np.flatnonzero(links != UNLINKED)
        link_counts = np.bincount(links[linked])
        lonely = np.flatnonzero(link_counts == 0)
        # No training symbol is unknown, so that word is free to stand for nothing.
        sources = np.append(source.words, np.full(len(lonely), UNKNOWN))
        partners = np.where(links != UNLINKED, target.words[links], UNKNOWN)
        targets = np.append(partners, target.words[lonely])
        index = numbered(sources * target.vocabulary_size + targets)[1]
        counts = np.bincount(index)[index]
        direct = counts / np.bincount(sources)[sources]
        inverse = counts / np.bincount(targets)[targets]
        means = np.bincount(links[linked], direct[linked]) / link_counts.clip(1)
        means[lonely] = direct[len(links) :]
        self._direct_sums = np.append(0, np.cumsum(np.log(means)))
        self._inverse_sums = np.append(0, np.cumsum(np.log(inverse[: len(links)])))
        self._links, self._direct = links, direct
        self._is_alone = (links != UNLINKED) & (link_counts[links] == 1)

    def weights(self, spans: Spans) -> tuple[Floats, Floats]:
        """The log lexical weights of each target span given its source span, and the reverse."""
        source, length, target, width = spans
        direct, inverse = self._direct_sums, self._inverse_sums
        return direct[target + width] - direct[target], inverse[source + length] - inverse[source]

    def guesses(self) -> Spans:
        """Single symbols that lack a target of their own, so that each has some translation.

        Of those that share one, the symbol that predicts it best takes it. The rest are dropped.
        """
        at = np.flatnonzero(~self._is_alone)
        links, widths = self._links[at], np.zeros(len(at), np.int64)
        shared = np.flatnonzero(links != UNLINKED)
        widths[shared[leaders(links[shared], self._direct[at[shared]], 1, 0)[0]]] = 1
        return Spans(at, np.ones_like(at), links.clip(0), widths)
