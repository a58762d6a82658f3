"""What a paired test needs to know of one entry on one metric."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..counts import Counts, Integers, named_sums
from ..metrics import Floats, Metric
from ..statistics import FEWEST_GROUPS, group_residuals

Scorer = Callable[[Floats], Floats]
"""A metric, from sums whose last axis is the count."""


@dataclass(frozen=True, eq=False)
class Sample:
    scorer: Scorer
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
    few_counts: Floats
    """By group and count, averaged over runs. Empty unless it is defined in few groups."""


def scorer_of(metric: Metric, count_names: Sequence[str]) -> Scorer:
    return lambda sums: metric.value(named_sums(count_names, sums))


def items_of(counts: Counts, subset: str | None) -> Integers:
    if subset is None:
        return np.arange(len(counts.groups))
    return np.flatnonzero(counts.subsets.codes == counts.subsets.names.index(subset))


def samples_of(counts: Counts, metrics: Sequence[Metric], subset: str | None) -> list[Sample]:
    by_group = counts.by_group(items_of(counts, subset))
    return [sample_of(scorer_of(metric, counts.names), by_group) for metric in metrics]


def sample_of(scorer: Scorer, by_group: Floats) -> Sample:
    """`by_group` is indexed by run, group and count."""
    scores = scorer(by_group.sum(axis=1))
    if 0 < np.isnan(scores).sum() < len(scores):  # as in scoring, undefined runs are left out
        return sample_of(scorer, by_group[~np.isnan(scores)])
    runs, groups, _ = by_group.shape
    residuals = np.array([group_residuals(scorer, run[None]) for run in by_group])
    varies = runs > 1 and groups > 1
    noise = residuals.var(axis=0, ddof=1).sum() / (groups * (groups - 1)) if varies else 0.0
    defined = np.asarray(~np.isnan(scorer(by_group)).all(axis=0))
    return Sample(
        scorer,
        estimate=float(scores.mean()),
        runs=runs,
        run_variance=float(scores.var(ddof=1)) if runs > 1 else 0.0,
        noise_variance=float(noise),
        residuals=residuals.mean(axis=0),
        defined=defined,
        few_counts=by_group.mean(axis=0) if defined.sum() < FEWEST_GROUPS else np.empty(0),
    )
