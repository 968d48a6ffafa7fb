"""Which spans of some lanes are wide enough to be told apart in a view. The work follows pixels, not spans."""

from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Int64
from glviewer.core.base.jit import kernel
from glviewer.core.draw.category_index import CategoryIndex, block_at, first_ending_after, read_slot, span_in
from glviewer.core.draw.detail import PIECE, RESOLVED, Columns, time_of, x_of
from glviewer.core.draw.packing import IndexedLanes


def resolved_spans(lanes: IndexedLanes, columns: Columns) -> Array:
    """A PIECE for each that is drawn."""
    pieces = np.empty(len(lanes.first) * (columns.width // RESOLVED + 2), PIECE)
    return pieces[: _find(*lanes, columns, pieces)]


@kernel
def _find(index: CategoryIndex, first: Int64, stop: Int64, columns: Columns, pieces: Annotated[Array, PIECE]) -> int:
    count, since, until = 0, time_of(columns, 0.0), time_of(columns, float(columns.width))
    for lane in range(len(first)):
        last = stop[lane] + 0
        slot = first_ending_after(index, first[lane] + 0, last, since, columns.step)
        while slot < last and count < len(pieces):
            size, start, end = block_at(index, slot, last, columns.step)[:3]
            category = 0
            if not size:
                start, end, category = read_slot(index, slot)
            if start > until:
                break
            if category and end - start >= RESOLVED * columns.step:
                piece = pieces[count]
                piece["left"], piece["right"] = (
                    max(x_of(columns, start), -8),
                    min(x_of(columns, end), columns.width + 8),
                )
                piece["lane"], piece["span"], piece["category"] = lane, span_in(index, slot), category
                count += 1
            slot += max(size, 1)
    return count
