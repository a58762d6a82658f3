"""What each preset fixes."""

from dataclasses import dataclass, replace
from typing import Literal

PresetName = Literal["default", "short", "paper"]


@dataclass(frozen=True, kw_only=True)
class Preset:
    is_paper: bool
    """The paper's networks, input, loss and optimiser, in place of the tuned ones."""
    epochs: int
    """The paper's: at most so many in a fit. Otherwise so many for each new patch."""
    windows: int
    """In an epoch."""
    window: int
    batch: int
    learning_rate: float
    degrees: float
    zoom: tuple[float, float]
    thresholds: tuple[float, float]
    """The lowest and highest that the validation patch may choose."""


_DEFAULT = Preset(
    is_paper=False,
    epochs=1,
    windows=1024,
    window=128,
    batch=4,
    learning_rate=0.01,
    degrees=5,
    zoom=(0.75, 1.35),
    thresholds=(0.35, 0.6),
)

PRESETS: dict[PresetName, Preset] = {
    "default": _DEFAULT,
    "short": replace(_DEFAULT, windows=256),
    "paper": Preset(
        is_paper=True,
        epochs=200,
        windows=1024,
        window=256,
        batch=32,
        learning_rate=0.01,
        degrees=45,
        zoom=(0.8, 1.2),
        thresholds=(0.05, 0.95),
    ),
}
