"""Small array tools that readers and analyses share."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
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


def side_by_side(first: Callable[[], object], second: Callable[[], object]) -> None:
    """Run two functions at once. Only worth it for kernels and numpy calls, which release the GIL."""
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        first()
        other.result()
