"""Numbers the kinds of span. A kind is a state, flags and a stack; millions of spans share a few thousand.

A state may depend on what is learnt later about some row, such as the label of the thread that ended a wait. Then the
kind names that row as its witness, and a reader refines the table of kinds, and never a span.
"""

import numpy as np

from glviewer.core.base.arrays import Array, record_type
from glviewer.core.base.errors import TraceError
from glviewer.core.base.jit import helper, widened
from glviewer.core.model.id_table import IdTable, new_id_table, number_of, numbers_of, with_room_for_ids
from glviewer.core.model.stretch import MAX_KINDS
from glviewer.core.model.vocabulary import NO_ROW

KIND = record_type(stack="i4", witness="i4", state="u1", flags="u1")
GAP_KIND = 0

_FLAG_BITS = 3
_STACK_SHIFT = _FLAG_BITS + 8  # above the state


def new_kinds() -> IdTable:
    return numbers_of(new_id_table(), NO_ROW, np.zeros(1, np.int64))[0]


def with_room_for_kinds(kinds: IdTable, more: int) -> IdTable:
    if kinds.used[0] + more > MAX_KINDS:
        raise TraceError("This trace has over 100 million kinds of span. Load a part of it with --from and --to.")
    return with_room_for_ids(kinds, more)


@helper
def kind_number(kinds: IdTable, state: int, flags: int, stack: int, witness: int) -> int:
    return number_of(kinds, witness, widened(stack) << _STACK_SHIFT | widened(state) << _FLAG_BITS | widened(flags))


@helper
def changed_kind(kinds: IdTable, kind: int, state: int, more_flags: int, witness: int) -> int:
    """With the same stack."""
    key = kinds.keys[kind]["id"]
    return kind_number(kinds, state, key & (1 << _FLAG_BITS) - 1 | more_flags, key >> _STACK_SHIFT, witness)


@helper
def witness_of(kinds: IdTable, kind: int) -> int:
    return kinds.keys[kind]["kind"]


def table_of(kinds: IdTable) -> Array:
    """A KIND for each number."""
    keys = kinds.keys[: kinds.used[0]]
    table = np.zeros(len(keys), KIND)
    table["stack"] = keys["id"] >> _STACK_SHIFT
    table["witness"] = keys["kind"]
    table["state"] = keys["id"] >> _FLAG_BITS & 0xFF
    table["flags"] = keys["id"] & (1 << _FLAG_BITS) - 1
    return table
