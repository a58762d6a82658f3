"""Staves as integers, and a number for each of their n-grams."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, count, repeat

import numpy as np

from .arrays import Ints, numbered, offsets

Staves = Sequence[Sequence[str]]
Respelling = Callable[[str], str]

BOUNDARY, UNKNOWN = 0, 1
ROOT = 0
"""The node of the empty n-gram. That of a single word is the word plus 1."""


@dataclass(frozen=True, slots=True)
class Text:
    """Staves end to end, with a boundary before the first and after each."""

    words: Ints
    lengths: Ints
    vocabulary_size: int

    @property
    def starts(self) -> Ints:
        """The position of the boundary before each staff."""
        return offsets(self.lengths + 1)


class Vocabulary:
    def __init__(self, staves: Staves) -> None:
        seen = dict.fromkeys(chain.from_iterable(staves))
        self.symbols = ["", "", *seen]
        self._words = dict(zip(seen, count(UNKNOWN + 1)))

    def encode(self, staves: Staves) -> Text:
        lengths = np.fromiter(map(len, staves), np.int64)
        found = map(self._words.get, chain.from_iterable(staves), repeat(UNKNOWN))
        boundaries = np.append(0, np.cumsum(lengths))
        words = np.insert(np.fromiter(found, np.int64), boundaries, BOUNDARY)
        return Text(words, lengths, len(self.symbols))

    def respelt(self, respell: Respelling, text: Text) -> tuple["Vocabulary", Text]:
        """This vocabulary and a text in it, with each symbol spelt in another way."""
        symbols = [[*map(respell, self.symbols[UNKNOWN + 1 :])]]
        other = Vocabulary(symbols)
        words = np.insert(other.encode(symbols).words, UNKNOWN, UNKNOWN)
        return other, Text(words[text.words], text.lengths, len(other.symbols))


class Trie:
    """Numbers n-grams as nodes, shorter ones first. A boundary can only open or close one."""

    def __init__(self, text: Text, depth: int) -> None:
        words, self.width = text.words, text.vocabulary_size
        self.nodes = np.full((depth + 1, len(words)), ROOT)
        """The node of the n-gram of each length at each position, or the root if there is none."""
        self.nodes[1] = words + 1
        self.levels = [slice(0, 1), slice(1, 1 + self.width)]
        """The nodes of each length."""
        keys = [np.array([-1]), np.arange(self.width)]
        at = np.arange(len(words) - 1)
        for length in range(2, depth + 1):
            first, last_words = self.levels[-1].stop, words[at + length - 1]
            distinct, index = numbered(self.nodes[length - 1, at] * self.width + last_words)
            self.nodes[length, at] = first + index
            self.levels.append(slice(first, first + len(distinct)))
            keys.append(distinct)
            at = at[last_words != BOUNDARY]
        self.keys = np.concatenate(keys)
        """Each node's parent times the width, plus its last word. They are in order."""

    def children(self, parents: Ints, words: Ints) -> Ints:
        """The node that each word leads to, or the root where the text never had it there."""
        wanted = parents * self.width + words
        nodes = np.searchsorted(self.keys, wanted)
        return np.where(self.keys.take(nodes, mode="clip") == wanted, nodes, ROOT)
