"""Splits a Go trace into generations as its bytes arrive, and joins generations into a trace. No event is read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from glviewer.core.formats.go import spec
from glviewer.core.formats.go.batches import LONGEST_HEADER, RUNTIME_HEADER, Batch, clock_rate, header_at, unsigned
from glviewer.core.formats.go.generations import USUAL_RATE
from glviewer.core.formats.go.wall_clock import clock_reading

_LONGEST_STRING_ENTRY = 1024 + 2 * LONGEST_HEADER
_LATE_START_SECONDS = 0.01


class RawBatch(NamedTuple):
    opening: bytes  # its type, and for an experimental batch the experiment
    thread: int
    ticks: int
    kind: int
    contents: bytes


@dataclass
class RawGeneration:
    number: int
    batches: list[RawBatch] = field(default_factory=list)
    size: int = 0
    first_tick: int = spec.MAX_TICKS
    last_tick: int = 0  # as far as the batches' headers tell
    rate: int = USUAL_RATE
    wall_start: int | None = None
    booted: int = 0  # the wall clock less the monotonic one, which counts from the machine's start
    kinds: set[int] = field(default_factory=set)  # of the batches that hold anything

    def add(self, batch: RawBatch) -> None:
        self.batches.append(batch)
        self.size += len(batch.contents) + LONGEST_HEADER
        self.first_tick, self.last_tick = min(self.first_tick, batch.ticks), max(self.last_tick, batch.ticks)
        if batch.contents:
            self.kinds.add(batch.kind)
        if batch.kind in (spec.FREQUENCY, spec.SYNC):
            self.rate = clock_rate(memoryview(batch.contents)) or self.rate
        if batch.kind == spec.SYNC and (reading := clock_reading(batch.contents)):
            self.wall_start = reading[1] - self.nanoseconds(batch.ticks + reading[0] - self.first_tick)
            self.booted = reading[1] - reading[2]

    @property
    def has_events(self) -> bool:
        return spec.EVENT_BATCH in self.kinds

    @property
    def has_tables(self) -> bool:
        return {spec.STACKS, spec.STRINGS} <= self.kinds

    def nanoseconds(self, ticks: int) -> int:
        return ticks * 10**9 // self.rate

    def follows(self, previous: "RawGeneration") -> bool:
        """Whether nothing was lost between the two. Numbers alone do not tell: they run on when tracing restarts."""
        # Since Go 1.25 a generation opens before the one before it closes. Until then, an idle one could be late.
        slack = 0 if spec.SYNC in self.kinds else _LATE_START_SECONDS * self.rate
        in_time = previous.first_tick <= self.first_tick <= previous.last_tick + slack
        return self.number == previous.number + 1 and in_time


class Splitter:
    """Takes the bytes after the header. Whatever is no batch, such as the program's own text, is skipped."""

    def __init__(self) -> None:
        self._pending = b""
        self._current: RawGeneration | None = None
        self._is_padded: bool | None = None  # The runtime pads sizes; the flight recorder in x/exp does not.
        self.skipped = 0

    @property
    def unfinished_size(self) -> int:
        """The bytes that no finished generation holds yet."""
        return len(self._pending) + (self._current.size if self._current else 0)

    @property
    def is_midway(self) -> bool:
        """Whether a batch, or a generation with events, lacks its end."""
        return bool(self._pending or (self._current and self._current.has_events))

    def feed(self, data: bytes) -> Iterator[RawGeneration]:
        """The generations that these bytes complete."""
        view, at = memoryview(self._pending + data), 0
        while at < len(view):
            if view[at] == spec.END_OF_GENERATION:
                at += 1
            elif batch := self._header_at(view, at):
                if batch.end > len(view):
                    break
                opening = bytes(view[at : at + 1 + (batch.kind == spec.EXPERIMENTAL_BATCH)])
                raw = RawBatch(opening, batch.thread, batch.ticks, batch.kind, bytes(view[batch.at : batch.end]))
                yield from self._add(batch.generation, raw)
                at = batch.end
            else:
                found = RUNTIME_HEADER.search(view, at + 1)
                resume = found.start() if found else len(view) - LONGEST_HEADER
                if resume <= at:
                    break
                self.skipped, at = self.skipped + resume - at, resume
        self._pending = bytes(view[at:])

    def _header_at(self, view: memoryview, at: int) -> Batch | None:
        is_first = self._is_padded is None and view[at] == spec.EVENT_BATCH
        batch = header_at(view, at, self._is_padded is not False and not is_first)
        if batch and self._is_padded is None:
            self._is_padded = batch.by_runtime
        return batch

    def finish(self) -> Iterator[RawGeneration]:
        """The generation that is under way, without its end."""
        generation, self._current = self._current, None
        if generation and generation.has_events:
            yield generation

    def _add(self, number: int, batch: RawBatch) -> Iterator[RawGeneration]:
        if self._current and self._current.number != number:
            yield from self.finish()
        generation = self._current = self._current or RawGeneration(number)
        generation.add(batch)
        # The runtime ends a generation with its last strings: the first batch of them that is not full. To wait for
        # the end mark instead would cost a second, as that byte stays in a server's buffer until more is written.
        is_full = len(batch.contents) > spec.MAX_BATCH_SIZE - 2 * _LONGEST_STRING_ENTRY
        if batch.kind == spec.STRINGS and generation.has_tables and not is_full:
            yield from self.finish()


class Placed(NamedTuple):
    """A generation as a joined trace has it: under this number, and this many ticks later."""

    generation: RawGeneration
    number: int
    shift: int

    @property
    def first_tick(self) -> int:
        return self.generation.first_tick + self.shift

    @property
    def last_tick(self) -> int:
        return self.generation.last_tick + self.shift

    def then(self, generation: RawGeneration, shift: int) -> "Placed":
        """Where the next one goes. A gap skips a number, by which readers know it."""
        if generation.follows(self.generation):
            return Placed(generation, self.number + 1, self.shift)
        return Placed(generation, max(generation.number, self.number + 2), shift)

    def pieces(self, minor: int) -> Iterator[bytes]:
        for opening, thread, ticks, kind, contents in self.generation.batches:
            if kind == spec.CPU_SAMPLES and self.shift:
                contents = _samples_shifted(contents, self.shift)
            yield opening + batch_header(self.number, thread, ticks + self.shift, len(contents))
            yield contents
        if minor >= spec.FIRST_WITH_END_MARKS:
            yield bytes([spec.END_OF_GENERATION])


def varint(value: int, length: int = 1) -> bytes:
    value &= 2**64 - 1
    groups = [value >> shift & 0x7F for shift in range(0, max(value.bit_length(), 7 * length), 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])


def batch_header(generation: int, thread: int, ticks: int, size: int) -> bytes:
    """All that follows a batch's type, as the runtime writes it."""
    return varint(generation) + varint(thread) + varint(ticks) + varint(size, 10)


def _samples_shifted(contents: bytes, shift: int) -> bytes:
    """Samples alone have absolute timestamps. Each is six varints: its type, ticks, thread, processor, ID and stack."""
    ends = [at + 1 for at, byte in enumerate(contents) if byte < 0x80]
    words = [contents[first:stop] for first, stop in zip([0, *ends], ends, strict=False)]
    words[2::6] = [varint(unsigned(ticks) + shift) for ticks in words[2::6]]
    while sum(map(len, words)) > spec.MAX_BATCH_SIZE:
        del words[-600:]
    return b"".join(words)
