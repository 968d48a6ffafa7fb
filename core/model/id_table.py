"""Gives dense numbers to the sparse, untrusted IDs in a file."""

from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, copied, grown, record_type
from glviewer.core.base.jit import helper, kernel
from glviewer.core.base.room import large_zeros

KEY = record_type(id="i8", kind="i8")
_FREED = -(1 << 63)  # A free number `n` has this ID plus `n`.
_GROWTH = 8  # Room costs no memory until it is used, but each move costs fresh pages, here and in arrays by number.
_SLOT_GROWTH = 4  # Less, as IDs that are scattered use all of the room.
_GROWS_SLOWLY_FROM = 1 << 21  # IDs. Room in a file takes disk.


class IdTable(NamedTuple):
    keys: Annotated[Array, KEY]  # by dense number
    slots: Int32  # dense number + 1, or 0 if free
    used: Int64  # [2]: how many numbers were ever given, and how many of those are free again
    free: Int32  # those


def new_id_table() -> IdTable:
    return IdTable(np.zeros(16, KEY), np.zeros(32, np.int32), np.zeros(2, np.int64), np.zeros(16, np.int32))


def copy_of(table: IdTable) -> IdTable:
    """With little room to spare."""
    count = int(table.used[0])
    other = IdTable(
        copied(table.keys[:count]),
        np.zeros(1 << (2 * count).bit_length(), np.int32),
        table.used.copy(),
        table.free[:count].copy(),
    )
    _rehash(other)
    return other


def with_room_for_ids(table: IdTable, more: int) -> IdTable:
    """Kernels cannot allocate, so make room before each call for all that it may add."""
    needed = int(table.used[0]) + more
    if needed > len(table.keys):
        keys = grown(table.keys, max(needed, min(_GROWTH * len(table.keys), _GROWS_SLOWLY_FROM)), table.used[0])
        table = table._replace(keys=keys, free=grown(table.free[: table.used[1]], len(keys)))
    if 2 * needed > len(table.slots):
        slots = max(1 << (2 * needed - 1).bit_length(), min(_SLOT_GROWTH * len(table.slots), 2 * _GROWS_SLOWLY_FROM))
        table = table._replace(slots=large_zeros(slots, np.int32))
        _rehash(table)
    return table


def release(table: IdTable, numbers: Array) -> None:
    """Forget these numbers' IDs. New IDs get them."""
    if len(numbers):
        table.keys["id"][numbers] = _FREED + numbers
        table.free[table.used[1] :][: len(numbers)] = numbers[::-1]
        table.used[1] += len(numbers)
        table.slots[:] = 0
        _rehash(table)


def is_free(table: IdTable) -> Array:
    """For each number."""
    found = np.zeros(table.used[0], bool)
    found[table.free[: table.used[1]]] = True
    return found


def numbers_of(table: IdTable, kind: int, identifiers: Array) -> tuple[IdTable, Array]:
    """`number_of` from Python, for many IDs. It makes the room."""
    table = with_room_for_ids(table, len(identifiers))
    numbers = identifiers.astype(np.int64)
    _renumber(table, kind, numbers)
    return table, numbers


@helper
def _slot_of(table: IdTable, kind: int, identifier: int) -> int:
    # IDs mostly count up, so the first probe keeps neighbours together; the stride breaks up what collides.
    mask = len(table.slots) - 1
    slot = (identifier + kind * 0x3779B1) & mask
    while table.slots[np.uint64(slot)]:  # An unsigned index skips the check for negative ones.
        key = table.keys[np.uint64(table.slots[np.uint64(slot)] - 1)]
        if key["id"] == identifier and key["kind"] == kind:
            break
        folded = (identifier ^ identifier >> 31) & 0x7FFFFFFF
        slot = (slot + (folded * 0x9E3779B1 >> 24 | 1)) & mask
    return slot


@helper
def number_of(table: IdTable, kind: int, identifier: int) -> int:
    """The dense number of an ID, which gets the next one if it is new."""
    slot = np.uint64(_slot_of(table, kind, identifier))
    if not table.slots[slot]:
        if table.used[1]:
            table.used[1] -= 1
            number = table.free[table.used[1]] + 0
        else:
            number = table.used[0]
            table.used[0] += 1
        key = table.keys[number]
        key["id"] = identifier
        key["kind"] = kind
        table.slots[slot] = number + 1
    return table.slots[slot] - 1


@kernel
def _renumber(table: IdTable, kind: int, identifiers: Int64) -> None:
    for index in range(len(identifiers)):
        identifiers[index] = number_of(table, kind, identifiers[index])


@kernel
def _rehash(table: IdTable) -> None:
    for number in range(table.used[0]):
        key = table.keys[number]
        table.slots[_slot_of(table, key["kind"], key["id"])] = number + 1
