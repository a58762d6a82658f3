"""Decoding many windows together, and doing once what several of them share."""

import hashlib
from collections.abc import Hashable, Iterable
from random import Random
from typing import Any
from weakref import WeakValueDictionary

import torch
from cachetools import LRUCache
from torch import Tensor
from whisper.decoding import DecodingOptions, DecodingResult, DecodingTask
from whisper.model import Whisper

from .decoding import Decoding, Prompt
from .network import Network, Window
from .search import BeamSearch, Sampling

_RECENT_FEATURES = 64
_RECENT_RESULTS = 1024


class Decoder:
    """For windows whose options differ in nothing but language, prompt and temperature.

    What is large lives only while a decoding uses it. What is small is kept a while longer.
    """

    def __init__(self, model: Whisper, dtype: torch.dtype) -> None:
        self.model = model
        self._network = Network(model, dtype)
        self._features = LRUCache[bytes, Tensor](_RECENT_FEATURES)
        self._results = LRUCache[Hashable, DecodingResult](_RECENT_RESULTS)
        self._windows = WeakValueDictionary[bytes, Window]()
        self._prompts = WeakValueDictionary[Hashable, Prompt]()
        self._beam_searches = WeakValueDictionary[Hashable, Decoding]()

    @torch.inference_mode()
    def detect_language(self, mel: Tensor) -> Any:
        return self.model.detect_language(self._encoded(mel, _digest(mel)))

    @torch.inference_mode()
    def start(
        self, mel: Tensor, options: DecodingOptions, random: Random
    ) -> Decoding | DecodingResult:
        """At temperature 0, the same question gets the same decoding, or its earlier result."""
        task, digest = DecodingTask(self.model, options), _digest(mel)
        key = digest, task.initial_tokens
        if options.temperature > 0:
            return Decoding(task, self._prompt(task, mel, digest), Sampling(task, random))
        if known := self._results.get(key) or self._beam_searches.get(key):
            return known
        decoding = Decoding(task, self._prompt(task, mel, digest), BeamSearch(task))
        self._beam_searches[key] = decoding
        return decoding

    @torch.inference_mode()
    def step(self, decodings: Iterable[Decoding]) -> None:
        """Decode one more token of each."""
        by_window: dict[Window, list[Decoding]] = {}
        for decoding in dict.fromkeys(decodings):
            by_window.setdefault(decoding.prompt.window, []).append(decoding)
        batch = [decoding for neighbours in by_window.values() for decoding in neighbours]
        parts = [decoding.rows() for decoding in batch]
        logits = self._network.logits(self._network.states(parts))
        sequences = [row.tokens for decoding in batch for row in decoding.search.live]
        batch[0].rules.apply(logits, sequences)
        by_decoding = logits.split_with_sizes([len(part.tokens) for part in parts])
        for decoding, own in zip(batch, by_decoding, strict=True):
            decoding.advance(own.log_softmax(1))
        self._results.update({k: d.result for k, d in self._beam_searches.items() if d.result})

    def _encoded(self, mel: Tensor, digest: bytes) -> Tensor:
        if digest not in self._features:
            self._features[digest] = self._network.encode(mel)
        return self._features[digest]

    def _prompt(self, task: DecodingTask, mel: Tensor, digest: bytes) -> Prompt:
        if (window := self._windows.get(digest)) is None:
            window = self._windows[digest] = self._network.window(self._encoded(mel, digest))
        key = digest, task.initial_tokens
        if (prompt := self._prompts.get(key)) is None:
            prompt = self._prompts[key] = Prompt(task, window, self._network)
        return prompt


def _digest(mel: Tensor) -> bytes:
    return hashlib.sha256(mel.cpu().numpy().tobytes()).digest()
