"""One window on its way from a prompt to a result."""

import torch
from torch import Tensor
from whisper.decoding import DecodingResult, DecodingTask
from whisper.utils import compression_ratio

from .network import Network, Rows, Window
from .rules import Rules
from .search import Search


class Prompt:
    """A window and the text before it, run up to the first token. Every fallback starts here."""

    def __init__(self, task: DecodingTask, window: Window, network: Network) -> None:
        self.window = window
        states, self.history = network.prefill(task.initial_tokens, window)
        logits = network.logits(states[[task.sot_index, -1]])
        self.no_speech = logits[0].softmax(0)[task.tokenizer.no_speech].item()
        first = logits[1:]
        for rule in task.logit_filters:
            rule.apply(first, torch.tensor([task.initial_tokens]))
        self.logprobs = first.log_softmax(1)


class Decoding:
    """A search from a prompt, at one temperature."""

    def __init__(self, task: DecodingTask, prompt: Prompt, search: Search) -> None:
        self.result: DecodingResult | None = None
        self.prompt, self.search, self._task = prompt, search, task
        self.rules = Rules(task)
        self._history = prompt.history.after_prompt()
        self.advance(prompt.logprobs)

    def rows(self) -> Rows:
        live = self.search.live
        position = self._task.sample_begin + len(live[0].tokens) - 1
        tokens = [hypothesis.tokens[-1] for hypothesis in live]
        return Rows(tokens, [position] * len(live), self._history, self.prompt.window)

    def advance(self, logprobs: Tensor) -> None:
        parents = self.search.advance(logprobs)
        if self.search.is_done():
            self.result = self._result()
        else:
            self._history.branch(parents)

    def _result(self) -> DecodingResult:
        tokens, logprob = self.search.best()
        text = self._task.tokenizer.decode(tokens).strip()
        return DecodingResult(
            audio_features=None,
            language=self._task.options.language,
            tokens=list(tokens),
            text=text,
            avg_logprob=logprob / (len(tokens) + 1),
            no_speech_prob=self.prompt.no_speech,
            temperature=self._task.options.temperature,
            compression_ratio=compression_ratio(text),
        )
