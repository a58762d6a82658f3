"""Symbols as numbers, and sequences of like length as padded batches."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

PAD, UNKNOWN, START, END = range(4)
RESERVED = 4

Symbol = TypeVar("Symbol", bound=Hashable)


class Vocabulary(Generic[Symbol]):
    """Numbers for symbols, in order of first appearance, after the reserved ones."""

    def __init__(self, sequences: Iterable[Iterable[Symbol]]) -> None:
        self.symbols = list(dict.fromkeys(symbol for row in sequences for symbol in row))
        self._numbers = {symbol: number for number, symbol in enumerate(self.symbols, RESERVED)}

    def __len__(self) -> int:
        return RESERVED + len(self.symbols)

    def encode(self, symbols: Iterable[Symbol]) -> list[int]:
        return [self._numbers.get(symbol, UNKNOWN) for symbol in symbols]

    def decode(self, numbers: Iterable[int]) -> list[Symbol]:
        """Reserved numbers are left out."""
        return [self.symbols[number - RESERVED] for number in numbers if number >= RESERVED]


def padded(rows: Sequence[Sequence[int]], device: str = "cpu", fill: int = PAD) -> Tensor:
    """(row, place), filled on the right."""
    array = np.full((len(rows), max(map(len, rows))), fill, dtype=np.int64)
    for target, row in zip(array, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(array).to(device)


def length_batches(
    lengths: Sequence[int], symbols: int, generator: np.random.Generator | None = None
) -> list[list[int]]:
    """Indices in batches of like length, each of at most `symbols` with its padding, or one row.

    A generator mixes neighbouring lengths, so that batches differ between epochs, and shuffles.
    """
    keys = np.array(lengths, dtype=np.float64)
    if generator is not None:
        keys *= generator.uniform(0.95, 1.05, len(keys))
    batches: list[list[int]] = []
    longest = 0
    for index in np.argsort(keys, kind="stable").tolist():
        longest = max(longest, lengths[index])
        if not batches or longest * (len(batches[-1]) + 1) > symbols:
            batches.append([])
            longest = lengths[index]
        batches[-1].append(index)
    if generator is not None:
        generator.shuffle(batches)
    return batches
