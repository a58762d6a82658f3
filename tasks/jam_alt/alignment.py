"""Aligning an output with its reference, and the counts that every metric is made of.

There are two alignments, both blind to letter case: one over the words alone, for the word error
rates, and one over all tokens, for the formatting.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import zip_longest
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from .tokens import FORMATTING_TYPES, Token, Tokenizer

Pair = tuple[Token | None, Token | None]
"""A reference token and the output token aligned with it. One of the two may be missing."""


class Edit(StrEnum):
    HIT = "hit"
    CASE_ERROR = "case error"
    SUBSTITUTION = "substitution"
    NEAR_HIT = "near hit"
    DELETION = "deletion"
    INSERTION = "insertion"


# In these columns a case error is a hit, and a near hit is a substitution.
_COLUMNS = {
    Edit.HIT: "hits",
    Edit.SUBSTITUTION: "substitutions",
    Edit.DELETION: "deletions",
    Edit.INSERTION: "insertions",
}

COUNTS: tuple[str, ...] = (
    *(f"word_{column}" for column in _COLUMNS.values()),
    "case_errors",
    *(f"{type_}_{column}" for type_ in FORMATTING_TYPES for column in _COLUMNS.values()),
)


def count_songs(
    references: Sequence[str], outputs: Sequence[str], languages: Sequence[str]
) -> NDArray[np.int64]:
    """One row of `COUNTS` for each song. `case_errors` are among the `word_hits`."""
    rows = [_count(*song) for song in tokenize_songs(references, outputs, languages)]
    return np.array(rows, dtype=np.int64).reshape(len(rows), len(COUNTS))


def tokenize_songs(
    references: Sequence[str], outputs: Sequence[str], languages: Sequence[str]
) -> Iterator[tuple[list[Token], list[Token]]]:
    """Each song's reference tokens and output tokens."""
    tokenizers = {language: Tokenizer(language) for language in set(languages)}
    for reference, output, language in zip(references, outputs, languages, strict=True):
        yield tokenizers[language](reference), tokenizers[language](output)


def align_words(reference: Sequence[Token], output: Sequence[Token]) -> list[Pair]:
    """The alignment behind the word error rates. It holds no formatting."""
    word = attrgetter("word")
    return _align(list(filter(word, reference)), list(filter(word, output)), key=word)


def align_tokens(reference: Sequence[Token], output: Sequence[Token]) -> list[Pair]:
    """The alignment behind the formatting scores. It may pair tokens of two types."""
    return _align(reference, output, key=attrgetter("text"))


def separate_types(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """Turn each pair of two types into a deletion and an insertion."""
    for reference, output in pairs:
        if reference and output and reference.type is not output.type:
            yield reference, None
            yield None, output
        else:
            yield reference, output


def edit_of(reference: Token | None, output: Token | None) -> Edit:
    """What a pair of one type counts as. Near hits are not told from substitutions."""
    if reference is None:
        return Edit.INSERTION
    if output is None:
        return Edit.DELETION
    expected, found = reference.word or reference.text, output.word or output.text
    if expected == found:
        return Edit.HIT
    return Edit.CASE_ERROR if expected.lower() == found.lower() else Edit.SUBSTITUTION


def _align(
    reference: Sequence[Token], output: Sequence[Token], key: Callable[[Token], str]
) -> list[Pair]:
    """The call that jiwer makes. The order of the two sides decides between equally good paths."""
    numbers: dict[str, int] = {}

    def numbered(tokens: Sequence[Token]) -> list[int]:
        # rapidfuzz would compare strings by their hashes.
        return [numbers.setdefault(key(token).lower(), len(numbers)) for token in tokens]

    pairs: list[Pair] = []
    for span in Levenshtein.opcodes(numbered(reference), numbered(output)):
        pairs += zip_longest(
            reference[span.src_start : span.src_end], output[span.dest_start : span.dest_end]
        )
    return pairs


def _count(reference: list[Token], output: list[Token]) -> list[int]:
    words = Counter(edit_of(*pair) for pair in align_words(reference, output))
    words[Edit.HIT] += words[Edit.CASE_ERROR]
    formatting = Counter(
        (token.type, edit_of(left, right))
        for left, right in separate_types(align_tokens(reference, output))
        if (token := left or right) and not token.word
    )
    return [
        *(words[edit] for edit in _COLUMNS),
        words[Edit.CASE_ERROR],
        *(formatting[type_, edit] for type_ in FORMATTING_TYPES for edit in _COLUMNS),
    ]
