"""The self-attention keys and values of one search."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .kernels import attend

_SPARE_STEPS = 16


class History:
    """Hypotheses are paths in a tree of tokens, and each token is stored once.

    A mask says which tokens each hypothesis descends from, so nothing is copied when beams change
    places. Dead branches go when the space runs out.
    """

    def __init__(self, stored: Tensor, mask: Tensor) -> None:
        self._stored = stored
        """(layer, key or value, head, token, head's width)"""
        self._mask = mask
        """(row, token): 0 for the row's own past, and else minus infinity."""

    @classmethod
    def for_prompt(cls, length: int, layers: int, heads: int, like: Tensor) -> "History":
        """Each row is one token of the prompt. `like` gives the width, type and device."""
        stored = like.new_empty(layers, 2, heads, length, like.shape[-1] // heads)
        return cls(stored, like.new_full((length, length), -torch.inf).triu_(1))

    def after_prompt(self) -> "History":
        """For a search to go on from. The prompt is full, so its first branching copies it."""
        return History(self._stored, self._mask[-1:])

    def branch(self, parents: Sequence[int]) -> None:
        """Make the rows of the next step, each a child of one of the present rows."""
        mask, rows = self._mask[list(parents)], len(parents)
        if mask.shape[1] + rows > self._stored.shape[3]:
            mask = self._compact(mask, spare=rows * _SPARE_STEPS)
        self._mask = torch.cat([mask, mask.new_full((rows, rows), -torch.inf).fill_diagonal_(0)], 1)

    def attend(self, layer: int, queries: Tensor, keys_and_values: Tensor) -> Tensor:
        """Store the rows' own keys and values, as (2, head, row, width), and attend to all."""
        rows, end = self._mask.shape
        stored = self._stored[layer, :, :, :end]
        stored[:, :, end - rows :] = keys_and_values
        return attend(queries, stored[0], stored[1], self._mask)

    def _compact(self, mask: Tensor, spare: int) -> Tensor:
        alive = (mask.amax(0) == 0).nonzero()[:, 0]
        old, (*outer, _, width) = self._stored, self._stored.shape
        self._stored = old.new_empty(*outer, len(alive) + spare, width)
        self._stored[:, :, :, : len(alive)] = old.index_select(3, alive)
        return mask[:, alive]
