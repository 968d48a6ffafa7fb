"""Level of detail for a plot of latency over time."""

import math

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.groups import Groups


class Scatter:
    """The members of one group of tasks or requests. One that the trace cuts off has the time that it shows."""

    def __init__(self, groups: Groups, members: Array) -> None:
        start, end = groups.extents(members)
        by_start = start.argsort(kind="stable")
        self.members, self.start, self.duration = members[by_start], start[by_start], (end - start)[by_start]
        figures = np.percentile(self.duration, (0, 50, 95, 99, 100), method="inverted_cdf").tolist()
        self.shortest, self.median, p95, self.p99, self.longest = map(int, figures)
        self.slow_above = max(p95, 2 * self.median)
        self.floor = max(min(max(self.shortest, self.median // 16), self.longest // 4), 1)  # of the scale
        above_floor = np.log(np.maximum(self.duration / self.floor, 1), dtype=np.float32)
        self.height = above_floor / math.log(max(self.longest / self.floor, 4))  # from 0 to 1
        self._slowest = [np.arange(len(members), dtype=np.int32)]  # Level `k` has the slowest of every 2**k.
        while len(below := self._slowest[-1]) > 1:
            one, other = below[::2], np.append(below[1::2], below[-1])[: (len(below) + 1) // 2]
            self._slowest.append(np.where(self.duration[other] > self.duration[one], other, one))

    def within(self, start: int, end: int, low: float, high: float) -> Array:
        """The members whose dots lie between two times and two heights, in ascending order."""
        shown = slice(*self.start.searchsorted((start, end + 1)))
        return np.sort(self.members[shown][(low <= self.height[shown]) & (self.height[shown] <= high)])

    def points(self, start: int, end: int, runs: int) -> Array:
        """Places in `members`. Of up to `runs` equal runs of those in view, the first and the slowest."""
        first, stop = self.start.searchsorted((start, end + 1)).tolist()
        level = min(((stop - first) // runs).bit_length(), len(self._slowest) - 1)
        if not level:
            return np.arange(first, stop)
        low, high = first >> level, -(-stop >> level)
        return np.concatenate((np.arange(low, high) << level, self._slowest[level][low:high]))
