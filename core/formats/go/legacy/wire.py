"""Reads single events of Go 1.11 to 1.21, and the records that lie scattered among them."""

from typing import Annotated

from glviewer.core.base.arrays import Array, Int64, Record, UInt8, record_type
from glviewer.core.base.jit import helper, kernel
from glviewer.core.formats.go.legacy import spec
from glviewer.core.formats.go.merge import CURSOR
from glviewer.core.formats.go.tables import Tables, read_stack, read_string
from glviewer.core.formats.go.varint import read_up_to_four, read_varint
from glviewer.core.model.interner import Symbols

# The events lie from `at` to `end`. `ticks` is the header's; `first_ticks` and `last_ticks` are those of its events.
BATCH = record_type(
    **dict.fromkeys(("processor", "ticks", "first_ticks", "last_ticks", "at", "end", "events", "first_kind"), "i8"),
    **dict.fromkeys(("rate", "notes", "string_bytes", "stack_bytes", "logs"), "i8"),
    has_preamble="?",  # It lists the goroutines that are older than the trace.
    follows_loss="?",
)


@helper
def read_event(data: UInt8, at: int, end: int, cursor: Record) -> tuple[int, int]:
    """Fill the cursor's arguments. Returns the first varint and the position after, which is past `end` if it is bad.

    The position of a log's message goes to `d`.
    """
    byte = data[at]
    count, stop = spec.ARGUMENT_COUNT[byte], end
    at += 1
    if byte >= spec.LENGTH_FIRST:
        size, at = read_varint(data, at, end)
        if not 0 < size <= min(end - at, spec.MAX_EVENT_SIZE):
            return 0, end + 1
        stop = at + size
    first, at = read_varint(data, at, stop)
    at = read_up_to_four(data, at, stop, count, cursor)
    kind = byte & spec.KIND_MASK
    if kind == spec.STACK and at <= stop and 0 <= cursor["a"] <= (stop - at) >> 2:
        at = stop
    if count < 0 or at > stop or (byte >= spec.LENGTH_FIRST and at != stop):
        return 0, end + 1
    if kind == spec.STRING or kind == spec.LOG:
        cursor["d"] = at
        size, at = read_varint(data, at, end)
        at = at + size if 0 <= size <= min(end - at, spec.MAX_EVENT_SIZE) else end + 1
    return first, at


@kernel
def walk_batch(
    data: UInt8, stop: int, batches: Annotated[Array, BATCH], cursors: Annotated[Array, CURSOR], notes: Int64
) -> None:
    """Describe `batches[0]`, given its `at` and `ticks`. It ends at `stop`, the next batch or a bad byte.

    `notes` gets the position of each string, stack, CPU sample and syscall exit.
    """
    batch, cursor = batches[0], cursors[0]
    at, ticks, events, noted = batch["at"], batch["ticks"], 0, 0
    while at < stop and noted < len(notes):
        first, after = read_event(data, at, len(data), cursor)
        if after > len(data):
            break
        kind = data[at] & spec.KIND_MASK
        if spec.IS_TIMED[data[at]]:
            ticks += first
            if not events:
                batch["first_ticks"], batch["first_kind"] = ticks, kind
            events += 1
        if kind >= spec.SYSCALL_EXIT or kind <= spec.STACK:
            if kind == spec.STRING or kind == spec.STACK or kind == spec.CPU_SAMPLE or kind == spec.SYSCALL_EXIT:
                notes[noted] = at
                noted += 1
            batch["string_bytes"] += after - at if kind == spec.STRING else 0
            batch["stack_bytes"] += after - at if kind == spec.STACK else 0
            batch["logs"] += kind == spec.LOG
            batch["has_preamble"] |= kind == spec.GO_WAITING and batch["first_kind"] == spec.GO_CREATE
            batch["rate"] = first if kind == spec.FREQUENCY else batch["rate"]
        at = after
    batch["end"], batch["last_ticks"], batch["events"], batch["notes"] = at, ticks, events, noted


@kernel
def read_arguments(
    data: UInt8, positions: Int64, cursors: Annotated[Array, CURSOR], arguments: Annotated[Int64, "2D"]
) -> None:
    """The four arguments of each of these events."""
    cursor = cursors[0]
    for index in range(len(positions)):
        read_event(data, positions[index], len(data), cursor)
        arguments[index, 0], arguments[index, 1] = cursor["a"], cursor["b"]
        arguments[index, 2], arguments[index, 3] = cursor["c"], cursor["d"]


@kernel
def read_symbols(data: UInt8, positions: Int64, symbols: Symbols, tables: Tables) -> None:
    for at in positions:
        if data[at] == spec.STRING:
            read_string(data, at + 1, len(data), symbols, tables)
        else:
            size, after = read_varint(data, at + 1, len(data))
            read_stack(data, after, after + size, symbols, tables)
