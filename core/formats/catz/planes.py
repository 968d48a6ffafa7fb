"""The kernels of a chunk: values to small residuals, laid out byte plane by byte plane, and back."""

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.jit import helper, kernel

# What a residual is added to.
FROM_BASE, FROM_PREVIOUS, FROM_EARLIER = range(3)
MAX_DISTANCE = 0xFFFF
RECENT_SLOTS = 1 << 14


@helper
def _bits(value: int) -> int:
    bits = 0
    while value > 0:
        bits, value = bits + 1, value >> 1
    return bits


@kernel
def find_earlier(values: Array, recent: Array, distances: Array, differences: Array) -> None:
    """For each value but the first, choose an earlier one that is near in both place and size.

    A processor's lane interleaves the spans of many actors, and each actor's numbers rise in small steps.
    """
    count, mask = len(values), RECENT_SLOTS - 1
    for at in range(1, count):
        value = values[at]
        best, step = at - 1, value - values[at - 1]
        fine, coarse = value >> 4, RECENT_SLOTS + (value >> 11 & mask)
        if not 0 <= step < 16:
            least = _bits(abs(step)) + 1
            for earlier in (recent[fine & mask], recent[fine - 1 & mask], recent[coarse]):
                cost = _bits(abs(value - values[earlier])) + _bits(at - earlier)
                if cost < least and at - earlier <= MAX_DISTANCE:
                    best, least = earlier, cost
        distances[at], distances[count + at] = (at - best) & 0xFF, (at - best) >> 8
        differences[at] = value - values[best]
        recent[fine & mask] = recent[coarse] = at


@helper
def _residual(planes: Array, at: int, count: int, width: int) -> int:
    residual = 0
    if width > 0:
        residual = np.int64(planes[np.uint64(at)])  # type: ignore[assignment]
    if width > 1:
        residual |= np.int64(planes[np.uint64(count + at)]) << 8  # type: ignore[assignment]
    if width > 2:
        for plane in range(2, width):
            residual |= np.int64(planes[np.uint64(plane * count + at)]) << 8 * plane  # type: ignore[assignment]
    return residual


@helper
def _signed(zigzag: int) -> int:
    return (zigzag >> 1 & 0x7FFF_FFFF_FFFF_FFFF) ^ -(zigzag & 1)


@kernel
def restore(planes: Array, method: int, width: int, shift: int, base: int, out: Array) -> bool:
    """The caller checks the length of `planes`. Returns False if a distance leads out of the chunk."""
    count = len(out)
    if method == FROM_BASE:
        for at in range(count):
            out[at] = base + (_residual(planes, at, count, width) << shift)
    elif method == FROM_PREVIOUS:
        for at in range(count):
            base += _signed(_residual(planes, at, count, width)) << shift
            out[at] = base
    else:
        distances = planes[width * count :]
        for at in range(count):
            distance = _residual(distances, at, count, 2)
            if distance > at:
                return False
            earlier = out[np.uint64(at - distance)] if distance else base
            out[at] = earlier + (_signed(_residual(planes, at, count, width)) << shift)
    return True
