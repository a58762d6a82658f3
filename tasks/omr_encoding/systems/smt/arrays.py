"""Operations on many short rows that lie end to end in one array."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_DENSE_SLOTS_PER_KEY = 16


def offsets(lengths: Ints) -> Ints:
    """Where each row starts."""
    return np.cumsum(lengths) - lengths


def spread(lengths: Ints) -> tuple[Ints, Ints]:
    """The row of each element, and its place in that row."""
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return rows, np.arange(len(rows)) - offsets(lengths)[rows]


def run_lengths(values: Ints) -> Ints:
    """The lengths of the runs of equal values, none of which is negative."""
    return np.diff(np.flatnonzero(np.diff(values, prepend=-1, append=-1)))


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and the index of each key among them."""
    slots = int(keys.max(initial=0)) + 1
    if slots > _DENSE_SLOTS_PER_KEY * len(keys):
        return np.unique(keys, return_inverse=True)
    present = np.zeros(slots, bool)
    present[keys] = True
    distinct = np.flatnonzero(present)
    index = np.empty(slots, np.int32)
    index[distinct] = np.arange(len(distinct))
    return distinct, index[keys].astype(np.int64)


def leaders(groups: Ints, scores: Floats, count: int, margin: float) -> tuple[Ints, Ints]:
    """The best `count` of each group that are within `margin` of its best: indices and ranks.

    Groups come in order, and of equal scores the earlier wins.
    """
    sizes = run_lengths(groups)
    gaps = np.repeat(np.maximum.reduceat(scores, offsets(sizes)), sizes) - scores
    near = np.flatnonzero(gaps <= margin)
    groups, gaps = groups[near], gaps[near]
    # Whole numbers, so that rounding never makes one group's order depend on the others.
    steps = np.rint(gaps * 2**20).clip(max=2**36 - 1).astype(np.int64)
    order = np.argsort(groups << 36 | steps, kind="stable")
    ranks = spread(run_lengths(groups))[1]
    kept = ranks < count
    return near[order[kept]], ranks[kept]
