"""Level of detail for counters."""

from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Int64, UInt32
from glviewer.core.base.gallop import count_up_to
from glviewer.core.base.jit import kernel
from glviewer.core.draw.detail import Columns, time_of
from glviewer.core.model.trace import Counter

_BLOCK = 16


def value_at(counter: Counter, time: int) -> int | None:
    at = int(np.searchsorted(counter.time, time, "right")) - 1
    return int(counter.value[at]) if at >= 0 else None


class CounterIndex:
    """A counter with the extremes of each block of points."""

    def __init__(self, counter: Counter) -> None:
        self.counter = counter
        blocks = np.arange(0, len(counter.value), _BLOCK)
        self._lowest = np.minimum.reduceat(counter.value, blocks)
        self._highest = np.maximum.reduceat(counter.value, blocks)
        self.peak = int(self._highest.max())

    def extremes(self, columns: Columns, end: int) -> Array:
        """The lowest and highest value in each column, as [2, column]; -1 before the first point and after `end`."""
        out = np.full((2, columns.width), -1, np.int64)
        _extremes(self.counter.time, self.counter.value, self._lowest, self._highest, columns, end, out)
        return out


@kernel
def _extremes(
    time: Int64, value: Int64, lowest: Int64, highest: Int64, columns: Columns, end: int, out: Annotated[Int64, "2D"]
) -> None:
    at = count_up_to(time, 0, len(time), time_of(columns, 0.0))
    for x in range(columns.width):
        stop = count_up_to(time, at, len(time), time_of(columns, x + 1.0))
        if stop and time_of(columns, float(x)) <= end:
            at = max(at - 1, 0)
            low = high = value[at]
            first_block = -(-at // _BLOCK)
            stop_block = max(stop // _BLOCK, first_block)
            for point in range(at, min(first_block * _BLOCK, stop)):
                low, high = min(low, value[np.uint64(point)]), max(high, value[np.uint64(point)])
            for block in range(first_block, stop_block):
                low, high = min(low, lowest[np.uint64(block)]), max(high, highest[np.uint64(block)])
            for point in range(stop_block * _BLOCK, stop):
                low, high = min(low, value[np.uint64(point)]), max(high, value[np.uint64(point)])
            out[0, x], out[1, x], at = low, high, stop


@kernel
def plot_strip(
    extremes: Annotated[Int64, "2D"],
    ceiling: int,
    thickness: int,
    fill: int,
    line: int,
    texels: Annotated[UInt32, "2D"],
) -> tuple[int, int, int, int]:
    """Paint a counter as a strip: `fill` (0 for none) under a `line` that spans each column's values.

    Returns the range of columns that it covers, and the lowest and highest that the line gets, out of 255.
    """
    first, stop, lowest, highest, room = 0, 0, 255, 0, 255 - thickness
    scale = room / max(ceiling, 1)
    for x in range(len(texels)):
        if extremes[1, x] >= 0:
            low = int(min(max(extremes[0, x] * scale, 0), room))
            high = int(min(extremes[1, x] * scale, room)) + thickness
            texels[x, 0], texels[x, 1] = low << 24 | fill & 0xFFFFFF, high << 24 | line & 0xFFFFFF
            first, stop, lowest, highest = first if stop else x, x + 1, min(lowest, low), max(highest, high)
    return first, stop, lowest, highest
