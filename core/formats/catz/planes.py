"""The kernels of a chunk: values to small residuals, laid out byte plane by byte plane, and back."""

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8
from glviewer.core.base.jit import helper, kernel

# What a residual is added to.
FROM_BASE, FROM_PREVIOUS, FROM_EARLIER = range(3)
MAX_DISTANCE = 0xFFFF  # It is stored in two bytes.
RECENT_SLOTS = 1 << 14  # The table stays in the cache.


@helper
def _bits(value: int) -> int:
    bits = 0
    while value > 0:
        bits += 1
        value = value >> 1
    return bits


@kernel
def find_earlier(values: Int64, recent: Int64, distances: UInt8, differences: Int64) -> None:
    """For each value but the first, choose an earlier one that is near in both place and size.

    A processor's lane interleaves the spans of many actors, and each actor's numbers rise in small steps.
    """
    count = len(values)
    mask = RECENT_SLOTS - 1
    for at in range(1, count):
        value = values[at]
        best = at - 1
        step = value - values[at - 1]
        fine = value >> 4
        coarse = RECENT_SLOTS + (value >> 11 & mask)
        if not 0 <= step < 16:
            least = _bits(abs(step)) + 1
            for earlier in (recent[fine & mask], recent[fine - 1 & mask], recent[coarse]):
                cost = _bits(abs(value - values[earlier])) + _bits(at - earlier)
                if cost < least and at - earlier <= MAX_DISTANCE:
                    best, least = earlier, cost
        distances[at] = (at - best) & 0xFF
        distances[count + at] = (at - best) >> 8
        differences[at] = value - values[best]
        recent[fine & mask] = recent[coarse] = at


@helper
def _signed(zigzag: int) -> int:
    return (zigzag >> 1 & 0x7FFF_FFFF_FFFF_FFFF) ^ -(zigzag & 1)


@helper
def _join(planes: UInt8, width: int, first: int, count: int, joined: Array) -> None:
    for at in range(len(joined)):
        joined[at] = 0
    for number in range(width):
        plane = planes[number * count + first :]
        shift = 8 * number
        for at in range(len(joined)):
            joined[at] |= np.int64(plane[at]) << shift


@kernel
def restore(planes: UInt8, method: int, width: int, shift: int, base: int, scratch: Int64, out: Int32 | Int64) -> bool:
    """The caller checks the length of `planes`. Returns False if a distance leads out of the chunk.

    It goes a `scratch` at a time, in short loops that vectorize and stay in the first cache.
    """
    count = len(out)
    for first in range(0, count, len(scratch)):
        part = out[first : first + len(scratch)]
        steps = scratch[: len(part)]
        _join(planes, width, first, count, steps)
        if method == FROM_BASE:
            for at in range(len(part)):
                part[at] = base + (steps[at] << shift)
            continue
        for at in range(len(part)):
            steps[at] = _signed(steps[at]) << shift
        if method == FROM_PREVIOUS:
            for at in range(len(part)):
                base += steps[at]
                part[at] = base
            continue
        low = planes[width * count + first :]
        high = planes[(width + 1) * count + first :]
        for at in range(len(part)):
            distance = np.int64(low[at]) | np.int64(high[at]) << 8
            if distance > first + at:
                return False
            part[at] = steps[at] + (out[np.uint64(first + at - distance)] if distance else base)
    return True
