"""Many calls of openai-whisper's own `transcribe`, answered by one batched decoder."""

from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random
from typing import Any

import torch
from greenlet import greenlet
from torch import Tensor
from whisper.decoding import DecodingOptions, DecodingResult
from whisper.model import ModelDimensions, Whisper

from ..transcription import Transcription, attempt
from .decoder import Decoder
from .decoding import Decoding

_MOST_STREAMS = 20
_STREAMS_MEMORY = 8 << 30


def usual_streams(dims: ModelDimensions, dtype: torch.dtype) -> int:
    """By the model's size and not by free memory, since the batches can decide a near tie."""
    # A window, a full prompt, and five samples of the greatest length.
    positions = dims.n_audio_ctx + 6 * dims.n_text_ctx // 2
    size: int = positions * 2 * dims.n_text_layer * dims.n_text_state * dtype.itemsize
    return max(1, min(_MOST_STREAMS, _STREAMS_MEMORY // size))


class FastEngine:
    def __init__(self, model: Whisper, dtype: torch.dtype, streams: int | None) -> None:
        """At most `streams` transcriptions are under way at a time."""
        self._decoder = Decoder(model, dtype)
        self._streams = streams or usual_streams(model.dims, dtype)

    def transcribe(self, transcriptions: Iterable[Transcription]) -> Iterator[Transcription]:
        """Yield each as it ends. The next one is taken only when there is room for it."""
        waiting = iter(transcriptions)
        active: list[_Stream] = []
        try:
            while True:
                room = self._streams - len(active)
                active += [_Stream(each, self._decoder) for each in islice(waiting, room)]
                if not active:
                    return
                for stream in active:
                    stream.proceed()
                if ended := [stream.transcription for stream in active if stream.loop.dead]:
                    active = [stream for stream in active if not stream.loop.dead]
                    yield from ended
                else:
                    self._decoder.step(stream.decoding for stream in active if stream.decoding)
        finally:
            for stream in active:
                stream.loop.throw()


class _Stream:
    """One transcription. It stands in for the model, and pauses the loop at each `decode`.

    Greenlets and not threads: the order of work stays fixed, and torch keeps one thread pool.
    """

    def __init__(self, transcription: Transcription, decoder: Decoder) -> None:
        self.transcription, self._decoder = transcription, decoder
        self.decoding: Decoding | None = None
        self.loop = greenlet(self._run)
        self._random = Random(transcription.seed)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._decoder.model, name)

    def proceed(self) -> None:
        """Unless it waits for the decoder, run the loop until it does, or ends."""
        if self.decoding is None or self.decoding.result:
            self.loop.switch()

    def detect_language(self, mel: Tensor) -> Any:
        return self._decoder.detect_language(mel)

    def decode(self, mel: Tensor, options: DecodingOptions) -> DecodingResult:
        # The last decoding is held until here, so that a fallback finds its prompt still alive.
        started = self._decoder.start(mel, options, self._random)
        if not isinstance(started, Decoding):
            return started
        self.decoding = started
        while started.result is None:
            assert self.loop.parent is not None
            self.loop.parent.switch()
        return started.result

    def _run(self) -> None:
        attempt(self.transcription, self)
        self.decoding = None
