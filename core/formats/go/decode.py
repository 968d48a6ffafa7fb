"""Decodes each thread's batches and merges them into chunks of ordered events."""

import itertools
from collections.abc import Iterator

import numpy as np

from glviewer.core.arrays import Array, Record, grown
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.batches import Generation
from glviewer.core.formats.go.events import CHUNK_EVENTS, CHUNKS_IN_FLIGHT, EVENT, NOBODY, Chunk, new_row_table
from glviewer.core.formats.go.order import (
    CLOCK,
    CURSOR,
    MAX_EVENTS_PER_STEP,
    PARTY,
    Scheduler,
    apply,
    is_ready,
    next_event,
    thread_row,
)
from glviewer.core.formats.go.tables import Tables, look_up, new_go_symbols, read_tables
from glviewer.core.formats.go.varint import read_varint
from glviewer.core.formats.source import Source
from glviewer.core.jit import helper, kernel
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.id_table import IdTable, number_of, with_room_for_ids
from glviewer.core.model.trace import Damage


class Decoder:
    """Iterate `chunks`; `rows` and `symbols` then hold what the events referred to."""

    def __init__(self, source: Source, generations: list[Generation], warnings: list[Damage]) -> None:
        self.rows = new_row_table()
        self.symbols = new_go_symbols()
        self._source, self._generations, self._warnings = source, generations, warnings
        self._parties = np.zeros(0, PARTY)
        self._clock = np.zeros(1, CLOCK)
        self._buffers = itertools.cycle([np.empty(CHUNK_EVENTS, EVENT) for _ in range(CHUNKS_IN_FLIGHT)])
        self._spare_buffer = next(self._buffers)

    def chunks(self) -> Iterator[Chunk]:
        clock = self._clock[0]
        for number, generation in enumerate(self._generations, 1):
            clock["generation"], clock["start"] = number, generation.start
            clock["first_tick"], clock["tick"] = generation.first_tick, generation.tick
            clock["forced"] = clock["broken_batches"] = 0
            batches = generation.batches
            tables, self.symbols = read_tables(self._source.data, batches, self.symbols)
            yield from self._ordered_events(batches, tables)
            for at, end in batches[batches["kind"] == spec.CPU_SAMPLES][["at", "end"]].tolist():
                scheduler = self._scheduler(tables, end - at)
                _read_samples(self._source.data, at + 1, end, scheduler)
                yield self._chunk(scheduler, end)
            self._source.release(int(batches["end"][-1]))
            if clock["forced"] or clock["broken_batches"]:
                problem = f"{clock['broken_batches']} broken batches and {clock['forced']} events out of order"
                self._warnings.append(
                    Damage(f"Generation {number} has {problem}.", generation.start, int(clock["now"]))
                )

    def _ordered_events(self, generation: Array, tables: Tables) -> Iterator[Chunk]:
        batches = generation[generation["kind"] == spec.EVENT_BATCH]
        batches = batches[np.argsort(batches["thread"], kind="stable")]
        firsts = np.unique(batches["thread"], return_index=True)[1]
        cursors, heap = np.zeros(len(firsts), CURSOR), np.zeros(len(firsts), np.int32)
        cursors["batch"], cursors["last_batch"] = firsts - 1, np.append(firsts, len(batches))[1:] - 1
        _open_cursors(self._source.data, batches, cursors, heap, self._scheduler(tables, 2 * len(cursors)))
        while self._clock["waiting_threads"][0]:
            scheduler = self._scheduler(tables, 2 * CHUNK_EVENTS)
            _merge(self._source.data, batches, cursors, heap, scheduler)
            yield self._chunk(scheduler, int(cursors["at"].max()))

    def _scheduler(self, tables: Tables, new_rows: int) -> Scheduler:
        self.rows = with_room_for_ids(self.rows, min(new_rows, len(self._source.data)))
        self._parties = grown(self._parties, len(self.rows.keys))
        self._clock["written"] = 0
        return Scheduler(self.rows, self._parties, tables, self._clock, self._spare_buffer)

    def _chunk(self, scheduler: Scheduler, position: int) -> Chunk:
        self._spare_buffer = next(self._buffers)
        events = scheduler.events[: self._clock["written"][0]]
        return Chunk(
            events, int(self.rows.used[0]), int(self.symbols.strings.used[0]), position / len(self._source.data)
        )


@helper
def _time_of(clock: Record, ticks: int) -> int:
    return int(min(max(clock["start"] + (ticks - clock["first_tick"]) * clock["tick"], 0.0), float(MAX_TIME)))


@helper
def _decode_next(data: Array, batches: Array, cursor: Record, rows: IdTable, clock: Record) -> bool:
    """Read the thread's next event into its cursor; False if it has no more. Bad bytes cost the rest of a batch."""
    while True:
        at, end = cursor["at"], cursor["end"]
        if at < end:
            kind = data[at]
            count = spec.ARGUMENT_COUNT[kind]
            delta, at = read_varint(data, at + 1, end)
            if count > 0:
                cursor["a"], at = read_varint(data, at, end)
            if count > 1:
                cursor["b"], at = read_varint(data, at, end)
            if count > 2:
                cursor["c"], at = read_varint(data, at, end)
            if count > 3:
                cursor["d"], at = read_varint(data, at, end)
            if count >= 0 and at <= end:
                named = spec.SUBJECT_KIND[kind]
                cursor["subject"] = NOBODY if named == spec.NO_KIND else number_of(rows, named, cursor["a"])
                cursor["kind"], cursor["at"] = kind, at
                cursor["ticks"] += delta
                return True
            clock["broken_batches"] += 1
        if cursor["batch"] == cursor["last_batch"]:
            return False
        cursor["batch"] += 1
        batch = batches[cursor["batch"]]
        cursor["at"], cursor["end"], cursor["ticks"] = batch["at"], batch["end"], batch["ticks"]


@helper
def _settle(cursors: Array, heap: Array, size: int, place: int) -> None:
    """Move the heap's entry at `place` up or down to where its time belongs."""
    entry = heap[place]
    ticks = cursors[entry]["ticks"]
    while place and cursors[heap[(place - 1) >> 1]]["ticks"] > ticks:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and cursors[heap[child + 1]]["ticks"] < cursors[heap[child]]["ticks"]
        if cursors[heap[child]]["ticks"] >= ticks:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = entry


@kernel
def _open_cursors(data: Array, batches: Array, cursors: Array, heap: Array, scheduler: Scheduler) -> None:
    clock, size = scheduler.clock[0], 0
    for index in range(len(cursors)):
        cursor = cursors[index]
        cursor["thread"] = thread_row(scheduler.rows, batches[cursor["last_batch"]]["thread"])
        if _decode_next(data, batches, cursor, scheduler.rows, clock):
            heap[size] = index
            size += 1
            _settle(cursors, heap, size, size - 1)
    clock["waiting_threads"] = size


@helper
def _earliest_ready(scheduler: Scheduler, cursors: Array, heap: Array, size: int) -> int:
    """Its place in the heap, or -1. That is nearly always the top."""
    best = -1
    for place in range(size):
        cursor = cursors[heap[place]]
        if (best < 0 or cursor["ticks"] < cursors[heap[best]]["ticks"]) and is_ready(scheduler, cursor):
            best = place
            if place == 0:
                break
    return best


@kernel
def _merge(data: Array, batches: Array, cursors: Array, heap: Array, scheduler: Scheduler) -> None:
    """Write ordered events until the chunk is full or the generation ends."""
    clock = scheduler.clock[0]
    size = clock["waiting_threads"]
    while size and clock["written"] + MAX_EVENTS_PER_STEP <= len(scheduler.events):
        place = _earliest_ready(scheduler, cursors, heap, size)
        if place < 0:
            place = 0
            clock["forced"] += 1
        cursor = cursors[heap[place]]
        clock["now"] = max(clock["now"], _time_of(clock, cursor["ticks"]))
        apply(scheduler, cursor)
        if not _decode_next(data, batches, cursor, scheduler.rows, clock):
            size -= 1
            heap[place] = heap[size]
        if place < size:
            _settle(cursors, heap, size, place)
    clock["waiting_threads"] = size


@kernel
def _read_samples(data: Array, at: int, end: int, scheduler: Scheduler) -> None:
    while at < end and data[at] == spec.CPU_SAMPLE:
        ticks, at = read_varint(data, at + 1, end)
        thread, at = read_varint(data, at, end)
        processor, at = read_varint(data, at, end)
        goroutine, at = read_varint(data, at, end)
        stack, at = read_varint(data, at, end)
        if at > end:
            return
        event = next_event(scheduler, spec.CPU_SAMPLE, thread_row(scheduler.rows, thread), NOBODY)
        event["time"], event["stack"] = _time_of(scheduler.clock[0], ticks), look_up(scheduler.tables.stacks, stack)
        event["processor"] = NOBODY if processor == spec.NO_ID else number_of(scheduler.rows, spec.PROCESSOR, processor)
        event["goroutine"] = number_of(scheduler.rows, spec.GOROUTINE, goroutine) if goroutine > 0 else NOBODY
