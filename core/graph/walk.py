"""Walks the graph back in time to give critical paths: for each nanosecond, the one actor that it was waiting for.

    subject  ──run──┐┄┄┄┄┄┄┄┄┄┄wait┄┄┄┄┄┄┄┄┄┄┄┄┐──run──
    waker      ┄┄┄┄┄┄wait┄┄┄┄┄┄┐───────run─────┘
    its waker  ──────syscall───┘
    path     subject │its waker│     waker     │subject

A wait for a lock or a slot leads to each holder in turn. Every step moves the clock back or goes on to a waker, so
the cost is linear in the length of the path. The waiters are kept in an array, not in recursion.
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, Record, grown, record_type
from glviewer.core.base.jit import helper, kernel
from glviewer.core.graph import edges
from glviewer.core.graph.edges import NO_SPAN, Graph, graph_of
from glviewer.core.graph.pauses import PAUSE, pauses_of
from glviewer.core.graph.queues import NO_RESOURCE, NO_WAIT, WAIT
from glviewer.core.graph.resources import resources_of
from glviewer.core.graph.uses import REMOTE
from glviewer.core.index.marks import stack_marks
from glviewer.core.index.user_code import has_own_frames
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, GAP, NO_ROW, Activity, Category

# What to explain: how the actor `row` got to where it is at `end`. `task` is a task's own span, or NO_SPAN.
INTERVAL = record_type(start="i8", end="i8", row="i4", task="i8")
STEP = record_type(
    start="i8",
    end="i8",
    marks="i8",  # those of REMOTE that the waits which lead to it have
    interval="i4",
    row="i4",
    span="i8",  # NO_SPAN where the actor did not exist
    origin="i8",  # the subject's own wait that it explains, or NO_SPAN
    wake="i8",  # the wake-up by which the walk reached its row, or NO_SPAN
    caller="i8",  # of the waits that lead to it, the last with the user's code on its stack, or NO_SPAN
    behind="i8",  # the span that had its processor, or that of a pause; else NO_SPAN
    resource="i4",  # the last that they are queued for, or NO_RESOURCE
    outer="i4",  # the one before that
    release="i4",  # the stack at which the holder of `resource` went on to release it
    category="u1",  # the span's, unless a timer or a pause tells better
)
# An actor that accounts for `floor` to `cursor` of the `wait` of `waiter`. From `until` back that is queued for
# `queue`. Unless `turn` is NO_WAIT, the actor is the holder that ended that WAIT. `loop` is the stack of the last
# wait met on the actor, and `is_timed` whether a timer ended the latest of the waits there. The rest is as in STEP.
_VISIT = record_type(
    floor="i8",
    cursor="i8",
    until="i8",
    marks="i8",
    **dict.fromkeys(("span", "wait", "origin", "wake", "caller"), "i8"),
    **dict.fromkeys(("row", "waiter", "queue", "turn", "resource", "outer", "release", "loop"), "i4"),
    is_timed="?",
)
_TALLY = record_type(interval="i8", depth="i8", steps="i8", hops="i8")
_MOST_HOPS = 1024  # at one instant. Only actors that seem to wait for each other in a ring need more.
_FIRST_ROOM = 1 << 10
_MOST_STEPS = 1 << 17  # at a time, so that they stay in the cache
_OF_THE_WAIT = REMOTE.value
_OF_THE_WAKER = (Mark.DIAL | Mark.DNS).value  # An actor that delivers a connection was making it.


class _Walk(NamedTuple):
    graph: Graph
    intervals: Annotated[Array, INTERVAL]
    waits: Annotated[Array, WAIT]  # as in Resources
    wait_spans: Int64
    wait_of_span: Int64
    saturated_of_row: Int32  # or empty
    pauses: Annotated[Array, PAUSE]
    marks: Int64  # by stack
    is_own: Bools
    last_seen: Int64  # by row: the slot in which the walk last entered it
    tally: Annotated[Array, _TALLY]  # one
    visits: Annotated[Array, _VISIT]
    steps: Annotated[Array, STEP]


def walk(trace: Trace, intervals: Array, of_a_run: bool = False) -> Iterator[Array]:
    """Gives STEPs, a part at a time. Those of each interval tile it, from its end back. A part's memory is reused.

    A request is queued only until its own turn. The whole `of_a_run` is queued for any saturated workers on its path.
    """
    resources = resources_of(trace)
    saturated = resources.saturated_of_row[: None if of_a_run else 0]
    state = _Walk(
        *(graph_of(trace), intervals, resources.waits, resources.spans, resources.wait_of_span, saturated),
        *(pauses_of(trace), stack_marks(trace), trace.derived(has_own_frames), np.zeros(len(trace.rows.id), np.int64)),
        *(np.zeros(1, _TALLY), np.zeros(_FIRST_ROOM, _VISIT), np.zeros(_FIRST_ROOM, STEP)),
    )
    is_done = False
    while not is_done:
        is_done = _go_on(state)
        yield state.steps[: state.tally["steps"][0]]
        visits = grown(state.visits, int(state.tally["depth"][0]) + 2)
        state = state._replace(visits=visits, steps=grown(state.steps, min(len(state.steps) + 1, _MOST_STEPS)))


@kernel
def _go_on(walk: _Walk) -> bool:
    """Returns whether it is done, or else needs room."""
    tally = walk.tally[0]
    tally["steps"] = 0
    while tally["depth"] or tally["interval"] < len(walk.intervals):
        if tally["steps"] == len(walk.steps) or tally["depth"] == len(walk.visits):
            return False
        if not tally["depth"]:
            _begin(walk, walk.intervals[tally["interval"]])
            tally["interval"] += 1
        visit = walk.visits[tally["depth"] - 1]
        if visit["cursor"] <= visit["floor"]:
            tally["depth"] -= 1
            continue
        if visit["queue"] != NO_RESOURCE and visit["cursor"] <= visit["until"]:
            visit["outer"] = visit["outer"] if visit["resource"] == visit["queue"] else visit["resource"]
            visit["resource"], visit["queue"] = visit["queue"], NO_RESOURCE
        floor = visit["floor"] if visit["queue"] == NO_RESOURCE else max(visit["floor"], visit["until"])
        if visit["turn"] != NO_WAIT:
            turn = walk.waits[visit["turn"]]
            if visit["cursor"] <= turn["since"]:
                _to_earlier_holder(walk, visit, turn["previous"])
                continue
            floor = max(floor, turn["since"])
        first = edges.first_slot(walk.graph, visit["row"])
        while visit["span"] >= first and edges.start_of(walk.graph, visit["span"]) >= visit["cursor"]:
            visit["span"] -= 1
        if visit["span"] >= first and edges.state_of(walk.graph, visit["span"]) != GAP:
            _explain_span(walk, visit, floor)
        else:
            _explain_absence(walk, visit, floor)
    return True


@helper
def _begin(walk: _Walk, interval: Record) -> None:
    root = walk.visits[0]
    queued = _wait_at(walk, interval["task"])
    walk.tally[0]["depth"], walk.tally[0]["hops"] = 1, 0
    root["floor"], root["cursor"], root["waiter"] = interval["start"], interval["end"], NO_ROW
    root["wait"] = root["origin"] = root["caller"] = NO_SPAN
    root["queue"] = root["resource"] = root["outer"] = NO_RESOURCE
    root["turn"] = NO_WAIT
    root["marks"] = root["release"] = 0
    if queued != NO_WAIT:
        root["queue"], root["until"] = walk.waits[queued]["resource"], walk.waits[queued]["until"]
    _move(walk, root, interval["row"], NO_SPAN)


@helper
def _wait_at(walk: _Walk, span: int) -> int:
    place = np.searchsorted(walk.wait_spans, span)
    return walk.wait_of_span[place] if place < len(walk.wait_spans) and walk.wait_spans[place] == span else NO_WAIT


@helper
def _move(walk: _Walk, visit: Record, row: int, wake: int) -> None:
    """Go on at the same time on `row`: in its last span that starts earlier, or else in the gap after its life."""
    graph = walk.graph
    span = walk.last_seen[row] = edges.slot_before(graph, row, visit["cursor"], walk.last_seen[row])
    has_ended = span >= edges.first_slot(graph, row) and edges.end_of(graph, span) < visit["cursor"]
    visit["row"] = row
    visit["span"] = span + has_ended
    visit["wake"] = wake
    visit["loop"], visit["is_timed"] = 0, False
    if len(walk.saturated_of_row) and visit["queue"] == NO_RESOURCE and visit["resource"] == NO_RESOURCE:
        visit["resource"] = walk.saturated_of_row[row]


@helper
def _to_holder(walk: _Walk, visit: Record, number: int) -> None:
    turn = walk.waits[number]
    was_ended = not edges.flags_of(walk.graph, turn["span"]) & CUT_END
    visit["turn"] = number
    visit["release"] = edges.stack_of(walk.graph, turn["span"] + 1) * was_ended
    if turn["holder"] != NO_ROW:
        _move(walk, visit, turn["holder"], turn["span"] + 1 if was_ended else NO_SPAN)


@helper
def _to_earlier_holder(walk: _Walk, visit: Record, previous: int) -> None:
    released = visit["floor"] if previous == NO_WAIT else max(walk.waits[previous]["end"], visit["floor"])
    if released < visit["cursor"]:
        _leave_to_waiter(walk, visit, released)
    else:
        _to_holder(walk, visit, previous)


@helper
def _explain_span(walk: _Walk, visit: Record, floor: int) -> None:
    graph, span = walk.graph, visit["span"]
    since = max(floor, edges.start_of(graph, span))
    category = edges.category_of(graph, span)
    activity = edges.activity_of(graph, span)
    if edges.waits_for_actor(graph, span):
        queued = _wait_at(walk, span)
        has_waker = edges.cause_of(graph, span + 1) != NO_ROW
        is_timed = not has_waker and edges.by_timer(graph, span, span + 1)
        is_timed |= _lingers(walk, visit, is_timed) and queued == NO_WAIT
        if (queued != NO_WAIT or (has_waker and not is_timed)) and walk.tally[0]["hops"] <= _MOST_HOPS:
            _follow(walk, visit, floor, queued)
        else:
            _emit(walk, visit, visit["row"], span, Category.SLEEP.value if is_timed else category, since, NO_SPAN)
    elif category == Category.IDLE and visit["wait"] != NO_SPAN:
        _leave_to_waiter(walk, visit, since)
    elif category == Category.IDLE and activity == Activity.NONE:
        _emit(walk, visit, visit["row"], span, Category.NONE.value, since, NO_SPAN)  # Its events were lost.
    else:
        _explain_with_pauses(walk, visit, category, since)


@helper
def _lingers(walk: _Walk, visit: Record, by_timer: bool) -> bool:
    """Whether a request's wait is behind a loop that went on until a timer fired, whatever it received meanwhile.

    batcher  ┄select┄┐┄select┄┐┄┄select┄┄┐──write──┬──
                   entry    entry      timer   wakes them
    """
    stack = edges.stack_of(walk.graph, visit["span"])
    if stack != visit["loop"]:
        visit["loop"], visit["is_timed"] = stack, by_timer
    return visit["is_timed"] and visit["wait"] != NO_SPAN and not len(walk.saturated_of_row)


@helper
def _follow(walk: _Walk, visit: Record, floor: int, queued: int) -> None:
    """Explain a wait by the actor that ended it, or by the holders of what it queued for."""
    graph, span, tally = walk.graph, visit["span"], walk.tally[0]
    since = max(floor, edges.start_of(graph, span))
    walk.visits[tally["depth"]] = visit
    inner = walk.visits[tally["depth"]]
    stack = edges.stack_of(graph, span)
    tally["depth"] += 1
    tally["hops"] += 1
    inner["floor"], inner["waiter"], inner["wait"] = since, visit["row"], span
    inner["queue"], inner["turn"] = NO_RESOURCE, NO_WAIT
    inner["origin"] = span if visit["origin"] == NO_SPAN else visit["origin"]
    inner["caller"] = span if walk.is_own[stack] or visit["caller"] == NO_SPAN else visit["caller"]
    inner["marks"] |= walk.marks[stack] & _OF_THE_WAIT | walk.marks[edges.stack_of(graph, span + 1)] & _OF_THE_WAKER
    if queued == NO_WAIT:
        _move(walk, inner, edges.link_of(graph, span + 1), span + 1)
        if visit["turn"] == NO_WAIT and visit["cursor"] == edges.end_of(graph, span):
            since = inner["floor"] = min(since, max(_forked_at(graph, visit["row"], inner), floor))
    else:
        inner["queue"], inner["until"] = walk.waits[queued]["resource"], walk.waits[queued]["until"]
        _to_holder(walk, inner, queued)
    visit["cursor"] = since


@helper
def _forked_at(graph: Graph, parent: int, child: Record) -> int:
    """When a child that ends by waking its parent began, if it never waited for that. Else the time of the waking.

    Whatever else the parent did since then, it could not have gone on any sooner.
    """
    first = edges.first_slot(graph, child["row"])
    stop = edges.stop_slot(graph, child["row"])
    if child["span"] != stop - 1 or edges.flags_of(graph, stop - 1) & CUT_END or edges.cause_of(graph, first) != parent:
        return child["cursor"]
    for span in range(first + 1, stop):
        if edges.cause_of(graph, span) == parent:
            return child["cursor"]
    return edges.start_of(graph, first)


@helper
def _explain_absence(walk: _Walk, visit: Record, floor: int) -> None:
    """The actor did not exist yet, or no longer."""
    graph = walk.graph
    row = visit["row"]
    born = visit["span"] + 1
    is_born = born < edges.stop_slot(graph, row)
    if is_born and edges.cause_of(graph, born) != NO_ROW and walk.tally[0]["hops"] <= _MOST_HOPS:
        if len(walk.saturated_of_row) and visit["resource"] == walk.saturated_of_row[row]:
            visit["resource"] = NO_RESOURCE
        walk.tally[0]["hops"] += 1
        _move(walk, visit, edges.link_of(graph, born), born)
    elif visit["wait"] == NO_SPAN:
        since = edges.start_of(graph, born - 1) if born > edges.first_slot(graph, row) else floor
        _emit(walk, visit, row, NO_SPAN, Category.NONE.value, max(since, floor), NO_SPAN)
    elif is_born and edges.by_timer(graph, visit["wait"], born):
        _emit(walk, visit, visit["waiter"], visit["wait"], Category.SLEEP.value, floor, NO_SPAN)
    else:
        _leave_to_waiter(walk, visit, floor)


@helper
def _explain_with_pauses(walk: _Walk, visit: Record, category: int, since: int) -> None:
    """A stopped world holds up the runnable and the stopper. One that is still running has not been stopped yet."""
    graph, row, span = walk.graph, visit["row"], visit["span"]
    runs = category == Category.RUNNING
    behind = NO_SPAN
    processor = edges.link_of(graph, span)
    for is_flush in range(1 + (runs and processor != NO_ROW)):
        at = _last_pause(walk, processor if is_flush else NO_ROW, visit["cursor"])
        if at < 0 or walk.pauses[at]["end"] <= since:
            continue
        pause = walk.pauses[at]
        # A foreign call may be one that asks for a collection.
        asked_for_it = pause["stopper"] == (row if runs else NO_ROW) and (runs or category == Category.SYSCALL)
        stops_it = category == Category.RUNNABLE or category == Category.GC or asked_for_it
        if pause["end"] < visit["cursor"] and (runs or stops_it):
            since = pause["end"]
        elif is_flush or stops_it:
            category = Category.FLUSH.value if is_flush else Category.STOP_THE_WORLD.value
            since = max(since, pause["start"])
            behind = pause["behind"]
            break
        elif runs:
            since = max(since, pause["start"])
    if category == Category.RUNNABLE:
        behind = _occupant(walk, span, (since + visit["cursor"] + 1) // 2)
    _emit(walk, visit, row, span, category, since, behind)


@helper
def _last_pause(walk: _Walk, processor: int, time: int) -> int:
    """The last of a processor, or of the world, that starts before `time`; else -1."""
    low = 0
    high = len(walk.pauses)
    while low < high:
        middle = (low + high) // 2
        pause = walk.pauses[middle]
        if pause["processor"] < processor or (pause["processor"] == processor and pause["start"] < time):
            low = middle + 1
        else:
            high = middle
    return low - 1 if low and walk.pauses[low - 1]["processor"] == processor else -1


@helper
def _occupant(walk: _Walk, runnable: int, time: int) -> int:
    """The span that had, at `time`, the processor on which the actor went on to run.

    If that was idle, the actor may have been left in the queue of its waker's, which a system call had taken along.
    """
    graph = walk.graph
    run = runnable + 1
    while edges.activity_of(graph, run) == Activity.RUNNABLE:
        run += 1
    span = _span_on_processor_of(walk, run, time)
    waker = edges.cause_of(graph, runnable)
    if span == NO_SPAN and waker != NO_ROW:
        waking = edges.slot_before(graph, waker, edges.start_of(graph, runnable), walk.last_seen[waker])
        span = _span_on_processor_of(walk, waking, time) if waking >= 0 else NO_SPAN
        return span if span != NO_SPAN and edges.activity_of(graph, span) == Activity.SYSCALL else NO_SPAN
    return span


@helper
def _span_on_processor_of(walk: _Walk, run: int, time: int) -> int:
    graph = walk.graph
    processor = edges.link_of(graph, run)
    if edges.activity_of(graph, run) != Activity.RUNNING or processor == NO_ROW:
        return NO_SPAN
    slot = walk.last_seen[processor] = edges.slot_before(graph, processor, time, walk.last_seen[processor])
    if slot < edges.first_slot(graph, processor):
        return NO_SPAN
    span = edges.span_in(graph, slot)
    # An actor keeps its processor for the first part of a system call.
    span += edges.end_of(graph, span) < time and edges.activity_of(graph, span + 1) == Activity.SYSCALL
    return span if edges.end_of(graph, span) >= time and edges.state_of(graph, span) != GAP else NO_SPAN


@helper
def _leave_to_waiter(walk: _Walk, visit: Record, since: int) -> None:
    """The visited actor does not account for this time, so it stays a plain wait."""
    _emit(walk, visit, visit["waiter"], visit["wait"], edges.category_of(walk.graph, visit["wait"]), since, NO_SPAN)


@helper
def _emit(walk: _Walk, visit: Record, row: int, span: int, category: int, since: int, behind: int) -> None:
    tally = walk.tally[0]
    step = walk.steps[tally["steps"]]
    step["start"] = since
    step["end"] = visit["cursor"]
    step["interval"] = tally["interval"] - 1
    step["row"], step["span"], step["category"], step["behind"] = row, span, category, behind
    step["origin"], step["wake"], step["caller"] = visit["origin"], visit["wake"], visit["caller"]
    step["resource"], step["outer"], step["release"] = visit["resource"], visit["outer"], visit["release"]
    step["marks"] = visit["marks"]
    visit["cursor"], tally["hops"] = since, 0
    tally["steps"] += 1
