"""How many rows are in each state over time.

A job counts them into a tile of equal bins, and a frame only resamples tiles, so its work follows pixels.
"""

from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Float64, Int32, Int64, UInt8, UInt32
from glviewer.core.base.jit import helper, kernel
from glviewer.core.draw.category_index import CategoryIndex, block_at, first_ending_after, read_slot
from glviewer.core.draw.detail import Columns
from glviewer.core.draw.mixes import BANDS, add_packed, add_time, lowest_category
from glviewer.core.model.vocabulary import Category

_WHOLE_BITS = 13  # The tile of a whole trace has up to 2**13 bins.
_MARGIN = 512  # Bins. A view's tile ends at multiples of this, so that a pan can keep it.
_ONE = 1024  # A count is in these parts, as a block of the index holds shares.
# What one row in each category tells, when a column has no room for all: running most, and a wait for work least.
_WORTH = np.array([1e9 if each == Category.RUNNING else 1 if each <= Category.LOCK else 0.2 for each in Category])
_WORTH[Category.IDLE] = 0.01


class Grid(NamedTuple):
    """Bins of `2**shift` nanoseconds, counted from time 0."""

    shift: int
    first: int
    bins: int

    @staticmethod
    def of_whole(start: int, end: int) -> "Grid":
        shift = max(0, (end - start).bit_length() - _WHOLE_BITS)
        return Grid(shift, start >> shift, (end >> shift) - (start >> shift) + 1)

    @staticmethod
    def of_view(start: int, end: int, width: int) -> "Grid":
        """With bins no wider than a pixel."""
        shift = max(0, ((end - start) // width).bit_length() - 1)
        first, last = ((time >> shift) // _MARGIN for time in (start, end))
        return Grid(shift, (first - 1) * _MARGIN, (last - first + 3) * _MARGIN)


class Tile(NamedTuple):
    grid: Grid
    categories: UInt8
    totals: Annotated[Float64, "2D"]  # [category, edge of a bin]: the mean counts of all earlier bins, summed


def count_states(index: CategoryIndex, first: Array, stop: Array, grid: Grid, categories: Array | None = None) -> Tile:
    """Of some lanes. Without `categories`, the tile has those that occur."""
    changes = np.zeros((len(Category), grid.bins + 2), np.int64)
    _add_lanes(index, first, stop, grid, np.zeros(len(Category), np.int64), changes)
    if categories is None:
        categories = (np.flatnonzero(changes[1:].any(axis=1)) + 1).astype(np.uint8)
    totals = np.zeros((len(categories), grid.bins + 1))
    _sum_twice(changes, categories, 1 / (_ONE << grid.shift), totals)
    return Tile(grid, categories, totals)


@kernel
def _sum_twice(
    changes: Annotated[Int64, "2D"], categories: UInt8, scale: float, totals: Annotated[Float64, "2D"]
) -> None:
    for line, category in enumerate(categories):
        time, total = 0, 0.0
        for at in range(totals.shape[1] - 1):
            time += changes[category, at]
            total += time * scale
            totals[line, at + 1] = total


@helper
def _add_step(changes: Array, shift: int, time: int, step: int) -> None:
    """From `time` on there are `step` more. `changes` holds each bin's time less that of the bin before."""
    at = time >> shift
    changes[at] += step * ((at + 1 << shift) - time)
    changes[at + 1] += step * (time - (at << shift))


@kernel
def _add_lanes(
    index: CategoryIndex, first: Int32, stop: Int32, grid: Grid, mix: Int64, changes: Annotated[Int64, "2D"]
) -> None:
    since, length = grid.first << grid.shift, grid.bins << grid.shift
    for lane in range(len(first)):
        slot, start = first_ending_after(index, first[lane] + 0, stop[lane] + 0, since), since
        while slot < stop[lane] and start - since < length:
            size, start, end, shares = block_at(index, slot, stop[lane] + 0, (1 << grid.shift) / 2)
            if size:
                present = add_packed(mix, 0, shares, _ONE)
            else:
                start, end, category = read_slot(index, slot)
                present = add_time(mix, 0, category, _ONE)
            slot += max(size, 1)
            while present:
                category, present = lowest_category(present), present & present - 1
                _add_step(changes[category], grid.shift, min(max(start - since, 0), length), mix[category])
                _add_step(changes[category], grid.shift, min(max(end - since, 0), length), -mix[category])
                mix[category] = 0


def mean_counts(tiles: list[Tile], columns: Columns) -> Array:
    """As [category, column], each from the last tile that holds it. All must have the categories of the first."""
    counts = np.zeros((len(tiles[0].categories), columns.width))
    is_done = np.zeros(columns.width, np.bool_)
    for tile in reversed(tiles):
        size = 1 << tile.grid.shift
        left = (columns.origin - tile.grid.first * size + columns.offset) / size
        _resample(tile.totals, left, columns.step / size, tile is tiles[0], is_done, counts)
    return counts


@helper
def _bin_and_part(place: float, bins: int) -> tuple[np.uint64, float]:
    place = min(max(place, 0.0), float(bins))
    at = min(int(place), bins - 1)
    return np.uint64(at), place - at


@kernel
def _resample(
    totals: Annotated[Float64, "2D"],
    left: float,
    step: float,
    is_whole: bool,
    is_done: Bools,
    counts: Annotated[Float64, "2D"],
) -> None:
    bins, one = totals.shape[1] - 1, np.uint64(1)
    for x in range(len(is_done)):
        since, until = left + x * step, left + (x + 1) * step
        if step < 0.01:  # Far inside a bin, a difference of totals would be mostly rounding.
            since, until = np.floor(since), np.floor(since) + 1
        if is_done[x] or not (is_whole or (since >= 0 and until <= bins)):
            continue
        (low, low_part), (high, high_part) = _bin_and_part(since, bins), _bin_and_part(until, bins)
        is_done[x], scale = True, 1 / (until - since)
        for each in range(len(counts)):
            before = totals[each, low] + low_part * (totals[each, low + one] - totals[each, low])
            after = totals[each, high] + high_part * (totals[each, high + one] - totals[each, high])
            counts[each, x] = (after - before) * scale


@kernel
def stack_counts(
    counts: Annotated[Float64, "2D"],
    categories: UInt8,
    ceiling: float,
    palette: UInt32,
    thinnest: float,
    texels: Annotated[UInt32, "2D"],
) -> None:
    """Paint a strip as `detail` does. Beyond four categories, the least telling are drawn as the largest."""
    for x in range(len(texels)):
        present = largest = 0
        for each in range(len(categories)):
            present += counts[each, x] > 0
            largest = each if counts[each, x] > counts[largest, x] else largest
        left_out, extra = 0, 0.0
        for _ in range(present - BANDS):
            least, lowest = 0, np.inf
            for each in range(len(categories)):
                worth = counts[each, x] * _WORTH[categories[each]]
                if 0 < worth < lowest and each != largest and not left_out >> each & 1:
                    least, lowest = each, worth
            left_out, extra = left_out | 1 << least, extra + counts[least, x]
        band, top, above = 0, 0.5, min(present, BANDS)
        for each in range(len(categories)):
            if counts[each, x] > 0 and not left_out >> each & 1:
                above -= 1
                height = (counts[each, x] + extra * (each == largest)) * 255 / ceiling
                top = min(top + max(height, thinnest), 255.5 - above * thinnest)
                texels[x, band] = int(top) << 24 | palette[categories[each]]
                band += 1
