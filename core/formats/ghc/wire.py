"""Big-endian numbers in a log's bytes. The caller checks that they lie inside."""

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8
from glviewer.core.base.jit import helper, kernel
from glviewer.core.formats.ghc import spec


@helper
def u16(data: UInt8, at: int) -> int:
    return int(np.int64(data[np.uint64(at)]) << 8 | np.int64(data[np.uint64(at + 1)]))


@helper
def u32(data: UInt8, at: int) -> int:
    return u16(data, at) << 16 | u16(data, at + 2)


@helper
def i64(data: UInt8, at: int) -> int:
    return u32(data, at) << 32 | u32(data, at + 4)


@helper
def payload_of(data: UInt8, sizes: Int32, event: int) -> tuple[int, int]:
    """Where the payload of the event at offset `event` begins, and its size."""
    size = int(np.int64(sizes[u16(data, event)]))
    if size == spec.VARIABLE:
        return event + spec.EVENT_HEAD + 2, u16(data, event + spec.EVENT_HEAD)
    return event + spec.EVENT_HEAD, size


def numbers_in(data: Array, size: int) -> Array:
    """A view whose element `at` is the number of `size` bytes that begins at byte `at`."""
    return np.ndarray(max(0, len(data) - size + 1), f">u{size}", data, strides=(1,))


def payloads_of(data: Array, sizes: Array, events: Array) -> tuple[Array, Array]:
    """`payload_of` for many events at once."""
    at = events.astype(np.int64)
    size = np.empty(len(events), np.int64)
    _find_payloads(data, sizes, at, size)
    return at, size


@kernel
def _find_payloads(data: UInt8, sizes: Int32, at: Int64, size: Int64) -> None:
    for event in range(len(at)):
        at[event], size[event] = payload_of(data, sizes, at[event])
