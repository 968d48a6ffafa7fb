"""Sorts the lines of a table, or selects the first few, with memory only for the result. Equal lines keep their order.

A long table is dealt into buckets by a sample of its keys, and each bucket is sorted alone.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from glviewer.core.base.arrays import Array, index_type, joined_parts, offsets_of
from glviewer.core.base.parallel import on_every_core, slices
from glviewer.core.base.room import large_zeros

LINES_AT_ONCE = 1 << 17  # Their keys stay in the processor's cache.
_MOST_BUCKETS = 1 << 9  # Each part of the table has a count for each.
_SAMPLES_PER_BUCKET = 16  # With so many, hardly any bucket has twice its share.

Result = TypeVar("Result")


class Order(NamedTuple):
    keys_of: Callable[[Array], Array]
    is_descending: bool
    missing: Array | None  # by line. These come last.

    def of_few(self, lines: Array) -> Array:
        step = -1 if self.is_descending else 1  # Reversing before and after keeps equal lines in their order.
        lines = lines[::step][self.keys_of(lines)[::step].argsort(kind="stable")[::step]]
        if self.missing is not None and (absent := self.missing[lines]).any():
            lines = np.concatenate([lines[~absent], lines[absent]])
        return lines


def of_each_part(work: Callable[[Array], Result], lines: Array) -> list[Result]:
    parts, results = slices(len(lines), LINES_AT_ONCE), dict[int, Result]()
    on_every_core(lambda part: results.update({part.start: work(lines[part])}), parts)
    return [results[part.start] for part in parts]


def first_lines(lines: Array, order: Order, limit: int) -> Array:
    while len(lines) > LINES_AT_ONCE >= 4 * limit:
        fewer = joined_parts(of_each_part(lambda part: _candidates(part, order, limit), lines), lines.dtype)
        if 2 * len(fewer) > len(lines):
            break
        lines = fewer
    return sorted_lines(lines, order)[:limit]


def _candidates(lines: Array, order: Order, limit: int) -> Array:
    """A few, among which are the first `limit`."""
    if len(lines) <= limit or not limit:
        return lines[:limit]
    if order.missing is not None and (absent := order.missing[lines]).any():
        return np.concatenate(
            [_candidates(lines[each], order._replace(missing=None), limit) for each in (~absent, absent)]
        )
    keys = order.keys_of(lines)
    place = len(keys) - limit if order.is_descending else limit - 1
    last = np.partition(keys, place)[place]
    is_kept = ~(keys <= last if order.is_descending else keys >= last)  # So that NaN is kept.
    is_kept[np.flatnonzero(keys == last)[:limit]] = True
    return lines[is_kept]


def sorted_lines(lines: Array, order: Order) -> Array:
    if len(lines) <= LINES_AT_ONCE:
        return order.of_few(lines[:])
    stride = LINES_AT_ONCE // _SAMPLES_PER_BUCKET | 1  # Odd, as lines often take turns.
    sample = np.concatenate(of_each_part(lambda part: order.keys_of(part[::stride]), lines))
    bounds = np.unique(np.sort(sample)[:: max(_SAMPLES_PER_BUCKET, len(sample) // _MOST_BUCKETS + 1)])
    count = 2 * len(bounds) + 1  # The odd ones hold the lines that equal a bound, and need no sorting.

    def buckets_of(part: Array) -> Array:
        keys = order.keys_of(part)
        below = bounds.searchsorted(keys)
        bucket = 2 * below + (bounds.take(below, mode="clip") == keys)
        bucket = count - 1 - bucket if order.is_descending else bucket
        return (bucket if order.missing is None else bucket + count * order.missing[part]).astype(np.uint16)

    sizes = np.array(of_each_part(lambda part: np.bincount(buckets_of(part), minlength=2 * count).astype("i4"), lines))
    offsets = offsets_of(sizes.sum(axis=0), np.int64)
    ends = sizes.cumsum(axis=0, dtype=index_type(len(lines)))  # of each part's lines within each bucket
    result = large_zeros(len(lines), lines.dtype)

    def deal(at: slice) -> None:
        part, number = lines[at], at.start // LINES_AT_ONCE
        free = offsets[:-1] + ends[number] - sizes[number]
        places = np.repeat(free - offsets_of(sizes[number])[:-1], sizes[number]) + np.arange(len(part))
        result[places] = part[buckets_of(part).argsort(kind="stable")]

    def sort(bucket: int) -> None:
        own = slice(offsets[bucket], offsets[bucket + 1])
        result[own] = order.of_few(result[own])

    on_every_core(deal, slices(len(lines), LINES_AT_ONCE))
    on_every_core(sort, (each for each in np.flatnonzero(np.diff(offsets)).tolist() if each % count % 2 == 0))
    return result
