"""Finds what many actors were doing at many times, all at once."""

import numpy as np

from glviewer.core.base.arrays import Array, Int64
from glviewer.core.base.jit import kernel
from glviewer.core.model.cursor import Cursor, first_starting_after, span_count
from glviewer.core.model.trace import Trace


def spans_at(trace: Trace, rows: Array, times: Array) -> Array:
    """Each row's slot at its time, or else its nearest. One with none gets the trace's last span, which is a gap."""
    lanes = trace.rows.first_lane[rows]
    found = np.empty(len(rows), np.int64)
    _search(trace.spans.cursor(), trace.lanes.first[lanes], trace.lanes.stop[lanes], times.astype(np.int64), found)
    return found


@kernel
def _search(spans: Cursor, first: Int64, stop: Int64, times: Int64, found: Int64) -> None:
    for at in range(len(found)):
        span = max(first_starting_after(spans, first[at], stop[at], times[at]) - 1, first[at])
        found[at] = span if first[at] < stop[at] else span_count(spans) - 1
