"""Reads a Go trace of any version: a decoder puts its events in order, and a builder makes spans of them."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.room import give_back, large_zeros
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.batches import Batch, latest_ticks
from glviewer.core.formats.go.builder import Builder
from glviewer.core.formats.go.events import Chunk
from glviewer.core.formats.go.flaws import NO_EVENTS
from glviewer.core.formats.go.generations import Generation
from glviewer.core.formats.go.header import Header, read_header
from glviewer.core.formats.go.merge import Merger
from glviewer.core.formats.go.splitting import Covering, Split, Splitter
from glviewer.core.formats.go.wall_clock import wall_origin
from glviewer.core.formats.reading import Extent, Reader, Request
from glviewer.core.formats.source import Tape
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.forgetting import still_matter
from glviewer.core.model.trace import Damage, Trace

_MEMORY_PER_BYTE = 4  # with a goroutine for every few events. With few goroutines it is 1.3.
# A generation is read once the start of the next is known. That is the time of one of its first batches.
_LOOK_AHEAD_BYTES = 4 << 20
_USUAL_ROOM = 256 << 20  # for the generations that wait to be read. Only what is used takes memory.
_LOAD_LESS = "Load a shorter part with --from and --to."


def open_reader(head: bytes, request: Request) -> Reader:
    header = read_header(head)
    return (_LegacyReader if header.is_legacy else _GenerationReader)(header, request)


class _GoReader(Reader):
    _decoder: Merger

    def __init__(self, header: Header, request: Request) -> None:
        super().__init__(request)
        self._header = header
        self._warnings = [Damage(text, is_harmless=True) for text in header.warnings]
        self._of_events: list[Damage] = []  # They follow the others.
        self._builder: Builder | None = None
        self._wall_origin: int | None = None
        if request.is_whole:
            cure = "Load a part of it with --from and --to." if header.is_legacy else ""
            request.store.expect(_MEMORY_PER_BYTE * request.size, cure)

    def _build(self, chunks: Iterable[Chunk], first_byte: int, size: int) -> None:
        assert self._builder
        for chunk in chunks:
            self._builder.add(chunk)
            self.request.pause(first_byte + round(chunk.fraction * size))

    def trace(self) -> Trace:
        return self._trace(is_last=False)

    def _trace(self, is_last: bool) -> Trace:
        if not self._builder:
            raise TraceError(NO_EVENTS)
        keys = self._decoder.rows.keys[: self._decoder.rows.used[0]]
        symbols = self._decoder.symbols
        if is_last:
            self._decoder.close()
        warnings = [*self._warnings, *self._of_events]
        return self._builder.trace(keys, symbols, self._header.releases, warnings, self._wall_origin, is_last)

    def close(self) -> None:
        if self._builder:
            self._builder.close()


class _LegacyReader(_GoReader):
    """Up to Go 1.21 the stacks and the clock's rate come last, so no event can be read before the end."""

    def __init__(self, header: Header, request: Request) -> None:
        super().__init__(header, request)
        self._tape = Tape(request.size, request.progress)

    def push(self, data: bytes | memoryview) -> None:
        self._tape.push(data)

    def finish(self) -> Trace:
        from glviewer.core.formats.go.legacy.decode import LegacyDecoder

        request = self.request
        source = self._tape.source()
        start = max(request.start or 0, 0)
        request.size = source.size
        decoder = LegacyDecoder(source, self._header, start, request.end, self._warnings, request.progress)
        request.store.expect(_MEMORY_PER_BYTE * decoder.size, _LOAD_LESS)
        self._decoder = decoder
        self._builder = Builder(decoder, decoder.start, request.store)
        self._builder.expect(decoder.size, decoder.end - decoder.start)
        self.expected_end = decoder.end
        self._build(decoder.chunks(), 0, source.size)
        return self._trace(is_last=True)


class _Backlog:
    """The contents of the batches that wait to be read, end to end. A place counts all that were ever added."""

    def __init__(self, room: int) -> None:
        self._bytes = large_zeros(room, np.uint8)
        self._first = self.stop = 0

    def add(self, contents: memoryview) -> None:
        used = self.stop - self._first
        if used + len(contents) > len(self._bytes):
            larger = large_zeros(4 * (used + len(contents)), np.uint8)
            larger[:used] = self._bytes[:used]
            self._bytes = larger
        self._bytes.data[used : used + len(contents)] = contents
        self.stop += len(contents)

    def bytes_at(self, places: range) -> Array:
        return self._bytes[places.start - self._first : places.stop - self._first]

    def give_back_before(self, place: int) -> None:
        give_back(self._bytes, place - self._first)

    def drop_before(self, place: int) -> None:
        """What is left moves to the front, so that the same memory serves every generation."""
        if place > self._first:
            self._bytes.data[: self.stop - place] = self.bytes_at(range(place, self.stop)).data
            self._first = place


class _GenerationReader(_GoReader):
    """From Go 1.22 on, a generation has all that its events need."""

    def __init__(self, header: Header, request: Request) -> None:
        from glviewer.core.formats.go.decode import Decoder

        super().__init__(header, request)
        self._decoder = self._generations = Decoder(self._of_events)
        self._splitter = Splitter(header.end, self._warnings)
        self._covering = Covering[range](request.start, request.end)
        self._backlog = _Backlog(min(request.size, _USUAL_ROOM))
        self._unskipped = header.end  # bytes of the header
        self._due: deque[tuple[Generation, range]] = deque()  # each with its places in the backlog
        self._first_place = 0  # of the generation that is arriving
        self._first_tick = spec.MAX_TICKS
        self._sizes: deque[tuple[int, int]] = deque()  # the end and the bytes of each that was read and not forgotten
        self._size = 0
        self._is_sound = False  # One that was read has events, or at least no flaws.

    def push(self, data: bytes | memoryview) -> None:
        skipped = min(self._unskipped, len(data))
        self._unskipped -= skipped
        self._take(self._splitter.push(data[skipped:]))

    def _take(self, split: Iterable[Split]) -> None:
        for item in split:
            if isinstance(item, Generation):
                self._take_generation(item)
            else:
                self._take_batch(*item)
            if self._covering.is_past:
                self.is_done = True
                return

    def _take_batch(self, batch: Batch, raw: memoryview) -> None:
        self._backlog.add(batch.contents_of(raw))
        self._first_tick = min(self._first_tick, batch.ticks)
        if self._due and self._backlog.stop - self._first_place >= _LOOK_AHEAD_BYTES:
            following = self._due[0][0].time_of(self._first_tick)
            self._read_next(following if self.request.end is None or following < self.request.end else MAX_TIME)
            self._backlog.drop_before(self._first_place)

    def _take_generation(self, generation: Generation) -> None:
        places = range(self._first_place, self._backlog.stop)
        self._first_place, self._first_tick = places.stop, spec.MAX_TICKS
        self._queue(self._covering.take(generation, places))
        waiting = [*self._due, *filter(None, [self._covering.held])]
        self._backlog.drop_before(min((own.start for _, own in waiting), default=places.stop))
        if not self._builder:
            self.request.progress.report(0, "Finding generations")

    def _queue(self, wanted: Iterable[tuple[Generation, range]]) -> None:
        for generation, places in wanted:
            if generation.is_stub:  # That alone is no flaw.
                number = generation.number
                self._warnings += (Damage(f"Generation {number} has no events: {text}.") for text in generation.flaws)
                continue
            if self._due:
                self._read_next(generation.start)
            self._due.append((generation, places))

    def _read_next(self, following: int, is_last: bool = False) -> None:
        """`following` is when the generation after it starts."""
        generation, places = self._due.popleft()
        decoder = self._generations
        request = self.request
        data = self._backlog.bytes_at(places)
        self._is_sound |= generation.has_events or not generation.flaws
        self._size += generation.size
        self._sizes.append((generation.end, generation.size))
        request.store.expect(_MEMORY_PER_BYTE * self._size, "" if request.is_whole else _LOAD_LESS)
        if self._builder and generation.follows_gap:
            self._builder.skip_to(generation.start)
        if not self._builder:
            self._builder = Builder(decoder, generation.start, request.store)
            if request.tail and request.is_whole:
                self.expected_end = min(generation.time_of(latest_ticks(request.tail)), MAX_TIME)
        if self._wall_origin is None:
            self._wall_origin = wall_origin(generation, data)
        self._builder.expect(self._size, generation.end - self._builder.start)

        first_byte = int(generation.batches["at"][0])
        self._build(decoder.chunks_before(generation), first_byte, 0)
        if request.epoch:
            self._builder.begin_epoch(generation.start)
        for chunk in decoder.chunks_of(generation, data, following):
            self._build([chunk], first_byte, generation.size)
            if is_last:  # The load's memory peaks here.
                self._backlog.give_back_before(places.start + decoder.first_unread)

    def catch_up(self, may_lag: bool) -> None:
        self._take(self._splitter.flush())  # A live reader is pushed whole generations.
        if self._due:
            self._read_next(MAX_TIME)

    def has(self, wanted: Sequence[Extent]) -> bool:
        return not self._builder or self._builder.draft.has(wanted)

    def forget(self, wanted: Sequence[Extent]) -> None:
        if not self._builder:
            return
        self._builder.forget(wanted, self._generations)
        extents = self._builder.draft.extents
        for warnings in (self._warnings, self._of_events):
            warnings[:] = still_matter(warnings, extents)
        while len(self._sizes) > 1 and self._sizes[0][0] < extents[-1][0]:
            self._size -= self._sizes.popleft()[1]

    def finish(self) -> Trace:
        if not self.is_done:
            self._take(self._splitter.finish())
            self._queue(self._covering.finish())
        if self._due:
            self._read_next(MAX_TIME, is_last=True)
        if not self._is_sound:
            raise TraceError(NO_EVENTS)
        del self._backlog
        return self._trace(is_last=True)
