"""The kernels that read the events of Go 1.22 and later."""

from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Record, UInt8, UInt32
from glviewer.core.base.jit import helper, kernel
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.events import NOBODY
from glviewer.core.formats.go.generations import BATCH
from glviewer.core.formats.go.merge import (
    CURSOR,
    MAX_EVENTS_PER_STEP,
    Scheduler,
    add_sample,
    next_place,
    requeue,
    time_of,
)
from glviewer.core.formats.go.order import apply, is_ready
from glviewer.core.formats.go.varint import read_up_to_four, read_varint
from glviewer.core.model.id_table import IdTable, number_of


@helper
def _decode_next(data: UInt8, batches: Array, cursor: Record, rows: IdTable, clock: Record) -> None:
    """Read the thread's next event into its cursor, or kind 0. Bad bytes cost the rest of a batch."""
    while True:
        at, end = cursor["at"], cursor["end"]
        if at < end:
            kind = data[np.uint64(at)]
            count = spec.ARGUMENT_COUNT[kind]
            delta, at = read_varint(data, at + 1, end)
            at = read_up_to_four(data, at, end, count, cursor)
            if count >= 0 and at <= end and 0 <= delta <= clock["last_tick"] - cursor["ticks"]:
                named = spec.SUBJECT_KIND[kind]
                cursor["subject"] = NOBODY if named == spec.NO_KIND else number_of(rows, named, cursor["a"])
                cursor["kind"], cursor["at"] = kind, at
                cursor["ticks"] += delta
                return
            broken = batches[cursor["batch"]]
            broken["broken_at"], broken["broken_ticks"], clock["is_damaged"] = cursor["at"], cursor["ticks"], True
        if cursor["batch"] == cursor["last_batch"]:
            cursor["kind"] = 0
            return
        cursor["batch"] += 1
        batch = batches[cursor["batch"]]
        cursor["at"], cursor["end"] = batch["at"], batch["end"]
        if batch["ticks"] >= 0:
            cursor["ticks"] = batch["ticks"]


@kernel
def merge_threads(
    data: UInt8,
    batches: Annotated[Array, BATCH],
    cursors: Annotated[Array, CURSOR],
    heap: UInt32,
    scheduler: Scheduler,
) -> None:
    clock = scheduler.clock[0]
    for _ in range(len(scheduler.events)):
        if not clock["streams"] or clock["written"] + MAX_EVENTS_PER_STEP > len(scheduler.events):
            return
        place = next_place(clock, cursors, heap, is_ready, scheduler)
        if place < 0:
            return
        cursor = cursors[heap[place]]
        if 0 < cursor["kind"] < spec.FIRST_EXPERIMENTAL:
            time = time_of(clock, cursor["ticks"])
            reports_status = cursor["kind"] == spec.GO_STATUS or cursor["kind"] == spec.GO_STATUS_STACK
            if not (reports_status and time > clock["overdue"]):
                clock["now"] = max(clock["now"], time)
            apply(scheduler, cursor)
        _decode_next(data, batches, cursor, scheduler.rows, clock)
        requeue(clock, cursors, heap, place)


@kernel
def read_samples(data: UInt8, at: int, end: int, scheduler: Scheduler) -> int:
    """Returns where it stopped."""
    while at < end and data[at] == spec.CPU_SAMPLE:
        ticks, after = read_varint(data, at + 1, end)
        thread, after = read_varint(data, after, end)
        processor, after = read_varint(data, after, end)
        goroutine, after = read_varint(data, after, end)
        stack, after = read_varint(data, after, end)
        if after > end:
            break
        add_sample(scheduler, ticks, thread, processor, goroutine, stack)
        at = after
    return at
