"""Joins generations into a trace, under new numbers and at new times if need be. No event is read."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from glviewer.core.formats.go import spec
from glviewer.core.formats.go.batches import LONGEST_HEADER, unsigned
from glviewer.core.formats.go.generations import Generation
from glviewer.core.formats.go.splitting import Split
from glviewer.core.formats.go.wall_clock import clock_reading

_LATE_START_SECONDS = 0.01


class RawBatch(NamedTuple):
    opening: bytes  # its type, and for an experimental batch the experiment
    thread: int
    ticks: int
    kind: int
    contents: bytes


class RawGeneration:
    """A generation with its bytes."""

    def __init__(self, generation: Generation, batches: list[RawBatch]) -> None:
        self.number, self.rate, self.batches = generation.number, generation.rate, batches
        self.first_tick, self.last_tick = generation.first_tick, generation.known_tick
        self.flaws = generation.flaws
        self.size = sum(len(batch.contents) + LONGEST_HEADER for batch in batches)
        self.kinds = {batch.kind for batch in batches if batch.contents}
        self.wall_start: int | None = None
        self.booted = 0  # the wall clock less the monotonic one, which counts from the machine's start
        for batch in batches:
            if batch.kind == spec.SYNC and (reading := clock_reading(batch.contents)):
                self.wall_start = reading[1] - self.nanoseconds(batch.ticks + reading[0] - self.first_tick)
                self.booted = reading[1] - reading[2]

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


class Collector:
    """Keeps the whole batches of each generation that has events."""

    def __init__(self) -> None:
        self._batches: list[RawBatch] = []

    def generations_in(self, split: Iterable[Split]) -> Iterator[RawGeneration]:
        for item in split:
            if isinstance(item, Generation):
                generation = RawGeneration(item, self._batches)
                self._batches = []
                if spec.EVENT_BATCH in generation.kinds:
                    yield generation
            elif not (batch := item[0]).is_short:
                opening = bytes(item[1][: 1 + (batch.kind == spec.EXPERIMENTAL_BATCH)])
                contents = bytes(batch.contents_of(item[1]))
                self._batches.append(RawBatch(opening, batch.thread, batch.ticks, batch.kind, contents))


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
