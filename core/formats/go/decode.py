"""Decodes each thread's batches, generation by generation, and merges them into chunks of ordered events."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.units import format_duration
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.events import GC_ROW, LOST, STW_ROW, Chunk
from glviewer.core.formats.go.flaws import MISSING_NAMES, garbled, joined, unordered
from glviewer.core.formats.go.generations import BATCH, Generation
from glviewer.core.formats.go.merge import Merger, Scheduler
from glviewer.core.formats.go.tables import read_tables, restore_first_strings
from glviewer.core.formats.go.threads import merge_threads, read_samples
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.trace import Damage

# The runtime reports idle goroutines after the next generation has begun, sometimes much later. Go's reader then moves
# all events in between to that time. We do so only for short overlaps, where our figures then agree with its own.
_TOLERATED_OVERLAP = 10_000_000
_UNBROKEN = -1  # as `broken_at`, while positions count from the first contents


class Decoder(Merger):
    """For each generation in turn, iterate `chunks_before` and then `chunks_of`."""

    def __init__(self, warnings: list[Damage]) -> None:
        super().__init__(0)
        self._warnings = warnings
        self._bytes = np.zeros(0, np.uint8)
        self._batches = np.zeros(0, BATCH)
        self._unconfirmed = np.zeros(0, np.int64)  # goroutines that may have ended in what was lost
        self._lost_at = self._first_sample = 0

    def chunks_before(self, generation: Generation) -> Iterator[Chunk]:
        """What a gap, or damage to the generation before, implies."""
        clock = self._clock[0]
        gap = generation.follows_gap if clock["generation"] else None
        if not clock["generation"]:
            clock["now"] = min(generation.start, MAX_TIME)
        if gap:
            self._warnings.append(gap)
        if gap or clock["is_damaged"]:
            yield from self._start_afresh()
        if gap:
            yield from self._suspend_until(generation.start)

    def chunks_of(self, generation: Generation, contents: Array, following: int) -> Iterator[Chunk]:
        """`contents` are those of its batches, end to end. The next generation starts at the time `following`."""
        clock = self._clock[0]
        clock["generation"] += 1
        clock["start"] = generation.start
        clock["tick"] = 1e9 / generation.rate
        clock["first_tick"], clock["last_tick"] = generation.first_tick, generation.last_tick
        clock["overdue"] = min(following, MAX_TIME) + _TOLERATED_OVERLAP
        self._bytes, self._input_size = contents, generation.size
        yield from self._events_of(generation)
        self._bytes = contents[:0].copy()
        if not clock["is_damaged"] and len(self._unconfirmed):
            yield from self._made_up(LOST, self._unmentioned(), value=self._lost_at)
            self._unconfirmed = self._unconfirmed[:0]

    @property
    def first_unread(self) -> int:
        """The place in a generation's contents before which all has been read."""
        streams = self._heap[: self._clock["streams"][0]]
        return int(self._cursors["at"][streams].min(initial=self._first_sample))

    def ended_goroutines(self) -> Array:
        """For each row, whether it is one."""
        self._make_room(0)
        count = int(self.rows.used[0])
        has_ended = (self.rows.keys["kind"][:count] == spec.GOROUTINE) & (self._parties["status"][:count] == 0)
        has_ended[self._unconfirmed] = False
        return has_ended

    def forget(self, rows: Array) -> None:
        self._parties[rows] = 0

    def _unmentioned(self) -> Array:
        return self._unconfirmed[self._parties["generation"][self._unconfirmed] == 0]

    def _start_afresh(self) -> Iterator[Chunk]:
        """Each generation states the status of everything, so what damage left behind can be forgotten."""
        self._unconfirmed = np.concatenate([self._unmentioned(), self._living_goroutines()])
        self._lost_at = int(self._clock["now"][0])
        self._parties[: self.rows.used[0]].view(np.uint8)[:] = 0
        yield from self._made_up(LOST, np.array([GC_ROW, STW_ROW]), value=self._lost_at)

    def _suspend_until(self, resumed: int) -> Iterator[Chunk]:
        """Nothing is known of a gap, so no state may last through it."""
        yield from self._made_up(LOST, self._unconfirmed, value=self._lost_at, extra=max(min(resumed, MAX_TIME), 1))
        kinds = self.rows.keys["kind"][: self.rows.used[0]]
        yield from self._made_up(spec.PROC_STOP, np.flatnonzero(kinds == spec.PROCESSOR))

    def _events_of(self, generation: Generation) -> Iterator[Chunk]:
        data = self._bytes
        batches = generation.batches.copy()
        places = generation.places
        batches["at"], batches["end"], batches["broken_at"] = places[:-1], places[1:], _UNBROKEN
        self._tables, self.symbols = read_tables(data, batches, self.symbols)
        if generation.by_runtime:
            self.symbols = restore_first_strings(self._tables, self.symbols)
        order = np.flatnonzero(batches["kind"] == spec.EVENT_BATCH)
        order = order[np.argsort(batches["thread"][order], kind="stable")]
        self._batches = batches[order]
        self._first_sample = int(batches["at"][batches["kind"] == spec.CPU_SAMPLES].min(initial=len(data)))
        self._open_streams(self._batches["thread"], spec.THREAD, bool(generation.flaws))
        while self._clock["streams"][0]:
            events = self._merged_events()
            share = (int(self._clock["now"][0]) - generation.start) / max(1, generation.end - generation.start)
            self._fraction = min(max(share, 0), 1)
            yield self._chunk(events)
        batches[order] = self._batches
        for index in np.flatnonzero(batches["kind"] == spec.CPU_SAMPLES):
            batch = batches[index]
            scheduler = self._scheduler(self._buffer)
            if (stop := read_samples(data, batch["at"] + 1, batch["end"], scheduler)) < batch["end"]:
                batch["broken_at"] = stop
            yield self._chunk(scheduler.events[: self._clock["written"][0]])
        in_file = batches["broken_at"] - batches["at"] + generation.batches["at"]
        generation.batches["broken_at"] = np.where(batches["broken_at"] == _UNBROKEN, 0, in_file)
        generation.batches["broken_ticks"] = batches["broken_ticks"]
        self._report(generation)

    def _merge(self, scheduler: Scheduler) -> None:
        merge_threads(self._bytes, self._batches, self._cursors, self._heap, scheduler)

    def _report(self, generation: Generation) -> None:
        clock = self._clock[0]
        flaws = list(generation.flaws)
        end = int(clock["now"])
        start = generation.start if flaws else end
        for batch in generation.garbled_batches():
            flaws.append(garbled(batch))
            start = min(start, max(generation.time_of(batch["broken_ticks"]), generation.start))
        if clock["forced"]:
            flaws.append(unordered(int(clock["forced"])))
            start = min(start, int(clock["first_forced"]))
        if self._tables.misses[0]:
            flaws.insert(min(len(flaws), 2), MISSING_NAMES)
        if flaws:
            span = f"{format_duration(generation.start)} to {format_duration(end)}"
            self._warnings.append(Damage(f"Generation {generation.number} ({span}): {joined(flaws)}.", start, end))
