"""Beam search and sampling, one step at a time, with the results of openai-whisper's."""

from abc import ABC, abstractmethod
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from whisper.decoding import DecodingTask


class Hypothesis(NamedTuple):
    tokens: tuple[int, ...]
    logprob: float
    """Summed over the tokens and, once it has finished, the end token."""


class Search(ABC):
    def __init__(self, task: DecodingTask) -> None:
        self.live = [Hypothesis((), 0.0)]
        """Each is a row of the next step, and no two are alike."""
        self._finished: list[Hypothesis] = []
        self._end, self._width = task.tokenizer.eot, task.n_group
        self._ranker = task.sequence_ranker
        self._longest = min(task.sample_len, task.n_ctx + 1 - task.sample_begin)

    @abstractmethod
    def advance(self, logprobs: Tensor) -> list[int]:
        """From each live hypothesis's next-token scores, the next ones. Returns their parents."""

    @abstractmethod
    def _candidates(self) -> list[Hypothesis]: ...

    def is_done(self) -> bool:
        return not self.live or len(self.live[0].tokens) >= self._longest

    def best(self) -> Hypothesis:
        candidates = self._candidates()
        tokens, logprobs = zip(*candidates, strict=True)
        return candidates[int(self._ranker.rank([tokens], [logprobs])[0])]

    def _totals(self, rows: list[int], logprobs: Tensor) -> Tensor:
        """Added up in float32, as in openai-whisper, so that ties fall alike."""
        return logprobs + logprobs.new_tensor([[self.live[row].logprob] for row in rows])


class BeamSearch(Search):
    """With one beam, it is greedy decoding."""

    def __init__(self, task: DecodingTask) -> None:
        super().__init__(task)
        self._enough = round(self._width * (task.options.patience or 1))

    def advance(self, logprobs: Tensor) -> list[int]:
        top = logprobs.topk(self._width + 1)
        totals = self._totals(list(range(len(self.live))), top.values).flatten().tolist()
        tokens = top.indices.flatten().tolist()
        live, parents = [], []
        for choice in sorted(range(len(totals)), key=totals.__getitem__, reverse=True):
            parent = choice // (self._width + 1)
            before = self.live[parent].tokens
            if tokens[choice] != self._end:
                live.append(Hypothesis((*before, tokens[choice]), totals[choice]))
                parents.append(parent)
            elif len(self._finished) < self._enough:
                self._finished.append(Hypothesis(before, totals[choice]))
            if len(live) == self._width:
                break
        self.live = live
        return parents

    def is_done(self) -> bool:
        return len(self._finished) >= self._enough or super().is_done()

    def _candidates(self) -> list[Hypothesis]:
        return self._finished + self.live[: max(0, self._width - len(self._finished))]


class Sampling(Search):
    """Independent samples. Those that have drawn the same tokens so far share a row."""

    def __init__(self, task: DecodingTask, random: Random) -> None:
        super().__init__(task)
        self._temperature, self._random = task.options.temperature, random
        self._rows = [0] * self._width
        """Of each unfinished sample."""

    def advance(self, logprobs: Tensor) -> list[int]:
        tokens = self._draw(logprobs)
        totals = self._totals(self._rows, logprobs[self._rows, tokens][:, None])[:, 0].tolist()
        draws = list(zip(self._rows, tokens, strict=True))
        live = {}
        for (parent, token), total in dict(zip(draws, totals, strict=True)).items():
            before = self.live[parent].tokens
            if token == self._end:
                self._finished.append(Hypothesis(before, total))
            else:
                live[parent, token] = Hypothesis((*before, token), total)
        self.live, order = list(live.values()), list(live)
        self._rows = [order.index(draw) for draw in draws if draw in live]
        return [parent for parent, _ in order]

    def _draw(self, logprobs: Tensor) -> list[int]:
        """One uniform number for each sample, through its row's cumulative distribution."""
        cumulative = (logprobs / self._temperature).softmax(1).cumsum(1, dtype=torch.float64)
        uniform = cumulative.new_tensor([self._random.random() for _ in self._rows])
        found = torch.searchsorted(cumulative, cumulative[:, -1:] * uniform, right=True).tolist()
        return [found[row][sample] for sample, row in enumerate(self._rows)]

    def _candidates(self) -> list[Hypothesis]:
        return self._finished + self.live
