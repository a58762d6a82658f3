"""Judging a translator while it trains."""

import math
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein
from torch import nn

from ...item import Staff
from .training import Progress


class Validation:
    """At most so many staves, evenly spaced."""

    def __init__(self, pairs: Sequence[tuple[Staff, str]], most: int) -> None:
        chosen = pairs[:: math.ceil(len(pairs) / most)]
        self.staves = [staff for staff, _ in chosen]
        self._references = [reference.split() for _, reference in chosen]

    def error_rate(self, outputs: Sequence[Sequence[str]]) -> float:
        edits = sum(map(Levenshtein.distance, self._references, outputs))
        return edits / max(1, sum(map(len, self._references)))


def training_details(network: nn.Module, progress: Progress) -> dict[str, object]:
    return {
        "parameters": sum(weights.numel() for weights in network.parameters()),
        "steps": progress.step,
        "best_step": progress.best_step,
        "validation_ser": 100 * progress.best_error,
    }
