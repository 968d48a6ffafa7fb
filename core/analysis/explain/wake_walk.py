"""Walks back in time from the end of an interval, from each wait into the actor that ended it.

Every step moves the clock back or hands over to a waker, and hand-overs at one instant are capped, so the cost is
linear in the length of the path, times a binary search. The pending waiters are kept in an array, not in recursion.
"""

from typing import Annotated, NamedTuple

from glviewer.core.base.arrays import Array, Int32, Int64, Record, UInt8, record_type
from glviewer.core.base.jit import helper, kernel
from glviewer.core.model.vocabulary import GAP, NO_ROW, WOKEN, Activity, Category

NO_SPAN = _NO_HANDOFF = -1
OUT_OF_ROOM = -1
_MAX_HOPS_AT_ONE_TIME = 256  # Only a damaged trace has more: actors that woke each other in a ring.

# `origin` is the wait of the subject that the step explains, and `wake` the wake-up by which the walk reached its row.
STEP = record_type(start="i8", row="i4", span="i4", origin="i4", wake="i4", category="u1")
# An actor that accounts for `floor` to `cursor` of the `wait` of `waiter`; unless `lock` is 0, as its holder.
VISIT = record_type(
    floor="i8", cursor="i8", row="i4", span="i4", waiter="i4", wait="i4", wake="i4", origin="i4", lock="i4"
)
# What a stack means to the walk. `lock` numbers the lock that it takes or releases, from `function` at `line`.
STACK_ROLE = record_type(lock="i4", function="i4", line="i4", timer="?")
HANDOFF = record_type(span="i4", row="i4")  # A WOKEN span that ends a wait for a lock, and its owner.
TALLY = record_type(steps="i8", depth="i8", hops="i8", covered="i8")


class Walk(NamedTuple):
    start: Int64  # the columns of Trace.spans
    state: UInt8
    flags: UInt8
    stack: Int32
    link: Int32
    first_lane: Int32
    lane_first: Int32
    lane_stop: Int32
    category: UInt8  # by state
    activity: UInt8
    first_actor: int
    stop_actor: int
    stack_offsets: Int64
    stack_frames: Int32
    frame_function: Int32
    frame_line: Int32
    clues: Annotated[Array, STACK_ROLE]  # by stack
    handoffs: Annotated[Array, HANDOFF]  # sorted by lock, then time
    first_handoff: Int64  # by lock, and one more
    last_seen: Int32  # by row: the span after that in which the walk last entered it, or 0
    visits: Annotated[Array, VISIT]  # scratch
    steps: Annotated[Array, STEP]  # the result, filled from the back; each ends where the next starts
    tally: Annotated[Array, TALLY]  # one


@kernel
def walk_back(walk: Walk, row: int, start: int, end: int) -> int:
    """Returns the number of steps, or OUT_OF_ROOM."""
    tally, root = walk.tally[0], walk.visits[0]
    tally["steps"], tally["depth"], tally["covered"] = 0, 1, end
    root["floor"], root["lock"], root["waiter"] = start, 0, NO_ROW
    root["wait"] = root["origin"] = NO_SPAN
    _move(walk, root, row, end, NO_SPAN)
    span, tally["hops"] = root["span"], 0
    if _exists(walk, root) and _waker(walk, span) != NO_ROW:
        root["cursor"] = walk.start[span + 1]  # The interval ends inside a wait, which only its own end explains.
    while tally["depth"]:
        if tally["steps"] + 2 > len(walk.steps) or tally["depth"] == len(walk.visits):
            return OUT_OF_ROOM
        visit = walk.visits[tally["depth"] - 1]
        if visit["cursor"] <= visit["floor"]:
            tally["depth"] -= 1
            continue
        first = walk.lane_first[walk.first_lane[visit["row"]]]
        while visit["span"] >= first and walk.start[visit["span"]] >= visit["cursor"]:
            visit["span"] -= 1
        if _exists(walk, visit):
            _explain_span(walk, visit)
        else:
            _explain_absence(walk, visit)
    return tally["steps"]


@helper
def _move(walk: Walk, visit: Record, row: int, time: int, wake: int) -> None:
    """Continue on `row`, in the last span that starts before `time`."""
    lane = walk.first_lane[row]
    low, high = walk.lane_first[lane], walk.lane_stop[lane] + 1
    if high == low + 1:
        high = low  # An empty lane may have no closing gap either.
    # The walk mostly returns to an actor a little before where it last was, so try from there in growing strides.
    probe, stride = walk.last_seen[row], 2
    while low <= probe < high:
        if walk.start[probe] < time:
            low = probe + 1
        else:
            high = probe
        probe, stride = probe - stride, 2 * stride
    while low < high:
        middle = (low + high) // 2
        if walk.start[middle] < time:
            low = middle + 1
        else:
            high = middle
    visit["row"], visit["cursor"], visit["span"], visit["wake"] = row, time, low - 1, wake
    walk.last_seen[row] = low
    walk.tally[0]["hops"] += 1


@helper
def _exists(walk: Walk, visit: Record) -> bool:
    return visit["span"] >= walk.lane_first[walk.first_lane[visit["row"]]] and walk.state[visit["span"]] != GAP


@helper
def _cause_of(walk: Walk, woken: int) -> int:
    """The actor that made a span runnable, unless it only ran a timer."""
    row = walk.link[woken]
    known = walk.flags[woken] & WOKEN and walk.first_actor <= row < walk.stop_actor
    if not known or walk.clues[walk.stack[woken]]["timer"] or walk.tally[0]["hops"] > _MAX_HOPS_AT_ONE_TIME:
        return NO_ROW
    return row


@helper
def _waker(walk: Walk, span: int) -> int:
    """Whoever delivers the end of a sleep, a network wait or a wait for the collector did not cause it."""
    category = walk.category[walk.state[span]]
    follows = category == Category.LOCK or category == Category.CHANNEL or category == Category.WAIT
    return _cause_of(walk, span + 1) if follows and walk.activity[walk.state[span]] == Activity.WAITING else NO_ROW


@helper
def _by_timer(walk: Walk, wait: int, woken: int) -> bool:
    """Nothing but a timer sends on a channel from outside every actor. A trace without stacks cannot tell."""
    from_nobody = walk.link[woken] == NO_ROW and walk.category[walk.state[wait]] == Category.CHANNEL
    by_timer = walk.clues[walk.stack[woken]]["timer"] or (from_nobody and walk.stack[wait] != 0)
    return walk.flags[woken] & WOKEN != 0 and by_timer


@helper
def _emit(walk: Walk, visit: Record, row: int, span: int, category: int, since: int) -> None:
    tally = walk.tally[0]
    visit["cursor"], tally["hops"] = since, 0
    if since < tally["covered"]:
        step = walk.steps[-1 - tally["steps"]]
        step["start"], step["row"], step["span"], step["category"] = since, row, span, category
        step["origin"], step["wake"] = visit["origin"], visit["wake"]
        tally["steps"] += 1
        tally["covered"] = since


@helper
def _leave_to_waiter(walk: Walk, visit: Record, since: int) -> None:
    """The visited actor does not account for this time, so it stays a plain wait."""
    _emit(walk, visit, visit["waiter"], visit["wait"], walk.category[walk.state[visit["wait"]]], since)


@helper
def _explain_span(walk: Walk, visit: Record) -> None:
    span, row = visit["span"], visit["row"]
    since, category = max(visit["floor"], walk.start[span]), walk.category[walk.state[span]]
    waits = walk.activity[walk.state[span]] == Activity.WAITING and category != Category.GC
    lock = walk.clues[walk.stack[span]]["lock"] if waits and category == Category.LOCK else 0
    waker = _waker(walk, span)
    if visit["lock"] and lock == visit["lock"] and waker != NO_ROW:
        # A convoy. It did not hold the lock before it queued for it, so all the rest falls to the holder before it.
        _move(walk, visit, waker, visit["cursor"], span + 1)
        return
    if visit["lock"] and waits and not _inside_critical_section(walk, visit):
        handoff = _earlier_handoff(walk, visit)
        if handoff != _NO_HANDOFF:
            _back_to_handoff(walk, visit, handoff)
            return
    if waker != NO_ROW:
        inner = walk.visits[walk.tally[0]["depth"]]
        walk.tally[0]["depth"] += 1
        inner["floor"], inner["waiter"], inner["wait"], inner["lock"] = since, row, span, lock
        inner["origin"] = span if visit["origin"] == NO_SPAN else visit["origin"]
        _move(walk, inner, waker, visit["cursor"], span + 1)
        visit["cursor"] = since
    elif category == Category.IDLE and visit["wait"] != NO_SPAN:
        _leave_to_waiter(walk, visit, since)
    elif category == Category.IDLE and walk.activity[walk.state[span]] == Activity.NONE:
        _emit(walk, visit, row, span, Category.NONE.value, since)  # Its events were lost.
    else:
        by_timer = waits and category != Category.NETWORK and _by_timer(walk, span, span + 1)
        _emit(walk, visit, row, span, Category.SLEEP.value if by_timer else category, since)


@helper
def _explain_absence(walk: Walk, visit: Record) -> None:
    """The actor did not exist yet, or no longer."""
    lane, born = walk.first_lane[visit["row"]], visit["span"] + 1
    is_born = born < walk.lane_stop[lane]
    if visit["lock"]:
        handoff = _earlier_handoff(walk, visit)
        if handoff == _NO_HANDOFF:
            _leave_to_waiter(walk, visit, visit["floor"])
        else:
            _back_to_handoff(walk, visit, handoff)
    elif is_born and _cause_of(walk, born) != NO_ROW:
        _move(walk, visit, walk.link[born], visit["cursor"], born)
    elif visit["wait"] == NO_SPAN:
        since = walk.start[born - 1] if born > walk.lane_first[lane] else visit["floor"]
        _emit(walk, visit, visit["row"], NO_SPAN, Category.NONE.value, max(since, visit["floor"]))
    elif is_born and _by_timer(walk, visit["wait"], born):
        _emit(walk, visit, visit["waiter"], visit["wait"], Category.SLEEP.value, visit["floor"])
    else:
        _leave_to_waiter(walk, visit, visit["floor"])


@helper
def _back_to_handoff(walk: Walk, visit: Record, handoff: int) -> None:
    """The queue for a lock stands still until the waiter that was woken last gets a processor."""
    woken, released = walk.handoffs[handoff]["span"], walk.start[walk.handoffs[handoff]["span"]]
    _leave_to_waiter(walk, visit, min(walk.start[woken + 1], visit["cursor"]))
    _emit(walk, visit, walk.handoffs[handoff]["row"], woken, Category.RUNNABLE.value, released)
    _move(walk, visit, walk.link[woken], released, woken)


@helper
def _inside_critical_section(walk: Walk, visit: Record) -> bool:
    """Whether the holder's wait lies in the function that later released the lock, between taking and releasing."""
    taken, released = walk.clues[walk.stack[visit["wait"]]], walk.clues[walk.stack[visit["wake"]]]
    same_section = taken["function"] == released["function"] and taken["line"] <= released["line"]
    first_line = taken["line"] if same_section else 0
    stack = walk.stack[visit["span"]]
    for at in range(walk.stack_offsets[stack], walk.stack_offsets[stack + 1]):
        frame = walk.stack_frames[at]
        if walk.frame_function[frame] == released["function"]:
            return first_line <= walk.frame_line[frame] <= released["line"]
    return False


@helper
def _earlier_handoff(walk: Walk, visit: Record) -> int:
    """The last time that another actor released the lock during the visit: proof that this one was not holding it."""
    first = low = walk.first_handoff[visit["lock"]]
    high = walk.first_handoff[visit["lock"] + 1]
    while low < high:
        middle = (low + high) // 2
        if walk.start[walk.handoffs[middle]["span"]] < visit["cursor"]:
            low = middle + 1
        else:
            high = middle
    if low == first:
        return _NO_HANDOFF
    woken = walk.handoffs[low - 1]["span"]
    return low - 1 if walk.start[woken] > visit["floor"] and walk.link[woken] != visit["row"] else _NO_HANDOFF
