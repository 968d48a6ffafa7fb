"""The time that some spans cover, whatever their rows. A span with no length counts as one nanosecond."""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64
from glviewer.core.base.jit import helper, kernel
from glviewer.core.base.parallel import in_parallel, on_every_core, slices
from glviewer.core.base.room import large_zeros
from glviewer.core.model.cursor import (
    Cursor,
    read_span,
)
from glviewer.core.model.spans import PART
from glviewer.core.model.trace import Trace

_NEVER = 2**63 - 1
_NEARBY = 8  # stretches
_MOST_SLICES = 1 << 22  # So that the guide is small beside any budget.


class _Stretches(NamedTuple):
    """They are in order and lie apart. _NEARBY more at _NEVER follow them, so a search needs no check for the end."""

    opens: Int64
    closes: Int64
    guide: Int32  # For each slice of time, the first stretch that closes after it begins.
    origin: int  # of the first slice
    shift: int  # A slice lasts 2**shift nanoseconds.


class Coverage:
    def __init__(self, trace: Trace, spans: Array) -> None:
        opens, closes = large_zeros((2, int(np.count_nonzero(spans)) + _NEARBY), np.int64)
        count = _collect(trace.spans.cursor(), spans, opens, closes)
        # Which end belongs to which start makes no difference to what is covered, so each is sorted alone.
        in_parallel(opens[:count].sort, closes[:count].sort)
        count = _join(opens, closes, count)
        opens = opens[: count + _NEARBY]
        closes = closes[: count + _NEARBY]
        opens[count:] = closes[count:] = _NEVER
        shift = (trace.duration // min(count + 1, _MOST_SLICES)).bit_length()
        guide = np.searchsorted(closes, trace.start + (np.arange((trace.duration >> shift) + 2) << shift), "right")
        self._stretches = _Stretches(opens, closes, guide.astype(np.int32), trace.start, shift)

    def overlaps(self, start: Array, end: Array) -> Array:
        """Whether each interval does more than touch it."""
        found = np.zeros(len(start), bool)
        on_every_core(
            lambda part: _overlap(self._stretches, start[part], end[part], found[part]), slices(len(end), PART)
        )
        return found


@kernel
def _collect(spans: Cursor, wanted: Bools, opens: Int64, closes: Int64) -> int:
    count = 0
    for span in range(len(wanted) - 1):
        if wanted[span]:
            start, end, _ = read_span(spans, span)
            opens[count] = start
            closes[count] = max(end, start + 1)
            count += 1
    return count


@kernel
def _join(opens: Int64, closes: Int64, count: int) -> int:
    """Join the stretches that meet, in place. Returns how many are left."""
    last = 0
    for index in range(1, count):
        closes[last] = closes[index - 1]
        opens[last + 1] = opens[index]
        last += opens[index] > closes[index - 1]
    closes[last] = closes[count - 1]
    return min(last + 1, count)


@helper
def _first_closing_after(stretches: _Stretches, time: int) -> int:
    own_slice = min(max(time - stretches.origin, 0) >> stretches.shift, len(stretches.guide) - 2)
    low = np.int64(stretches.guide[np.uint64(own_slice)])
    high = np.int64(stretches.guide[np.uint64(own_slice + 1)])
    if low == high:
        return int(low)
    while high - low > _NEARBY:
        middle = (low + high) >> 1
        low, high = (low, middle) if stretches.closes[np.uint64(middle)] > time else (middle + 1, high)
    passed = 0
    for step in range(_NEARBY):  # Counting the last few leaves no branch to mispredict.
        passed += stretches.closes[np.uint64(low + step)] <= time
    return int(low + passed)


@kernel
def _overlap(stretches: _Stretches, start: Int64, end: Int64, found: Bools) -> None:
    for index in range(len(start)):
        at = _first_closing_after(stretches, start[index])
        found[index] = stretches.opens[np.uint64(at)] < max(end[index], start[index] + 1)
