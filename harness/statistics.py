"""Intervals over groups, for any metric that is a function of summed counts."""

from collections.abc import Callable

import numpy as np

from .metrics import Floats

FEWEST_GROUPS = 10
# Fisher's expansion of Student's 97.5% point in 1/df. It saves every command the import of SciPy.
_STUDENT_SERIES = (1.959963985, 2.372271230, 2.822498616, 2.555849680, 1.589534053)


def student_quantile(degrees_of_freedom: float) -> float:
    """The factor of a 95% interval, within 0.00002 from 9 degrees of freedom on."""
    return sum(term / degrees_of_freedom**power for power, term in enumerate(_STUDENT_SERIES))


def group_residuals(value: Callable[[Floats], Floats], by_group: Floats) -> Floats:
    """Each group's pull on a metric: its centred jackknife pseudo-value, averaged over runs.

    `by_group` is indexed by run, group and count. The residuals vary as if the metric were
    their plain mean, which lets ratios and F-measures share one interval.
    """
    left_out = value(by_group.sum(axis=1, keepdims=True) - by_group).mean(axis=0)
    return np.asarray((len(left_out) - 1) * (left_out.mean() - left_out))


def studentised_interval(estimate: float, residuals: Floats) -> tuple[float, float] | None:
    """A Student interval, corrected for skew by Hall's (1992) cubic transformation.

    Errors cluster in a few bad groups, so a symmetric interval falls short on the long side.
    None where the groups do not vary: a width of zero would claim certainty.
    """
    groups = len(residuals)
    spread = float(residuals.std(ddof=1))
    if not spread > 1e-10 * groups:  # the jackknife scales rounding errors by the group count
        return None
    skew = float(np.mean((residuals / spread) ** 3)) / groups**0.5
    quantile = student_quantile(groups - 1)

    def bound(t: float) -> float:
        shifted = t - skew / 6
        root = float(np.cbrt(1 + skew * shifted))
        # This equals 3 (root - 1) / skew, without the division by a skew near zero.
        untransformed = 3 * shifted / (root**2 + root + 1)
        return float(estimate - untransformed * spread / groups**0.5)

    return bound(quantile), bound(-quantile)
