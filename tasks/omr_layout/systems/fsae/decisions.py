"""From probabilities to masks."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_NEUTRAL = 0.5
_FEWEST_PIXELS = 200  # of a layer, for a threshold to be chosen by them


def best_threshold(
    probabilities: NDArray[np.float32], truth: NDArray[np.bool_], limits: tuple[float, float]
) -> float:
    """The threshold with the highest F1, in steps of 0.05. Of equals, the nearest to 0.5."""
    if min(truth.sum(), (~truth).sum()) < _FEWEST_PIXELS:
        return _NEUTRAL

    def merit(threshold: float) -> tuple[float, float]:
        found = probabilities > threshold
        return (found & truth).sum() / (found.sum() + truth.sum()), -abs(threshold - _NEUTRAL)

    low, high = (round(20 * limit) for limit in limits)
    return max((step / 20 for step in range(low, high + 1)), key=merit)


def combine(probabilities: Tensor, thresholds: Tensor, may_overlap: bool) -> Tensor:
    """Masks (layer, height, width). A pixel that several layers claim goes to the surest."""
    claimed = probabilities > thresholds[:, None, None]
    if may_overlap:
        return claimed
    surest = (probabilities * claimed).max(0, keepdim=True).indices
    return claimed & torch.zeros_like(claimed).scatter_(0, surest, True)
