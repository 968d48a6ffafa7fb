"""Finds the batches of a Go 1.22+ trace without reading any event, and finds the way again after damage."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from glviewer.core.formats.go import spec
from glviewer.core.formats.go.flaws import TEXT, Flaw, foreign_text, second_trace, too_many_batches
from glviewer.core.formats.go.header import HEADER

_VARINT = rb"([\x80-\xff]{0,9}[\0-\x7f])"
_HEADER = re.compile(rb"(?:\x01|(\x31.))" + _VARINT * 4, re.DOTALL)
# The runtime pads a batch's size, which is at most 64 kB, to ten bytes. Nothing else in a trace looks like that.
RUNTIME_HEADER = re.compile(rb"\x01" + _VARINT * 3 + rb"(?:[\x80-\xff]{2}[\x80-\x83]|\x80\x80\x84)\x80{6}\0")
_CLOCK_RATE = re.compile(rb"(?:\x32(?:\x33" + _VARINT * 4 + rb")?)?\x08" + _VARINT)
LONGEST_HEADER = 42  # two bytes and four varints
_VIEW_SIZE = spec.MAX_BATCH_SIZE + 3 * LONGEST_HEADER
# Each costs time whatever its size. On average, what the runtime writes is well above these.
_LEAST_BYTES_OF_BATCH = 32
_LEAST_BYTES_OF_SCRAP = 128
_LEAST_BYTES_OF_GENERATION = 256
_BYTES_FORGIVEN = 10**6  # so that a short trace is never refused for its shape
_TABLES = (spec.STACKS, spec.STRINGS, spec.CPU_SAMPLES, spec.FREQUENCY, spec.SYNC)


class Batch(NamedTuple):
    generation: int
    thread: int
    ticks: int
    at: int  # its contents lie from here to `end`
    end: int
    kind: int  # EVENT_BATCH, EXPERIMENTAL_BATCH, or the table that it holds
    is_short: bool  # it ends before its header says
    by_runtime: bool  # and so not by a test or tool, which may time and arrange batches as it likes

    def contents_of(self, raw: memoryview) -> memoryview:
        """From its bytes with their header."""
        return raw[len(raw) - (self.end - self.at) :]


Found = tuple[Batch, memoryview] | Flaw  # a batch with its bytes, header included


def unsigned(varint: bytes) -> int:
    value = 0
    for byte in reversed(varint):
        value = value << 7 | byte & 0x7F
    return value & (2**64 - 1)


def clock_rate(contents: memoryview) -> int:
    """Ticks in a second, from a FREQUENCY or SYNC batch, or 0."""
    found = _CLOCK_RATE.match(contents)
    return unsigned(found[5]) if found else 0


def header_at(view: memoryview, at: int, by_runtime: bool) -> Batch | None:
    """With positions in `view`."""
    found = _HEADER.match(view, at)
    if not found or (by_runtime and len(found[5]) < 10):
        return None
    generation, thread, ticks, size = map(unsigned, found.groups()[1:])
    if size > spec.MAX_BATCH_SIZE:
        return None
    at = found.end()
    first = view[at] if size and at < len(view) else 0
    kind = spec.EXPERIMENTAL_BATCH if found[1] else first if first in _TABLES else spec.EVENT_BATCH
    thread = thread - (thread >> 63 << 64)
    ticks = min(ticks, spec.MAX_TICKS)
    return Batch(min(generation, 2**62), thread, ticks, at, at + size, kind, False, len(found[5]) == 10)


def latest_ticks(tail: bytes) -> int:
    """A quick estimate of when a trace ends, from its last few batches."""
    return max((unsigned(header[3]) for header in RUNTIME_HEADER.finditer(tail)), default=0)


class Scanner:
    """Finds each batch in the bytes after a trace's header, and what is wrong between them.

    It looks ahead to the next header before it trusts a batch, so its findings do not depend on how the bytes come.
    """

    def __init__(self, at: int, ends_generation: Callable[[Batch], bool] | None = None) -> None:
        """A live trace may pause for a second after a batch that `ends_generation`, so that one is trusted at once."""
        self.next_trace: bytes | None = None  # what it has of a further trace, at whose header it stopped
        self._ends_generation = ends_generation
        self._bytes, self._begin = b"", at
        self._at, self._has_ended = at, False
        self._steps = self._within_limits(self._scan())

    @property
    def position(self) -> int:
        """After the last byte so far."""
        return self._begin + len(self._bytes)

    @property
    def pending(self) -> int:
        """How many bytes are in no batch yet."""
        return self.position - self._at

    def push(self, data: bytes | memoryview) -> Iterator[Found]:
        if self.next_trace is None:
            self._bytes = self._bytes[self._at - self._begin :] + data
            self._begin = self._at
            yield from iter(partial(next, self._steps, None), None)

    def finish(self) -> Iterator[Found]:
        self._has_ended = True
        return self.push(b"")

    def _view(self) -> memoryview:
        return memoryview(self._bytes)[self._at - self._begin :][:_VIEW_SIZE]

    def _within_limits(self, steps: Iterator[Found | None]) -> Iterator[Found | None]:
        cost, generation = 0, -1
        first = reached = self._at
        for item in steps:
            if isinstance(item, Flaw):
                cost += _LEAST_BYTES_OF_SCRAP
            elif item:
                cost += _LEAST_BYTES_OF_BATCH if item[0].end > item[0].at else _LEAST_BYTES_OF_SCRAP
                cost += _LEAST_BYTES_OF_GENERATION * (item[0].generation != generation)
                generation, reached = item[0].generation, item[0].end
            if cost > reached - first + _BYTES_FORGIVEN:
                raise too_many_batches(reached)
            yield item

    def _is_by_runtime(self) -> bool | None:
        """None if it takes more bytes to tell."""
        view = self._view()
        first = header_at(view, 0, False)
        if first and (second := header_at(view, first.end, False)) and not (first.by_runtime or second.by_runtime):
            return False
        if (first and first.by_runtime) or len(view) == _VIEW_SIZE or self._has_ended:
            return bool(RUNTIME_HEADER.search(view))
        return None

    def _scan(self) -> Iterator[Found | None]:
        """It yields None when it needs more bytes."""
        while (by_runtime := self._is_by_runtime()) is None:
            yield None
        generation, following = -1, None
        while (view := self._view()) or not self._has_ended:
            batch = following or header_at(view, 0, by_runtime)
            following = None
            if batch:
                after = batch.end + (batch.end < len(view) and view[batch.end] == spec.END_OF_GENERATION)
                following = header_at(view[after:], 0, batch.by_runtime)
                is_last = after == len(view) and (self._has_ended or self._closes(batch))
                if not (following or is_last or self._has_ended or len(view) > after + LONGEST_HEADER):
                    yield None
                    continue
                by_runtime, end = batch.by_runtime, batch.end
                if not (following or is_last):
                    near = view[: end + LONGEST_HEADER]
                    inside = RUNTIME_HEADER.search(near, batch.at) or HEADER.search(near, batch.at)
                    if (stop := inside.start() if inside else len(view)) < end:
                        end = after = stop
                if by_runtime and following and batch.generation not in (generation, following.generation):
                    # A generation has several batches, so this number is garbled.
                    is_first = batch.kind == spec.SYNC or generation < 0
                    batch = batch._replace(generation=following.generation if is_first else generation)
                at = self._at
                generation = batch.generation
                is_short = end < batch.end
                self._at += after
                if is_short:
                    where = "the file is cut" if end == len(view) else "a batch breaks off"
                    yield Flaw(f"{where} at byte {at + end:,}", generation=generation)
                yield Batch(*batch[:3], at + batch.at, at + end, batch.kind, is_short, by_runtime), view[:end]
            elif view and view[0] == spec.END_OF_GENERATION and (following := header_at(view[1:], 0, by_runtime)):
                self._at += 1
            elif len(view) <= LONGEST_HEADER + 1 and not self._has_ended:
                yield None
            elif view == bytes([spec.END_OF_GENERATION]):
                self._at += 1
            else:
                yield from self._skip_to_batch()

    def _closes(self, batch: Batch) -> bool:
        return bool(self._ends_generation and self._ends_generation(batch))

    def _skip_to_batch(self) -> Iterator[Flaw | None]:
        """Says what lies before the next batch, or the end."""
        begin, is_text, excerpt = self._at, True, b""
        while True:
            view = self._view()
            found = RUNTIME_HEADER.search(view)
            is_last = self._has_ended and len(view) < _VIEW_SIZE
            if not (found or is_last or len(view) == _VIEW_SIZE):
                yield None
                continue
            size = found.start() if found else len(view) if is_last else len(view) - LONGEST_HEADER
            if other := HEADER.search(view, 0, size + (0 if found else spec.HEADER_SIZE)):
                self.next_trace = self._bytes[self._at - self._begin + other.start() :]
                flaw = second_trace(self._at + other.start())
                self._at, self._has_ended = self.position, True
                yield flaw
                return
            excerpt = excerpt or bytes(view[:256])
            is_text = is_text and bool(TEXT.fullmatch(view, 0, size))
            self._at += size
            if found or is_last:
                break
        if is_text:
            yield foreign_text(begin, self._at, excerpt)
        elif not found and self._at - begin < LONGEST_HEADER:
            yield Flaw(f"the file is cut at byte {self._at:,}")
        else:
            yield Flaw(f"bytes {begin:,} to {self._at:,} are unreadable")
