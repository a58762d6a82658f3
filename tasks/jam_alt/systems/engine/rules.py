"""openai-whisper's rules on which token may come next, for many rows at once.

They cover every token but a window's first, for which its own filters are applied.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from whisper.decoding import DecodingTask, SuppressTokens


class Rules:
    def __init__(self, task: DecodingTask) -> None:
        self._end: int = task.tokenizer.eot
        self._first_time: int = task.tokenizer.timestamp_begin
        filters = [rule for rule in task.logit_filters if isinstance(rule, SuppressTokens)]
        never = [token for rule in filters for token in rule.suppress_tokens]
        self._never = torch.tensor([task.tokenizer.no_timestamps, *never], device=task.model.device)

    def apply(self, logits: Tensor, sequences: Sequence[Sequence[int]]) -> None:
        """Forbid tokens in place. A row's sequence is what it has decoded, from its first time."""
        logits.index_fill_(1, self._never, -torch.inf)
        others, times = logits[:, : self._first_time], logits[:, self._first_time :]
        earliest = [self._earliest_time(tokens, times.shape[1]) for tokens in sequences]
        offsets = torch.arange(times.shape[1], device=logits.device)
        times.masked_fill_(offsets < offsets.new_tensor(earliest)[:, None], -torch.inf)
        for row, tokens in enumerate(sequences):
            if self._has_closed_segment(tokens):
                others[row, : self._end] = -torch.inf
        # Where the times together outweigh every other token, a time it is.
        for row in (times.logsumexp(1) > others.amax(1)).nonzero()[:, 0].tolist():
            others[row] = -torch.inf

    def _has_closed_segment(self, tokens: Sequence[int]) -> bool:
        return len(tokens) > 1 and tokens[-2] < self._first_time <= tokens[-1]

    def _earliest_time(self, tokens: Sequence[int], none: int) -> int:
        """A segment may start where the last one ended, has text, and ends after its start."""
        if self._has_closed_segment(tokens):
            return tokens[-1] - self._first_time
        if tokens[-1] >= self._first_time:
            return none
        start = next(token for token in reversed(tokens) if token >= self._first_time)
        return start - self._first_time + 1
