"""An index of time by colour category, so that a pixel over a million spans costs no more than one over a few.

Slots are summed up in blocks of 32, those in blocks of 128, and so on, as a map has tiles. Each level lies together, so
a view reads a few thousand neighbouring entries for a lane, however long the trace is.
"""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8
from glviewer.core.base.jit import helper, kernel
from glviewer.core.base.parallel import cores, on_every_core
from glviewer.core.draw.mixes import CATEGORIES, add_packed, add_time, packed
from glviewer.core.model.slots import span_in_slot
from glviewer.core.model.storage.store import IN_MEMORY, Columns, Store
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category

_BLOCK_BITS, _LEVEL_BITS = 5, 2
_BLOCK, _PARTS = 1 << _BLOCK_BITS, 1 << _LEVEL_BITS
_BLUR, _FINEST_BLUR = 1.5, 3.0  # A block within this many pixels is drawn as one even mix.


class CategoryIndex(NamedTuple):
    """A trace's lanes as the drawing kernels see them."""

    start: Int64
    state: UInt8  # 0 for a span that is not drawn. Under a filter, each category is a state.
    hosted: Int32
    category: UInt8  # of each state
    duration: int  # of the trace
    levels: Int64  # Where each level's blocks begin in the next two. Block `k` of size `n` begins at slot `k * n`.
    block_start: Int64
    block_mix: Int64  # Packed. Only of a block that lies in one lane, with a slot to spare.


def build_category_index(trace: Trace, wanted: Array | None = None, hide: bool = False) -> CategoryIndex:
    """Spans that are not `wanted` count as DIMMED, or with `hide` as gaps."""
    spans, lanes = trace.spans, trace.lanes
    state, category = spans.state, trace.category_of_state
    if wanted is not None:
        state, category = np.empty_like(state), np.arange(CATEGORIES, dtype=np.uint8)
        _mask(spans.state, trace.category_of_state, wanted, int(Category.NONE if hide else Category.DIMMED), state)
    store = trace.store if wanted is None else IN_MEMORY
    return index_lanes(spans.start, state, lanes.hosted, category, trace.duration, lanes.first, lanes.stop, store)


def index_lanes(
    start: Int64,
    state: UInt8,
    hosted: Int32,
    category: UInt8,
    duration: int,
    first: Int32,
    stop: Int32,
    store: Store = IN_MEMORY,
) -> CategoryIndex:
    """Of the lanes `first` to `stop`. Only their blocks take memory, as the others are never touched."""
    slots = len(start) + len(hosted)
    sizes = [(slots >> bits) + 1 for bits in range(_BLOCK_BITS, max(slots, _BLOCK).bit_length(), _LEVEL_BITS)]
    levels = np.cumsum([0, *sizes[:-1]], dtype=np.int64)

    def make() -> Columns:
        blocks = {name: store.zeros(sum(sizes), np.int64) for name in ("block_start", "block_mix")}
        index = CategoryIndex(start, state, hosted, category, duration, levels, **blocks)
        long_lanes = np.flatnonzero(stop - first > _BLOCK)
        on_every_core(
            lambda part: _index_lanes(index, first[part], stop[part], np.zeros(CATEGORIES, np.int64)),
            np.array_split(long_lanes, min(len(long_lanes) + 1, 32 * cores())),
        )
        return blocks

    return CategoryIndex(start, state, hosted, category, duration, levels, **store.kept("drawing", make))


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
def _is_blurred(length: int, level: int, pixel: float) -> bool:
    return length <= (_BLUR if level else _FINEST_BLUR) * pixel


@helper
def first_ending_after(index: CategoryIndex, first: int, stop: int, time: int, pixel: float) -> int:
    """Of a whole lane; or where the block around `time` begins, if `block_at` would take that as one.

    It goes down the levels, as a search among the spans would touch a page of a large trace at every step.
    """
    last = stop
    for level in range(len(index.levels) - 1 if stop - first > _BLOCK else -1, -1, -1):
        bits = _BLOCK_BITS + level * _LEVEL_BITS
        starts = index.block_start[index.levels[level] :]
        for block in _blocks_from(first, stop, bits):
            if starts[block] > time:
                stop = block << bits
                break
            first = block << bits
        is_block = stop - first == 1 << bits and first & (1 << bits) - 1 == 0 and stop < last
        if is_block and _is_blurred(starts[stop >> bits] - starts[first >> bits], level, pixel):
            return first
    while first < stop:
        middle = (first + stop) >> 1
        if index.start[span_in(index, middle) + 1] > time:
            stop = middle
        else:
            first = middle + 1
    return first


@helper
def _blocks_from(first: int, stop: int, bits: int) -> range:
    """Those that begin in the slots `first` to `stop`."""
    return range(-(-first >> bits), -(-stop >> bits))


@kernel
def _index_lanes(index: CategoryIndex, first: Int32, stop: Int32, mix: Int64) -> None:
    starts = index.block_start
    for lane in range(len(first)):
        for block in _blocks_from(first[lane] + 0, stop[lane] + 0, _BLOCK_BITS):
            slot, present = block << _BLOCK_BITS, 0
            starts[block] = read_slot(index, slot)[0]
            if slot + _BLOCK < stop[lane]:
                for each in range(slot, slot + _BLOCK):
                    start, end, category = read_slot(index, each)
                    present = add_time(mix, present, category, end - start)
                index.block_mix[block] = packed(mix, present, read_slot(index, slot + _BLOCK)[0] - starts[block])
        for level in range(1, len(index.levels)):
            bits = _BLOCK_BITS + level * _LEVEL_BITS
            for block in _blocks_from(first[lane] + 0, stop[lane] + 0, bits):
                at, below, present = index.levels[level] + block, index.levels[level - 1] + block * _PARTS, 0
                starts[at] = starts[below]
                if block + 1 << bits < stop[lane]:
                    for part in range(below, below + _PARTS):
                        present = add_packed(mix, present, index.block_mix[part], starts[part + 1] - starts[part])
                    index.block_mix[at] = packed(mix, present, starts[below + _PARTS] - starts[at])


@helper
def block_at(index: CategoryIndex, slot: int, stop: int, pixel: float) -> tuple[int, int, int, int]:
    """The largest block that begins at `slot` and is too short to show its parts, where a pixel is `pixel` ns.

    Returns how many slots it has (0 if there is none), its start, its end and its packed mix.
    """
    level, bits = -1, _BLOCK_BITS - _LEVEL_BITS
    while slot & (_PARTS << bits) - 1 == 0 and slot + (_PARTS << bits) < stop:
        level, bits = level + 1, bits + _LEVEL_BITS
    while level >= 0:  # From the coarsest down, so that the finer levels' memory is never touched.
        at = index.levels[np.uint64(level)] + (slot >> bits)
        start, end = index.block_start[np.uint64(at)], index.block_start[np.uint64(at + 1)]
        if _is_blurred(end - start, level, pixel):
            return 1 << bits, start, end, index.block_mix[np.uint64(at)]
        level, bits = level - 1, bits - _LEVEL_BITS
    return 0, 0, 0, 0


@helper
def add_category_times(
    index: CategoryIndex, slot: int, stop: int, since: int, until: int, pixel: float, mix: Int64, present: int
) -> tuple[int, int, int]:
    """Add to a mix the time from `since` to `until`; `slot` is the first that ends after `since`.

    A block is taken whole though it passes `until`. Returns the slot and the time reached, and what is `present`.
    """
    while slot < stop:
        size, start, end, shares = block_at(index, slot, stop, pixel)
        if size and since <= start < until:
            slot, present = slot + size, add_packed(mix, present, shares, end - start)
            if end >= until:
                return slot, end, present
            continue
        next_block = min((slot | _BLOCK - 1) + 1, stop)
        while slot < next_block:
            start, end, category = read_slot(index, slot)
            present = add_time(mix, present, category, max(0, min(end, until) - max(start, since)))
            if end > until or start >= until:
                return slot, until, present
            slot += 1
    return slot, until, present
