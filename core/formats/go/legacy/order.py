"""Merges the processors' events of Go 1.11 to 1.21 by each goroutine's sequence numbers, and translates them.

A processor's party holds its thread and goroutine, and `has_blocked` once a syscall has taken that thread away.
A goroutine's holds its entry stack, and in a syscall its thread.
"""

from typing import Annotated, NamedTuple

from glviewer.core.base.arrays import Array, Int32, Int64, Record, UInt8, UInt32, record_type
from glviewer.core.base.jit import helper, kernel
from glviewer.core.formats.go import spec as modern
from glviewer.core.formats.go.events import GC_ROW, NOBODY
from glviewer.core.formats.go.legacy import spec
from glviewer.core.formats.go.legacy.wire import BATCH, read_event
from glviewer.core.formats.go.merge import (
    CURSOR,
    MAX_EVENTS_PER_STEP,
    Scheduler,
    add_sample,
    new_event,
    next_place,
    requeue,
    row_of,
    time_of,
)
from glviewer.core.formats.go.tables import stack_number, string_number
from glviewer.core.formats.go.varint import read_varint
from glviewer.core.model.id_table import number_of
from glviewer.core.model.interner import Interner, intern

PASS = record_type(
    until="i8",  # The merge pauses at this time, once the preamble is over.
    preamble="i8",  # the processor that is still listing the goroutines older than the trace, or -1
    next_exit="i8",
    latest_ticks="i8",
    late="i8",  # events whose timestamp is before that of one they must follow
    first_late="i8",
    last_late="i8",
    most_late="i8",
    untimed="i8",  # events whose timestamp lies outside the trace
    is_paused="?",
)
FIRST_STW_NAME = 64


class Streams(NamedTuple):
    batches: Annotated[Array, BATCH]  # by processor
    cursors: Annotated[Array, CURSOR]
    heap: UInt32
    exits: Annotated[Int64, "2D"]  # [exit, (goroutine, sequence, ticks)], by ticks
    names: Int32  # the string of each kind's reason, and from FIRST_STW_NAME on of each stop of the world
    state: Annotated[Array, PASS]  # one


@kernel
def merge_processors(data: UInt8, streams: Streams, scheduler: Scheduler) -> None:
    clock, state, cursors, heap = scheduler.clock[0], streams.state[0], streams.cursors, streams.heap
    for _ in range(len(scheduler.events)):
        if not clock["streams"] or clock["written"] + MAX_EVENTS_PER_STEP > len(scheduler.events):
            return
        place = next_place(clock, cursors, heap, _is_ready, (scheduler.parties, state))
        if place < 0:
            return
        cursor = cursors[heap[place]]
        if cursor["kind"]:
            # An exit is written when its goroutine next runs, but carries the time when it really happened.
            waiting = state["next_exit"]
            is_exit = waiting < len(streams.exits) and streams.exits[waiting, 2] < cursor["ticks"]
            time = time_of(clock, streams.exits[waiting, 2] if is_exit else cursor["ticks"])
            if time >= state["until"] and state["preamble"] < 0:
                state["is_paused"] = True
                return
            if is_exit:
                _exit_syscall(scheduler, streams, time)
                continue
            _advance_time(clock, state, cursor["ticks"], time)
            _apply(data, scheduler, streams, cursor)
        _decode_next(data, scheduler, streams, cursor)
        requeue(clock, cursors, heap, place)


@helper
def _decode_next(data: UInt8, scheduler: Scheduler, streams: Streams, cursor: Record) -> None:
    clock = scheduler.clock[0]
    while True:
        at = cursor["at"]
        if at < cursor["end"]:
            delta, cursor["at"] = read_event(data, at, len(data), cursor)
            if spec.IS_TIMED[data[at]]:
                break
        elif cursor["batch"] == cursor["last_batch"]:
            cursor["kind"] = 0
            return
        else:
            cursor["batch"] += 1
            batch = streams.batches[cursor["batch"]]
            cursor["at"], cursor["end"], cursor["raw_ticks"] = batch["at"], batch["end"], batch["ticks"]
            if batch["follows_loss"]:
                scheduler.parties[cursor["owner"]]["goroutine"] = NOBODY
    kind = cursor["kind"] = data[at] & spec.KIND_MASK
    cursor["subject"] = number_of(scheduler.rows, modern.GOROUTINE, cursor["a"]) if spec.NAMES_GOROUTINE[kind] else 0
    # Deltas are negative when a thread moves to a core whose clock is behind.
    cursor["raw_ticks"] += delta
    if 2 * clock["first_tick"] - clock["last_tick"] <= cursor["raw_ticks"] <= clock["last_tick"]:
        cursor["ticks"] = cursor["raw_ticks"]
    else:
        streams.state[0]["untimed"] += 1
        cursor["ticks"] += delta if 0 <= delta <= clock["last_tick"] - cursor["ticks"] else 0


@helper
def _is_ready(context: tuple[Array, Record], cursor: Record) -> bool:
    parties, state = context
    kind, subject = cursor["kind"], parties[cursor["subject"]]
    if kind and state["preamble"] >= 0:
        return cursor["owner"] == state["preamble"]
    if not spec.HAS_SEQUENCE[kind]:
        return kind != spec.GC_START or parties[GC_ROW]["sequence"] == cursor["a"]
    if subject["sequence"] != cursor["b"]:
        return False
    if kind == spec.SYSCALL_EXIT:
        return subject["has_blocked"]
    if kind == spec.GO_UNBLOCK:
        return subject["status"] == modern.WAITING
    # Go 1.21 writes no syscall exit before a goroutine's first cgo callback.
    return subject["status"] == modern.RUNNABLE or subject["has_blocked"]


@helper
def _advance_time(clock: Record, state: Record, ticks: int, time: int) -> None:
    if ticks < state["latest_ticks"]:
        state["first_late"] = min(state["first_late"], time) if state["late"] else time
        state["last_late"], state["most_late"] = clock["now"], max(state["most_late"], clock["now"] - time)
        state["late"] += 1
    state["latest_ticks"] = max(state["latest_ticks"], ticks)
    clock["now"] = max(clock["now"], time)


@helper
def _exit_syscall(scheduler: Scheduler, streams: Streams, time: int) -> None:
    index, clock = streams.state[0]["next_exit"], scheduler.clock[0]
    streams.state[0]["next_exit"] += 1
    row = number_of(scheduler.rows, modern.GOROUTINE, streams.exits[index, 0])
    goroutine = scheduler.parties[row]
    if goroutine["status"] == modern.IN_SYSCALL and goroutine["sequence"] == streams.exits[index, 1]:
        goroutine["status"] = modern.RUNNABLE
        clock["now"] = max(clock["now"], time)
        new_event(scheduler, modern.SYSCALL_END_BLOCKED, NOBODY, NOBODY, row, NOBODY)


@helper
def _event_on(scheduler: Scheduler, kind: int, cursor: Record) -> Record:
    processor = scheduler.parties[cursor["owner"]]
    return new_event(scheduler, kind, processor["thread"], cursor["owner"], processor["goroutine"], cursor["subject"])


@helper
def _apply(data: UInt8, scheduler: Scheduler, streams: Streams, cursor: Record) -> None:
    """Let the cursor's event happen. It trusts the event over the state, so that damage heals."""
    kind, processor, state = cursor["kind"], scheduler.parties[cursor["owner"]], streams.state[0]
    ordered = spec.ORDERED_KIND[kind]
    if state["preamble"] >= 0 and (ordered == modern.GO_START or cursor["owner"] != state["preamble"]):
        state["preamble"] = -1
    if not ordered:
        if kind == spec.SYSCALL_BLOCK:
            scheduler.parties[processor["goroutine"]]["has_blocked"], processor["goroutine"] = True, NOBODY
            processor["has_blocked"] = True
        return
    event = _event_on(scheduler, ordered, cursor)
    place = spec.STACK_ARGUMENT[kind]
    if place:
        stack = cursor["a"] if place == 1 else cursor["b"] if place == 2 else cursor["c"] if place == 3 else cursor["d"]
        event["stack"] = stack_number(scheduler.tables, stack)
    event["value"], event["extra"] = cursor["a"], cursor["b"]
    if spec.NAMES_GOROUTINE[kind]:
        _apply_to_subject(scheduler, cursor, event)
    elif ordered == modern.GO_BLOCK or ordered == modern.GO_STOP or ordered == modern.GO_DESTROY:
        status = modern.WAITING if ordered == modern.GO_BLOCK else modern.RUNNABLE if ordered == modern.GO_STOP else 0
        scheduler.parties[processor["goroutine"]]["status"], processor["goroutine"] = status, NOBODY
        event["name"] = streams.names[kind]
    elif kind == spec.SYSCALL:
        _apply_syscall(data, scheduler, streams, cursor)
    elif kind == spec.PROC_START or kind == spec.PROC_STOP:
        thread = row_of(scheduler.rows, modern.THREAD, cursor["a"] if kind == spec.PROC_START else modern.NO_ID)
        event["subject"], event["thread"], processor["thread"] = cursor["owner"], thread, thread
        processor["has_blocked"] = False
    elif kind == spec.GC_START:
        scheduler.parties[GC_ROW]["sequence"] = cursor["a"] + 1
    elif kind == spec.STW_START and 0 <= cursor["a"] < len(streams.names) - FIRST_STW_NAME:
        event["name"] = streams.names[FIRST_STW_NAME + cursor["a"]]
    elif kind >= spec.TASK_CREATE and kind != spec.TASK_END:
        event["name"] = string_number(scheduler.tables, cursor["b"] if kind == spec.LOG else cursor["c"])
        if kind == spec.LOG:
            event["extra"] = cursor["d"]  # for `intern_messages`
        elif kind == spec.REGION and cursor["b"]:
            event["kind"] = modern.REGION_END


@helper
def _apply_to_subject(scheduler: Scheduler, cursor: Record, event: Record) -> None:
    """A goroutine's `sequence` is the one that its next event will have."""
    kind, goroutine, ordered = cursor["kind"], scheduler.parties[cursor["subject"]], event["kind"]
    goroutine["sequence"] = (cursor["b"] if spec.HAS_SEQUENCE[kind] else goroutine["sequence"]) + 1
    status = modern.RUNNABLE
    if ordered == modern.GO_START:
        status, scheduler.parties[cursor["owner"]]["goroutine"] = modern.RUNNING, cursor["subject"]
        if kind == spec.GO_START_LABEL:
            _event_on(scheduler, modern.GO_LABEL, cursor)["name"] = string_number(scheduler.tables, cursor["c"])
    elif ordered == modern.GO_CREATE:
        goroutine["sequence"] = 1
        goroutine["stack"] = stack_number(scheduler.tables, cursor["b"])
        event["value"], event["extra"] = status, goroutine["stack"]
    elif ordered == modern.GO_STATUS:
        # After the preamble, this is the goroutine made ready for cgo callbacks from a thread that Go did not start.
        status = modern.WAITING if kind == spec.GO_WAITING else modern.IN_SYSCALL
        event["value"], event["extra"], event["thread"], goroutine["thread"] = status, event["time"], NOBODY, NOBODY
    elif ordered == modern.SYSCALL_END_BLOCKED:
        event["goroutine"] = cursor["subject"]
        scheduler.clock[0]["written"] -= goroutine["status"] == status  # `_exit_syscall` has written it.
        _take_processor(scheduler, cursor, goroutine["thread"])
    goroutine["status"] = status
    goroutine["has_blocked"] = status == modern.IN_SYSCALL


@helper
def _take_processor(scheduler: Scheduler, cursor: Record, thread: int) -> None:
    """A thread that leaves a syscall may take the processor from another that is in one, which no event tells.

    `thread` is NOBODY if the syscall is older than the trace, or a callback's thread is not Go's own.
    """
    processor = scheduler.parties[cursor["owner"]]
    if processor["has_blocked"] and thread != processor["thread"]:
        _event_on(scheduler, modern.PROC_STOP, cursor)["subject"] = cursor["owner"]
        processor["thread"] = thread
        _event_on(scheduler, modern.PROC_START, cursor)["subject"] = cursor["owner"]
    processor["has_blocked"] = False


@helper
def _apply_syscall(data: UInt8, scheduler: Scheduler, streams: Streams, cursor: Record) -> None:
    """Only a syscall that goes on to block has an end in the trace. As in Go's reader, the others last 1 ns."""
    following, processor = 0, scheduler.parties[cursor["owner"]]
    if cursor["at"] < cursor["end"]:
        following = data[cursor["at"]]
    elif cursor["batch"] < cursor["last_batch"]:
        following = streams.batches[cursor["batch"] + 1]["first_kind"]
    if following == spec.SYSCALL_BLOCK:
        goroutine = scheduler.parties[processor["goroutine"]]
        goroutine["status"], goroutine["thread"] = modern.IN_SYSCALL, processor["thread"]
    else:
        scheduler.clock[0]["now"] += 1
        _event_on(scheduler, modern.SYSCALL_END, cursor)


@kernel
def intern_messages(data: UInt8, positions: Int64, strings: Interner, is_counting: bool) -> int:
    """Replace the position of each log message by its string, or only count their bytes."""
    total = 0
    for index in range(len(positions)):
        size, at = read_varint(data, positions[index], len(data))
        total += size
        if not is_counting:
            positions[index] = intern(strings, data, at, size)
    return total


@kernel
def add_samples(samples: Annotated[Int64, "2D"], scheduler: Scheduler) -> None:
    """Each is its ticks, processor, goroutine and stack."""
    for index in range(len(samples)):
        add_sample(scheduler, samples[index, 0], modern.NO_ID, samples[index, 1], samples[index, 2], samples[index, 3])
