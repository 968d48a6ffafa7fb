"""Ordered events: what the reader of each Go format hands to `build`, a chunk at a time.

`kind` is from `spec`. `thread`, `processor` and `goroutine` are where the event happened, as provisional rows or
NOBODY. Strings and stacks have the trace's numbers. Times never run backwards, except those of CPU samples.

    kind                            further fields
    PROC_START, PROC_STOP           subject
    PROC_STATUS                     subject; value: whether it is running
    GO_CREATE                       subject; value: its status; extra: the stack of its entry function; stack
    GO_STATUS                       subject; value: its status; extra: since when, at the earliest; stack;
                                    `thread` and `processor` are the subject's
    LOST                            subject: a goroutine or band whose end was lost; value: when it was last known;
                                    extra: if not 0, it may go on after a gap that ends then
    GO_START, ASSIST_ACTIVE         subject
    GO_UNBLOCK                      subject; stack
    GO_STOP, GO_BLOCK, STW_BEGIN    name: the reason; stack
    GO_SWITCH                       none: the goroutine waits, having handed over to a coroutine
    SYSCALL_BEGIN, GC_BEGIN, SWEEP_BEGIN, ASSIST_BEGIN, CPU_SAMPLE      stack
    SWEEP_END                       value: bytes swept; extra: bytes reclaimed
    PROCS_CHANGE, HEAP_ALLOC, HEAP_GOAL     value
    GO_LABEL                        name
    TASK_BEGIN                      value: task ID; extra: its parent's, or 0; name; stack
    TASK_END                        value: task ID
    REGION_BEGIN, REGION_END        value: task ID or 0; name; stack
    LOG                             value: task ID or 0; name: the category; extra: the message; stack
    GO_DESTROY, SYSCALL_END, SYSCALL_END_BLOCKED, STW_END, GC_ACTIVE, GC_END, SWEEP_ACTIVE, ASSIST_END     none
"""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, record_type
from glviewer.core.formats.go import spec
from glviewer.core.model.id_table import IdTable, new_id_table, numbers_of

# Rows are unsigned here and in the readers' other records, which spares each index a check for below 0.
EVENT = record_type(
    time="i8",
    value="i8",
    extra="i8",
    thread="u4",
    processor="u4",
    goroutine="u4",
    subject="u4",
    stack="u4",
    name="u4",
    kind="u1",
)
NOBODY, GC_ROW, STW_ROW = range(3)  # Provisional rows that every trace has. NOBODY is never shown.
LOST = spec.GO_DESTROY_SYSCALL  # That kind is handed over as GO_DESTROY, so its number is free.
UNKNOWN = 1  # The string, and the stack of one frame, that stand in for those that a damaged file lacks.
CHUNK_EVENTS = 1 << 16  # 3.5 MB: it stays in the cache while the other core reads it
CHUNKS_IN_FLIGHT = 3  # A chunk's memory may be reused once this many later ones have been yielded.


class Chunk(NamedTuple):
    events: Array
    rows: int  # no fewer than the provisional rows so far
    strings: int
    fraction: float  # of the input


def new_row_table() -> IdTable:
    table = new_id_table()
    for kind in (spec.NO_KIND, spec.GC_KIND, spec.STW_KIND):
        table = numbers_of(table, kind, np.zeros(1, np.int64))[0]
    return table
