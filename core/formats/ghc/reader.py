"""Reads a GHC eventlog into the model.

Each capability writes a block when its buffer is full, so a block may hold events from long before those already seen:

    capability 0   ├──── 1 ────┼──── 2 ────┼──── 4 ────┤
    capability 1   ├─────────────── 3 ───────────┤
                                                 ↑ all that came before here is known

A file is therefore read once all its blocks are at hand. A live log is read up to where every capability is known,
leaving out any that has fallen silent. If a block of such a one then comes, the reader is `Overtaken`.
"""

import contextlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.parallel import Worker
from glviewer.core.base.units import format_time
from glviewer.core.formats.ghc import edges, spec
from glviewer.core.formats.ghc.build import Builder
from glviewer.core.formats.ghc.framing import NEVER
from glviewer.core.formats.ghc.holes import HOLE, damage_of, holes_in
from glviewer.core.formats.ghc.index import Events, LogIndex, joined
from glviewer.core.formats.ghc.managers import with_refined_waits
from glviewer.core.formats.ghc.stored import shared_events
from glviewer.core.formats.ghc.time_split import time_facts
from glviewer.core.formats.ghc.wall_clock import wall_origin
from glviewer.core.formats.reading import Extent, Overtaken, Reader, Request
from glviewer.core.formats.source import Source, Tape
from glviewer.core.model.assemble import assemble
from glviewer.core.model.forgetting import meets
from glviewer.core.model.storage.store import IN_MEMORY
from glviewer.core.model.trace import Damage, Trace
from glviewer.core.model.vocabulary import InstantKind

SLOW_TO_COPY = 128 << 20  # The first blocks of such a file are shown before all are at hand.
_FIRST_BLOCKS_BYTES = 16 << 20  # A capability writes 2 MB at a time.
_MEMORY_PER_BYTE = 3  # the most that the model takes for each byte of the log
_STEPS_IN_FLIGHT = 4  # enough that neither core waits for the other
_EVENTS_PER_RELEASE = 1 << 20
_LONGEST_SILENCE = 2_500_000_000  # It outlasts two flushes at the usual interval of a second.


def open_reader(head: bytes, request: Request) -> Reader:
    return _LogReader(request)


class _LogReader(Reader):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._tape = self._new_tape()
        self._worker = Worker(_STEPS_IN_FLIGHT)
        self._builder: Builder | None = None
        self._end = 0  # of the trace so far, unless it is in the middle of a read
        self._holes = np.zeros(0, HOLE)
        self._warnings: list[str] = []
        self._wall_origin: int | None = None
        self._may_glimpse = request.is_whole and request.size > SLOW_TO_COPY
        # Of a live log.
        self._until = 0  # All events before this have been read.
        self._bytes_seen = 0  # of the tape
        self._awaited: set[int] = set()  # the capabilities whose next block may follow
        if request.is_whole:
            request.store.expect(_MEMORY_PER_BYTE * request.size)

    def _new_tape(self) -> Tape:
        return Tape(self.request.size, self.request.progress, in_memory=bool(self.request.epoch))

    def close(self) -> None:
        self._worker.close()

    def push(self, data: bytes | memoryview) -> None:
        self._tape.push(data)
        is_due = self._tape.size >= min(_FIRST_BLOCKS_BYTES, self.request.size // 4)
        if self._may_glimpse and self.request.on_pause and is_due:
            self._may_glimpse = False
            self._glimpse()

    def _glimpse(self) -> None:
        """Offers the blocks so far as a preview. They are read as a log that was cut."""
        source = self._tape.source()
        with contextlib.suppress(TraceError):
            index = LogIndex(source.data)
            first, self._end = self._extent_of(index)
            self._builder = Builder(index, first, IN_MEMORY)
            self._read(source, index, holes_in(index, self._end), NEVER, pauses=False)
            self.request.pause(source.size)
        self._builder, self._end = None, 0

    def _extent_of(self, index: LogIndex) -> tuple[int, int]:
        """Of the range to load."""
        if not len(index.runs):
            cause = " GHC writes them when a buffer fills or the program exits, so it is still running or was killed."
            raise TraceError(f"The eventlog has a header but no events.{'' if index.ended else cause}")
        first, last = edges.extent_of(index)
        start = self.request.start
        end = self.request.end
        if start is not None and start > last:
            raise TraceError(f"The range starts after the eventlog ends, at {format_time(last)}.")
        if end is not None and end <= first:
            raise TraceError(f"The range ends before the eventlog starts, at {format_time(first)}.")
        return max(first, start or 0), last if end is None else min(last, end)

    def _read(self, source: Source, index: LogIndex, holes: Array, until: int, pauses: bool = True) -> None:
        """The events from where the last call stopped."""
        assert self._builder
        builder, done = self._builder, 0
        self._wall_origin = self._wall_origin or wall_origin(index)
        for events in _with_implied_events(index, holes, self._until, until):
            for epoch_start, step in builder.prepare(events, self.request.epoch):
                if epoch_start:
                    self._worker.submit(builder.draft.begin_epoch, epoch_start, epoch_start)
                self._worker.submit(builder.add, step)
            if (done + len(events.time)) // _EVENTS_PER_RELEASE > done // _EVENTS_PER_RELEASE:
                source.release(source.size)  # Time order jumps about, so all of the file leaves memory.
            done += len(events.time)
            if pauses and done:
                self.request.pause(source.size * done // max(index.event_count, done))
        self._worker.wait()
        source.release(source.size)

    def trace(self) -> Trace:
        return self._trace(is_last=False)

    def _trace(self, is_last: bool) -> Trace:
        if not self._builder:
            raise TraceError("The eventlog has a header but no events.")
        self._worker.wait()
        draft, about = self._builder.describe(self._end or self._builder.reached, is_last)
        if is_last:
            self._builder = None  # The load's memory peaks after this.
        start = max(about.start, draft.extents[0][0])
        about.warnings = [*map(Damage, self._warnings), *damage_of(self._holes, start, about.end)]
        return replace(with_refined_waits(assemble(draft, about, is_last)), wall_origin=self._wall_origin)

    def finish(self) -> Trace:
        request = self.request
        source = self._tape.source()
        request.size = source.size
        request.progress.report(0, "Finding blocks")
        index = LogIndex(source.data)
        source.release(source.size)
        start, end = self._extent_of(index)
        first, last = edges.extent_of(index)
        request.store.expect(_MEMORY_PER_BYTE * source.size * (end - start + 1) // (last - first + 1))
        self._builder = Builder(index, start, request.store)
        self.expected_end = end
        until = end if end < last else NEVER
        holes = holes_in(index, last)
        self._read(source, index, holes, until)
        if until != NEVER and InstantKind.SAMPLE in self._builder.draft.instants["kind"]:
            for events, _ in index.in_chunks(until):  # The samples' cost centres may be defined after the range.
                self._builder.define_cost_centres(events)
        self._end, self._holes, self._warnings = end, holes, index.warnings
        trace = self._trace(is_last=True)
        if (start, end) != (first, last):  # The events table decodes from the log.
            index = LogIndex(_part_of(source, start, until))
        return with_log(
            replace(trace, wall_origin=wall_origin(index)), index.data, len(index.blocks), index.event_count
        )

    def catch_up(self, may_lag: bool) -> None:
        if self._tape.size == self._bytes_seen:
            return
        source = self._tape.source()
        index = LogIndex(source.data)
        if self._builder:
            if not may_lag or self._is_overtaken(index):
                raise Overtaken
            self._builder.go_on_in(index)
        else:
            self._builder = Builder(index, self._extent_of(index)[0], IN_MEMORY)
        last = edges.extent_of(index)[1]
        blocks = index.blocks
        latest = dict(blocks[["capability", "closed"]].tolist())
        awaited = {capability: closed for capability, closed in latest.items() if closed >= last - _LONGEST_SILENCE}
        until = max(min(awaited.values()), self._until) if may_lag and awaited and not index.ended else NEVER

        holes = holes_in(index, last)
        self._read(source, index, holes, until)
        self._holes = np.unique(np.append(self._holes, holes[holes["since"] < until]))
        self._warnings = list(dict.fromkeys([*self._warnings, *index.warnings]))
        self._end = min(until, last)
        self._until = until
        self._awaited = set(awaited)

        # A flush pause is measured from the block before, so each capability's last one stays too.
        is_needed = (blocks["closed"] + blocks["flush"].clip(0) >= until) | (
            blocks["closed"] == [latest[each] for each in blocks["capability"]]
        )
        self._tape = self._new_tape()
        self._tape.push(bytes(index.header))
        for offset, size in blocks[["offset", "size"]][is_needed].tolist() if until != NEVER else ():
            self._tape.push(source.data[offset : offset + size].data)
        self._bytes_seen = self._tape.size

    def _is_overtaken(self, index: LogIndex) -> bool:
        runs = index.runs[index.runs["first"] >= self._bytes_seen]
        strangers = set(runs["capability"].tolist()) - self._awaited - {spec.NO_CAPABILITY}
        changes_capabilities = (shared_events(index, spec.CAPABILITY_CHANGES).offset >= self._bytes_seen).any()
        is_early = self._until == NEVER or (runs["earliest"] < self._until).any()
        return bool(is_early or strangers or changes_capabilities)

    def has(self, wanted: Sequence[Extent]) -> bool:
        return not self._builder or self._builder.draft.has(wanted)

    def forget(self, wanted: Sequence[Extent]) -> None:
        if self._builder and self._builder.draft.drop_epochs(wanted):
            self._builder.sweep()
            self._holes = self._holes[meets(self._holes["since"], self._holes["until"], self._builder.draft.extents)]


def with_log(trace: Trace, log: Array, blocks: int, events: int) -> Trace:
    trace = replace(trace, eventlog=log, facts={"blocks": blocks, "events": events, **trace.facts})
    return replace(trace, facts=trace.facts | time_facts(trace))


def _with_implied_events(index: LogIndex, holes: Array, start: int, end: int) -> Iterator[Events]:
    """In time order, from `start` up to `end`."""
    implied = edges.implied_events(index, holes, 0 if start else edges.extent_of(index)[0])
    implied = implied.take((implied.time >= start) & (implied.time < end))
    for events, until in index.in_chunks(start, end):
        due = int(np.searchsorted(implied.time, until))
        yield (joined(implied.take(slice(due)), events) if due else events).by_time()
        implied = implied.take(slice(due, None))
    yield implied


def _part_of(source: Source, start: int, end: int) -> Array:
    from glviewer.core.formats.ghc.blocks import BlockReader
    from glviewer.core.formats.ghc.cut import write_range

    out = io.BytesIO()
    write_range(BlockReader(source.stream()), out, start, end)
    return np.frombuffer(out.getvalue(), np.uint8)
