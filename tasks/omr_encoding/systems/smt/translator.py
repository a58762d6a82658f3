"""Training and translating, for any two languages of symbols that keep the same order."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from .alignment import align
from .decoder import search, spell, trace
from .language_model import LanguageModel
from .options import Options
from .table import FEATURES, PhraseTable
from .text import BOUNDARY, UNKNOWN, Respelling, Staves, Trie, Vocabulary
from .tuning import tune

MARGIN = 1.5
"""How far behind the best a partial translation may fall."""
# Where tuning starts: one for each of `FEATURES`, and the last for the language model.
_FIRST_WEIGHTS = np.array([0.25, 0.02, 0.02, 0.02, -0.05, 0.05, -0.15, -0.35, -0.05, 0.05])
_LONGEST_BACKOFF = 3


class Translator:
    """`backoffs` are ever coarser spellings of a source symbol, for spans that training lacked."""

    def __init__(
        self,
        sources: Staves,
        targets: Staves,
        phrase_length: int,
        order: int,
        iterations: int,
        backoffs: Sequence[Respelling] = (),
    ) -> None:
        self._sources, self._targets = Vocabulary(sources), Vocabulary(targets)
        source, self._target = self._sources.encode(sources), self._targets.encode(targets)
        trie = Trie(self._target, max(order, phrase_length))
        self.language = LanguageModel(trie, order)
        links = align(source, self._target, iterations)
        self._tables = [PhraseTable(source, self._target, trie, links, phrase_length)]
        self._backoffs = []
        for level, respell in enumerate(backoffs, 1):
            vocabulary, text = self._sources.respelt(respell, source)
            longest = min(phrase_length, _LONGEST_BACKOFF)
            self._tables.append(PhraseTable(text, self._target, trie, links, longest, level))
            self._backoffs.append((vocabulary, cache(respell)))
        self.weights = _FIRST_WEIGHTS / np.abs(_FIRST_WEIGHTS).sum()

    @property
    def named_weights(self) -> dict[str, float]:
        return dict(zip((*FEATURES, "language_model"), self.weights.round(4).tolist(), strict=True))

    def options(self, staves: Staves) -> Options:
        texts = [self._sources.encode(staves)]
        for vocabulary, respell in self._backoffs:
            texts.append(vocabulary.encode([[*map(respell, staff)] for staff in staves]))
        return Options(texts, self._tables, self._target, self.language)

    def tune(self, sources: Staves, targets: Staves, rounds: int, beam: int) -> list[int]:
        """Fit the weights to these staves. Returns the errors of each set of weights tried."""
        options = self.options(sources)
        decode = partial(search, options, self.language, beam=beam, margin=MARGIN)
        references = self._targets.encode(targets)
        self.weights, errors = tune(decode, options, references, self.weights, rounds)
        return errors

    def translate(self, staves: Staves, beam: int) -> list[list[str]]:
        if not staves:
            return []
        options = self.options(staves)
        arcs, finals = search(options, self.language, self.weights, beam, MARGIN)
        words, positions = spell(options, arcs, trace(arcs, finals))
        given = [symbol for staff in staves for symbol in ("", *staff)]
        outputs: list[list[str]] = [[]]
        for word, position in zip(words.tolist(), positions.tolist(), strict=True):
            if word == BOUNDARY:
                outputs.append([])
            else:
                outputs[-1].append(
                    given[position] if word == UNKNOWN else self._targets.symbols[word]
                )
        return outputs[:-1]
