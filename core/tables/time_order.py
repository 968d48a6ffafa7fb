"""Puts millions of times in order, several times sooner than `argsort`.

Each time and its position are packed into one key, as numpy sorts plain integers with vector instructions. The keys are
dealt into slices of time, which fit the processor's cache and need no merging afterwards.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int64, index_type, offsets_of
from glviewer.core.base.jit import kernel
from glviewer.core.base.parallel import in_parallel

_SLICE_BITS = 9
_STEP = 1 << 17


def in_time_order(parts: Sequence[tuple[Array, Array]], start: int, end: int) -> Array:
    """The positions of the wanted times from `start` to `end`, both included. Equal times keep their order.

    Each part is times and whether each is wanted. Positions count through all of the parts.
    """
    firsts = offsets_of(np.array([len(times) for times, _ in parts]), np.int64).tolist()
    position_bits, length = firsts[-1].bit_length(), max(end - start, 0)
    shift = min(max(length.bit_length() - _SLICE_BITS, 0), 63 - position_bits)  # A key holds the time within its slice.
    counts = np.zeros((2, (length >> shift) + 1), np.int64)  # [core, slice]

    def halves(core: int) -> Iterator[tuple[Array, Array, int]]:
        cuts = [(len(times) * core // 2, len(times) * (core + 1) // 2) for times, _ in parts]
        for (times, wanted), cut, first in zip(parts, cuts, firsts, strict=False):
            for low in range(*cut, _STEP):  # The times of spans are unpacked as they are asked for.
                high = min(low + _STEP, cut[1])
                yield times[low:high], wanted[low:high], first + low

    def count(core: int) -> None:
        for times, wanted, _ in halves(core):
            _count(times, wanted, start, end, shift, counts[core])

    in_parallel(partial(count, 0), partial(count, 1))
    bounds = offsets_of(counts.sum(axis=0), np.int64)
    free = np.stack([bounds[:-1], bounds[:-1] + counts[0]])
    keys, positions = np.empty(bounds[-1], np.int64), np.empty(bounds[-1], index_type(firsts[-1]))

    def deal(core: int) -> None:
        for times, wanted, first in halves(core):
            _deal(times, wanted, start, end, shift, first, position_bits, free[core], keys)

    in_parallel(partial(deal, 0), partial(deal, 1))

    def sort(core: int) -> None:
        for each in np.flatnonzero(np.diff(bounds))[core::2]:
            inside = slice(bounds[each], bounds[each + 1])
            keys[inside].sort()
            positions[inside] = keys[inside] & (1 << position_bits) - 1

    in_parallel(partial(sort, 0), partial(sort, 1))
    return positions


@kernel
def _count(times: Int64, wanted: Bools, start: int, end: int, shift: int, counts: Int64) -> None:
    for at in range(len(times)):
        if wanted[at] and start <= times[at] <= end:
            counts[np.uint64((times[at] - start) >> shift)] += 1


@kernel
def _deal(
    times: Int64, wanted: Bools, start: int, end: int, shift: int, first: int, bits: int, free: Int64, keys: Int64
) -> None:
    """`free` is where the next key of each slice goes."""
    for at in range(len(times)):
        if wanted[at] and start <= times[at] <= end:
            time = times[at] - start
            own = np.uint64(time >> shift)
            keys[np.uint64(free[own])] = (time & (1 << shift) - 1) << bits | first + at
            free[own] += 1
