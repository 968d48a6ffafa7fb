"""Reads a trace of Go 1.11 to 1.21 into chunks of ordered events."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted, format_duration
from glviewer.core.formats.go import spec as modern
from glviewer.core.formats.go.events import CHUNK_EVENTS, NOBODY, Chunk
from glviewer.core.formats.go.flaws import MISSING_NAMES, NO_EVENTS, unordered
from glviewer.core.formats.go.header import Header
from glviewer.core.formats.go.legacy import spec
from glviewer.core.formats.go.legacy.order import (
    FIRST_STW_NAME,
    PASS,
    Streams,
    add_samples,
    intern_messages,
    merge_processors,
)
from glviewer.core.formats.go.legacy.survey import survey
from glviewer.core.formats.go.legacy.timing import Timing, losses_of
from glviewer.core.formats.go.legacy.wire import read_arguments, read_symbols
from glviewer.core.formats.go.merge import CURSOR, Merger, Scheduler
from glviewer.core.formats.go.tables import new_tables
from glviewer.core.formats.source import Source
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.interner import with_room_for_symbols, with_string
from glviewer.core.model.trace import Damage

# Of the events before a partial load, the last of each group still holds.
_LASTING = ((modern.PROCS_CHANGE,), (modern.HEAP_GOAL,), (modern.HEAP_ALLOC,), (modern.GC_BEGIN, modern.GC_END))


class LegacyDecoder(Merger):
    """There are no generations, so a partial load replays the scheduler up to its start and keeps only the outcome."""

    def __init__(
        self, source: Source, header: Header, start: int, end: int | None, warnings: list[Damage], progress: Progress
    ) -> None:
        super().__init__(len(source.data))
        self._source, self._header, self._warnings, self._progress = source, header, warnings, progress
        self._survey = found = survey(source, header.end, progress)
        if not found.batches["events"].any():
            raise TraceError(NO_EVENTS)
        self._timing = timing = Timing(found)
        if start > timing.duration:
            raise TraceError(f"The range starts after the trace's end, which is at {format_duration(timing.duration)}.")
        self.start = start
        self.end = timing.duration if end is None else min(end, timing.duration)
        self._until = MAX_TIME + 1 if end is None else end
        self.size = len(source.data) * (self.end - start + 1) // (timing.duration + 1)
        warnings += (Damage(flaw.text, is_harmless=flaw.is_text) for flaw in found.harmless)
        warnings += losses_of(found, timing)
        self._events_read = 0
        self._event_count = int(found.batches["events"].sum())

    def chunks(self) -> Iterator[Chunk]:
        self._read_symbols()
        self._open()
        clock, state = self._clock[0], self._streams.state[0]
        lasting: dict[tuple[int, ...], Array] = {}
        for events in self._events_until(self.start):
            self._progress.report(self._fraction, "Skipping to the range")
            for kinds in _LASTING:
                if len(found := np.flatnonzero(np.isin(events["kind"], kinds))):
                    lasting[kinds] = events[found[-1:]]
        clock["now"] = max(clock["now"], self.start)
        yield from self._present_state(list(lasting.values()))
        for events in self._events_until(self._until):
            self._intern_messages(events)
            yield self._chunk(events)
        if state["is_paused"]:
            clock["now"] = max(clock["now"], self._until)
            yield from self._made_up(modern.PROC_STOP, np.array([NOBODY]))  # Only marks the end.
        yield from self._samples()
        self._source.release(len(self._source.data))
        self._report()

    def _noted(self, kind: int) -> Array:
        return self._survey.notes[self._source.data[self._survey.notes] & spec.KIND_MASK == kind]

    def _arguments_of(self, kind: int) -> Array:
        positions = self._noted(kind)
        arguments = np.empty((len(positions), 4), np.int64)
        read_arguments(self._source.data, positions, np.zeros(1, CURSOR), arguments)
        return arguments

    def _read_symbols(self) -> None:
        strings = self._noted(spec.STRING)
        stacks = self._noted(spec.STACK)
        string_bytes, stack_bytes = (int(self._survey.batches[name].sum()) for name in ("string_bytes", "stack_bytes"))
        self._tables = new_tables(string_bytes, stack_bytes)
        self.symbols = with_room_for_symbols(self.symbols, len(strings), string_bytes, len(stacks), stack_bytes // 4)
        read_symbols(self._source.data, np.concatenate([strings, stacks]), self.symbols, self._tables)

    def _reason_names(self) -> Array:
        stops = spec.STW_REASONS if self._header.minor >= spec.FIRST_WITH_ALL_STW_REASONS else spec.STW_REASONS[1:3]
        names = np.zeros(FIRST_STW_NAME + len(stops), np.int32)
        for place, text in (spec.BLOCK_REASONS | spec.STOP_REASONS | dict(enumerate(stops, FIRST_STW_NAME))).items():
            self.symbols, names[place] = with_string(self.symbols, text)
        return names

    def _open(self) -> None:
        clock, timing, batches = self._clock[0], self._timing, self._survey.batches
        clock["first_tick"], clock["last_tick"], clock["tick"] = timing.first_tick, timing.last_tick, timing.tick
        lossy = [loss.batch for loss in self._survey.losses]
        was_broken = np.isin(np.arange(len(batches)), lossy)
        order = np.flatnonzero(batches["events"])
        order = order[np.argsort(batches["processor"][order], kind="stable")]
        batches = batches[order]
        batches["follows_loss"][1:] = was_broken[order][:-1]
        self._open_streams(batches["processor"], modern.PROCESSOR, bool(lossy) or not timing.is_whole)
        state = np.zeros(1, PASS)
        exits = self._arguments_of(spec.SYSCALL_EXIT)
        exits = exits[exits[:, 2] > 0]
        listing = np.flatnonzero(batches["has_preamble"])
        stream = np.searchsorted(self._cursors["last_batch"], listing[:1])
        state["preamble"] = self._cursors["owner"][stream[0]] if len(listing) else -1
        exits = exits[np.argsort(exits[:, 2], kind="stable")]
        self._streams = Streams(batches, self._cursors, self._heap, exits, self._reason_names(), state)

    def _merge(self, scheduler: Scheduler) -> None:
        merge_processors(self._source.data, self._streams, scheduler)

    def _changing_state(self) -> list[Array]:
        return [*super()._changing_state(), self._streams.state]

    def _wait_is_endless(self) -> bool:
        state = self._streams.state[0]
        until = state["until"]
        state["until"] = MAX_TIME + 1
        is_endless = super()._wait_is_endless()
        state["until"] = until
        return is_endless

    def _events_until(self, time: int) -> Iterator[Array]:
        clock, state = self._clock[0], self._streams.state[0]
        state["until"], state["is_paused"] = time, False
        while clock["streams"] and not state["is_paused"]:
            events = self._merged_events()
            self._events_read += len(events)
            self._fraction = min(1.0, max(self._events_read / self._event_count, int(clock["now"]) / self._until))
            self._source.release_behind(int(self._cursors["at"].max()))
            yield events

    def _present_state(self, lasting: list[Array]) -> Iterator[Chunk]:
        """The events with which a generation of the newer format would begin."""
        self._make_room(0)
        parties, processors = self._parties, self._cursors["owner"]
        held = processors[parties["thread"][processors] != NOBODY]
        yield from self._made_up(modern.PROC_STATUS, held, value=1, thread=parties["thread"][held])
        running = parties["goroutine"][processors]
        parties["processor"][running], parties["thread"][running] = processors, parties["thread"][processors]
        living = self._living_goroutines()
        known = {name: parties[name][living] for name in ("thread", "processor", "stack")}
        yield from self._made_up(modern.GO_STATUS, living, value=parties["status"][living], **known)
        parties["thread"][NOBODY] = NOBODY
        for events in lasting:
            if (kind := int(events["kind"][0])) != modern.GC_END:
                kind = modern.GC_ACTIVE if kind == modern.GC_BEGIN else kind
                yield from self._made_up(kind, np.array([NOBODY]), value=events["value"])

    def _intern_messages(self, events: Array) -> None:
        logs = np.flatnonzero(events["kind"] == modern.LOG) if self._survey.batches["logs"].any() else ()
        if len(logs):
            data, messages = self._source.data, events["extra"][logs]
            size = intern_messages(data, messages, self.symbols.strings, True)
            self.symbols = with_room_for_symbols(self.symbols, len(logs), size)
            intern_messages(data, messages, self.symbols.strings, False)
            events["extra"][logs] = messages

    def _samples(self) -> Iterator[Chunk]:
        samples = self._arguments_of(spec.CPU_SAMPLE)
        times = (samples[:, 0].astype(float) - self._timing.first_tick) * self._timing.tick
        # Samples may lie a little outside the trace. They are dropped only where a range was asked for.
        first_time = self.start or -np.inf
        end_time = np.inf if self._until > MAX_TIME else self._until
        samples = samples[(times >= first_time) & (times < end_time)]
        for first in range(0, len(samples), CHUNK_EVENTS):
            scheduler = self._scheduler(self._buffer)
            add_samples(samples[first : first + CHUNK_EVENTS], scheduler)
            yield self._chunk(scheduler.events[: self._clock["written"][0]])

    def _report(self) -> None:
        clock, state, warnings = self._clock[0], self._streams.state[0], self._warnings
        is_explained = bool(self._survey.losses) or not self._timing.is_whole
        if clock["forced"]:
            span = (0, 0) if is_explained else (int(clock["first_forced"]), int(clock["last_forced"]) + 1)
            warnings.append(Damage(f"Events are missing: {unordered(int(clock['forced']))}.", *span))
        elif state["late"]:
            text = (
                f"Time stamps out of order, as when the clocks of cores differ: {counted(int(state['late']), 'event')} "
                f"moved later, by up to {format_duration(int(state['most_late']))}, to follow their causes."
            )
            warnings.append(Damage(text, int(state["first_late"]), int(state["last_late"]) + 1, is_harmless=True))
        if state["untimed"]:
            count = counted(int(state["untimed"]), "event")
            text = f"Time stamps out of order: {count} lay far outside the trace and went by their neighbours' times."
            warnings.append(Damage(text))
        if self._tables.misses[0]:
            warnings.append(Damage(f"{MISSING_NAMES.capitalize()}."))
