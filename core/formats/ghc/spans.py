"""Turns events in time order into the spans of threads and capabilities.

No sequence of events may break the model, and a payload may be shorter than its type's usual one.
"""

from glviewer.core.base.arrays import Bools, Int32, Int64
from glviewer.core.base.jit import helper, kernel
from glviewer.core.formats.ghc import spec, states
from glviewer.core.formats.ghc.collector import (
    describe_cycle,
    leave_collection,
    note_stop,
    show_cycle,
    update_collection,
    update_concurrent_collector,
)
from glviewer.core.formats.ghc.marks import add_mark, cut_regions
from glviewer.core.formats.ghc.tracking import (
    FLUSH_BEGIN,
    FLUSH_END,
    FOUND,
    LOST,
    NOBODY,
    SPARK_EVALUATOR,
    STILL_COLLECTING,
    STILL_RUNNING,
    Build,
    enter,
    note_long_sync,
    show,
    show_capability,
)
from glviewer.core.formats.ghc.wire import payload_of, u16, u32
from glviewer.core.model.draft import change_state
from glviewer.core.model.id_table import number_of
from glviewer.core.model.interner import intern
from glviewer.core.model.vocabulary import CUT_END, CUT_START, GAP, NO_ROW, WOKEN

# With the changes that a later collection or hole makes to the thread that the event stopped.
MAX_CHANGES_PER_EVENT = 7
MAX_INSTANTS_PER_EVENT = 6
_ABOUT_A_THREAD = (
    spec.RUN_THREAD,
    spec.STOP_THREAD,
    spec.WAKE_THREAD,
    spec.CREATE_THREAD,
    spec.THREAD_RUNNABLE,
    spec.MIGRATE_THREAD,
    spec.THREAD_LABEL,
    spec.CREATE_SPARK_THREAD,
    STILL_RUNNING,
)


@kernel
def build_spans(times: Int64, offsets: Int64, kinds: Int32, capabilities: Int32, build: Build) -> None:
    number, capability = spec.NO_CAPABILITY, NOBODY
    for event in range(len(times)):
        time, kind = times[event], kinds[event]
        if capabilities[event] != number:
            number = capabilities[event]
            capability = NOBODY if number == spec.NO_CAPABILITY else number_of(build.rows, states.CAPABILITY, number)
        at, size = (0, 0) if offsets[event] < 0 else payload_of(build.data, build.sizes, offsets[event])
        changed = capability
        if kind in _ABOUT_A_THREAD:
            if size >= (6 if kind in (spec.STOP_THREAD, spec.MIGRATE_THREAD) else 4):
                _update_thread(build, kind, time, capability, number, at, size)
        elif kind in (spec.GC_STATISTICS, spec.HEAP_LIVE, spec.HEAP_SIZE):
            describe_cycle(build, kind, time, at, size)
        elif spec.MARK_BEGIN <= kind <= spec.SWEEP_END:
            update_concurrent_collector(build, kind, time)
        elif kind <= spec.REQUEST_PARALLEL_GC or spec.GC_IDLE <= kind <= spec.GC_DONE:
            if capability != NOBODY:
                _update_capability(build, kind, time, capability, number)
        else:
            changed = add_mark(build, kind, time, capability, at, size)
        if changed != NOBODY:
            show_capability(build, changed, time, kind in (STILL_RUNNING, STILL_COLLECTING))


@kernel
def begin_showing(build: Build) -> None:
    """Open a span for everything that is under way as the range to load begins."""
    totals = build.totals[0]
    totals["showing"] = True
    for row in range(build.rows.used[0]):
        now = build.tracked[row]
        if now["state"] != GAP:
            link = NO_ROW if now["link"] == NOBODY or now["state"] == states.RUNNABLE else now["link"]
            show(build, row, totals["start"], now["state"], link, CUT_START)
    if totals["under_way"]:
        totals["sync_start"] = totals["cycle_start"] = totals["start"]
        totals["cycle_flags"] = CUT_START
    else:
        totals["cycle_state"] = GAP


@kernel
def finish_spans(build: Build, end: int, needs_lane: Bools) -> None:
    show_cycle(build, end, CUT_END)
    for row in range(build.rows.used[0]):
        note_long_sync(build.sink, row, end)
        if needs_lane[row] and not build.sink.rows[row]["has_changed"]:
            change_state(build.sink, row, build.totals[0]["start"], GAP, 0, NO_ROW, 0, NO_ROW)


@helper
def _vacate(build: Build, capability: int, time: int) -> None:
    """If its thread is still there, the event that stopped it is missing."""
    thread = build.tracked[capability]["partner"]
    build.tracked[capability]["partner"] = NOBODY
    if thread != NOBODY and build.tracked[thread]["partner"] == capability:
        build.tracked[thread]["partner"] = NOBODY
        enter(build, thread, time, states.UNKNOWN, NOBODY, 0)


@helper
def _update_thread(build: Build, kind: int, time: int, capability: int, number: int, at: int, size: int) -> None:
    row = number_of(build.rows, states.THREAD, u32(build.data, at))
    thread, drafted, current = build.tracked[row], build.sink.rows[row], build.tracked[capability]["partner"]
    is_new, state, link, flags = not thread["seen"], -1, NOBODY, 0
    if kind == spec.THREAD_LABEL:
        drafted["name"] = intern(build.symbols.strings, build.data, at + 4, size - 4)
        return
    if kind == spec.CREATE_THREAD and time < build.totals[0]["first_time"]:
        return  # `cut` kept it, but not what the thread did between then and the range.
    thread["seen"] = True
    if kind in (spec.RUN_THREAD, STILL_RUNNING):
        if current != row:
            _vacate(build, capability, time)
        thread["partner"], thread["waker"], thread["home"] = capability, NOBODY, number
        if capability == NOBODY:
            state = states.RUNNING
        else:
            build.tracked[capability]["partner"], build.tracked[capability]["interrupted"] = row, NOBODY
    elif kind == spec.STOP_THREAD:
        # With a coarse clock, its next run on another capability may have come first.
        if thread["partner"] in (capability, NOBODY):
            thread["partner"], build.tracked[capability]["interrupted"] = NOBODY, row
            state = build.state_after_stop[min(u16(build.data, at + 4), len(build.state_after_stop) - 1)]
            if state == states.BLACK_HOLE and size >= 10 and u32(build.data, at + 6):
                link = number_of(build.rows, states.THREAD, u32(build.data, at + 6))  # It evaluates the thunk.
            if state == GAP:
                thread["finished"] = time
            state = note_stop(build, row, state)
        _vacate(build, capability, time)
    elif kind == spec.CREATE_SPARK_THREAD:
        drafted["name"] = drafted["name"] or SPARK_EVALUATOR
    elif is_new or thread["state"] >= states.BLOCKED or thread["state"] == states.UNKNOWN:
        state = states.RUNNABLE
        if kind not in (spec.THREAD_RUNNABLE, spec.MIGRATE_THREAD):
            link = current if thread["waker"] == NOBODY else thread["waker"]
            flags = WOKEN
        if kind == spec.CREATE_THREAD and is_new:
            drafted["creator"] = 0 if current == NOBODY else current + 1
            thread["from_outside"] = current == NOBODY
            thread["created"] = max(time, 1)
    elif kind == spec.WAKE_THREAD and thread["partner"] not in (capability, NOBODY):
        thread["waker"] = current  # Its own capability will log the wake-up again, once it has the message.
    if thread["partner"] == NOBODY:
        names_home = kind in (spec.WAKE_THREAD, spec.MIGRATE_THREAD) and size >= 6
        thread["home"] = u16(build.data, at + 4) if names_home else number
    if build.totals[0]["has_holes"]:
        exists = (thread["state"] if state < 0 else state) != GAP
        if exists and thread["partner"] == NOBODY and build.holes[thread["home"]]:
            _lose_thread(build, row, time)
            return
        if thread["lost"] or (is_new and kind != spec.CREATE_THREAD):
            thread["lost"], thread["known_since"] = False, time
    if state >= 0:
        enter(build, row, time, state, link, flags)


@helper
def _lose_thread(build: Build, row: int, time: int) -> None:
    """Only its own capability is sure to log that a thread wakes, runs or moves."""
    build.tracked[row]["lost"] = True
    enter(build, row, time, states.UNKNOWN, NOBODY, 0)
    cut_regions(build, row, time)


@helper
def _update_capability(build: Build, kind: int, time: int, row: int, number: int) -> None:
    capability = build.tracked[row]
    if kind in (FLUSH_BEGIN, FLUSH_END):
        capability["flushes"] += 1 if kind == FLUSH_BEGIN else -1
    elif kind in (LOST, FOUND):
        build.holes[number] += 1 if kind == LOST else -1
        capability["lost"] = build.holes[number] > 0
        capability["known_since"] = time
    elif kind != spec.GC_END:
        update_collection(build, kind, time, row)
    if kind == LOST:
        build.totals[0]["has_holes"] = True
        _vacate(build, row, time)
        cut_regions(build, row, time)
        for other in range(build.rows.used[0]):
            thread = build.tracked[other]
            if thread["seen"] and thread["home"] == number and thread["state"] != GAP:
                _lose_thread(build, other, time)
    if kind in (spec.GC_END, LOST):
        leave_collection(build, time, row)
