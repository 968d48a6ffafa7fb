"""Level of detail for logs, samples and markers."""

from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Int64, UInt8, record_type
from glviewer.core.base.gallop import count_up_to
from glviewer.core.base.jit import kernel
from glviewer.core.draw.detail import Columns, time_of, x_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import InstantKind

MARK = record_type(x="f4", row="i4", instant="i4")


def visible_marks(trace: Trace, rows: Array, columns: Columns, spacing: int) -> Array:
    """Instants in view, at most one in each `spacing` pixels. A mark's `row` is its place in `rows`."""
    instants = trace.instants
    marks = np.empty(len(rows) * (columns.width // spacing + 2), MARK)
    first, stop = np.searchsorted(instants.row, rows), np.searchsorted(instants.row, rows, "right")
    return marks[: _marks(instants.time, instants.kind, first, stop, columns, spacing, marks)]


@kernel
def _marks(
    time: Int64, kind: UInt8, first: Int64, stop: Int64, columns: Columns, spacing: int, marks: Annotated[Array, MARK]
) -> int:
    count = 0
    for row in range(len(first)):
        at = count_up_to(time, first[row], stop[row], time_of(columns, 0.0))
        while at > first[row] and x_of(columns, time[at - 1]) >= 0:
            at -= 1
        while at < stop[row] and x_of(columns, time[at]) <= columns.width and count < len(marks):
            if kind[at] == InstantKind.DETAIL:
                at += 1
                continue
            mark = marks[count]
            mark["x"], mark["row"], mark["instant"] = x_of(columns, time[at]), row, at
            count += 1
            at = count_up_to(time, at + 1, stop[row], time[at] + int(spacing * columns.step))
    return count
