"""One run of openai-whisper's long-form loop over one recording."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
import whisper

from ..audio import Samples

Segments = list[dict[str, Any]]


@dataclass(eq=False)
class Transcription:
    audio: Samples
    """Mono, at 16 kHz."""
    options: Mapping[str, Any]
    """As `whisper.transcribe` takes them."""
    seed: int
    segments: Segments = field(default_factory=list)
    error: Exception | None = None


def attempt(transcription: Transcription, model: object) -> None:
    """Fill in the segments or the error: one song's failure must not end the others."""
    try:
        result = whisper.transcribe(model, transcription.audio, **transcription.options)
    except Exception as error:
        transcription.error = error
    else:
        transcription.segments = result["segments"]


class StockEngine:
    """openai-whisper as it is: the reference."""

    def __init__(self, model: whisper.Whisper) -> None:
        self._model = model

    def transcribe(self, transcriptions: Iterable[Transcription]) -> Iterator[Transcription]:
        for transcription in transcriptions:
            torch.manual_seed(transcription.seed)
            attempt(transcription, self._model)
            yield transcription
