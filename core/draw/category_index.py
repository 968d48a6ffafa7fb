"""An index of time by colour category, so that a pixel over a million spans costs no more than one over a few.

Slots are summed up in blocks of 32, those in blocks of 128, and so on, as a map has tiles. Each level lies together, so
a view reads a few thousand neighbouring entries for a lane, however long the trace is.
"""

from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int64, Record, UInt8
from glviewer.core.base.jit import helper, kernel
from glviewer.core.base.parallel import cores, on_every_core
from glviewer.core.base.room import large_zeros
from glviewer.core.draw.mixes import add_packed, add_time, new_mix, packed
from glviewer.core.model import cursor
from glviewer.core.model.cursor import Batch, Cursor, new_batch
from glviewer.core.model.spans import SpanColumn, Spans, twin_of
from glviewer.core.model.storage.checksums import CHECKED, PART_BITS, require_sound
from glviewer.core.model.storage.store import IN_MEMORY, Store
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category

_BLOCK_BITS = 5
_LEVEL_BITS = 2
_BLOCK = 1 << _BLOCK_BITS
_PARTS = 1 << _LEVEL_BITS
_BLUR = 1.5  # A block within this many pixels is drawn as one even mix.
_FINEST_BLUR = 3.0  # the same, for the finest level


_BLOCK_START, _BLOCK_MIX = range(2)
_BLOCK_SIZE_BITS = 4  # A block has two words.
_BLOCKS_AT_ONCE = 1 << 13  # of the finest level: a few hundred thousand slots
_MOST_TURNS = 256  # Each looks at every long lane.
_EVERY_SPAN = np.zeros(0, np.uint8)


class CategoryIndex(NamedTuple):
    """A trace's lanes as the drawing kernels see them."""

    spans: Cursor
    batch: Batch  # scratch
    category: UInt8  # of each kind of span
    filtered: UInt8  # Empty, or under a filter the category of each span. 0 is not drawn.
    duration: int  # of the trace
    levels: Int64  # Where each level begins in `blocks`. Block `k` of size `n` begins at slot `k * n`.
    # Each block's start and packed mix. Only one that lies in one lane, with a slot to spare, has a mix.
    blocks: Annotated[Int64, "2D"]
    checks: Annotated[Array, CHECKED]  # of the parts of `blocks`, if they come from a file

    def for_a_thread(self) -> "CategoryIndex":
        """The index itself is for the thread that draws."""
        return self._replace(spans=twin_of(self.spans), batch=new_batch())


def drawn_spans(trace: Trace, index: CategoryIndex) -> Array | SpanColumn:
    """0 for each span that is not drawn."""
    return index.filtered if len(index.filtered) else trace.spans.state


def build_category_index(trace: Trace, wanted: Array | None = None, hide: bool = False) -> CategoryIndex:
    """Spans that are not `wanted` count as DIMMED, or with `hide` as gaps."""
    spans, lanes, filtered = trace.spans, trace.lanes, _EVERY_SPAN
    category = trace.category_of_state[spans.kinds["state"]]
    if wanted is not None:
        filtered, column = large_zeros(len(spans), np.uint8), spans.by_kind(category)
        unwanted = int(Category.NONE if hide else Category.DIMMED)
        on_every_core(lambda part: _mask(column[part], wanted[part], unwanted, filtered[part]), spans.parts())
    store = trace.store if wanted is None else IN_MEMORY
    return index_lanes(spans, category, filtered, trace.duration, lanes.first, lanes.stop, store)


def index_lanes(
    spans: Spans, category: UInt8, filtered: UInt8, duration: int, first: Int64, stop: Int64, store: Store = IN_MEMORY
) -> CategoryIndex:
    """Of the lanes `first` to `stop`. Only their blocks take memory, as the others are never touched."""
    slots, unchecked = spans.slots, np.zeros(0, CHECKED)
    sizes = [(slots >> bits) + 1 for bits in range(_BLOCK_BITS, max(slots, _BLOCK).bit_length(), _LEVEL_BITS)]
    levels = np.cumsum([0, *sizes[:-1]], dtype=np.int64)

    def make() -> Array:
        blocks = store.zeros((sum(sizes), 2), np.int64)
        index = CategoryIndex(spans.cursor(), new_batch(), category, filtered, duration, levels, blocks, unchecked)
        is_long = stop - first > _BLOCK
        lanes = first[is_long], stop[is_long]
        # Each turn takes the same share of every lane, and so reads about one stretch of time.
        turns = min(int((lanes[1] - lanes[0]).sum()) // (_BLOCKS_AT_ONCE * _BLOCK), _MOST_TURNS) + 1
        on_every_core(lambda turn: _index_spans(index.for_a_thread(), *lanes, turn, turns, new_mix()), range(turns))
        parts = zip(*(np.array_split(each, min(turns, 4 * cores())) for each in lanes), strict=True)
        on_every_core(lambda part: _index_blocks(index, part[0], part[1], new_mix()), parts)
        return blocks

    blocks, checks = store.kept_in_parts("drawing", make)
    return CategoryIndex(
        spans.cursor(),
        new_batch(),
        category,
        filtered,
        duration,
        levels,
        blocks,
        unchecked if checks is None else checks,
    )


@kernel
def _mask(category: UInt8, wanted: Bools, unwanted: int, masked: UInt8) -> None:
    for span in range(len(category)):
        masked[span] = category[span] if wanted[span] | (category[span] == 0) else unwanted


@helper
def span_in(index: CategoryIndex, slot: int) -> int:
    return cursor.span_in_slot(index.spans, slot)


@helper
def read_slot(index: CategoryIndex, slot: int) -> tuple[int, int, int]:
    """Its span's start, end and category."""
    span, start, end, kind = cursor.read_slot(index.spans, slot)
    # An unsigned index skips the check for negative ones.
    return start, end, (index.filtered[np.uint64(span)] if len(index.filtered) else index.category[np.uint64(kind)]) + 0


@helper
def category_of(index: CategoryIndex, slot: Record) -> int:
    if len(index.filtered):
        return index.filtered[np.uint64(slot["span"])] + 0
    return index.category[np.uint64(slot["kind"])] + 0


@helper
def _block(index: CategoryIndex, at: int, word: int) -> int:
    if len(index.checks):
        require_sound(index.checks[np.uint64(at >> PART_BITS - _BLOCK_SIZE_BITS)])
    return index.blocks[np.uint64(at), word]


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
        origin = index.levels[level]
        for block in _blocks_from(first, stop, bits):
            if _block(index, origin + block, _BLOCK_START) > time:
                stop = block << bits
                break
            first = block << bits
        is_block = stop - first == 1 << bits and first & (1 << bits) - 1 == 0 and stop < last
        if is_block:
            at = origin + (first >> bits)
            if _is_blurred(_block(index, at + 1, _BLOCK_START) - _block(index, at, _BLOCK_START), level, pixel):
                return first
    while first < stop:
        middle = (first + stop) >> 1
        if read_slot(index, middle)[1] > time:
            stop = middle
        else:
            first = middle + 1
    return first


@helper
def _blocks_from(first: int, stop: int, bits: int) -> range:
    """Those that begin in the slots `first` to `stop`."""
    return range(-(-first >> bits), -(-stop >> bits))


@kernel
def _index_spans(index: CategoryIndex, first: Int64, stop: Int64, turn: int, turns: int, mix: Int64) -> None:
    """Fills the finest level, for one of `turns` equal shares of each lane."""
    batch = index.batch
    at_once = len(batch) - 1 >> _BLOCK_BITS
    for lane in range(len(first)):
        low, count = -(-first[lane] >> _BLOCK_BITS), len(_blocks_from(first[lane], stop[lane], _BLOCK_BITS))
        last = low + count * (turn + 1) // turns
        for number in range(low + count * turn // turns, last, at_once):
            reach = min(number + at_once, last) << _BLOCK_BITS
            read = cursor.read_slots(index.spans, number << _BLOCK_BITS, min(reach + 1, stop[lane]), batch)
            for at in range(0, min(read, reach - (number << _BLOCK_BITS)), _BLOCK):
                block, present = index.blocks[np.uint64(number + (at >> _BLOCK_BITS))], 0
                block[_BLOCK_START] = batch[at]["start"]
                if at + _BLOCK < read:
                    for place in range(_BLOCK):
                        each = batch[np.uint64(at + place)]
                        present = add_time(mix, present, category_of(index, each), each["end"] - each["start"])
                    block[_BLOCK_MIX] = packed(mix, present, batch[at + _BLOCK]["start"] - block[_BLOCK_START])


@kernel
def _index_blocks(index: CategoryIndex, first: Int64, stop: Int64, mix: Int64) -> None:
    """Fills each further level from the one below."""
    starts, mixes = index.blocks[:, _BLOCK_START], index.blocks[:, _BLOCK_MIX]
    for lane in range(len(first)):
        for level in range(1, len(index.levels)):
            bits = _BLOCK_BITS + level * _LEVEL_BITS
            for block in _blocks_from(first[lane], stop[lane], bits):
                at, below, present = index.levels[level] + block, index.levels[level - 1] + block * _PARTS, 0
                starts[at] = starts[below]
                if block + 1 << bits < stop[lane]:
                    for part in range(below, below + _PARTS):
                        present = add_packed(mix, present, mixes[part], starts[part + 1] - starts[part])
                    mixes[at] = packed(mix, present, starts[below + _PARTS] - starts[at])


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
        start, end = _block(index, at, _BLOCK_START), _block(index, at + 1, _BLOCK_START)
        if _is_blurred(end - start, level, pixel):
            return 1 << bits, start, end, index.blocks[np.uint64(at), _BLOCK_MIX]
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
