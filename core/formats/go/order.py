"""Go's ordering rules: when a thread's next event may happen, and what it does to the scheduler.

Clocks differ between cores, so timestamps only suggest an order. The sequence numbers of goroutines, processors and
the collector decide it.
"""

from glviewer.core.base.arrays import Record
from glviewer.core.base.jit import helper
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.events import GC_ROW, NOBODY
from glviewer.core.formats.go.merge import Scheduler, new_event, row_of
from glviewer.core.formats.go.tables import Tables, stack_number, string_number


@helper
def is_ready(scheduler: Scheduler, cursor: Record) -> bool:
    kind, subject = cursor["kind"], scheduler.parties[cursor["subject"]]
    # Sequence numbers start again in each generation, at the party's status event.
    follows = subject["generation"] == scheduler.clock[0]["generation"] and subject["sequence"] + 1 == cursor["b"]
    if kind == spec.GO_START:
        return follows and subject["status"] == spec.RUNNABLE
    if kind in (spec.GO_UNBLOCK, spec.GO_SWITCH, spec.GO_SWITCH_DESTROY):
        return follows and subject["status"] == spec.WAITING
    held = scheduler.parties[cursor["owner"]]["processor"]
    if kind == spec.PROC_START:
        return follows and subject["status"] == spec.PROC_IDLE and held == NOBODY
    if kind == spec.PROC_STEAL:
        return follows and subject["status"] >= spec.PROC_IN_SYSCALL
    if kind == spec.SYSCALL_END_BLOCKED:
        return held == NOBODY or scheduler.parties[held]["status"] != spec.PROC_IN_SYSCALL
    if kind in (spec.GO_CREATE_SYSCALL, spec.GO_CREATE):
        return subject["status"] == 0  # cgo callbacks reuse IDs, so the last holder must have ended.
    if spec.GC_ACTIVE <= kind <= spec.GC_END:
        collector = scheduler.parties[GC_ROW]
        return collector["sequence"] + 1 == cursor["a"] if collector["status"] else kind != spec.GC_END
    return True


@helper
def _next_event(scheduler: Scheduler, kind: int, thread: int, subject: int) -> Record:
    """A new event, now, in the thread's present context."""
    context = scheduler.parties[thread]
    return new_event(scheduler, kind, thread, context["processor"], context["goroutine"], subject)


@helper
def _advance(scheduler: Scheduler, row: int, status: int, sequence: int) -> None:
    party = scheduler.parties[row]
    party["status"], party["sequence"], party["generation"] = status, sequence, scheduler.clock[0]["generation"]


@helper
def _leave(scheduler: Scheduler, thread: Record, status: int) -> None:
    scheduler.parties[thread["goroutine"]]["status"] = status
    thread["goroutine"] = NOBODY


@helper
def apply(scheduler: Scheduler, cursor: Record) -> None:
    """Let the cursor's event happen. It trusts the event over the state, so that damage heals."""
    kind, tables, thread = cursor["kind"], scheduler.tables, scheduler.parties[cursor["owner"]]
    event = _next_event(scheduler, kind, cursor["owner"], cursor["subject"])
    if kind == spec.GO_START:
        _advance(scheduler, cursor["subject"], spec.RUNNING, cursor["b"])
        thread["goroutine"] = cursor["subject"]
    elif kind == spec.GO_UNBLOCK:
        _advance(scheduler, cursor["subject"], spec.RUNNABLE, cursor["b"])
        event["stack"] = stack_number(tables, cursor["c"])
    elif kind in (spec.GO_BLOCK, spec.GO_STOP):
        _leave(scheduler, thread, spec.WAITING if kind == spec.GO_BLOCK else spec.RUNNABLE)
        event["name"] = string_number(tables, cursor["a"])
        event["stack"] = stack_number(tables, cursor["b"])
    elif spec.PROC_START <= kind <= spec.PROC_STATUS:
        _apply_to_processor(scheduler, cursor, event)
    elif spec.SYSCALL_BEGIN <= kind <= spec.SYSCALL_END_BLOCKED:
        _apply_syscall(scheduler, cursor, event)
    elif kind in (spec.GO_STATUS, spec.GO_STATUS_STACK):
        _apply_status(scheduler, cursor, event)
    elif spec.GO_CREATE <= kind <= spec.GO_DESTROY_SYSCALL or kind >= spec.GO_SWITCH:
        _apply_to_lifetime(scheduler, cursor, event)
    else:
        if spec.GC_ACTIVE <= kind <= spec.GC_END:
            _advance(scheduler, GC_ROW, 1, cursor["a"])
        _copy_arguments(tables, cursor, event)


@helper
def _apply_to_processor(scheduler: Scheduler, cursor: Record, event: Record) -> None:
    kind, row, thread = cursor["kind"], cursor["subject"], scheduler.parties[cursor["owner"]]
    known = scheduler.parties[row]["status"]
    if kind == spec.PROC_START:
        _advance(scheduler, row, spec.PROC_RUNNING, cursor["b"])
        thread["processor"] = row
    elif kind == spec.PROC_STOP:
        event["subject"] = thread["processor"]
        scheduler.parties[thread["processor"]]["status"] = spec.PROC_IDLE
        thread["processor"] = NOBODY
    elif kind == spec.PROC_STEAL:
        event["kind"] = spec.PROC_STOP
        _advance(scheduler, row, spec.PROC_IDLE, cursor["b"])
        victim = scheduler.parties[row_of(scheduler.rows, spec.THREAD, cursor["c"])]
        if known != spec.PROC_ABANDONED and victim["processor"] == row:
            victim["processor"] = NOBODY
    else:
        status = cursor["b"]
        if status in (spec.PROC_RUNNING, spec.PROC_IN_SYSCALL):
            thread["processor"] = row
        elif status == spec.PROC_ABANDONED and known == spec.PROC_IN_SYSCALL:
            status = spec.PROC_IN_SYSCALL  # The runtime forgot which thread holds it, but we know.
        _advance(scheduler, row, status, 0)
        event["value"] = status in (spec.PROC_RUNNING, spec.PROC_IN_SYSCALL)


@helper
def _apply_syscall(scheduler: Scheduler, cursor: Record, event: Record) -> None:
    thread = scheduler.parties[cursor["owner"]]
    goroutine = scheduler.parties[thread["goroutine"]]
    if cursor["kind"] == spec.SYSCALL_BEGIN:
        goroutine["status"] = spec.IN_SYSCALL
        _advance(scheduler, thread["processor"], spec.PROC_IN_SYSCALL, cursor["a"])
        event["stack"] = stack_number(scheduler.tables, cursor["b"])
    elif cursor["kind"] == spec.SYSCALL_END:
        goroutine["status"] = spec.RUNNING
        scheduler.parties[thread["processor"]]["status"] = spec.PROC_RUNNING
    else:
        _leave(scheduler, thread, spec.RUNNABLE)


@helper
def _apply_status(scheduler: Scheduler, cursor: Record, event: Record) -> None:
    status = cursor["c"] if spec.RUNNABLE <= cursor["c"] <= spec.WAITING else spec.WAITING
    _advance(scheduler, cursor["subject"], status, 0)
    if status == spec.IN_SYSCALL:
        event["thread"] = row_of(scheduler.rows, spec.THREAD, cursor["b"])  # Another thread may report it.
    if status in (spec.RUNNING, spec.IN_SYSCALL):
        scheduler.parties[event["thread"]]["goroutine"] = cursor["subject"]
    if cursor["kind"] == spec.GO_STATUS_STACK:
        event["stack"] = stack_number(scheduler.tables, cursor["d"])
    event["kind"], event["value"], event["extra"] = spec.GO_STATUS, status, scheduler.clock[0]["start"]


@helper
def _apply_to_lifetime(scheduler: Scheduler, cursor: Record, event: Record) -> None:
    kind, row, thread = cursor["kind"], cursor["subject"], scheduler.parties[cursor["owner"]]
    if kind in (spec.GO_CREATE, spec.GO_CREATE_BLOCKED):
        event["kind"] = spec.GO_CREATE
        event["value"] = spec.RUNNABLE if kind == spec.GO_CREATE else spec.WAITING
        event["extra"] = stack_number(scheduler.tables, cursor["b"])
        event["stack"] = stack_number(scheduler.tables, cursor["c"])
        _advance(scheduler, row, event["value"], 0)
    elif kind == spec.GO_CREATE_SYSCALL:
        event["kind"], event["value"], event["extra"] = spec.GO_CREATE, spec.IN_SYSCALL, 0
        _advance(scheduler, row, spec.IN_SYSCALL, 0)
        thread["goroutine"] = row
    elif kind in (spec.GO_DESTROY, spec.GO_DESTROY_SYSCALL):
        event["kind"] = spec.GO_DESTROY
        _leave(scheduler, thread, 0)
        if kind == spec.GO_DESTROY_SYSCALL and thread["processor"] != NOBODY:
            _next_event(scheduler, spec.PROC_STOP, cursor["owner"], thread["processor"])
            scheduler.parties[thread["processor"]]["status"] = spec.PROC_ABANDONED
            thread["processor"] = NOBODY
    else:
        # A coroutine switch wakes the other side, blocks or ends this one, and starts the other, all at once.
        event["kind"] = spec.GO_UNBLOCK
        _next_event(scheduler, kind if kind == spec.GO_SWITCH else spec.GO_DESTROY, cursor["owner"], NOBODY)
        _leave(scheduler, thread, spec.WAITING if kind == spec.GO_SWITCH else 0)
        _next_event(scheduler, spec.GO_START, cursor["owner"], row)
        _advance(scheduler, row, spec.RUNNING, cursor["b"])
        thread["goroutine"] = row


@helper
def _copy_arguments(tables: Tables, cursor: Record, event: Record) -> None:
    kind = cursor["kind"]
    event["value"], event["extra"] = cursor["a"], cursor["b"]
    name = stack = 0
    if kind == spec.TASK_BEGIN:
        name, stack = cursor["c"], cursor["d"]
    elif kind in (spec.REGION_BEGIN, spec.REGION_END):
        name, stack = cursor["b"], cursor["c"]
    elif kind == spec.LOG:
        name, stack = cursor["b"], cursor["d"]
        event["extra"] = string_number(tables, cursor["c"])
    elif kind == spec.STW_BEGIN:
        name, stack = cursor["a"], cursor["b"]
    elif kind == spec.GO_LABEL:
        name = cursor["a"]
    elif kind == spec.GC_BEGIN:
        stack = cursor["b"]
    elif kind in (spec.SWEEP_BEGIN, spec.ASSIST_BEGIN):
        stack = cursor["a"]
    event["name"] = string_number(tables, name)
    event["stack"] = stack_number(tables, stack)
