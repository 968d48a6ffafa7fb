"""The newest generations of a Go trace that is still being written."""

import copy
import time
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile
from typing import BinaryIO, Self

from glviewer.core.base.errors import TraceError
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.header import HEADER, read_header
from glviewer.core.formats.go.joining import Collector, Placed, RawGeneration, batch_header, varint
from glviewer.core.formats.go.splitting import Splitter
from glviewer.core.formats.held import Excerpt
from glviewer.core.model.trace import Trace

_SHORTEST_GAP = 10**6  # between two connections, so that it shows
_MOST_DISAGREEMENT = 10**9  # between the trace's clock and the wall's
_MOST_DELAY = 60 * 10**9  # between the trace's clock and the times of arrival


def _new_splitter() -> Splitter:
    return Splitter(spec.HEADER_SIZE, deque(maxlen=0), is_live=True)  # What it skips is no part of the trace.


class HeldGenerations:
    suffix, can_resume, has_ended = ".trace", True, False

    def __init__(self, keep: int, most_bytes: int) -> None:
        self._keep, self._most_bytes = keep, most_bytes
        self._held: tuple[Placed, ...] = ()
        self._kept: tuple[Placed, ...] = ()
        self._header, self._minor = b"", 0
        self._origin = self._rate = 0  # the tick of time 0, and the ticks in a second
        self._head: bytes | None = b""  # until a header has been read
        self._splitter = _new_splitter()
        self._collector = Collector()
        self._arrived = 0
        self._newest: Placed | None = None
        self.is_squeezed = False

    @property
    def size(self) -> int:
        return sum(placed.generation.size for placed in self._held)

    @property
    def extent(self) -> tuple[int, int]:
        return (
            (self._time_of(self._held[0].first_tick), self._time_of(self._held[-1].last_tick)) if self._held else (0, 0)
        )

    def _time_of(self, tick: int) -> int:
        return (tick - self._origin) * 10**9 // self._rate

    def add(self, data: bytes) -> bool:
        if self._head is not None:
            self._head += data
            if not (found := HEADER.search(self._head)) or len(self._head) < found.start() + spec.HEADER_SIZE:
                return False
            data = self._after_header(self._head)
            self._head = None
        has_more = self._hold(self._collector.generations_in(self._splitter.push(data)))
        if (next_trace := self._splitter.scanner.next_trace) is not None:  # The program started again.
            return has_more | self.interrupt() | self.add(next_trace)
        if self._splitter.unfinished_size > self._most_bytes:
            raise TraceError("One generation of the trace is larger than the memory that may be used to follow it.")
        return has_more

    def _after_header(self, head: bytes) -> bytes:
        header = read_header(head)
        if header.is_legacy:
            raise TraceError(
                f"A trace of {header.releases} cannot be followed, as its stacks and clock rate come last. "
                "Record it and open it instead, or build with Go 1.22 or later."
            )
        if header.minor != self._minor:  # The program was rebuilt, and one file cannot hold both formats.
            self._held = ()
        self._header, self._minor = head[header.begin : header.end], header.minor
        return head[header.end :]

    def interrupt(self) -> bool:
        splitter = self._splitter
        self._splitter = _new_splitter()
        self._head = b""
        return self._hold(self._collector.generations_in(splitter.finish()))

    def _hold(self, generations: Iterable[RawGeneration]) -> bool:
        newest = self._newest
        for generation in generations:
            if self._newest:
                self._newest = self._newest.then(generation, self._shift_after_gap(self._newest, generation))
            else:
                self._newest = Placed(generation, max(generation.number, 1), 0)
                self._origin, self._rate = generation.first_tick, generation.rate
            self._arrived = time.monotonic_ns()
            held = (*self._held, self._newest)
            since = self._newest.last_tick - self._keep * self._rate // 10**9
            recent = sum(placed.last_tick > since for placed in held)
            fitting = self._fitting(held, self._most_bytes)
            self._held = held[-max(1, min(recent, fitting)) :]
            self.is_squeezed = fitting < recent
        return self._newest is not newest

    def _shift_after_gap(self, previous: Placed, generation: RawGeneration) -> int:
        """A program that restarts on another machine has another clock, which cannot measure the gap."""
        ticked = generation.nanoseconds(generation.first_tick + previous.shift - previous.first_tick)
        if generation.wall_start is not None and previous.generation.wall_start is not None:
            passed = generation.wall_start - previous.generation.wall_start
            tolerance = _MOST_DISAGREEMENT
        else:
            passed = time.monotonic_ns() - self._arrived
            tolerance = _MOST_DELAY
        if abs(ticked - passed) < tolerance and generation.first_tick + previous.shift > previous.last_tick:
            return previous.shift
        earliest = previous.last_tick + _SHORTEST_GAP * self._rate // 10**9
        return max(previous.first_tick + passed * self._rate // 10**9, earliest) - generation.first_tick

    @staticmethod
    def _fitting(held: tuple[Placed, ...], most_bytes: int) -> int:
        totals = accumulate(placed.generation.size for placed in reversed(held))
        return max(1, len(list(takewhile(lambda total: total <= most_bytes, totals))))

    def _with_kept(self, generations: Iterable[Placed]) -> list[Placed]:
        by_number = {placed.number: placed for placed in (*self._kept, *generations)}
        return [by_number[number] for number in sorted(by_number)]

    def keeping(self, earlier: Self, extents: Sequence[tuple[int, int]]) -> Self | None:
        if earlier._minor != self._minor:
            return None
        had = earlier._with_kept(earlier._held)
        starts = [self._time_of(placed.first_tick) for placed in had]
        result = copy.copy(self)
        result._kept = tuple(
            placed
            for placed, since, until in zip(had, starts, [*starts[1:], earlier.extent[1]], strict=True)
            if any(since <= end and start <= until for start, end in extents)
        )
        return result

    def _pieces(self, generations: Iterable[Placed]) -> list[bytes]:
        return [piece for placed in generations for piece in placed.pieces(self._minor)]

    def excerpt(self, start: int) -> Excerpt:
        recent = [placed for placed in self._held[:-1] if self._time_of(placed.last_tick) > start]
        # Times count from a file's first generation, so one with no events goes first. A lone batch would be doubted.
        rate = bytes([spec.FREQUENCY]) + varint(self._rate)
        stub = 2 * [bytes([spec.EVENT_BATCH]) + batch_header(0, spec.NO_ID, self._origin, len(rate)) + rate]
        return Excerpt([self._header, *stub, *self._pieces(self._with_kept([*recent, *self._held[-1:]]))], None)

    def since(self, earlier: Self) -> list[bytes] | None:
        if (earlier._minor, earlier._origin) != (self._minor, self._origin) or not earlier._newest:
            return None
        return self._pieces(placed for placed in self._held if placed.number > earlier._newest.number)

    def completed(self, trace: Trace) -> Trace:
        return trace

    def is_expected(self, warning: str) -> bool:
        return False

    def write(self, out: BinaryIO) -> list[str]:
        held, warnings = self._held, []
        if len(held) > 1 and not held[-1].generation.has_tables:
            held = held[:-1]
            warnings.append("The last generation broke off, and was left out.")
        out.write(self._header)
        for placed in held:
            out.writelines(placed.pieces(self._minor))
        if held[-1].number - held[0].number >= len(held):
            warnings.append("The trace has a gap. glviewer marks it; `go tool trace` refuses a trace with a gap.")
        return warnings
