"""Turns events in time order into the spans of threads, capabilities and the collector.

No sequence of events may break the model, and a payload may be shorter than its type's usual one.
"""

from glviewer.core.arrays import Array
from glviewer.core.formats.ghc import spec, states
from glviewer.core.formats.ghc.marks import add_mark
from glviewer.core.formats.ghc.tracking import (
    FIRST_GC_DETAIL,
    FLUSH_BEGIN,
    FLUSH_END,
    HEAP_DETAIL,
    LIVE_DETAIL,
    LOST,
    NOBODY,
    SPARK_EVALUATOR,
    STILL_COLLECTING,
    STILL_RUNNING,
    Build,
)
from glviewer.core.formats.ghc.wire import i64, payload_of, u16, u32
from glviewer.core.jit import helper, kernel
from glviewer.core.model.draft import add_instant, change_state
from glviewer.core.model.id_table import number_of
from glviewer.core.model.interner import intern
from glviewer.core.model.vocabulary import CUT_END, CUT_START, GAP, NO_ROW, WOKEN, InstantKind

MAX_CHANGES_PER_EVENT = 4
MAX_INSTANTS_PER_EVENT = 5
_ABOUT_A_THREAD = (
    spec.RUN_THREAD,
    spec.STOP_THREAD,
    spec.WAKE_THREAD,
    spec.CREATE_THREAD,
    spec.THREAD_RUNNABLE,
    spec.THREAD_LABEL,
    spec.CREATE_SPARK_THREAD,
    STILL_RUNNING,
)


@kernel
def build_spans(times: Array, offsets: Array, kinds: Array, capabilities: Array, build: Build) -> None:
    number, capability = spec.NO_CAPABILITY, NOBODY
    for event in range(len(times)):
        time, kind = times[event], kinds[event]
        if capabilities[event] != number:
            number = capabilities[event]
            capability = NOBODY if number == spec.NO_CAPABILITY else number_of(build.rows, states.CAPABILITY, number)
        at, size = (0, 0) if offsets[event] < 0 else payload_of(build.data, build.sizes, offsets[event])
        changed = capability
        if kind in _ABOUT_A_THREAD:
            if size >= (6 if kind == spec.STOP_THREAD else 4):
                _update_thread(build, kind, time, capability, at, size)
        elif kind in (spec.GC_STATISTICS, spec.HEAP_LIVE, spec.HEAP_SIZE):
            _describe_cycle(build, kind, time, at, size)
        elif spec.MARK_BEGIN <= kind <= spec.SWEEP_END:
            _update_concurrent_collector(build, kind, time)
        elif kind <= spec.REQUEST_PARALLEL_GC or spec.GC_IDLE <= kind <= spec.GC_DONE:
            if capability != NOBODY:
                _update_capability(build, kind, time, capability)
        else:
            changed = add_mark(build, kind, time, capability, at, size)
        if changed != NOBODY:
            _show_capability(build, changed, time, kind in (STILL_RUNNING, STILL_COLLECTING))


@kernel
def begin_showing(build: Build) -> None:
    """Open a span for everything that is under way as the range to load begins."""
    totals = build.totals[0]
    totals["showing"] = True
    for row in range(build.rows.used[0]):
        now = build.tracked[row]
        if now["state"] != GAP:
            link = NO_ROW if now["link"] == NOBODY or now["state"] == states.RUNNABLE else now["link"]
            change_state(build.sink, row, totals["start"], now["state"], 0, link, CUT_START, NO_ROW)
    if totals["collectors"]:
        totals["cycle_start"], totals["cycle_flags"] = totals["start"], CUT_START
    else:
        totals["cycle_state"] = GAP


@helper
def _enter(build: Build, row: int, time: int, state: int, link: int, flags: int) -> None:
    now = build.tracked[row]
    if now["state"] != state or now["link"] != link:
        now["state"], now["link"] = state, link
        if build.totals[0]["showing"]:
            change_state(build.sink, row, time, state, 0, NO_ROW if link == NOBODY else link, flags, NO_ROW)


@helper
def _show_capability(build: Build, row: int, time: int, began_earlier: bool) -> None:
    """A flush hides a collection, which hides a thread."""
    capability = build.tracked[row]
    state, link = GAP, capability["partner"]
    if capability["collecting"]:
        state, link = states.FLUSH_IN_GC if capability["flushes"] else capability["collecting"], NOBODY
    elif link != NOBODY:
        state = states.FLUSH_IN_RUN if capability["flushes"] else states.RUNNING
    elif capability["flushes"]:
        state = states.FLUSH
    elif capability["sampled"] and not build.totals[0]["has_runs"]:
        state = states.SAMPLED
    flags = CUT_START if began_earlier else 0
    _enter(build, row, time, state, link, flags)
    thread = capability["partner"]
    if thread != NOBODY and build.tracked[thread]["partner"] == row:
        _enter(build, thread, time, states.HELD if capability["flushes"] else states.RUNNING, row, flags)


@helper
def _vacate(build: Build, capability: int, time: int) -> None:
    """If its thread is still there, the event that stopped it is missing."""
    thread = build.tracked[capability]["partner"]
    build.tracked[capability]["partner"] = NOBODY
    if thread != NOBODY and build.tracked[thread]["partner"] == capability:
        build.tracked[thread]["partner"] = NOBODY
        _enter(build, thread, time, states.UNKNOWN, NOBODY, 0)


@helper
def _update_thread(build: Build, kind: int, time: int, capability: int, at: int, size: int) -> None:
    row = number_of(build.rows, states.THREAD, u32(build.data, at))
    thread, drafted, current = build.tracked[row], build.sink.rows[row], build.tracked[capability]["partner"]
    is_new, state, link, flags = not thread["seen"], -1, NOBODY, 0
    if kind == spec.THREAD_LABEL:
        drafted["name"] = intern(build.symbols.strings, build.data, at + 4, size - 4)
        return
    thread["seen"] = True
    if kind in (spec.RUN_THREAD, STILL_RUNNING):
        if current != row:
            _vacate(build, capability, time)
        thread["partner"], thread["waker"] = capability, NOBODY
        if capability == NOBODY:
            state = states.RUNNING
        else:
            build.tracked[capability]["partner"] = row
    elif kind == spec.STOP_THREAD:
        # With a coarse clock, its next run on another capability may have come first.
        if thread["partner"] in (capability, NOBODY):
            thread["partner"] = NOBODY
            state = build.state_after_stop[min(u16(build.data, at + 4), len(build.state_after_stop) - 1)]
        _vacate(build, capability, time)
    elif kind == spec.CREATE_SPARK_THREAD:
        drafted["name"] = drafted["name"] or SPARK_EVALUATOR
    elif is_new or thread["state"] >= states.BLOCKED or thread["state"] == states.UNKNOWN:
        state = states.RUNNABLE
        if kind != spec.THREAD_RUNNABLE:
            link, flags = current if thread["waker"] == NOBODY else thread["waker"], WOKEN
        if kind == spec.CREATE_THREAD and is_new and current != NOBODY:
            drafted["creator"] = current + 1
    elif kind == spec.WAKE_THREAD and thread["partner"] not in (capability, NOBODY):
        thread["waker"] = current  # Its own capability will log the wake-up again, once it has the message.
    if state >= 0:
        _enter(build, row, time, state, link, flags)


@helper
def _update_capability(build: Build, kind: int, time: int, row: int) -> None:
    capability, totals = build.tracked[row], build.totals[0]
    if kind in (FLUSH_BEGIN, FLUSH_END):
        capability["flushes"] += 1 if kind == FLUSH_BEGIN else -1
    elif kind in (spec.REQUEST_SEQUENTIAL_GC, spec.REQUEST_PARALLEL_GC):
        totals["leaders"] += not capability["leads"]
        capability["leads"] = True
    elif kind in (spec.GC_END, LOST):
        if capability["collecting"] and capability["cycle"] == totals["cycle"]:
            totals["collectors"] -= 1
            totals["cycle_end"] = time
        totals["leaders"] -= capability["leads"]
        capability["collecting"], capability["leads"] = GAP, False
        if kind == LOST:
            _vacate(build, row, time)
    elif kind in (spec.GC_START, STILL_COLLECTING) and not capability["collecting"]:
        if not totals["collectors"] or capability["cycle"] == totals["cycle"]:
            _show_cycle(build, time, 0)
            totals["cycle"] += 1
            totals["cycle_start"], totals["cycle_state"], totals["collectors"] = time, states.GC, 0
            totals["cycle_flags"] = CUT_START if kind == STILL_COLLECTING else 0
        totals["collectors"] += 1
        capability["cycle"], capability["collecting"] = totals["cycle"], _state_around_work(build, row)
    elif capability["collecting"] and kind == spec.GC_DONE:
        capability["collecting"] = _state_around_work(build, row)
    elif capability["collecting"] and kind in (spec.GC_WORK, spec.GC_IDLE):
        capability["collecting"] = states.GC_WORK if kind == spec.GC_WORK else states.GC_IDLE


@helper
def _state_around_work(build: Build, row: int) -> int:
    """The leader prepares and tidies up while the others wait for it."""
    return states.GC_IDLE if build.totals[0]["leaders"] and not build.tracked[row]["leads"] else states.GC


@helper
def _show_cycle(build: Build, time: int, flags_if_open: int) -> None:
    """The last cycle gets its span only now, because its generation may be logged after its end."""
    totals = build.totals[0]
    if totals["showing"] and totals["cycle_state"] != GAP:
        end, flags = (time, flags_if_open) if totals["collectors"] else (totals["cycle_end"], 0)
        flags |= totals["cycle_flags"]
        change_state(build.sink, states.GC_ROW, totals["cycle_start"], totals["cycle_state"], 0, NO_ROW, flags, NO_ROW)
        change_state(build.sink, states.GC_ROW, end, GAP, 0, NO_ROW, 0, NO_ROW)
        totals["cycles_shown"] += 1


@kernel
def finish_spans(build: Build, end: int) -> None:
    _show_cycle(build, end, CUT_END)


@helper
def _describe_cycle(build: Build, kind: int, time: int, at: int, size: int) -> None:
    data, totals = build.data, build.totals[0]
    if totals["cycle_state"] == GAP or size < (34 if kind == spec.GC_STATISTICS else 12):
        return
    if kind == spec.GC_STATISTICS:
        generation = u16(data, at + 4)
        totals["cycle_state"] = states.GENERATION_0 + generation if generation < states.GENERATIONS else states.GC
    if not totals["showing"]:
        return
    time = time if totals["collectors"] else totals["cycle_end"]
    if kind != spec.GC_STATISTICS:
        name = LIVE_DETAIL if kind == spec.HEAP_LIVE else HEAP_DETAIL
        add_instant(build.sink, states.GC_ROW, time, InstantKind.DETAIL, name, 0)["value"] = i64(data, at + 4)
        return
    values = (u16(data, at + 4), i64(data, at + 6), i64(data, at + 14), i64(data, at + 22), u32(data, at + 30))
    for place, value in enumerate(values):
        add_instant(build.sink, states.GC_ROW, time, InstantKind.DETAIL, FIRST_GC_DETAIL + place, 0)["value"] = value


@helper
def _update_concurrent_collector(build: Build, kind: int, time: int) -> None:
    """Marking goes on inside the sync, which stops the program until its own end."""
    state = build.tracked[states.CONCURRENT_ROW]["state"]
    if state != states.SYNC or kind >= spec.SYNC_BEGIN:
        state = (states.MARK, GAP, states.SYNC, GAP, states.SWEEP, GAP)[kind - spec.MARK_BEGIN]
        _enter(build, states.CONCURRENT_ROW, time, state, NOBODY, 0)
