"""Time by state, summed over rows."""

from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Int64, UInt8
from glviewer.core.base.jit import kernel
from glviewer.core.model.cursor import Batch, Cursor, first_starting_after, new_batch, read_slots
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity


def time_by_group(trace: Trace, rows: range, group_of_state: Array, groups: int, start: int, end: int) -> Array:
    """Nanoseconds as [group, row] that the main lane of each row spends between `start` and `end`."""
    totals = np.zeros((groups, len(rows)), np.int64)
    main_lanes = trace.rows.first_lane[rows.start : rows.stop]
    first, stop = trace.lanes.first[main_lanes], trace.lanes.stop[main_lanes]
    _sum_lanes(
        first, stop, trace.spans.cursor(), group_of_state[trace.spans.kinds["state"]], start, end, new_batch(), totals
    )
    return totals


def time_by_activity(trace: Trace, rows: range, start: int, end: int) -> Array:
    return time_by_group(trace, rows, trace.activity_of_state, len(Activity), start, end)


@kernel
def _sum_lanes(
    first: Int64,
    stop: Int64,
    spans: Cursor,
    group_of_kind: UInt8,
    start: int,
    end: int,
    batch: Batch,
    out: Annotated[Int64, "2D"],
) -> None:
    for lane in range(len(first)):
        low, high = first[lane], stop[lane]
        if high - low > len(batch):
            low = max(first_starting_after(spans, low, high, start) - 1, low)
            high = first_starting_after(spans, low, high, end)
        for slot in range(low, high, len(batch)):
            for each in batch[: read_slots(spans, slot, high, batch)]:
                time = max(0, min(each["end"], end) - max(each["start"], start))
                out[group_of_kind[np.uint64(each["kind"])], np.uint64(lane)] += time
