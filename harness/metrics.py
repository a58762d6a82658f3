"""A metric is a function of counts that were summed over items."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Sums = Mapping[str, Floats]


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    value: Callable[[Sums], Floats]
    """From sums by count name to a percentage, NaN where undefined. It works on whole arrays."""
    higher_is_better: bool = False
    at_most_100: bool = True
    size: Callable[[Sums], Floats] | None = None
    """How much reference material the metric rests on, to be shown beside it."""
    headline: bool = False
    """Whether narrow tables, such as that of the subsets, show it beside the primary metric."""

    def loss(self, scores: Mapping[str, float | None]) -> float:
        """A key that sorts the best score first, and an undefined one last."""
        if (score := scores[self.name]) is None:
            return np.inf
        return -score if self.higher_is_better else score


def percent(part: Floats, whole: Floats) -> Floats:
    """100 × part / whole, and NaN where the whole is empty."""
    return np.asarray(100 * part / np.where(whole > 0, whole, np.nan), dtype=np.float64)


def rate(name: str, label: str, part: str, whole: str, *, at_most_100: bool = True) -> Metric:
    """The commonest metric: an error count over a size count."""
    return Metric(
        name,
        label,
        lambda sums: percent(sums[part], sums[whole]),
        at_most_100=at_most_100,
        size=lambda sums: sums[whole],
    )
