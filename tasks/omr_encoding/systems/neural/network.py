"""What the two encoder-decoders have in common: their interface, loss and greedy decoding."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from .batching import END, PAD, START

State = TypeVar("State")


class Network(nn.Module, ABC, Generic[State]):
    output: nn.Linear

    @abstractmethod
    def encode(self, source: Tensor) -> State:
        """Read (row, place) symbols, padded on the right."""

    @abstractmethod
    def decode(self, previous: Tensor, state: State) -> Tensor:
        """Features of the symbol after each of `previous`, which moves `state` on past them.

        The first call takes any number of places, and later calls one.
        """

    def loss(self, source: Tensor, target: Tensor, smoothing: float) -> Tensor:
        """Cross-entropy per symbol, with targets that run from START to END."""
        features = self.decode(target[:, :-1], self.encode(source))
        scores = self.output(features).flatten(0, 1)
        wanted = target[:, 1:].flatten()
        return functional.cross_entropy(scores, wanted, ignore_index=PAD, label_smoothing=smoothing)

    @torch.no_grad()
    def greedy(self, source: Tensor, limits: Sequence[int]) -> list[list[int]]:
        """The likeliest next symbol until END, or until a row has its limit of symbols."""
        state = self.encode(source)
        limit = source.new_tensor(limits)
        symbol = source.new_full((len(source),), START)
        ended = torch.zeros_like(symbol, dtype=torch.bool)
        columns: list[Tensor] = []
        while not ended.all():
            scores = self.output(self.decode(symbol[:, None], state)[:, 0])
            symbol = END + scores[:, END:].argmax(-1)  # the other reserved numbers are no output
            ended |= (symbol == END) | (limit <= len(columns))
            columns.append(symbol.masked_fill(ended, END))
        return [row[: row.index(END)] for row in torch.stack(columns, 1).tolist()]
