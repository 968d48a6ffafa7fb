"""Turns ordered events into spans, regions, tasks and counters. No sequence of events may break the model."""

from typing import Annotated, NamedTuple

from glviewer.core.base.arrays import Array, Int32, Record, UInt8, record_type
from glviewer.core.base.jit import helper, kernel
from glviewer.core.formats.go import spec, states
from glviewer.core.formats.go.events import EVENT, GC_ROW, LOST, NOBODY, STW_ROW, UNKNOWN
from glviewer.core.model.draft import ON_LINK, Sink, add_instant, add_region, amend_state, change_state, set_counter
from glviewer.core.model.id_table import IdTable, number_of
from glviewer.core.model.vocabulary import CUT_END, CUT_START, GAP, NO_ROW, NO_TASK, WOKEN, InstantKind

# A goroutine, or for `guest` the processor or thread that is running one. `region` is the innermost open one + 1.
TRACKED = record_type(
    born="i8",
    processor="u4",
    thread="u4",
    guest="u4",
    region="i4",
    entry_stack="i4",
    last_stack="i4",
    assist_stack="i4",
    status="u1",
    label="u1",
    assisting="?",
)
TOTALS = record_type(
    start="i8",
    end="i8",
    gaps="i8",
    resumed="i8",  # when the last gap ended, or 0
    alive="i8",
    runnable="i8",
    alive_at_start="i8",
    runnable_at_start="i8",
    gc_cycles="i8",
    named_states="i8",
    swept_name="i8",
    reclaimed_name="i8",
)
MAX_CHANGES_PER_EVENT = 3
_MOST_REGIONS_SEARCHED = 64  # Damage could otherwise make each end search a long list.
_IDS_OF_A_RUN = 10**12  # more tasks than any program begins
_EVICTED = spec.WAITING + 1  # A status that no event has, so that the goroutine's next one starts a span.
_SUSPENDED = _EVICTED + 1  # As that, during a gap in the trace.
_ON_SUBJECT = sum(
    1 << kind for kind in (spec.GO_START, spec.GO_UNBLOCK, spec.GO_CREATE, spec.GO_STATUS, spec.ASSIST_ACTIVE, LOST)
)
_FIRST_NAMED_STATE = len(states.FIXED_STATES)


class Build(NamedTuple):
    sink: Sink
    tracked: Annotated[Array, TRACKED]  # by provisional row
    tasks: IdTable
    state_of: Annotated[UInt8, "2D"]  # [string, use]
    state_names: Annotated[Int32, "2D"]  # [named state, (use, string)]
    totals: Annotated[Array, TOTALS]  # one


@kernel
def build_spans(events: Annotated[Array, EVENT], build: Build) -> None:
    for event in events:
        kind = event["kind"]
        if kind == spec.CPU_SAMPLE:
            _add_sample(build, event)
            continue
        build.totals[0]["end"] = event["time"]
        # Most events are of these three kinds. Each call is inlined, and so compiled for its kind alone.
        if kind == spec.GO_START:
            _update_goroutine(build, event, spec.GO_START)
        elif kind == spec.GO_UNBLOCK:
            _update_goroutine(build, event, spec.GO_UNBLOCK)
        elif kind == spec.GO_BLOCK:
            _update_goroutine(build, event, spec.GO_BLOCK)
        elif spec.TASK_BEGIN <= kind <= spec.LOG:
            _annotate(build, event)
        elif kind <= spec.PROC_STATUS or kind in (spec.HEAP_ALLOC, spec.HEAP_GOAL):
            _update_runtime(build, event)
        elif spec.STW_BEGIN <= kind <= spec.GC_END:
            _update_collector(build, event)
        elif kind == LOST and event["subject"] <= STW_ROW:
            _set_band(build, event["subject"], event["value"], GAP, 0, NOBODY, False)
        else:
            _update_goroutine(build, event, kind + 0)


@helper
def _named_state(build: Build, use: int, string: int) -> int:
    if not build.state_of[string, use]:
        count = build.totals[0]["named_states"]
        if string == 0 or count == states.MAX_NAMED_STATES:
            return states.PLAIN_STATE[use]
        build.state_names[count, 0], build.state_names[count, 1] = use, string
        build.state_of[string, use] = _FIRST_NAMED_STATE + count
        build.totals[0]["named_states"] += 1
    return build.state_of[string, use]


@helper
def _update_goroutine(build: Build, event: Record, kind: int) -> None:
    time, stack = event["time"], event["stack"]
    row = event["subject"] if _ON_SUBJECT >> kind & 1 else event["goroutine"]
    if row == NOBODY:
        return
    goroutine = build.tracked[row]
    state, link, flags = 0, NOBODY, 0
    if kind in (spec.GO_START, spec.SYSCALL_END):
        status = spec.RUNNING
    elif kind == spec.GO_UNBLOCK:
        status, link, flags = spec.RUNNABLE, event["goroutine"], WOKEN
    elif kind in (spec.GO_BLOCK, spec.GO_STOP):
        blocks = kind == spec.GO_BLOCK
        status = spec.WAITING if blocks else spec.RUNNABLE
        state = _named_state(build, states.BLOCK_REASON if blocks else states.STOP_REASON, event["name"])
        goroutine["label"] = 0
    elif kind == spec.GO_SWITCH:
        status, state = spec.WAITING, states.COROUTINE
    elif kind == spec.SYSCALL_BEGIN:
        status = spec.IN_SYSCALL
    elif kind == spec.SYSCALL_END_BLOCKED:
        status = spec.RUNNABLE
    elif kind == spec.GO_DESTROY or kind == LOST:
        status = 0
        time = event["value"] if kind == LOST else time
        _end_goroutine(build, goroutine, time)
        if kind == LOST and event["extra"] and goroutine["status"]:
            status, goroutine["born"] = _SUSPENDED, event["extra"]
    elif kind == spec.GO_CREATE:
        status = event["value"]
        _record_creation(build, event)
        if status == spec.RUNNABLE:
            link, flags = event["goroutine"], WOKEN
        else:  # Only a coroutine is created waiting.
            stack = 0
            state = states.COROUTINE if status == spec.WAITING else 0
    elif kind == spec.GO_STATUS:
        status = event["value"]
        if goroutine["status"] == status:
            return
        if not build.sink.rows[row]["has_changed"]:
            time = _backdate(build, event)
            flags = CUT_START
        elif goroutine["status"] == _SUSPENDED:
            time = min(goroutine["born"], time) if status in (spec.RUNNABLE, spec.WAITING) else time
            flags = CUT_START
    else:
        status = spec.RUNNING
        state = _running_state(build, event, row)
        if goroutine["status"] != spec.RUNNING or kind in (spec.ASSIST_ACTIVE, spec.SWEEP_ACTIVE):
            return
    if stack and not flags & WOKEN and (stack != UNKNOWN or not goroutine["last_stack"]):
        goroutine["last_stack"] = stack
    is_first = not build.sink.rows[row]["has_changed"]
    _enter(build, event, row, time, status, state, stack, link, flags)
    if is_first and not stack and status in (spec.WAITING, spec.IN_SYSCALL):
        # Up to Go 1.22 a wait older than the trace has no stack, so only its goroutine's function can tell what it is.
        amend_state(build.sink, row, build.sink.rows[row]["state"], row)


@helper
def _enter(
    build: Build, event: Record, row: int, time: int, status: int, state: int, stack: int, link: int, flags: int
) -> None:
    """Begin a goroutine's next span. A `state` of 0 stands for the plain one of its status."""
    goroutine = build.tracked[row]
    _count(build, event["time"], goroutine["status"], status)
    goroutine["status"] = status
    _vacate(build, goroutine)
    if status in (0, _SUSPENDED) and event["kind"] == LOST:
        if build.sink.rows[row]["state"] != GAP:
            change_state(build.sink, row, time, GAP, 0, NOBODY, 0, NO_ROW)
        return
    host = NO_ROW
    if status in (spec.RUNNING, spec.IN_SYSCALL):
        goroutine["thread"] = event["thread"]
        goroutine["processor"] = event["processor"] if status == spec.RUNNING else NOBODY
        for place in (goroutine["thread"], goroutine["processor"]):
            if place != NOBODY:
                if build.tracked[place]["guest"] != NOBODY:
                    _evict(build, build.tracked[place]["guest"], time)
                build.tracked[place]["guest"] = row
        link = goroutine["processor"] if status == spec.RUNNING else goroutine["thread"]
        host = NO_ROW if goroutine["thread"] == NOBODY else goroutine["thread"]
        flags |= 0 if goroutine["processor"] == NOBODY else ON_LINK
    if state == 0 and status == spec.RUNNING and goroutine["assisting"]:
        state, stack = states.ASSIST, goroutine["assist_stack"]
    elif state == 0 and status == spec.RUNNING and goroutine["label"]:
        state = goroutine["label"]
    elif state == 0:
        state = (GAP, states.RUNNABLE, states.RUNNING, states.SYSCALL, states.WAITING)[status]
    change_state(build.sink, row, time, state, stack, NO_ROW if link == NOBODY else link, flags, host)


@helper
def _vacate(build: Build, goroutine: Record) -> None:
    build.tracked[goroutine["processor"]]["guest"] = build.tracked[goroutine["thread"]]["guest"] = NOBODY
    goroutine["processor"] = goroutine["thread"] = NOBODY


@helper
def _evict(build: Build, row: int, time: int) -> None:
    """Another goroutine took its place, so the event that stopped this one was lost."""
    _vacate(build, build.tracked[row])
    build.tracked[row]["status"] = _EVICTED
    change_state(build.sink, row, time, states.UNKNOWN, 0, NOBODY, 0, NO_ROW)


@helper
def _count(build: Build, time: int, before: int, after: int) -> None:
    totals = build.totals[0]
    if (before == 0) != (after == 0):
        totals["alive"] += 1 if after else -1
        set_counter(build.sink, states.ALIVE_COUNT, time, totals["alive"])
    if (before == spec.RUNNABLE) != (after == spec.RUNNABLE):
        totals["runnable"] += 1 if after == spec.RUNNABLE else -1
        set_counter(build.sink, states.RUNNABLE_COUNT, time, totals["runnable"])


@helper
def _backdate(build: Build, event: Record) -> int:
    """A goroutine first met through its status was in it all along. Returns when its first span begins."""
    totals, status, rows = build.totals[0], event["value"], build.sink.rows
    build.tracked[event["subject"]]["status"] = status
    totals["alive_at_start"] += 1
    totals["runnable_at_start"] += status == spec.RUNNABLE
    thread_was_busy = status in (spec.RUNNING, spec.IN_SYSCALL) and rows[event["thread"]]["has_hosted"]
    processor_was_busy = status == spec.RUNNING and rows[event["processor"]]["has_hosted"]
    since = min(max(totals["start"], event["extra"]), event["time"])
    return event["time"] if thread_was_busy or processor_was_busy else since


@helper
def _record_creation(build: Build, event: Record) -> None:
    row, creator = build.sink.rows[event["subject"]], event["goroutine"]
    build.tracked[event["subject"]]["entry_stack"] = event["extra"]
    # Only a goroutine's first life names its creator, and only an older one: so the family tree has no cycle.
    if not row["has_changed"]:
        row["stack"], build.tracked[event["subject"]]["born"] = event["stack"], event["time"]
        row["creator"] = creator + 1 if build.sink.rows[creator]["has_changed"] else 0


@helper
def _end_goroutine(build: Build, goroutine: Record, time: int) -> None:
    goroutine["label"], goroutine["assisting"] = 0, False
    while goroutine["region"]:
        region = build.sink.regions[goroutine["region"] - 1]
        region["end"], goroutine["region"] = time, region["outer"]


@helper
def _running_state(build: Build, event: Record, row: int) -> int:
    """Note an assist, sweep or label. Returns the state that it starts, or 0 for the goroutine's usual one."""
    kind, goroutine = event["kind"], build.tracked[row]
    if kind == spec.GO_LABEL:
        goroutine["label"] = _named_state(build, states.LABEL, event["name"])
    elif kind == spec.SWEEP_BEGIN:
        return states.SWEEP
    elif kind == spec.SWEEP_END:
        totals = build.totals[0]
        for name, value in ((totals["swept_name"], event["value"]), (totals["reclaimed_name"], event["extra"])):
            add_instant(build.sink, row, event["time"], InstantKind.DETAIL, name, 0)["value"] = value
    elif kind != spec.SWEEP_ACTIVE:
        goroutine["assisting"] = kind != spec.ASSIST_END
        goroutine["assist_stack"] = event["stack"]
    return 0


@helper
def _set_band(build: Build, row: int, time: int, state: int, stack: int, link: int, began_earlier: bool) -> None:
    flags = 0
    if began_earlier and not build.sink.rows[row]["has_changed"]:
        time, flags = build.totals[0]["start"], CUT_START
    if row != NOBODY and build.sink.rows[row]["state"] != state:
        change_state(build.sink, row, time, state, stack, link, flags, NO_ROW)


@helper
def _update_collector(build: Build, event: Record) -> None:
    kind, time = event["kind"], event["time"]
    stops_world = kind <= spec.STW_END
    row = STW_ROW if stops_world else GC_ROW
    ends = kind in (spec.STW_END, spec.GC_END)
    if not (ends and build.sink.rows[row]["has_changed"]):
        state = _named_state(build, states.STW_REASON, event["name"]) if stops_world else states.GC_MARK
        build.totals[0]["gc_cycles"] += not stops_world and build.sink.rows[row]["state"] == GAP
        _set_band(build, row, time, state, event["stack"], event["goroutine"], ends or kind == spec.GC_ACTIVE)
    if ends:
        _set_band(build, row, time, GAP, 0, NOBODY, False)


@helper
def _update_runtime(build: Build, event: Record) -> None:
    kind, time = event["kind"], event["time"]
    if spec.PROC_START <= kind <= spec.PROC_STATUS:
        held = kind == spec.PROC_START or (kind == spec.PROC_STATUS and event["value"] != 0)
        state, link = (states.HELD, event["thread"]) if held else (GAP, NOBODY)
        _set_band(build, event["subject"], time, state, 0, link, kind == spec.PROC_STATUS)
    else:
        counter = states.HEAP if kind == spec.HEAP_ALLOC else states.HEAP_GOAL
        counter = states.GOMAXPROCS if kind == spec.PROCS_CHANGE else counter
        set_counter(build.sink, counter, time, max(event["value"], 0))


@helper
def _row_for_marks(event: Record) -> int:
    for row in (event["goroutine"], event["processor"], event["thread"]):
        if row != NOBODY:
            return row
    return GC_ROW


@helper
def _add_sample(build: Build, event: Record) -> None:
    sample = add_instant(build.sink, _row_for_marks(event), event["time"], InstantKind.SAMPLE, 0, event["stack"])
    sample["value"] = spec.USUAL_SAMPLE_PERIOD


@helper
def _task_named(build: Build, identifier: int) -> int:
    """Its number. One that is first heard of after a gap may have begun in that."""
    if not identifier:
        return NO_TASK
    number = number_of(build.tasks, 0, identifier)
    task = build.sink.tasks[number]
    if not task["is_known"]:
        task["start"] = build.totals[0]["resumed"]
    task["is_known"] = True
    task["is_lost"] = False
    return number


@helper
def _set_aside_earlier_task(build: Build, identifier: int) -> None:
    """A program that starts again repeats its IDs. The task from before the gap stays, under a negative one."""
    number = number_of(build.tasks, 0, identifier)
    earlier = build.sink.tasks[number]
    if earlier["is_known"] and earlier["start"] < build.totals[0]["resumed"]:
        build.tasks.keys[number]["id"] = identifier - build.totals[0]["gaps"] * _IDS_OF_A_RUN


@helper
def _annotate(build: Build, event: Record) -> None:
    kind = event["kind"]
    time = event["time"]
    row = _row_for_marks(event)
    if kind == spec.TASK_BEGIN and build.totals[0]["gaps"] and event["value"]:
        _set_aside_earlier_task(build, event["value"])
    task = _task_named(build, event["value"])
    if kind == spec.LOG:
        log = add_instant(build.sink, row, time, InstantKind.LOG, event["name"], event["stack"])
        log["text"], log["task"] = event["extra"], task
    elif kind >= spec.REGION_BEGIN:
        _update_region(build, event, row, task)
    elif task != NO_TASK and kind == spec.TASK_BEGIN:
        began = build.sink.tasks[task]
        began["began"] = True
        began["start"] = time
        began["creator"] = row + 1
        began["name"], began["stack"] = event["name"], event["stack"]
        began["parent"] = _task_named(build, event["extra"]) + 1
    elif task != NO_TASK and not build.sink.tasks[task]["ended"]:
        ended = build.sink.tasks[task]
        ended["ended"] = True
        ended["end"] = time
        ended["end_row"] = row + 1


@helper
def _update_region(build: Build, event: Record, row: int, task: int) -> None:
    goroutine, time, name = build.tracked[row], event["time"], event["name"]
    if event["kind"] == spec.REGION_BEGIN:
        index = add_region(build.sink, row, time, 1 << 62, name, task, event["stack"], CUT_END)
        build.sink.regions[index]["outer"] = goroutine["region"]
        goroutine["region"] = index + 1
        return
    # It is the innermost one, unless the program ends regions out of turn or events were lost.
    inner = -1
    index = goroutine["region"] - 1
    for _ in range(_MOST_REGIONS_SEARCHED):
        if index < 0:
            break
        region = build.sink.regions[index]
        if region["task"] == task and (region["name"] == name or min(region["name"], name) == UNKNOWN):
            region["end"], region["flags"], region["name"] = time, 0, max(region["name"], name)
            if inner < 0:
                goroutine["region"] = region["outer"]
            else:
                build.sink.regions[inner]["outer"] = region["outer"]
            return
        inner = index
        index = region["outer"] - 1
    index = add_region(build.sink, row, goroutine["born"], time, name, task, event["stack"], CUT_START)
    build.sink.regions[index]["outer"] = goroutine["region"]  # for `drop_stray_ends`
