"""Rows of features or factors as numbers, with a vocabulary for each column."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

Row = Sequence[Hashable]
ABSENT = 0
"""The number of None, and of any value that training did not show."""


class Columns:
    """Grows while the training staves are coded, so that their rows need not be kept."""

    def __init__(self) -> None:
        self._numbers: list[dict[Hashable, int]] = []

    @property
    def sizes(self) -> list[int]:
        return [*map(len, self._numbers)]

    def learn(self, rows: Sequence[Row]) -> Tensor:
        self._numbers = self._numbers or [{None: ABSENT} for _ in rows[0]]
        columns = zip(self._numbers, zip(*rows, strict=True), strict=True)
        return _table([[ns.setdefault(v, len(ns)) for v in values] for ns, values in columns])

    def encode(self, rows: Sequence[Row]) -> Tensor:
        columns = zip(self._numbers, zip(*rows, strict=True), strict=True)
        return _table([[ns.get(v, ABSENT) for v in values] for ns, values in columns])

    def values(self) -> list[list[Any]]:
        """Each column's values, by number."""
        return [*map(list, self._numbers)]


def _table(columns: list[list[int]]) -> Tensor:
    return torch.from_numpy(np.array(columns, np.int32).T)
