"""What a paired test needs to know of one entry on one metric."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..counts import Counts, Integers
from ..metrics import Floats, Metric
from ..statistics import group_residuals


@dataclass(frozen=True, eq=False)
class Sample:
    estimate: float
    """The mean of the runs' corpus scores. NaN where the metric is undefined."""
    runs: int
    run_variance: float
    """Of the runs' corpus scores. Zero for a single run."""
    noise_variance: float
    """The part of `run_variance` that comes from each group varying on its own."""
    residuals: NDArray[np.floating]
    defined: NDArray[np.bool_]
    """The groups in which the metric is defined."""


def items_of(counts: Counts, subset: str | None) -> Integers:
    if subset is None:
        return np.arange(len(counts.groups))
    return np.flatnonzero(counts.subsets.codes == counts.subsets.names.index(subset))


def sample_of(metric: Metric, counts: Counts, by_group: Floats) -> Sample:
    """`by_group` is what `counts.by_group` gives for the items in question."""

    def value(sums: Floats) -> Floats:
        return metric.value(counts.named(sums))

    scores, groups = value(by_group.sum(axis=1)), by_group.shape[1]
    scores, by_group = scores[~np.isnan(scores)], by_group[~np.isnan(scores)]
    if not (runs := len(scores)):
        return Sample(np.nan, 1, 0.0, 0.0, np.full(groups, np.nan), np.zeros(groups, dtype=bool))
    residuals = np.array([group_residuals(value, run[None]) for run in by_group])
    varies = runs > 1 and groups > 1
    noise = residuals.var(axis=0, ddof=1).sum() / (groups * (groups - 1)) if varies else 0.0
    return Sample(
        estimate=float(scores.mean()),
        runs=runs,
        run_variance=float(scores.var(ddof=1)) if runs > 1 else 0.0,
        noise_variance=float(noise),
        residuals=residuals.mean(axis=0),
        defined=np.asarray(~np.isnan(value(by_group)).all(axis=0)),
    )
