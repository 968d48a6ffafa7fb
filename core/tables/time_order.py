"""Puts millions of times in order, several times sooner than `argsort`.

Positions are dealt into slices of time, which fit the processor's cache and need no merging afterwards. There each
is packed into one key with its time, as numpy sorts plain integers with vector instructions.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, index_type, offsets_of
from glviewer.core.base.jit import kernel
from glviewer.core.base.parallel import in_parallel, on_every_core
from glviewer.core.base.room import large_zeros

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
    positions = large_zeros(bounds[-1], index_type(firsts[-1]))

    def deal(core: int) -> None:
        for times, wanted, first in halves(core):
            _deal(times, wanted, start, end, shift, first, free[core], positions)

    in_parallel(partial(deal, 0), partial(deal, 1))

    def sort(number: int) -> None:
        own = positions[bounds[number] : bounds[number + 1]]
        own.sort()
        of_parts = np.split(own, own.searchsorted(np.array(firsts[1:-1], own.dtype)))
        keys = np.concatenate(
            [times[at - first] for (times, _), at, first in zip(parts, of_parts, firsts, strict=False)], dtype=np.int64
        )
        keys = (keys - start & (1 << shift) - 1) << position_bits | own
        keys.sort()
        own[:] = keys & (1 << position_bits) - 1

    on_every_core(sort, np.flatnonzero(np.diff(bounds)).tolist())
    return positions


@kernel
def _count(times: Int64, wanted: Bools, start: int, end: int, shift: int, counts: Int64) -> None:
    for at in range(len(times)):
        if wanted[at] and start <= times[at] <= end:
            counts[np.uint64((times[at] - start) >> shift)] += 1


@kernel
def _deal(
    times: Int64, wanted: Bools, start: int, end: int, shift: int, first: int, free: Int64, positions: Int32 | Int64
) -> None:
    """`free` is where the next position of each slice goes."""
    for at in range(len(times)):
        if wanted[at] and start <= times[at] <= end:
            own = np.uint64((times[at] - start) >> shift)
            positions[np.uint64(free[own])] = first + at
            free[own] += 1
