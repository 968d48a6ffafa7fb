"""Small array tools that readers and analyses share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Int64 = NDArray[np.int64]
Int32 = NDArray[np.int32]
UInt32 = NDArray[np.uint32]
UInt8 = NDArray[np.uint8]
Bools = NDArray[np.bool_]
Float64 = NDArray[np.float64]
Array = NDArray[Any]  # For code that takes any type.
Record = Any  # One element of a structured array. Inside a kernel it is a reference, not a copy.


def record_type(**fields: str) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def grown(array: Array, length: int) -> Array:
    """`array` if it has `length` elements, else a zero-padded copy with room to spare."""
    if len(array) >= length:
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger.view(np.uint8)[: len(array.view(np.uint8))] = array.view(np.uint8)  # Bytes copy faster than fields.
    return larger


def offsets_of(counts: Array, dtype: type = np.int32) -> Array:
    """Where each run starts if runs of `counts` elements lie end to end, and then where the last one stops."""
    offsets: Array = np.zeros(len(counts) + 1, dtype)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def in_range(values: Array, bounds: range) -> Array:
    return (values >= bounds.start) & (values < bounds.stop)
