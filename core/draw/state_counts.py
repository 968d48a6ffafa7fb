"""How many rows are in each state over time.

A job counts them into a tile of equal bins, and a frame only resamples tiles, so its work follows pixels.
"""

import math
from bisect import bisect_left
from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Float64, Int64, UInt8, UInt32
from glviewer.core.base.jit import helper, kernel
from glviewer.core.draw.category_index import CategoryIndex, block_at, category_of, first_ending_after, read_slot
from glviewer.core.draw.detail import Columns
from glviewer.core.draw.mixes import BANDS, add_packed, add_time, lowest_category
from glviewer.core.model.cursor import read_slots
from glviewer.core.model.vocabulary import Category

_WHOLE_BITS = 13  # The tile of a whole trace has up to 2**13 bins.
_MARGIN = 512  # Bins. A view's tile ends at multiples of this, so that a pan can keep it.
_ONE = 1024  # A count is in these parts, as a block of the index holds shares.
_ROUND = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)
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
    _add_lanes(index.for_a_thread(), first, stop, grid, np.zeros(len(Category), np.int64), changes)
    if categories is None:
        categories = (np.flatnonzero(changes[1:].any(axis=1)) + 1).astype(np.uint8)
    totals = np.empty((len(categories), grid.bins + 1))
    _sum_twice(changes, categories, 1 / (_ONE << grid.shift), totals)
    return Tile(grid, categories, totals)


@kernel
def _sum_twice(
    changes: Annotated[Int64, "2D"], categories: UInt8, scale: float, totals: Annotated[Float64, "2D"]
) -> None:
    for line, category in enumerate(categories):
        time, total, totals[line, 0] = 0, 0.0, 0.0
        for at in range(totals.shape[1] - 1):
            time += changes[category, at]
            total += time * scale
            totals[line, at + 1] = total


@helper
def _add_step(changes: Array, shift: int, time: int, step: int) -> None:
    """From `time` on there are `step` more. `changes` holds each bin's time less that of the bin before."""
    at = time >> shift
    changes[np.uint64(at)] += step * ((at + 1 << shift) - time)
    changes[np.uint64(at + 1)] += step * (time - (at << shift))


@helper
def _add_span(changes: Array, grid: Grid, start: int, end: int, count: int) -> None:
    since, length = grid.first << grid.shift, grid.bins << grid.shift
    _add_step(changes, grid.shift, min(max(start - since, 0), length), count)
    _add_step(changes, grid.shift, min(max(end - since, 0), length), -count)


@kernel
def _add_lanes(
    index: CategoryIndex, first: Int64, stop: Int64, grid: Grid, mix: Int64, changes: Annotated[Int64, "2D"]
) -> None:
    since, length = grid.first << grid.shift, grid.bins << grid.shift
    half_bin = (1 << grid.shift) / 2
    for lane in range(len(first)):
        if stop[lane] - first[lane] < len(index.batch):
            for each in index.batch[: read_slots(index.spans, first[lane], stop[lane], index.batch)]:
                _add_span(changes[np.uint64(category_of(index, each))], grid, each["start"], each["end"], _ONE)
            continue
        slot, start = first_ending_after(index, first[lane] + 0, stop[lane] + 0, since, half_bin), since
        while slot < stop[lane] and start - since < length:
            size, start, end, shares = block_at(index, slot, stop[lane] + 0, half_bin)
            if size:
                present = add_packed(mix, 0, shares, _ONE)
            else:
                start, end, category = read_slot(index, slot)
                present = add_time(mix, 0, category, _ONE)
            slot += max(size, 1)
            while present:
                category, present = lowest_category(present), present & present - 1
                _add_span(changes[category], grid, start, end, mix[category])
                mix[category] = 0


def mean_counts(tiles: list[Tile], columns: Columns) -> Array:
    """As [category, column]: from the last tile where that holds the column, else from the first."""
    counts = np.empty((len(tiles[0].categories), columns.width))
    _resample(tiles[0], tiles[-1], columns, counts)
    return counts


def paint_band(
    tiles: list[Tile], columns: Columns, most: int, palette: Array, thinnest: float, texels: Array
) -> tuple[int, int, int]:
    """Returns the count at its top, at `most` that, and the range of columns that have any."""
    counts = np.empty((len(tiles[0].categories), columns.width))
    ceiling = min(_rounded_up(_resample(tiles[0], tiles[-1], columns, counts)), most)
    return ceiling, *stack_counts(counts, tiles[0].categories, float(ceiling), palette, thinnest, texels)


def _rounded_up(count: float) -> int:
    """So that the scale holds still while the view moves a little."""
    unit = 10 ** math.floor(math.log10(max(count, 1)))
    return math.ceil(unit * _ROUND[bisect_left(_ROUND, (count - 1e-3) / unit)])


@helper
def _bin_and_part(place: float, bins: int) -> tuple[np.uint64, float]:
    place = min(max(place, 0.0), float(bins))
    at = min(int(place), bins - 1)
    return np.uint64(at), place - at


@helper
def _in_bins(grid: Grid, columns: Columns) -> tuple[float, float]:
    """Where the first column begins, and how wide each is."""
    size = float(1 << grid.shift)
    return (columns.origin - (grid.first << grid.shift) + columns.offset) / size, columns.step / size


@helper
def _edges(left: float, step: float, x: int) -> tuple[float, float]:
    since = left + x * step
    if step < 0.01:  # Far inside a bin, a difference of totals would be mostly rounding.
        return np.floor(since), np.floor(since) + 1
    return since, left + (x + 1) * step


@kernel
def _resample(whole: Tile, closer: Tile, columns: Columns, counts: Annotated[Float64, "2D"]) -> float:
    """Returns the largest sum of a column."""
    (whole_left, whole_step), (left, step) = _in_bins(whole.grid, columns), _in_bins(closer.grid, columns)
    one, peak = np.uint64(1), 0.0
    for x in range(columns.width):
        (since, until), totals = _edges(left, step, x), closer.totals
        if since < 0 or until > closer.grid.bins:
            (since, until), totals = _edges(whole_left, whole_step, x), whole.totals
        bins, scale, together = totals.shape[1] - 1, 1 / (until - since), 0.0
        (low, low_part), (high, high_part) = _bin_and_part(since, bins), _bin_and_part(until, bins)
        for each in range(len(counts)):
            line = totals[np.uint64(each)]
            before = line[low] + low_part * (line[low + one] - line[low])
            count = (line[high] + high_part * (line[high + one] - line[high]) - before) * scale
            counts[np.uint64(each), np.uint64(x)], together = count, together + count
        peak = max(peak, together)
    return peak


@kernel
def stack_counts(
    counts: Annotated[Float64, "2D"],
    categories: UInt8,
    ceiling: float,
    palette: UInt32,
    thinnest: float,
    texels: Annotated[UInt32, "2D"],
) -> tuple[int, int]:
    """Paint a strip as `detail` does, and return the range of columns that are not empty.

    A state that occurs is at least `thinnest` high. Of more than BANDS, the smallest and the idle waits are drawn as
    the largest, but never running.
    """
    first, stop, scale = 0, 0, 255 / ceiling
    for x in range(len(texels)):
        column, texel, present, above = counts[:, np.uint64(x)], texels[np.uint64(x)], 0, 0
        for each in range(len(categories)):
            present, above = present | (column[np.uint64(each)] > 0) << each, above + (column[np.uint64(each)] > 0)
        largest, extra = -1, 0.0
        if above > BANDS:
            (present, largest, extra), above = _most_telling(column, categories), BANDS
        if present:
            first, stop = first if stop else x, x + 1
        top = 0.5
        for band in range(BANDS):
            texel[band] = 0
            if present:
                each, present, above = lowest_category(present), present & present - 1, above - 1
                height = (column[np.uint64(each)] + extra * (each == largest)) * scale
                top = min(top + max(height, thinnest), 255.5 - above * thinnest)
                texel[band] = int(top) << 24 | palette[categories[np.uint64(each)]]
    return first, stop


@helper
def _ranked(value: float, each: int) -> int:
    """Numbers that compare as the values do, and that say whose they are. 0 for nothing."""
    return (int(min(value, 1e9) * 1e8) + 1 << 4 | each) * (value > 0)


@helper
def _most_telling(counts: Array, categories: UInt8) -> tuple[int, int, float]:
    """The BANDS categories to draw, the largest of them, and the count of all others, to add to that."""
    largest = first = second = third = 0
    others = 0.0
    for each in range(len(counts)):
        largest, others = max(largest, _ranked(counts[np.uint64(each)], each)), others + counts[np.uint64(each)]
    for each in range(len(counts)):
        own = _ranked(counts[np.uint64(each)] * _WORTH[categories[np.uint64(each)]], each) * (each != largest & 15)
        first, second, third = max(first, own), max(second, min(first, own)), max(third, min(second, own))
    present = 0
    for kept in (largest, first, second, third):
        present, others = present | 1 << (kept & 15), others - counts[np.uint64(kept & 15)]
    return present, largest & 15, others
