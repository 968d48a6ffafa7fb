"""Finds what many actors were doing at many times, all at once."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.trace import Trace


def spans_at(trace: Trace, rows: Array, times: Array) -> Array:
    """Each actor's span at its time, or else its nearest. One with no spans gets the trace's last, which is a gap."""
    lanes = trace.rows.first_lane[rows]
    low, high = trace.lanes.first[lanes].astype(np.int64), trace.lanes.stop[lanes].astype(np.int64)
    empty = low >= high
    low[empty] = high[empty] = len(trace.spans.start) - 1
    while (high - low > 1).any():
        middle = (low + high) // 2
        has_begun = trace.spans.start[middle] <= times
        low, high = np.where(has_begun, middle, low), np.where(has_begun, high, middle)
    return low
