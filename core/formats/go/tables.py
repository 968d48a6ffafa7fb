"""Reads a generation's strings and stacks into the trace's, since their IDs start again in each generation."""

from typing import NamedTuple

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.varint import read_varint
from glviewer.core.jit import helper, kernel
from glviewer.core.model.interner import (
    MAX_STACK_DEPTH,
    Symbols,
    intern,
    intern_frame,
    intern_stack,
    new_symbols,
    with_room_for_symbols,
    with_string,
)

# Strings that every Go trace starts with. CPU samples keep these two roots, which the tracer's own stacks leave out.
_GOEXIT, _RUNTIME_MAIN = 1, 2
_SPARE_IDS = 1 << 12


class Tables(NamedTuple):
    """The trace's number for each of a generation's IDs."""

    strings: Array
    stacks: Array


def new_go_symbols() -> Symbols:
    return with_string(with_string(new_symbols(), "runtime.goexit")[0], "runtime.main")[0]


def read_tables(data: Array, batches: Array, symbols: Symbols) -> tuple[Tables, Symbols]:
    strings, stacks = (batches[batches["kind"] == kind] for kind in (spec.STRINGS, spec.STACKS))
    string_bytes, stack_bytes = (int((table["end"] - table["at"]).sum()) for table in (strings, stacks))
    # IDs count up from 1, and an entry takes three bytes or more: the tables' sizes bound both.
    tables = Tables(*(np.zeros(size // 3 + _SPARE_IDS, np.int32) for size in (string_bytes, stack_bytes)))
    for at, end in strings[["at", "end"]].tolist():
        symbols = with_room_for_symbols(symbols, strings=(end - at) // 3, string_bytes=end - at)
        _read_strings(data, at + 1, end, symbols, tables)
    for at, end in stacks[["at", "end"]].tolist():
        symbols = with_room_for_symbols(symbols, stacks=(end - at) // 3, frames=(end - at) // 4)
        _read_stacks(data, at + 1, end, symbols, tables)
    return tables, symbols


@helper
def look_up(table: Array, identifier: int) -> int:
    return table[identifier] if 0 <= identifier < len(table) else 0


@helper
def intern_go_stack(symbols: Symbols, depth: int) -> int:
    """`intern_stack`, without the runtime's frames under a goroutine's own function."""
    for root in (_GOEXIT, _RUNTIME_MAIN):
        if depth > 1:
            fields = symbols.frames.offsets[symbols.stack_frames[depth - 1] + 1]
            function = 0
            for byte in range(4):
                function |= int(symbols.frames.data[fields + byte]) << 8 * byte
            depth -= function == root
    return intern_stack(symbols, depth)


@kernel
def _read_strings(data: Array, at: int, end: int, symbols: Symbols, tables: Tables) -> None:
    while at < end and data[at] == spec.STRING:
        identifier, at = read_varint(data, at + 1, end)
        size, at = read_varint(data, at, end)
        if not 0 <= size <= end - at:
            return
        if 0 < identifier < len(tables.strings):
            tables.strings[identifier] = intern(symbols.strings, data, at, size)
        at += size


@kernel
def _read_stacks(data: Array, at: int, end: int, symbols: Symbols, tables: Tables) -> None:
    while at < end and data[at] == spec.STACK:
        identifier, at = read_varint(data, at + 1, end)
        depth, at = read_varint(data, at, end)
        if not 0 <= depth <= MAX_STACK_DEPTH:
            return
        for index in range(depth):
            address, at = read_varint(data, at, end)
            function, at = read_varint(data, at, end)
            file, at = read_varint(data, at, end)
            line, at = read_varint(data, at, end)
            if at > end:
                return
            function, file = look_up(tables.strings, function), look_up(tables.strings, file)
            symbols.stack_frames[index] = intern_frame(symbols, function, file, line, address)
        if 0 < identifier < len(tables.stacks):
            tables.stacks[identifier] = intern_go_stack(symbols, depth)
