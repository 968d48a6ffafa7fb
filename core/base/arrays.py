"""Array types that say their dtype, and small array tools that readers and analyses share.

Kernels are compiled from these types. One is a contiguous column, unless it is written `Annotated[Int64, "2D"]`, or
with "3D" or "strided". A structured array is `Annotated[Array, ITS_DTYPE]`.
"""

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from glviewer.core.base.room import large_zeros

Int64 = Annotated[NDArray[np.int64], np.int64]
Int32 = Annotated[NDArray[np.int32], np.int32]
Int8 = Annotated[NDArray[np.int8], np.int8]
UInt32 = Annotated[NDArray[np.uint32], np.uint32]
UInt8 = Annotated[NDArray[np.uint8], np.uint8]
Bools = Annotated[NDArray[np.bool_], np.bool_]
Float64 = Annotated[NDArray[np.float64], np.float64]
Array = NDArray[Any]  # For code that takes any type, which no kernel does.
Record = Any  # One element of a structured array. Inside a kernel it is a reference, not a copy.
_GROWS_SLOWLY_FROM = 32 << 20  # Spare room takes no memory until it is used, but it counts against the budget.
_JOINED_IN_HEAP = 4 << 20  # bytes. The heap has memory ready, which is quicker than new pages.


def record_type(**fields: str) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def grown(array: Array, length: int, used: int | None = None) -> Array:
    """`array` if it has `length` elements, else a zero-padded copy of those that are `used`, with room to spare."""
    if len(array) >= length:
        return array
    growth = 4 if array.nbytes < _GROWS_SLOWLY_FROM else 2
    larger = large_zeros((max(length, growth * len(array)), *array.shape[1:]), array.dtype)
    kept = array[:used].view(np.uint8)  # Bytes copy faster than fields.
    larger.view(np.uint8)[: len(kept)] = kept
    return larger


def joined_parts(parts: Iterable[Array], dtype: DTypeLike) -> Array:
    """As `np.concatenate`, within the memory budget."""
    rest, first, used = iter(parts), [np.zeros(0, dtype)], 0
    for part in rest:
        first.append(part)
        if (used := used + len(part)) * first[0].itemsize > _JOINED_IN_HEAP:
            break
    whole = np.concatenate(first, dtype=dtype, casting="unsafe")
    del first
    for part in rest:
        whole = grown(whole, used + len(part), used)
        whole[used : used + len(part)] = part
        used += len(part)
    return whole[:used]


def copied(records: Array) -> Array:
    """Bytes copy faster than fields."""
    return records.view(np.uint8).copy().view(records.dtype)


def offsets_of(counts: Array, dtype: type = np.int32) -> Array:
    """Where each run starts if runs of `counts` elements lie end to end, and then where the last one stops."""
    offsets: Array = np.zeros(len(counts) + 1, dtype)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def index_type(length: int) -> type:
    """For long lists of positions, which take half the memory while they can."""
    return np.int32 if length < 2**31 - 2 else np.int64


def in_range(values: Array, bounds: range) -> Array:
    return (values >= bounds.start) & (values < bounds.stop)
