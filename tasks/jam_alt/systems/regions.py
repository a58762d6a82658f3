"""The `whisper-regions` system: transcribe only where there is singing, and break at pauses."""

from bisect import bisect
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Annotated, Any

from pydantic import Field

from ..audio import Samples, read_audio
from ..item import Song
from .activity import FRAMES_PER_SECOND, Region, is_pause, sung_regions
from .long_form import LongForm
from .transcription import Segments, Transcription


@dataclass(kw_only=True, eq=False)
class Regions(LongForm):
    condition_on_previous_text: bool = False
    threshold: Annotated[float, Field(ge=0, lt=1)] = 0.1
    section_pause: Annotated[float, Field(ge=1)] = 2.0

    def _needs_vocals(self) -> bool:
        return True

    def _options(self, song: Song, audio: Samples) -> dict[str, Any]:
        # Resampled twice, the vocals can outlast the mix, and Whisper's loop would then never end.
        vocals = read_audio(self._vocals(song))[0, : len(audio)]
        regions = sung_regions(vocals, self.threshold, self.section_pause)
        # No clips at all would mean the whole song.
        times = [frame / FRAMES_PER_SECOND for region in regions for frame in region] or [0, 0]
        return super()._options(song, audio) | {"clip_timestamps": times}

    def _lines(self, transcription: Transcription) -> Segments:
        """An empty segment stands for each pause between two sections."""
        frames = [round(t * FRAMES_PER_SECOND) for t in transcription.options["clip_timestamps"]]
        regions = list(map(Region, frames[::2], frames[1::2]))
        starts = [b.start for a, b in pairwise(regions) if is_pause(a, b, self.section_pause)]
        sung = [segment for segment in transcription.segments if segment["text"]]
        lines: Segments = []
        for _, section in groupby(sung, key=lambda segment: bisect(starts, segment["seek"])):
            lines += [{"text": ""}, *section]
        return lines[1:]
