"""Array idioms that several analyses share."""

import numpy as np

from glviewer.core.base.arrays import Array, offsets_of


def runs(first: Array | int, size: Array) -> Array:
    """`range(first, first + size)` for each run, end to end."""
    offsets = offsets_of(size, np.int64)
    return np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], size)


def summed(group: Array, weight: Array, groups: int) -> Array:
    """The total weight of each group. `np.bincount` would round it to a float."""
    sums = np.zeros(groups, np.int64)
    np.add.at(sums, group, weight)
    return sums


def distinct_in_order(values: Array) -> Array:
    return values[np.sort(np.unique(values, return_index=True)[1])]


def heaviest_groups(keys: Array, weights: Array, most: int) -> list[Array]:
    """The positions of equal keys, for the `most` keys with the largest sums of weights."""
    _, group = np.unique(keys, return_inverse=True)
    heaviest = np.argsort(-np.bincount(group, weights), kind="stable")[:most]
    return [np.flatnonzero(group == each) for each in heaviest]


def distinct_values(values: Array) -> tuple[Array, Array]:
    """The distinct values, and each one's place among them. Values that lie close together need no sort."""
    if not len(values) or int(values.max()) - int(least := values.min()) > 8 * len(values):
        return np.unique(values, return_inverse=True)
    offsets = (values - least).astype(np.intp)
    occurs = np.zeros(offsets.max() + 1, bool)
    occurs[offsets] = True
    return np.flatnonzero(occurs) + int(least), (np.cumsum(occurs) - 1).take(offsets)
