"""What the decoders of both formats share: merging streams of events, one for each thread or processor, into chunks.

A stream waits until its next event may happen. If what it waits for was lost, it would starve while time runs on. So
after a long wait the merge looks ahead, and if the wait would never end, it stops waiting long in this generation.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Annotated, NamedTuple, TypeVar

import numpy as np

from glviewer.core.base.arrays import Array, Record, UInt32, grown, record_type
from glviewer.core.base.jit import helper
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.events import CHUNK_EVENTS, CHUNKS_IN_FLIGHT, EVENT, NOBODY, Chunk, new_row_table
from glviewer.core.formats.go.tables import Tables, new_go_symbols, new_tables, stack_number
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.id_table import IdTable, number_of, numbers_of, with_room_for_ids

# A goroutine, processor, thread or the collector, with whichever of the others it is bound to.
PARTY = record_type(
    sequence="i8",
    generation="i4",
    goroutine="u4",
    processor="u4",
    thread="u4",
    stack="i4",
    status="u1",
    has_blocked="?",
)
# A stream's next event: `a` to `d` are its arguments, and `subject` the row that `a` names. Kind 0 does nothing.
CURSOR = record_type(
    **dict.fromkeys(("ticks", "raw_ticks", "a", "b", "c", "d", "at", "end"), "i8"),
    **dict.fromkeys(("batch", "last_batch"), "i8"),
    **dict.fromkeys(("owner", "subject", "kind"), "u4"),
)
CLOCK = record_type(
    **dict.fromkeys(("now", "start", "first_tick", "last_tick", "generation"), "i8"),
    tick="f8",  # nanoseconds
    overdue="i8",  # A status reported after this time does not move the clock.
    written="u4",  # events in the chunk
    streams="u4",  # that have events left: the size of the heap
    patience="i8",  # in ticks
    forced="i8",  # events that were let through before they were ready, from `first_forced` to `last_forced`
    first_forced="i8",
    last_forced="i8",
    is_damaged="?",
    is_stalled="?",
)
MAX_EVENTS_PER_STEP = 3
_USUAL_TICK = 64  # nanoseconds: the runtime's clock on Linux and macOS
_PATIENCE_NANOSECONDS = 100_000  # Threads' clocks disagree by far less.
_PATIENCE_PER_ROW = 100  # Looking ahead copies every party, so it must be rarer when there are many.
_MOST_TRIED_IF_DAMAGED = 255  # streams, which keeps each step short
_LOOK_AHEAD_EVENTS = 4096  # at a time: most waits end within so many

Context = TypeVar("Context")


class Scheduler(NamedTuple):
    rows: IdTable
    parties: Annotated[Array, PARTY]  # by provisional row
    tables: Tables
    clock: Annotated[Array, CLOCK]  # one
    events: Annotated[Array, EVENT]  # the chunk being written


class Merger:
    """Iterate `chunks`; `rows` and `symbols` then hold what the events referred to."""

    def __init__(self, input_size: int) -> None:
        self.rows = new_row_table()
        self.symbols = new_go_symbols()
        self._input_size = input_size
        self._tables = new_tables(0, 0)
        self._parties = np.zeros(0, PARTY)
        self._clock = np.zeros(1, CLOCK)
        self._cursors = np.zeros(0, CURSOR)
        self._heap = np.zeros(0, np.uint32)
        self._buffers = itertools.cycle([np.empty(CHUNK_EVENTS, EVENT) for _ in range(CHUNKS_IN_FLIGHT)])
        self._buffer = next(self._buffers)
        self._fraction = 0.0

    def close(self) -> None:
        """Free everything, as the load's memory peaks after this."""
        vars(self).clear()

    def _merge(self, scheduler: Scheduler) -> None:
        """Write ordered events until the chunk is full, the streams end, or one stalls."""
        raise NotImplementedError

    def _changing_state(self) -> list[Array]:
        """All that `_merge` changes and a look ahead must put back, besides the parties."""
        return [self._clock, self._cursors, self._heap]

    def _open_streams(self, owners: Array, kind: int, is_damaged: bool) -> None:
        """`owners` is the sorted ID of each batch's thread or processor. Set the clock's rate first."""
        clock = self._clock[0]
        firsts = np.flatnonzero(np.append(len(owners) > 0, owners[1:] != owners[:-1]))
        self._cursors = np.zeros(len(firsts), CURSOR)
        self._heap = np.arange(len(firsts), dtype=np.uint32)
        self._cursors["batch"] = firsts - 1
        self._cursors["last_batch"] = np.append(firsts, len(owners))[1:] - 1
        self._cursors["ticks"] = clock["first_tick"]
        self.rows, numbers = numbers_of(self.rows, kind, owners[firsts])
        self._cursors["owner"] = np.where(owners[firsts] == spec.NO_ID, NOBODY, numbers)
        clock["streams"] = len(firsts)
        clock["forced"] = 0
        clock["is_damaged"] = is_damaged
        clock["patience"] = (_PATIENCE_NANOSECONDS + _PATIENCE_PER_ROW * self.rows.used[0]) / clock["tick"]

    def _merged_events(self) -> Array:
        """The next events, for `_chunk` or to be dropped."""
        clock = self._clock[0]
        if clock["is_stalled"]:
            clock["is_stalled"] = False
            clock["is_damaged"] = self._wait_is_endless()
            clock["patience"] = min(4 * int(clock["patience"]) + 1, spec.MAX_TICKS)
        self._merge(self._scheduler(self._buffer))
        return self._buffer[: clock["written"]]

    def _wait_is_endless(self) -> bool:
        clock, stream = self._clock[0], self._heap[0]
        saved = [array.copy() for array in self._changing_state()]
        parties = self._parties[: self.rows.used[0]].view(np.uint8).copy()
        waiting = self._cursors[stream].item()
        clock["patience"] = 2 * spec.MAX_TICKS
        while self._cursors[stream].item() == waiting and not clock["forced"]:
            self._merge(self._scheduler(self._buffer[:_LOOK_AHEAD_EVENTS]))
        is_endless = bool(clock["is_damaged"])
        for array, copy in zip(self._changing_state(), saved, strict=True):
            array[:] = copy
        touched = self._parties[: self.rows.used[0]].view(np.uint8)
        touched[: len(parties)], touched[len(parties) :] = parties, 0
        return is_endless

    def _make_room(self, events: int) -> None:
        # An event names at most three new rows, and each takes a byte of the input.
        self.rows = with_room_for_ids(self.rows, min(3 * events, self._input_size))
        self._parties = grown(self._parties, len(self.rows.keys), self.rows.used[0])

    def _scheduler(self, events: Array) -> Scheduler:
        self._make_room(len(events))
        self._clock["written"] = 0
        return Scheduler(self.rows, self._parties, self._tables, self._clock, events)

    def _chunk(self, events: Array) -> Chunk:
        self._buffer = next(self._buffers)
        return Chunk(events, len(self.rows.keys), int(self.symbols.strings.used[0]), self._fraction)

    def _made_up(self, kind: int, subjects: Array, **fields: Array | int) -> Iterator[Chunk]:
        """Events that the trace implies but does not hold, now."""
        columns = {"time": self._clock["now"][0], "kind": kind, "subject": subjects, **fields}
        for first in range(0, len(subjects), CHUNK_EVENTS):
            events = np.zeros(min(CHUNK_EVENTS, len(subjects) - first), EVENT)
            for name, values in columns.items():
                events[name] = values[first : first + CHUNK_EVENTS] if np.ndim(values) else values
            yield self._chunk(events)

    def _living_goroutines(self) -> Array:
        count = min(int(self.rows.used[0]), len(self._parties))
        return np.flatnonzero(
            (self.rows.keys["kind"][:count] == spec.GOROUTINE) & (self._parties["status"][:count] > 0)
        )


@helper
def time_of(clock: Record, ticks: int) -> int:
    passed = ticks - clock["first_tick"]
    if clock["tick"] == _USUAL_TICK and 0 <= passed < MAX_TIME:  # The same result, sooner.
        return min(clock["start"] + passed * _USUAL_TICK, MAX_TIME)
    return int(min(max(clock["start"] + passed * clock["tick"], 0.0), float(MAX_TIME)))


@helper
def row_of(rows: IdTable, kind: int, identifier: int) -> int:
    return NOBODY if identifier == spec.NO_ID else number_of(rows, kind, identifier)


@helper
def next_place(
    clock: Record, cursors: Array, heap: UInt32, is_ready: Callable[[Context, Record], bool], context: Context
) -> int:
    """The place in the heap of the earliest stream whose event may happen, or -1 to stall."""
    if is_ready(context, cursors[heap[0]]):
        return 0
    # Damage can keep thousands waiting at every step.
    tried = min(clock["streams"], _MOST_TRIED_IF_DAMAGED) if clock["is_damaged"] else clock["streams"]
    best = -1
    for place in range(1, tried):
        cursor = cursors[heap[place]]
        if (best < 0 or cursor["ticks"] < cursors[heap[best]]["ticks"]) and is_ready(context, cursor):
            best = place
    return _instead_of_earliest(clock, cursors, heap, best)


@helper
def _instead_of_earliest(clock: Record, cursors: Array, heap: UInt32, ready: int) -> int:
    """The place in the heap to go on with when the top is not ready, or -1 to stall.

    `ready` is the place of the earliest event that is, or -1.
    """
    ticks = cursors[heap[0]]["ticks"]
    if ready >= 0:
        wait = cursors[heap[ready]]["ticks"] - ticks
        if not clock["is_damaged"]:
            clock["is_stalled"] = wait > clock["patience"]
            return -1 if clock["is_stalled"] else ready
        if wait * clock["tick"] <= _PATIENCE_NANOSECONDS:
            return ready
    clock["last_forced"] = max(clock["now"], time_of(clock, ticks))
    if not clock["forced"]:
        clock["first_forced"] = time_of(clock, ticks)
    clock["forced"] += 1
    clock["is_damaged"] = True
    return 0


@helper
def requeue(clock: Record, cursors: Array, heap: UInt32, place: int) -> None:
    """Move the stream at `place` to where its next event belongs in the heap, or drop it if it has none."""
    entry = heap[place]
    size = clock["streams"] + 0
    if not cursors[entry]["kind"]:
        size -= 1
        entry, clock["streams"] = heap[size], size
        if place == size:
            return
    ticks = cursors[entry]["ticks"]
    while place and cursors[heap[(place - 1) >> 1]]["ticks"] > ticks:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    at = np.uint64(place)
    one = np.uint64(1)
    while at + at + one < np.uint64(size):
        child = at + at + one
        if child + one < np.uint64(size):
            child += np.uint64(cursors[heap[child + one]]["ticks"] < cursors[heap[child]]["ticks"])
        if cursors[heap[child]]["ticks"] > ticks:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = entry


@helper
def new_event(scheduler: Scheduler, kind: int, thread: int, processor: int, goroutine: int, subject: int) -> Record:
    clock = scheduler.clock[0]
    event = scheduler.events[clock["written"]]
    clock["written"] += 1
    event["time"], event["kind"], event["subject"] = clock["now"], kind, subject
    event["thread"], event["processor"], event["goroutine"] = thread, processor, goroutine
    event["stack"] = event["name"] = 0
    return event


@helper
def add_sample(scheduler: Scheduler, ticks: int, thread: int, processor: int, goroutine: int, stack: int) -> None:
    """From the file's own IDs."""
    rows = scheduler.rows
    thread = row_of(rows, spec.THREAD, thread)
    processor = row_of(rows, spec.PROCESSOR, processor)
    goroutine = row_of(rows, spec.GOROUTINE, goroutine if goroutine else spec.NO_ID)
    event = new_event(scheduler, spec.CPU_SAMPLE, thread, processor, goroutine, NOBODY)
    event["time"] = time_of(scheduler.clock[0], ticks)
    event["stack"] = stack_number(scheduler.tables, stack)
