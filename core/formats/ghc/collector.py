"""Follows garbage collections: on the capabilities, on the GC row, and in the threads that they hold up.

One capability asks for a collection and leads it. Its own start and end are what `+RTS -s` times. The others start
earlier, as each comes to a halt, and end later, as each gets going again.
"""

from glviewer.core.base.jit import helper
from glviewer.core.formats.ghc import spec, states
from glviewer.core.formats.ghc.tracking import (
    BALANCE_DETAIL,
    FIRST_GC_DETAIL,
    HEAP_DETAIL,
    LIVE_DETAIL,
    NOBODY,
    STILL_COLLECTING,
    Build,
    awaits_turn,
    enter,
    show_capability,
)
from glviewer.core.formats.ghc.wire import i64, u16, u32
from glviewer.core.model.draft import add_instant, change_state
from glviewer.core.model.vocabulary import CUT_START, GAP, NO_ROW, InstantKind

_USUAL_GENERATIONS = 2  # GHC's default


@helper
def update_collection(build: Build, kind: int, time: int, row: int) -> None:
    capability, totals = build.tracked[row], build.totals[0]
    asks = kind in (spec.REQUEST_SEQUENTIAL_GC, spec.REQUEST_PARALLEL_GC)
    if capability["collecting"]:
        if kind == spec.GC_DONE:
            capability["collecting"] = _state_around_work(build, row)
        elif kind in (spec.GC_WORK, spec.GC_IDLE):
            capability["collecting"] = states.GC_WORK if kind == spec.GC_WORK else states.GC_IDLE
    elif asks or kind in (spec.GC_START, STILL_COLLECTING):
        is_new = not totals["under_way"] or capability["cycle"] == totals["cycle"]
        if is_new:
            _begin_cycle(build, time, CUT_START if kind == STILL_COLLECTING else 0)
        if is_new or asks:
            thread = capability["interrupted"]
            totals["cause"] = thread if build.tracked[thread]["state"] == states.NURSERY_FULL else NO_ROW
        if asks:
            totals["leaders"] += not capability["leads"]
            capability["leads"], totals["syncing"] = True, not totals["leading"]
        else:
            if capability["leads"] and not totals["leading"]:
                totals["cycle_start"], totals["syncing"] = time, False
            totals["collectors"] += 1
            totals["leading"] += capability["leads"]
            capability["cycle"] = totals["cycle"]
            capability["collecting"] = _state_around_work(build, row)
        _hold_threads(build, time, row, capability["leads"])


@helper
def leave_collection(build: Build, time: int, row: int) -> None:
    """Without a leader, as in the runtime that has no threads, a cycle lasts while any capability collects."""
    capability, totals = build.tracked[row], build.totals[0]
    is_over = capability["leads"] and totals["syncing"] and totals["leaders"] == 1
    if capability["collecting"] and capability["cycle"] == totals["cycle"]:
        totals["collectors"] -= 1
        totals["leading"] -= capability["leads"]
        is_over = not totals["leading"] if capability["leads"] else not (totals["collectors"] or totals["syncing"])
    if is_over and totals["under_way"]:
        totals["under_way"], totals["syncing"], totals["cycle_end"] = False, False, time
    led = capability["leads"]
    totals["leaders"] -= led
    capability["collecting"], capability["leads"] = GAP, False
    _hold_threads(build, time, row, led)


@helper
def _hold_threads(build: Build, time: int, changed: int, is_leader: bool) -> None:
    """A capability that takes no part logs nothing, but it too stands still while the leader collects."""
    totals = build.totals[0]
    first, stop = (states.CAPABILITY, totals["capabilities_stop"]) if is_leader else (changed, changed + 1)
    for row in range(first, stop):
        capability = build.tracked[row]
        if awaits_turn(build, row):
            thread = capability["interrupted"]
            is_stopping = totals["syncing"] or totals["leading"] > 0
            if capability["collecting"] or capability["leads"] or is_stopping:
                enter(build, thread, time, states.STOPPED_FOR_GC, NOBODY, 0)
            elif build.tracked[thread]["state"] == states.STOPPED_FOR_GC:
                enter(build, thread, time, states.RUNNABLE, NOBODY, 0)
            if row != changed:
                show_capability(build, row, time, False)
        elif capability["state"] == states.HANDSHAKE and row != changed:
            show_capability(build, row, time, False)


@helper
def note_stop(build: Build, thread: int, state: int) -> int:
    """Returns the thread's next state. One that could go on while a collection is asked for stops for that."""
    if not build.totals[0]["syncing"]:
        return state
    build.totals[0]["last_to_stop"] = thread
    return states.STOPPED_FOR_GC if state == states.YIELDED else state


@helper
def _state_around_work(build: Build, row: int) -> int:
    """The leader prepares and tidies up while the others wait for it."""
    return states.GC_IDLE if build.totals[0]["leaders"] and not build.tracked[row]["leads"] else states.GC


@helper
def _begin_cycle(build: Build, time: int, flags: int) -> None:
    show_cycle(build, time, 0)
    totals = build.totals[0]
    totals["cycle"] += 1
    totals["sync_start"] = totals["cycle_start"] = time
    totals["cycle_state"], totals["cycle_flags"], totals["last_to_stop"] = states.GC, flags, NO_ROW
    totals["under_way"], totals["syncing"], totals["collectors"], totals["leading"] = True, False, 0, 0


@helper
def show_cycle(build: Build, time: int, flags_if_open: int) -> None:
    """The last cycle gets its spans only now, because its generation may be logged after its end."""
    totals, sink = build.totals[0], build.sink
    if totals["showing"] and totals["cycle_state"] != GAP:
        end, last_flags = (time, flags_if_open) if totals["under_way"] else (totals["cycle_end"], 0)
        flags, link = totals["cycle_flags"], totals["cause"]
        if totals["sync_start"] < totals["cycle_start"]:
            awaited = totals["last_to_stop"]
            change_state(sink, states.GC_ROW, totals["sync_start"], states.STOPPING, 0, awaited, flags, NO_ROW)
            flags = 0
        state = states.STOPPING if totals["syncing"] else totals["cycle_state"]
        change_state(sink, states.GC_ROW, totals["cycle_start"], state, 0, link, flags | last_flags, NO_ROW)
        change_state(sink, states.GC_ROW, end, GAP, 0, NO_ROW, 0, NO_ROW)
        totals["cycles_shown"] += not totals["syncing"]


@helper
def describe_cycle(build: Build, kind: int, time: int, at: int, size: int) -> None:
    data, totals = build.data, build.totals[0]
    if totals["cycle_state"] == GAP or size < (34 if kind == spec.GC_STATISTICS else 12):
        return
    if kind == spec.GC_STATISTICS:
        generation = u16(data, at + 4)
        generations = totals["generations"] if totals["generations"] or totals["measures_live"] else _USUAL_GENERATIONS
        first = states.MAJOR_GC if 0 < generations <= generation + 1 else states.MINOR_GC
        totals["cycle_state"] = first + generation if generation < states.GENERATIONS else states.GC
    # A log that is cut short does not say which generation is the oldest. Only a major collection measures live data.
    is_minor = states.MINOR_GC <= totals["cycle_state"] < states.MAJOR_GC
    if kind == spec.HEAP_LIVE and is_minor and not totals["generations"]:
        totals["cycle_state"] += states.GENERATIONS
    if not totals["showing"]:
        return
    time = time if totals["under_way"] else totals["cycle_end"]
    if kind != spec.GC_STATISTICS:
        name = LIVE_DETAIL if kind == spec.HEAP_LIVE else HEAP_DETAIL
        add_instant(build.sink, states.GC_ROW, time, InstantKind.DETAIL, name, 0)["value"] = i64(data, at + 4)
        return
    values = (u16(data, at + 4), i64(data, at + 6), i64(data, at + 14), i64(data, at + 22), u32(data, at + 30))
    for place, value in enumerate(values):
        add_instant(build.sink, states.GC_ROW, time, InstantKind.DETAIL, FIRST_GC_DETAIL + place, 0)["value"] = value
    if size >= 58 and u32(data, at + 30) > 1:
        add_instant(build.sink, states.GC_ROW, time, InstantKind.DETAIL, BALANCE_DETAIL, 0)["value"] = i64(
            data, at + 50
        )


@helper
def update_concurrent_collector(build: Build, kind: int, time: int) -> None:
    """Marking goes on inside the sync, which stops the program until its own end."""
    state = build.tracked[states.CONCURRENT_ROW]["state"]
    if state != states.SYNC or kind >= spec.SYNC_BEGIN:
        state = (states.MARK, GAP, states.SYNC, GAP, states.SWEEP, GAP)[kind - spec.MARK_BEGIN]
        enter(build, states.CONCURRENT_ROW, time, state, NOBODY, 0)
