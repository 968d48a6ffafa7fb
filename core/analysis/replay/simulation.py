"""Runs a script: a discrete-event simulation of strands, processors and other queues.

A queue serves first whoever is due first, which is when it asked plus as long as it waited in the recording. So the
recorded order comes back if nothing is changed. One that `keeps_order` serves in that order whatever is changed.
"""

from enum import IntEnum
from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8, offsets_of, record_type
from glviewer.core.base.jit import helper, kernel

PROCESSORS = 0  # the first station
NEVER = -1
_NOBODY = -1
_LATEST = 1 << 62
_MOST_FORCED = 1000
_ENTRY = record_type(time="i8", strand="i8")  # A strand below 0 stands for the hand-over of a station.


class Do(IntEnum):
    STOP = 0  # ends a strand
    RUN = 1  # for `time`, on a processor
    DELAY = 2  # for `time`
    UNTIL = 3  # `time`
    AWAIT = 4  # until the step `target` has been reached. If it need not wait, it skips the `time` steps of waking up.
    TAKE = 5  # a unit of the station `target`, for which it waited `time` in the recording
    GIVE = 6  # one back, which is free after `time`


class _State(NamedTuple):
    do: UInt8  # by step
    target: Int32
    time: Int64
    recorded: Int64
    reached: Int64
    first_waiter: Int32
    step: Int32  # by strand
    next_waiter: Int32
    has_processor: UInt8
    free: Int64  # by station
    keeps_order: Bools
    # Heaps: one for each station, and last the one of events. Each has its own part of `entries`.
    heap_first: Int64
    heap_size: Int64
    entries: Annotated[Array, _ENTRY]


def simulate(do: Array, target: Array, time: Array, recorded: Array, sizes: Array, keeps_order: Bools) -> Array:
    """The time at which each step is reached, or NEVER. `recorded` has those of the recording."""
    first = np.flatnonzero(np.append(True, do[:-1] == Do.STOP)[: len(do)]).astype(np.int32)
    room = np.append(np.bincount(target[do == Do.TAKE], minlength=len(sizes)), len(first))
    room[PROCESSORS] = len(first)
    room[-1] += 2 * len(first) + np.count_nonzero(do == Do.GIVE)
    state = _State(
        *(do, target, time, recorded, np.full(len(do), NEVER), np.full(len(do), _NOBODY, np.int32)),
        *(first, np.zeros(len(first), np.int32), np.zeros(len(first), np.uint8), sizes.astype(np.int64), keeps_order),
        *(offsets_of(room, np.int64), np.zeros(len(room), np.int64), np.zeros(room.sum(), _ENTRY)),
    )
    _run(state)
    return state.reached


@kernel
def _run(state: _State) -> None:
    events = len(state.free)
    last_block = 0
    for strand in range(len(state.step)):
        _push(state, events, 0, strand)
    for _ in range(_MOST_FORCED):
        while state.heap_size[events]:
            key, strand = _pop(state, events)
            now = key // _ranks(state)
            if strand < 0:
                _hand_over(state, ~strand, now)
                continue
            _advance(state, strand, now)
            step = state.step[strand]
            last_block = now if state.do[step] == Do.AWAIT or state.do[step - 1] == Do.TAKE else last_block
        if not _force(state, last_block):
            return


@helper
def _force(state: _State, now: int) -> bool:
    """A recorded order and a queue's new one may wait for each other. The earliest wait then gives way."""
    earliest, chosen, station = _LATEST, _NOBODY, _NOBODY
    for strand in range(len(state.step)):
        step = state.step[strand]
        if state.do[step] == Do.AWAIT and state.reached[step] != NEVER and state.recorded[step + 1] < earliest:
            earliest = state.recorded[step + 1]
            chosen = strand
    for each in range(len(state.free)):
        if state.heap_size[each]:
            strand = state.entries[state.heap_first[each]]["strand"]
            if state.recorded[state.step[strand]] < earliest:
                earliest, chosen, station = state.recorded[state.step[strand]], strand, each
    if station != _NOBODY:
        state.free[station] -= 1
        _schedule(state, _pop(state, station)[1], max(now, state.reached[state.step[chosen] - 1]))
    elif chosen != _NOBODY:
        _stop_waiting(state, chosen)
        _resume(state, chosen, max(now, state.reached[state.step[chosen]]))
    return chosen != _NOBODY


@helper
def _stop_waiting(state: _State, strand: int) -> None:
    target = state.target[state.step[strand]]
    other = state.first_waiter[target]
    if other == strand:
        state.first_waiter[target] = state.next_waiter[strand]
        return
    while state.next_waiter[other] != strand:
        other = state.next_waiter[other]
    state.next_waiter[other] = state.next_waiter[strand]


@helper
def _advance(state: _State, strand: int, now: int) -> None:
    """Do a strand's steps until it has to wait."""
    events = len(state.free)
    while True:
        step = state.step[strand]
        do, target, time = state.do[step], state.target[step], state.time[step]
        if state.reached[step] == NEVER:
            _reach(state, step, now)
        if do == Do.RUN and not state.has_processor[strand]:
            state.has_processor[strand] = 1
            if not _take(state, strand, PROCESSORS, now, 0):
                return
        if do == Do.RUN or do == Do.DELAY or do == Do.UNTIL:
            then = time if do == Do.UNTIL else now + time
            if do != Do.RUN:
                _leave_processor(state, strand, now)
            state.step[strand] += 1
            if (
                then > now
                and state.heap_size[events]
                and state.entries[state.heap_first[events]]["time"] <= then * _ranks(state)
            ):
                _schedule(state, strand, then)
                return
            now = max(now, then)
        elif do == Do.GIVE:
            state.has_processor[strand] &= target != PROCESSORS
            _give(state, target, now + time)
            state.step[strand] += 1
        elif do == Do.TAKE:
            if target == PROCESSORS or state.free[target] <= 0 or time > 0:
                _leave_processor(state, strand, now)
            state.has_processor[strand] |= target == PROCESSORS
            state.step[strand] += 1
            if not _take(state, strand, target, now, time):
                return
        elif do == Do.AWAIT and state.reached[target] != NEVER:
            skipped = time if state.has_processor[strand] else 0
            for each in range(step + 1, step + 1 + skipped):
                _reach(state, each, now)
            state.step[strand] += 1 + skipped
        else:
            _leave_processor(state, strand, now)
            if do == Do.AWAIT:
                state.next_waiter[strand], state.first_waiter[target] = state.first_waiter[target], strand
            return


@helper
def _reach(state: _State, step: int, now: int) -> None:
    state.reached[step], waiter = now, state.first_waiter[step]
    while waiter != _NOBODY:
        _resume(state, waiter, now)
        waiter = state.next_waiter[waiter]


@helper
def _resume(state: _State, strand: int, now: int) -> None:
    state.step[strand] += 1
    _schedule(state, strand, now)


@helper
def _schedule(state: _State, strand: int, time: int) -> None:
    _push(state, len(state.free), time * _ranks(state), strand)


@helper
def _take(state: _State, strand: int, station: int, now: int, waited: int) -> bool:
    """Returns whether it has one now. Otherwise it has one when it goes on."""
    if state.free[station] > 0:
        state.free[station] -= 1
        if waited <= 0:
            return True
        _give(state, station, now)  # One that is due sooner may ask at the same instant.
    due = state.recorded[state.step[strand] - 1] if state.keeps_order[station] else now + waited
    _push(state, station, due, strand)
    return False


@helper
def _give(state: _State, station: int, time: int) -> None:
    _push(state, len(state.free), (time + 1) * _ranks(state) - 1 - station, ~station)


@helper
def _ranks(state: _State) -> int:
    """Of the events at one instant. Strands go first, so that all have asked, and then the stations from the last."""
    return len(state.free) + 1


@helper
def _hand_over(state: _State, station: int, now: int) -> None:
    if state.heap_size[station] and state.free[station] >= 0:
        _schedule(state, _pop(state, station)[1], now)
    else:
        state.free[station] += 1


@helper
def _leave_processor(state: _State, strand: int, now: int) -> None:
    if state.has_processor[strand]:
        state.has_processor[strand] = 0
        if state.heap_size[PROCESSORS]:
            _give(state, PROCESSORS, now)
        else:
            state.free[PROCESSORS] += 1


@helper
def _push(state: _State, heap: int, time: int, strand: int) -> None:
    entries, at = state.entries[state.heap_first[heap] :], state.heap_size[heap]
    state.heap_size[heap] += 1
    while at and entries[(at - 1) // 2]["time"] > time:
        entries[at] = entries[(at - 1) // 2]
        at = (at - 1) // 2
    entries[at]["time"], entries[at]["strand"] = time, strand


@helper
def _pop(state: _State, heap: int) -> tuple[int, int]:
    state.heap_size[heap] -= 1
    entries, size = state.entries[state.heap_first[heap] :], state.heap_size[heap]
    first, at, child = (entries[0]["time"], entries[0]["strand"]), 0, 1
    while child < size:
        child += child + 1 < size and entries[child + 1]["time"] < entries[child]["time"]
        if entries[child]["time"] >= entries[size]["time"]:
            break
        entries[at] = entries[child]
        at = child
        child = 2 * child + 1
    entries[at] = entries[size]
    return first


@kernel
def time_on_paths(do: UInt8, target: Int32, reached: Int64, first: Int64, last: Int64, times: Int64) -> None:
    """Adds to each step its time on the critical paths from the steps `first` to the steps `last`."""
    for path in range(len(first)):
        step, floor, hops = last[path], reached[first[path]], 0
        while step and reached[step] > floor and do[step - 1] != Do.STOP and hops < len(do):
            step -= 1
            hops += 1
            if do[step] != Do.AWAIT:
                times[step] += reached[step + 1] - max(reached[step], floor)
            elif reached[step] < reached[target[step]] <= reached[step + 1]:
                step = target[step] + 0
