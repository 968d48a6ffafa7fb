"""Array types that say their dtype, and small array tools that readers and analyses share.

Kernels are compiled from these types. One is a contiguous column, unless it is written `Annotated[Int64, "2D"]`, or
with "3D" or "strided". A structured array is `Annotated[Array, ITS_DTYPE]`.
"""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

Int64 = Annotated[NDArray[np.int64], np.int64]
Int32 = Annotated[NDArray[np.int32], np.int32]
Int16 = Annotated[NDArray[np.int16], np.int16]
Int8 = Annotated[NDArray[np.int8], np.int8]
UInt64 = Annotated[NDArray[np.uint64], np.uint64]
UInt32 = Annotated[NDArray[np.uint32], np.uint32]
UInt16 = Annotated[NDArray[np.uint16], np.uint16]
UInt8 = Annotated[NDArray[np.uint8], np.uint8]
Bools = Annotated[NDArray[np.bool_], np.bool_]
Float64 = Annotated[NDArray[np.float64], np.float64]
Float32 = Annotated[NDArray[np.float32], np.float32]
Array = NDArray[Any]  # For code that takes any type, which no kernel does.
Record = Any  # One element of a structured array. Inside a kernel it is a reference, not a copy.
_GROWS_SLOWLY_FROM = 32 << 20  # Spare room takes no memory until it is used, but it counts against the budget.


def record_type(**fields: str) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def grown(array: Array, length: int) -> Array:
    """`array` if it has `length` elements, else a zero-padded copy with room to spare."""
    if len(array) >= length:
        return array
    growth = 4 if array.nbytes < _GROWS_SLOWLY_FROM else 2
    larger = np.zeros((max(length, growth * len(array)), *array.shape[1:]), array.dtype)
    larger.view(np.uint8)[: len(array.view(np.uint8))] = array.view(np.uint8)  # Bytes copy faster than fields.
    return larger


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
