"""Reads strings and stacks into the trace's own, since their IDs start again in each generation."""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, UInt8
from glviewer.core.base.jit import helper, kernel
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.events import UNKNOWN
from glviewer.core.formats.go.varint import read_varint
from glviewer.core.model.interner import (
    MAX_STACK_DEPTH,
    Symbols,
    intern,
    intern_frame,
    intern_stack,
    new_symbols,
    with_room_for_symbols,
    with_stack,
    with_string,
)

# Strings that every Go trace starts with. CPU samples keep the two roots, which the tracer's own stacks leave out.
_FIXED_STRINGS = ("unknown", "runtime.goexit", "runtime.main")
FIXED_STRINGS = 1 + len(_FIXED_STRINGS)  # with the empty one
_GOEXIT = UNKNOWN + 1
_RUNTIME_MAIN = UNKNOWN + 2
_SPARE_IDS = 1 << 16  # A damaged table may lack many of the IDs below its last.
_MAX_IDS = 1 << 27


class Tables(NamedTuple):
    """For each ID in the file, the trace's number + 1, or 0 if it has none."""

    strings: Int32
    stacks: Int32
    misses: Bools  # [1]: an ID pointed nowhere


def new_go_symbols() -> Symbols:
    symbols = new_symbols()
    for text in _FIXED_STRINGS:
        symbols = with_string(symbols, text)[0]
    return with_stack(symbols, [(_FIXED_STRINGS[0], "", 0)])[0]


def new_tables(string_bytes: int, stack_bytes: int) -> Tables:
    # IDs count up from 1, and an entry takes three bytes or more: the tables' sizes bound both.
    strings, stacks = (
        np.zeros(min(size // 3 + _SPARE_IDS, _MAX_IDS), np.int32) for size in (string_bytes, stack_bytes)
    )
    strings[0] = stacks[0] = 1
    return Tables(strings, stacks, np.zeros(1, np.bool_))


def read_tables(data: Array, batches: Array, symbols: Symbols) -> tuple[Tables, Symbols]:
    """From a generation's batches. Sets `broken_at` of those that hold bad bytes."""
    strings, stacks = (np.flatnonzero(batches["kind"] == kind) for kind in (spec.STRINGS, spec.STACKS))
    sizes = batches["end"] - batches["at"]
    tables = new_tables(int(sizes[strings].sum()), int(sizes[stacks].sum()))
    for index in (*strings, *stacks):
        batch = batches[index]
        size = int(sizes[index])
        if batch["kind"] == spec.STRINGS:
            symbols = with_room_for_symbols(symbols, strings=size // 3, string_bytes=size)
        else:
            symbols = with_room_for_symbols(symbols, stacks=size // 3, frames=size // 4)
        if (stop := _read_entries(data, batch["at"], batch["end"], symbols, tables)) < batch["end"]:
            batch["broken_at"] = stop
    return tables, symbols


def restore_first_strings(tables: Tables, symbols: Symbols) -> Symbols:
    if not tables.strings[1]:
        for identifier, text in enumerate(spec.FIRST_STRINGS, 1):
            symbols, number = with_string(symbols, text)
            tables.strings[identifier] = tables.strings[identifier] or number + 1
    return symbols


@helper
def _look_up(table: Int32, identifier: int, misses: Bools) -> int:
    if 0 <= identifier < len(table) and table[identifier]:
        return table[identifier] - 1
    misses[0] = True
    return UNKNOWN


@helper
def string_number(tables: Tables, identifier: int) -> int:
    return _look_up(tables.strings, identifier, tables.misses)


@helper
def stack_number(tables: Tables, identifier: int) -> int:
    return _look_up(tables.stacks, identifier, tables.misses)


@helper
def read_string(data: UInt8, at: int, end: int, symbols: Symbols, tables: Tables) -> int:
    """An ID, a length and the text. Returns the position after it, which is past `end` if it is bad."""
    identifier, at = read_varint(data, at, end)
    size, at = read_varint(data, at, end)
    if not 0 <= size <= end - at:
        return end + 1
    if 0 < identifier < len(tables.strings):
        tables.strings[identifier] = intern(symbols.strings, data, at, size) + 1
    return at + size


@helper
def read_stack(data: UInt8, at: int, end: int, symbols: Symbols, tables: Tables) -> int:
    """An ID, a depth and the frames, as for `read_string`. Drops the runtime's frames under a goroutine's own."""
    identifier, at = read_varint(data, at, end)
    depth, at = read_varint(data, at, end)
    if not 0 <= depth <= MAX_STACK_DEPTH:
        return end + 1
    kept = 0
    for index in range(depth):
        address, at = read_varint(data, at, end)
        function, at = read_varint(data, at, end)
        file, at = read_varint(data, at, end)
        line, at = read_varint(data, at, end)
        if at > end:
            return at
        function = string_number(tables, function)
        file = string_number(tables, file)
        symbols.stack_frames[index] = intern_frame(symbols, function, file, line, address)
        if not index or (function != _GOEXIT and function != _RUNTIME_MAIN):
            kept = index + 1
    if at <= end and 0 < identifier < len(tables.stacks):
        tables.stacks[identifier] = intern_stack(symbols, kept) + 1
    return at


@kernel
def _read_entries(data: UInt8, at: int, end: int, symbols: Symbols, tables: Tables) -> int:
    """Reads a batch of strings or stacks. Returns where it stopped."""
    entry = data[at] + 1
    at += 1
    while at < end and data[at] == entry:
        if entry == spec.STRING:
            after = read_string(data, at + 1, end, symbols, tables)
        else:
            after = read_stack(data, at + 1, end, symbols, tables)
        if after > end:
            break
        at = after
    return at
