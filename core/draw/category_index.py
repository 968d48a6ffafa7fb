"""An index of time by colour category, so that a pixel over a million spans costs no more than one over a few."""

from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8, UInt32
from glviewer.core.base.gallop import count_up_to
from glviewer.core.base.jit import helper, kernel
from glviewer.core.base.parallel import in_parallel
from glviewer.core.model.slots import span_in_slot
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category

BLOCK_BITS = 5
BLOCK = 1 << BLOCK_BITS
CATEGORIES = len(Category)
_EXACT_BITS = 36  # Totals wrap at 32 bits. Only differences across one pixel are taken, and those fit.


class CategoryIndex(NamedTuple):
    """A trace's lanes as the drawing kernels see them. Entry `k` of the last two describes slot `k * BLOCK`."""

    start: Int64
    state: UInt8  # 0 for a span that is not drawn. Under a filter, each category is a state.
    hosted: Int32
    category: UInt8  # of each state
    duration: int  # of the trace
    shift: int  # `totals` counts in units of 2**shift nanoseconds
    block_start: Int64
    totals: Annotated[UInt32, "2D"]  # [block, category]: the lane's time before that slot


def build_category_index(trace: Trace, wanted: Array | None = None, hide: bool = False) -> CategoryIndex:
    """Spans that are not `wanted` count as DIMMED, or with `hide` as gaps."""
    spans, lanes = trace.spans, trace.lanes
    blocks = (len(spans.start) + len(lanes.hosted)) // BLOCK + 1
    state, category = spans.state, trace.category_of_state
    if wanted is not None:
        state, category = np.empty_like(state), np.arange(CATEGORIES, dtype=np.uint8)
        _mask(spans.state, trace.category_of_state, wanted, int(Category.NONE if hide else Category.DIMMED), state)
    index = CategoryIndex(
        spans.start,
        state,
        lanes.hosted,
        category,
        trace.duration,
        max(0, trace.duration.bit_length() - _EXACT_BITS),
        np.empty(blocks, np.int64),
        np.empty((blocks, CATEGORIES), np.uint32),
    )
    long_lanes = np.flatnonzero(lanes.stop - lanes.first > BLOCK)
    one, other = (
        partial(_index_lanes, index, lanes.first[half], lanes.stop[half], np.zeros(CATEGORIES, np.int64))
        for half in (long_lanes[::2], long_lanes[1::2])
    )
    in_parallel(one, other)
    return index


@kernel
def _mask(state: UInt8, category: UInt8, wanted: Bools, unwanted: int, masked: UInt8) -> None:
    for span in range(len(state)):
        own = category[state[span]] + 0
        masked[span] = own if wanted[span] | (own == 0) else unwanted


@helper
def span_in(index: CategoryIndex, slot: int) -> int:
    return span_in_slot(index.start, index.hosted, slot)


@helper
def read_slot(index: CategoryIndex, slot: int) -> tuple[int, int, int]:
    """Its span's start, end and category."""
    span = span_in(index, slot)
    at = np.uint64(span)  # An unsigned index skips the check for negative ones.
    return index.start[at], index.start[np.uint64(span + 1)], index.category[index.state[at]] + 0


@helper
def first_ending_after(index: CategoryIndex, first: int, stop: int, time: int) -> int:
    while first < stop:
        middle = (first + stop) >> 1
        if index.start[span_in(index, middle) + 1] > time:
            stop = middle
        else:
            first = middle + 1
    return first


@kernel
def _index_lanes(index: CategoryIndex, first: Int32, stop: Int32, totals: Int64) -> None:
    for lane in range(len(first)):
        for slot in range(first[lane], stop[lane]):
            start, end, category = read_slot(index, slot)
            if slot & (BLOCK - 1) == 0:
                index.block_start[slot >> BLOCK_BITS] = start
                for each in range(CATEGORIES):
                    index.totals[slot >> BLOCK_BITS, each] = totals[each] >> index.shift
            totals[np.uint64(category)] += end - start


@helper
def last_block_by(index: CategoryIndex, block: int, last: int, time: int) -> int:
    """The last block from `block` to `last` that starts by `time`."""
    return count_up_to(index.block_start, block + 1, last + 1, time) - 1


@helper
def add_category_times(
    index: CategoryIndex, slot: int, stop: int, since: int, until: int, slack: int, mix: Int64
) -> tuple[int, int]:
    """Add to `mix` the time by category from `since` to `until`; `slot` is the first that ends after `since`.

    A block no longer than `slack` is taken whole though it passes `until`. Returns the slot and the time reached.
    """
    last = (stop - 1) >> BLOCK_BITS
    while slot < stop:
        block = slot >> BLOCK_BITS
        if slot & (BLOCK - 1) == 0 and block < last and since <= index.block_start[block] < until:
            reached = last_block_by(index, block, last, until - 1)
            if reached < last and index.block_start[reached + 1] - index.block_start[reached] <= slack:
                reached += 1
            if reached > block:
                for each in range(CATEGORIES):
                    elapsed = (index.totals[reached, each] - index.totals[block, each]) & np.uint64(0xFFFFFFFF)
                    mix[each] += np.int64(elapsed) << index.shift
                slot = reached << BLOCK_BITS
                if index.block_start[reached] >= until:
                    return slot, index.block_start[reached]
        start, end, category = read_slot(index, slot)
        if start >= until:
            break
        mix[np.uint64(category)] += min(end, until) - max(start, since)
        if end > until:
            break
        slot += 1
    return slot, until
