"""Memory for arrays that grow with a trace. Once they reach the budget, further ones are nameless files.

The system pages such a file out as it does a trace's index, even in a container or on a machine without swap.
"""

import contextlib
import errno
import math
import mmap
import os
import sys
import tempfile
import weakref
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from glviewer.core.base.heap import keeps_freed_memory

LARGE = 1 << 20  # bytes. Smaller arrays are not worth a call to the system.
_HUGE_PAGES_FROM = 2 << 20  # They are quicker to get and to read. But of many arrays only the beginning is ever used.

_limit: tuple[int, Path] | None = None
_in_memory: dict[object, int] = {}  # the size of each large array that is alive


def keep_within(limit: tuple[int, Path] | None) -> None:
    """From now on: a budget in bytes, and the folder for what is over it."""
    global _limit
    _limit = limit


def large_zeros(shape: int | tuple[int, ...], dtype: DTypeLike, is_sparse: bool = False) -> NDArray[Any]:
    """As `np.zeros`. What is never written takes no memory, least of all if it `is_sparse`: filled at many places."""
    size = math.prod(map(int, np.atleast_1d(shape))) * np.dtype(dtype).itemsize
    if size < LARGE:
        return np.zeros(shape, dtype)
    try:
        data = _in_a_file(size, _limit[1]) if _limit and size + sum(_in_memory.copy().values()) > _limit[0] else None
        return (_of_memory(size, is_sparse) if data is None else data).view(dtype).reshape(shape)
    except OSError as error:
        raise MemoryError(error.strerror) from error


def give_back(array: NDArray[Any], stop: int) -> None:
    """The bytes before `stop`, of an array from `large_zeros`, will not be read again."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, memoryview) and isinstance(owner.obj, mmap.mmap):
        _advise(owner.obj, "MADV_DONTNEED", 0, stop & -mmap.PAGESIZE)


def _of_memory(size: int, is_sparse: bool) -> NDArray[np.uint8]:
    if sys.platform != "linux" or keeps_freed_memory():
        data = np.zeros(size, np.uint8)
    else:  # The C library would clear a used block of its heap, and so touch all of it.
        mapping = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
        _advise(mapping, "MADV_NOHUGEPAGE")
        if size > _HUGE_PAGES_FROM and not is_sparse:
            _advise(mapping, "MADV_HUGEPAGE", _HUGE_PAGES_FROM)
        data = np.frombuffer(mapping, np.uint8)
    _in_memory[key := object()] = size
    weakref.finalize(data, _in_memory.pop, key)
    return data


def _in_a_file(size: int, folder: Path) -> NDArray[np.uint8] | None:
    """None if the folder is gone, or may only be read."""
    try:
        file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
    except OSError:
        return None
    with file:
        file.truncate(size)
        return mapped_to_write(file, 0, size)


def mapped_to_write(file: IO[bytes], offset: int, size: int) -> NDArray[np.uint8]:
    """Claims the room first: on a full disk, a write through a mapping would kill the process."""
    try:
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), offset, size)
    except OSError as error:
        if error.errno not in (errno.EOPNOTSUPP, errno.EINVAL):
            raise
    mapping = mmap.mmap(file.fileno(), size, offset=offset)
    _advise(mapping, "MADV_HUGEPAGE")
    return np.frombuffer(mapping, np.uint8)


def _advise(mapping: mmap.mmap, advice: str, *start_and_length: int) -> None:
    with contextlib.suppress(AttributeError, OSError):
        mapping.madvise(getattr(mmap, advice), *start_and_length)
