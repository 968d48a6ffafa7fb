"""Checks a part of an index against its checksum when a kernel first reads it.

Reading all of an index takes seconds, and a picture needs little of it. So large columns are checked part by part.
"""

import weakref
from typing import Protocol

import numpy as np

from glviewer.core.base.arrays import Array, Record, record_type
from glviewer.core.base.errors import TraceError
from glviewer.core.base.jit import helper, kernel, rare_helper
from glviewer.core.base.jit.memory import load
from glviewer.core.base.parallel import on_every_core, slices

SOUND = 0
UNCHECKED = 1
DAMAGED = 2
CHECKED_FIELDS = {"address": "i8", "size": "i8", "checksum": "i8", "status": "i8"}
CHECKED = record_type(**CHECKED_FIELDS)

PART_BITS = 20  # A column that is checked part by part has parts of so many bytes.

_ODD_MIXER = 0x2545F4914F6CDD1D  # Multiplying by an odd number loses nothing, so any change to one word shows.


class Index(Protocol):
    def remove_if_damaged(self) -> None: ...


OPEN_INDEXES: "weakref.WeakSet[Index]" = weakref.WeakSet()


class DamagedIndex(TraceError):
    """Kernels raise it, and can do no more. So making one also removes the index."""

    def __init__(self) -> None:
        super().__init__("The trace's index was damaged on disk, and has been removed. Open the trace again.")
        for index in list(OPEN_INDEXES):
            index.remove_if_damaged()


def checksum_of(array: Array) -> int:
    assert array.flags.c_contiguous
    return _checksum_kernel(array.ctypes.data, array.nbytes)


def parts_of(column: Array) -> Array:
    """A CHECKED for each part, whose `address` counts from the column's."""
    data = column.reshape(-1).view(np.uint8)
    each_part = slices(len(data), 1 << PART_BITS)
    parts = np.zeros(len(each_part), CHECKED)

    def describe(part: slice) -> None:
        parts[part.start >> PART_BITS] = part.start, part.stop - part.start, checksum_of(data[part]), UNCHECKED

    on_every_core(describe, each_part)
    return parts


@kernel
def _checksum_kernel(address: int, size: int) -> int:
    return _checksum(address, size)


@helper
def _mixed(word: int, place: int) -> int:
    word = (word ^ word >> 32 & 0xFFFFFFFF) + place
    word *= _ODD_MIXER
    return word ^ word >> 29 & 0x7FFFFFFFF


@helper
def _checksum(address: int, size: int) -> int:
    total = size
    for word in range(size >> 3):
        total += _mixed(load(address + 8 * word, np.int64), word)
    for at in range(size & -8, size):
        total += _mixed(load(address + at, np.uint8), at)
    return total


@rare_helper
def _check(part: Record) -> None:
    if _checksum(part["address"], part["size"]) != part["checksum"]:
        part["status"] = DAMAGED
        raise DamagedIndex
    part["status"] = SOUND


@helper
def require_sound(part: Record) -> None:
    """`part` has the CHECKED_FIELDS."""
    if part["status"] != SOUND:
        _check(part)
