"""Paired tests between entries, Holm's correction, and ranks. See docs/comparing.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from ..counts import Integers
from ..metrics import Floats
from ..statistics import FEWEST_GROUPS
from .samples import Sample

ALPHA = 0.05
_SAME_SCORE = 1e-9  # sums differ in their last bits
_CANCELLED = 1e-12  # a smaller share of two sums of squares is their rounding error
_GROUPS_AT_ONCE = 2048  # keeps the products in the processor's cache


@dataclass(frozen=True)
class Difference:
    """The first entry's score minus the second's, in percentage points."""

    value: float
    interval: tuple[float, float] | None
    """95%. It leaves out zero exactly when `p` is under 0.05."""
    p: float
    """Two-sided, and not corrected for other comparisons."""
    groups: int
    """In how many the metric is defined."""

    @property
    def exact(self) -> bool:
        """Whether `p` comes from sign flips."""
        return self.groups < FEWEST_GROUPS


@dataclass(frozen=True)
class _Pairs:
    """Matrices of the row's entry against the column's."""

    difference: Floats
    error: Floats
    freedom: Floats
    p: Floats
    groups: int


def paired_difference(first: Sample, second: Sample) -> Difference | None:
    """None where the metric is undefined for either."""
    pairs = _all_pairs([first, second])
    value, error = float(pairs.difference[0, 1]), float(pairs.error[0, 1])
    if np.isnan(value):
        return None
    interval = None
    if pairs.groups >= FEWEST_GROUPS and error > 0:
        reach = error * float(stdtrit(pairs.freedom[0, 1], 1 - ALPHA / 2))
        interval = value - reach, value + reach
    return Difference(value, interval, float(pairs.p[0, 1]), pairs.groups)


def holm(p_values: ArrayLike) -> Floats:
    """Adjust p-values so that the chance of any false finding among them is at most their level."""
    raw = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1.0)


def ranks(samples: Sequence[Sample], higher_is_better: bool) -> Integers:
    """1 plus the number of entries significantly better, with Holm's correction over all pairs."""
    if len(samples) < 2:
        return np.ones(len(samples), dtype=np.int64)
    pairs = _all_pairs(samples)
    upper = np.triu_indices(len(samples), 1)
    separated = np.zeros(pairs.p.shape, dtype=bool)
    separated[upper] = holm(pairs.p[upper]) < ALPHA
    is_worse = pairs.difference < 0 if higher_is_better else pairs.difference > 0
    return np.asarray(1 + ((separated | separated.T) & is_worse).sum(axis=1))


def _all_pairs(samples: Sequence[Sample]) -> _Pairs:
    estimates = np.array([sample.estimate for sample in samples])
    difference = estimates[:, None] - estimates
    difference[np.abs(difference) < _SAME_SCORE] = 0
    defined = np.logical_or.reduce([sample.defined for sample in samples])
    groups = int(defined.sum())
    over_groups = _group_variance(samples)
    over_runs, run_freedom = _run_variance(samples)
    variance = over_groups + over_runs
    with np.errstate(divide="ignore", invalid="ignore"):
        # Satterthwaite's degrees of freedom for a sum of two estimated variances.
        freedom = variance**2 / (over_groups**2 / (groups - 1) + over_runs**2 / run_freedom)
        p = 2 * stdtr(freedom, -np.abs(difference) / np.sqrt(variance))
    # Where all groups differ alike, only flipping all of them or none is as extreme.
    p = np.where(variance == 0, 2.0 ** (1 - groups), p)
    if groups < FEWEST_GROUPS:
        flips = _sign_flip_p(samples, np.flatnonzero(defined))
        p = np.where(over_runs > 0, np.maximum(flips, p), flips)
    untestable = np.isnan(p) | np.isnan(variance) | (difference == 0)
    return _Pairs(difference, np.sqrt(variance), freedom, np.where(untestable, 1.0, p), groups)


def _group_variance(samples: Sequence[Sample]) -> Floats:
    """The jackknife variance of each difference, from Σ(a − b)² = Σa² + Σb² − 2Σab."""
    groups = len(samples[0].residuals)
    products = np.zeros((len(samples), len(samples)))
    for start in range(0, groups, _GROUPS_AT_ONCE):
        block = [sample.residuals[start : start + _GROUPS_AT_ONCE] for sample in samples]
        residuals = np.array(block, dtype=np.float64)
        products += residuals @ residuals.T
    both = products.diagonal()[:, None] + products.diagonal()
    squares = both - 2 * products
    squares[squares < _CANCELLED * both + (_SAME_SCORE * groups) ** 2] = 0
    return np.asarray(squares / max(groups * (groups - 1), 1))


def _run_variance(samples: Sequence[Sample]) -> tuple[Floats, Floats]:
    """What the choice of runs adds to each difference's variance, and its degrees of freedom.

    It is the larger of Welch's estimate and the pooled one. Pooling lends a single run the other
    entry's spread, and Welch's covers an entry with fewer runs that vary more.
    """
    runs = np.array([sample.runs for sample in samples], dtype=np.float64)
    variances = np.array([sample.run_variance for sample in samples])

    def pair_sum(values: Floats) -> Floats:
        return np.add.outer(values, values)

    pooled_freedom = np.maximum(pair_sum(runs - 1), 1)
    pooled = pair_sum((runs - 1) * variances) / pooled_freedom * pair_sum(1 / runs)
    welch = pair_sum(variances / runs)
    with np.errstate(invalid="ignore"):
        welch_freedom = welch**2 / pair_sum((variances / runs) ** 2 / np.maximum(runs - 1, 1))
    return np.maximum(pooled, welch), np.where(welch > pooled, welch_freedom, pooled_freedom)


def _sign_flip_p(samples: Sequence[Sample], groups: Integers) -> Floats:
    """The share of all ways to swap two entries' groups that set them at least as far apart."""
    share = len(groups) / len(samples[0].residuals)
    values = np.array([s.estimate + share * s.residuals[groups].astype(float) for s in samples])
    totals = values @ np.array(list(product((1.0, -1.0), repeat=len(groups)))).T
    tie = 1e-6 * np.abs(values).sum(axis=1)  # cached residuals have single precision
    gaps = (np.abs(totals - own) for own in totals)
    return np.array([(gap >= gap[:, :1] - tie[:, None]).mean(axis=1) for gap in gaps])
