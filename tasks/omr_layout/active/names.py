"""The built-in strategies' names. They stand apart so that help texts need not import scipy."""

BASELINE = "baseline"
STRATEGY_NAMES = ("diverse", "random", "sequential", "ink", "entropy", "grey-entropy", BASELINE)
"""Each is a function in `strategies`. The first is the default."""
