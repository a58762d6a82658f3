"""Where a song is sung, from the level of its separated vocals, after Syed et al. (2025)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from ..audio import Samples

FRAMES_PER_SECOND = 100
"""As in Whisper's spectrograms."""
_FRAME_SAMPLES = 160
_SMOOTHING_FRAMES = 13
_SHORTEST_SILENCE = FRAMES_PER_SECOND
_PADDING = FRAMES_PER_SECOND // 5
_LONGEST = 30 * FRAMES_PER_SECOND


class Region(NamedTuple):
    """In frames."""

    start: int
    end: int


def sung_regions(vocals: Samples, threshold: float, pause: float) -> list[Region]:
    """Stretches of at most 30 s, from mono vocals at 16 kHz. None spans a `pause` of seconds."""
    level = _level(vocals)
    phrases = _phrases(level > threshold * level.max(initial=0))
    regions: list[Region] = []
    for piece in (piece for phrase in phrases for piece in _cut(phrase, level)):
        # Whisper does better with more context, so neighbours share a window.
        if (
            regions
            and not is_pause(regions[-1], piece, pause)
            and piece.end - regions[-1].start <= _LONGEST
        ):
            regions[-1] = Region(regions[-1].start, piece.end)
        else:
            regions.append(piece)
    return regions


def is_pause(earlier: Region, later: Region, seconds: float) -> bool:
    """Whether the singing stops for so long between two regions."""
    gap = later.start - earlier.end
    return gap > 0 and gap + 2 * _PADDING >= seconds * FRAMES_PER_SECOND


def _level(vocals: Samples) -> NDArray[np.float64]:
    """The root mean square around each whole frame."""
    frames = vocals[: len(vocals) - len(vocals) % _FRAME_SAMPLES].reshape(-1, _FRAME_SAMPLES)
    power = uniform_filter1d(np.square(frames).mean(1, dtype=np.float64), _SMOOTHING_FRAMES)
    return np.asarray(np.sqrt(power.clip(min=0)))


def _phrases(is_active: NDArray[np.bool]) -> list[Region]:
    active = np.flatnonzero(is_active)
    runs = np.split(active, np.flatnonzero(np.diff(active) > _SHORTEST_SILENCE) + 1)
    return [
        Region(max(0, int(run[0]) - _PADDING), min(len(is_active), int(run[-1]) + 1 + _PADDING))
        for run in runs
        if len(run)
    ]


def _cut(phrase: Region, level: NDArray[np.float64]) -> Iterator[Region]:
    """At the quietest moment of each window's second half, leaving no scrap at the end."""
    start, end = phrase
    while end - start > _LONGEST:
        earliest, latest = start + _LONGEST // 2, min(start + _LONGEST, end - _LONGEST // 6)
        cut = earliest + int(level[earliest:latest].argmin())
        yield Region(start, cut)
        start = cut
    yield Region(start, end)
