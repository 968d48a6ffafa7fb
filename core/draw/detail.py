"""Level of detail: what to draw for some lanes in one view. The work follows pixels, not spans.

A span of WIDE pixels or more is one piece. Everything narrower is painted into its lane's strip, one texel for each
pixel column, and each run of such columns is one piece. A texel is four bands, bottom up, each `top << 24 | colour`
with `top` out of 255. Spans under RESOLVED pixels are merged: their column stacks each category's share of its time.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int64, UInt32, record_type
from glviewer.core.base.jit import helper, kernel
from glviewer.core.base.jit.memory import take_turn
from glviewer.core.base.parallel import cores
from glviewer.core.draw.category_index import (
    CategoryIndex,
    add_category_times,
    block_at,
    first_ending_after,
    read_slot,
    span_in,
)
from glviewer.core.draw.mixes import BANDS as BANDS
from glviewer.core.draw.mixes import add_time, keep_largest, lowest_category, new_mix

WIDE = 16
RESOLVED = 2
THINNEST_BAND = 30  # Of 255: keeps a rare state visible.
STRIP = -1  # In a piece, in place of a span.
PIECE = record_type(span="i8", left="f4", right="f4", lane="i4", category="i4")
_ALONE = 4  # Merged spans with this many clear pixels on both sides fill their column, as a mark.
_BRIDGED = 64  # Runs of strip columns closer than this are one piece: quads cost more than empty pixels.
_SPANS_FOR_A_HELPER = 25_000  # in view
_MOST_HELPERS = min(cores() - 1, 3)  # Each costs the caller the time to wake it.
_helpers = ThreadPoolExecutor(max(_MOST_HELPERS, 1))


class Columns(NamedTuple):
    """Pixel column `x` begins at `origin + offset + x * step` nanoseconds. Floats only ever hold differences."""

    origin: int
    offset: float
    step: float
    width: int


class _Output(NamedTuple):
    """What the threads share. Each takes the next lane that is left."""

    turn: Int64  # [1]
    pieces: Annotated[Array, PIECE, "2D"]  # [lane, piece]
    counts: Int64  # of each lane's pieces
    strips: Annotated[UInt32, "3D"]


def detail(
    index: CategoryIndex, first: Array, stop: Array, columns: Columns, palette: Array, exact: bool = False
) -> tuple[Array, Array]:
    """The pieces for the lanes `first` to `stop`, and their strips as uint32 [lane, column, band].

    Rare states are enlarged so that they can be seen, unless the shares must be `exact`.
    """
    return begin_detail(index, first, stop, columns, palette, exact)()


def begin_detail(
    index: CategoryIndex, first: Array, stop: Array, columns: Columns, palette: Array, exact: bool = False
) -> Callable[[], tuple[Array, Array]]:
    """Sets other cores to work on `detail`, if it is much. The result joins them, and gives the answer."""
    lanes, width = len(first), columns.width
    pieces = np.empty((lanes, width // WIDE + width // _BRIDGED + 4), PIECE)
    output = _Output(np.zeros(1, np.int64), pieces, np.empty(lanes, np.int64), np.empty((lanes, width, BANDS), "u4"))
    arguments = first, stop, columns, palette, 0 if exact else THINNEST_BAND, output
    in_view = int((stop - first).sum()) * columns.step * width / max(index.duration, 1)
    helpers = min(int(in_view / _SPANS_FOR_A_HELPER), lanes - 1, _MOST_HELPERS)
    helping = [_helpers.submit(_detail, index.for_a_thread(), *arguments, new_mix()) for _ in range(helpers)]

    def finish() -> tuple[Array, Array]:
        _detail(index, *arguments, new_mix())
        for each in helping:
            if not each.cancel():
                each.result()
        together = pieces.ravel()
        return together[: _close_ranks(pieces, output.counts, together)], output.strips

    return finish


@kernel
def _close_ranks(pieces: Annotated[Array, PIECE, "2D"], counts: Int64, together: Annotated[Array, PIECE]) -> int:
    count = 0
    for lane in range(len(counts)):
        for piece in range(counts[lane]):
            together[count] = pieces[lane, piece]
            count += 1
    return count


@helper
def x_of(columns: Columns, time: int) -> float:
    return (time - columns.origin - columns.offset) / columns.step


@helper
def time_of(columns: Columns, x: float) -> int:
    return columns.origin + math.floor(columns.offset + x * columns.step)


@helper
def _add_piece(pieces: Array, count: int, left: float, right: float, lane: int, span: int, category: int) -> int:
    piece = pieces[count]
    piece["left"], piece["right"], piece["lane"], piece["span"], piece["category"] = left, right, lane, span, category
    return count + 1


@helper
def _stack_bands(mix: Int64, present: int, total: int, palette: UInt32, thinnest: int, texel: Array) -> None:
    """Write a mix as bands, and clear it."""
    present, count, scale = keep_largest(mix, present, total)
    top = 0.5
    for band in range(count):
        category, present = np.uint64(lowest_category(present)), present & present - 1
        top = min(top + max(mix[category] * scale * 255, thinnest), 255.5 - (count - 1 - band) * thinnest)
        texel[band], mix[category] = int(top) << 24 | palette[category], 0


@helper
def _paint_span(strip: Array, left: float, right: float, colour: int) -> None:
    first = int(left + 0.5)
    for x in range(max(first, 0), min(int(right + 0.5), len(strip))):
        if not strip[x, 0]:
            # A darker first column tells neighbours of one colour apart.
            darker = colour - (colour >> 2 & 0x3F3F3F) if x == first and right - left >= 3 else colour
            strip[x, 0] = 255 << 24 | darker


@helper
def _stands_alone(index: CategoryIndex, slot: int, stop: int, columns: Columns, x: int) -> int:
    """If only a few short spans lie here before a clear stretch, when they end; else -1."""
    reached = -1
    for ahead in range(slot, min(slot + 8, stop)):
        start, end, _ = read_slot(index, ahead)
        if x_of(columns, start) >= x + _ALONE or end - start >= _ALONE * columns.step:
            return reached
        if x_of(columns, start) >= x + 1:
            return -1
        reached = end
    return reached if slot + 8 >= stop else -1


@kernel
def _detail(
    index: CategoryIndex,
    first: Int64,
    stop: Int64,
    columns: Columns,
    palette: UInt32,
    thinnest: int,
    output: _Output,
    mix: Int64,
) -> None:
    for _ in range(len(first)):
        lane = take_turn(output.turn)
        if lane >= len(first):
            break
        strip, pieces, last, count = output.strips[lane], output.pieces[lane], stop[lane] + 0, 0
        for x in range(len(strip)):
            for band in range(BANDS):
                strip[np.uint64(x), band] = 0
        reached = time_of(columns, 0.0)
        slot = first_ending_after(index, first[lane] + 0, last, reached, columns.step)
        run_left = run_right = merged_until = -_BRIDGED - 1
        while slot < last:
            size, start, end = block_at(index, slot, last, columns.step)[:3]
            if size and start == end:  # Repaired clocks can leave millions of spans of no length at one time.
                slot += size
                continue
            if size:  # The block is merged whatever it holds, so its spans' own memory is never touched.
                end, category = start + 1, 1
            else:
                start, end, category = read_slot(index, slot)
            left, right = x_of(columns, start), x_of(columns, end)
            if left >= columns.width:
                break
            if end - start >= RESOLVED * columns.step or category == 0 or end == start:
                slot += 1
                if category == 0 or end == start:
                    continue
                if right - left >= WIDE:
                    left, right = max(left, -WIDE), min(right, columns.width + WIDE)
                    count = _add_piece(pieces, count, left, right, lane, span_in(index, slot - 1), category)
                    continue
                _paint_span(strip, left, right, palette[category] + 0)
                x, beyond = max(int(left), 0), min(int(right + 1), columns.width)
            else:
                x = max(int(left), merged_until, 0)
                if x >= columns.width:
                    break
                since, until = max(time_of(columns, float(x)), reached), time_of(columns, x + 1.0)
                if size and x == 0:
                    since = min(since, start)
                may_be_alone = thinnest and not size and x >= merged_until + _ALONE
                alone_until = _stands_alone(index, slot, last, columns, x) if may_be_alone else -1
                present = 0
                if alone_until >= 0:
                    since, until = start, alone_until
                elif since < start and slot > first[lane]:
                    before_start, before_end, before = read_slot(index, slot - 1)
                    present = add_time(mix, 0, before, max(0, before_end - max(before_start, since)))
                until = max(until, since + 1)
                slot, reached, present = add_category_times(index, slot, last, since, until, columns.step, mix, present)
                _stack_bands(mix, present, 0 if alone_until >= 0 else reached - since, palette, thinnest, strip[x])
                beyond = merged_until = min(max(x + 1, int(x_of(columns, reached))), columns.width)
                for further in range(x + 1, beyond):
                    for band in range(BANDS):
                        strip[further, band] = strip[x, band]
            if x > run_right + _BRIDGED:
                if run_right > 0:
                    count = _add_piece(pieces, count, float(run_left), float(run_right), lane, STRIP, 0)
                run_left = x
            run_right = max(run_right, beyond)
        if run_right > 0:
            count = _add_piece(pieces, count, float(run_left), float(run_right), lane, STRIP, 0)
        output.counts[lane] = count
