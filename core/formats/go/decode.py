"""Decodes each thread's batches, generation by generation, and merges them into chunks of ordered events."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.units import format_duration
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.events import GC_ROW, LOST, STW_ROW, Chunk
from glviewer.core.formats.go.flaws import MISSING_NAMES, garbled, joined, unordered
from glviewer.core.formats.go.generations import Generation
from glviewer.core.formats.go.merge import Merger, Scheduler
from glviewer.core.formats.go.tables import Tables, read_tables, restore_first_strings
from glviewer.core.formats.go.threads import merge_threads, read_samples
from glviewer.core.formats.source import Source
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.trace import Damage

# The runtime reports idle goroutines after the next generation has begun, sometimes much later. Go's reader then moves
# all events in between to that time. We do so only for short overlaps, where our figures then agree with its own.
_TOLERATED_OVERLAP = 10_000_000


class Decoder(Merger):
    def __init__(self, source: Source, generations: list[Generation], warnings: list[Damage]) -> None:
        super().__init__(source.size)
        self._source, self.generations, self.warnings = source, generations, warnings
        self.start, self.end = generations[0].start, generations[-1].end
        self.size = sum(generation.size for generation in generations)
        self._batches = generations[0].batches
        self._bytes = np.empty(max(each.size for each in generations) + 1, np.uint8)  # one generation at a time
        self._unconfirmed = np.zeros(0, np.int64)  # goroutines that may have ended in what was lost
        self._lost_at = self._bytes_read = 0
        self._clock["now"] = min(self.start, MAX_TIME)

    def chunks(self) -> Iterator[Chunk]:
        clock = self._clock[0]
        for number in range(1, len(self.generations) + 1):
            generation, was_damaged = self.generations[number - 1], bool(clock["is_damaged"])
            gap = generation.follows_gap if number > 1 else None
            if gap:
                self.warnings.append(gap)
            if gap or was_damaged:
                yield from self._start_afresh()
            if gap:
                yield from self._suspend_until(generation.start)
            clock["generation"], clock["start"], clock["tick"] = number, generation.start, 1e9 / generation.rate
            clock["first_tick"], clock["last_tick"] = generation.first_tick, generation.last_tick
            following = self.generations[number].start if number < len(self.generations) else MAX_TIME
            clock["overdue"] = min(following, MAX_TIME) + _TOLERATED_OVERLAP
            yield from self._events_of(generation)
            if not clock["is_damaged"] and len(self._unconfirmed):
                yield from self._made_up(LOST, self._unmentioned(), value=self._lost_at)
                self._unconfirmed = self._unconfirmed[:0]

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

    def _read_tables(self, generation: Generation, batches: Array) -> Tables:
        tables, self.symbols = read_tables(self._bytes, batches, self.symbols)
        if generation.by_runtime:
            self.symbols = restore_first_strings(tables, self.symbols)
        return tables

    def _events_of(self, generation: Generation) -> Iterator[Chunk]:
        data, (batches, origin) = self._bytes, _from_just_before(generation)
        self._source.read_into(data[: generation.size + 1], origin)
        self._tables = self._read_tables(generation, batches)
        order = np.flatnonzero(batches["kind"] == spec.EVENT_BATCH)
        order = order[np.argsort(batches["thread"][order], kind="stable")]
        self._batches = batches[order]
        self._open_streams(self._batches["thread"], spec.THREAD, bool(generation.flaws))
        while self._clock["streams"][0]:
            events = self._merged_events()
            share = (int(self._clock["now"][0]) - generation.start) / max(1, generation.end - generation.start)
            self._fraction = (self._bytes_read + min(max(share, 0), 1) * generation.size) / max(1, self.size)
            yield self._chunk(events)
        batches[order] = self._batches
        self._bytes_read += generation.size
        for index in np.flatnonzero(batches["kind"] == spec.CPU_SAMPLES):
            batch, scheduler = batches[index], self._scheduler(self._buffer)
            if (stop := read_samples(data, batch["at"] + 1, batch["end"], scheduler)) < batch["end"]:
                batch["broken_at"] = stop
            yield self._chunk(scheduler.events[: self._clock["written"][0]])
        generation.batches["broken_at"] = np.where(batches["broken_at"], batches["broken_at"] + origin, 0)
        generation.batches["broken_ticks"] = batches["broken_ticks"]
        self._report(generation)

    def _merge(self, scheduler: Scheduler) -> None:
        merge_threads(self._bytes, self._batches, self._cursors, self._heap, scheduler)

    def _report(self, generation: Generation) -> None:
        clock = self._clock[0]
        flaws, end = list(generation.flaws), int(clock["now"])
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
            self.warnings.append(Damage(f"Generation {generation.number} ({span}): {joined(flaws)}.", start, end))


def _from_just_before(generation: Generation) -> tuple[Array, int]:
    """Its batches with their positions counted from there, so that a `broken_at` of 0 still means none."""
    batches, origin = generation.batches.copy(), int(generation.batches["at"][0]) - 1
    batches["at"] -= origin
    batches["end"] -= origin
    return batches, origin
