"""Packs members that are never alive at once into one lane, and indexes those lanes for `detail`."""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, offsets_of
from glviewer.core.base.jit import kernel
from glviewer.core.draw.category_index import CategoryIndex, index_lanes
from glviewer.core.draw.groups import Groups, main_lanes
from glviewer.core.model.repacking import PlainSpans, hosting, repacked
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category

USUAL = Category.REGION  # what the bars of tasks and requests are drawn as
SLOW = Category.STOP_THE_WORLD


class IndexedLanes(NamedTuple):
    """The first three arguments of `detail`."""

    categories: CategoryIndex
    first: Int64
    stop: Int64


class Packing:
    """As few lanes as there were members alive at once. Each takes the first lane that is free."""

    def __init__(self, groups: Groups, members: Array) -> None:
        """`members` are in ascending order."""
        self._groups, self._ascending = groups, members
        start, end = groups.extents(members)
        by_start, lane = start.argsort(kind="stable"), np.empty(len(members), np.int32)
        free_from = np.full(2 << len(members).bit_length(), np.iinfo(np.int64).min)
        _first_fit(start, end, by_start, free_from, lane)
        self._lane = lane
        order = by_start[lane[by_start].argsort(kind="stable")]  # lane after lane, in time order
        self.members, self._start, self._end = members[order], start[order], end[order]
        self.offsets = offsets_of(np.bincount(lane))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def lane_of(self, member: int) -> int | None:
        at = int(self._ascending.searchsorted(np.int32(member)))
        return int(self._lane[at]) if at < len(self._lane) and self._ascending[at] == member else None

    def member_near(self, lane: int, time: int, reach: int) -> int | None:
        """The one that is alive at `time`, or else the nearest within `reach` of it."""
        first, stop = self.offsets[lane : lane + 2].tolist()
        after = first + int(self._start[first:stop].searchsorted(time, "right"))
        near = slice(max(after - 1, first), min(after + 1, stop))
        distance = np.maximum(self._start[near] - time, time - self._end[near])
        return int(self.members[near][distance.argmin()]) if distance.min() <= reach else None

    def span_lanes(self, trace: Trace, index: CategoryIndex) -> IndexedLanes:
        """Lanes that host the spans of the members, as a processor's does."""
        first, stop = main_lanes(trace, self._groups.row[self.members])
        slots = trace.spans.slots + offsets_of(stop - first, np.int64)[self.offsets]
        spans = hosting(trace.spans, first, stop)
        indexed = index_lanes(spans, index.category, index.filtered, index.duration, slots[:-1], slots[1:])
        return IndexedLanes(indexed, slots[:-1], slots[1:])

    def bar_lanes(self, slow_above: float, duration: int) -> IndexedLanes:
        categories = np.where(self._end - self._start > slow_above, SLOW, USUAL)
        return interval_lanes(self._start, self._end, categories, self.offsets, duration)


def interval_lanes(start: Array, end: Array, categories: Array, offsets: Array, duration: int) -> IndexedLanes:
    """Interval `k` becomes span `2 * k`, and a gap follows it. `offsets` say which intervals each lane has."""
    times, state = np.column_stack((start, end)).ravel(), np.zeros(2 * len(start), np.uint8)
    state[::2] = categories
    first = 2 * offsets[:-1].astype(np.int64)
    stop, zeros = np.maximum(2 * offsets[1:] - 1, first), np.zeros(len(state), np.int32)
    spans = repacked(PlainSpans(times, state, zeros.view(np.uint8)[: len(state)], zeros, zeros, zeros[:0]))
    category = spans.kinds["state"].copy()
    return IndexedLanes(index_lanes(spans, category, category[:0], duration, first, stop), first, stop)


@kernel
def _first_fit(start: Int64, end: Int64, by_start: Int64, free_from: Int64, lane: Int32) -> None:
    """`free_from` is a binary tree of minima, whose leaves are the lanes."""
    leaves = len(free_from) // 2
    for member in by_start:
        node = 1
        while node < leaves:
            node = 2 * node + (free_from[2 * node] > start[member])
        lane[member], free_from[node] = node - leaves, end[member]
        while node > 1:
            node >>= 1
            free_from[node] = min(free_from[2 * node], free_from[2 * node + 1])
