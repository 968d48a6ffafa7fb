"""Time by state, summed over rows."""

from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8
from glviewer.core.base.jit import kernel
from glviewer.core.model.slots import span_in_slot
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity


def time_by_group(trace: Trace, rows: range, group_of_state: Array, groups: int, start: int, end: int) -> Array:
    """Nanoseconds as [group, row] that the main lane of each row spends between `start` and `end`."""
    totals = np.zeros((groups, len(rows)), np.int64)
    main_lanes = trace.rows.first_lane[rows.start : rows.stop]
    lanes, spans = trace.lanes, trace.spans
    first, stop = lanes.first[main_lanes], lanes.stop[main_lanes]
    _sum_lanes(first, stop, lanes.hosted, spans.start, spans.state, group_of_state, start, end, totals)
    return totals


def time_by_activity(trace: Trace, rows: range, start: int, end: int) -> Array:
    return time_by_group(trace, rows, trace.activity_of_state, len(Activity), start, end)


@kernel
def _sum_lanes(
    first: Int32,
    stop: Int32,
    hosted: Int32,
    times: Int64,
    state: UInt8,
    group: UInt8,
    start: int,
    end: int,
    out: Annotated[Int64, "2D"],
) -> None:
    for lane in range(len(first)):
        for slot in range(first[lane], stop[lane]):
            span = span_in_slot(times, hosted, slot)
            out[group[state[span]], lane] += max(0, min(times[span + 1], end) - max(times[span], start))
