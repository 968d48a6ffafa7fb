"""The newest blocks of an eventlog that is still being written, and the definitions of those that were dropped."""

import copy
import io
import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import BinaryIO, NamedTuple, Self

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.blocks import BlockReader
from glviewer.core.formats.ghc.cut import write_range
from glviewer.core.formats.ghc.framing import IS_DEFINITION, NEVER, RUN
from glviewer.core.formats.ghc.header import CLOSING, Header
from glviewer.core.formats.ghc.index import Framer, events_in
from glviewer.core.formats.ghc.read_header import MAX_HEADER_SIZE, read_header
from glviewer.core.formats.ghc.wire import numbers_in, payloads_of
from glviewer.core.formats.held import Excerpt
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.trace import Trace

_MARKER = struct.Struct(">HQIQH")
_MARKER_TYPE = spec.BLOCK_MARKER.to_bytes(2)
_END = spec.END_OF_LOG.to_bytes(2)
_LARGEST_BLOCK = 64 << 20  # GHC's buffers hold 2 MiB.
_ANY_THREAD = -1
_NO_BLOCK = b"\xfe" * 32  # Where blocks are left out. A reader takes it for lost ones, and marks their time.


class _Block(NamedTuple):
    data: bytes  # with its marker
    number: int  # in the order of arrival
    opened: int
    closed: int
    definitions: tuple[tuple[int, bytes], ...]  # events, each with the thread that it labels or _ANY_THREAD
    finished: Array  # threads
    events: int


class HeldBlocks:
    suffix, can_resume = ".eventlog", False  # Another run has its own header, and counts its time from 0.

    def __init__(self, keep: int, most_bytes: int) -> None:
        self._keep, self._most_bytes = keep, most_bytes
        self._header: Header | None = None
        self._pending = bytearray()
        self._held: tuple[_Block, ...] = ()
        self._definitions: tuple[bytes, ...] = ()
        self._labels: dict[int, bytes] = {}  # of dropped blocks, by thread; replaced, never changed
        self._kept: tuple[_Block, ...] = ()
        self._kept_labels: dict[int, bytes] = {}
        self._kept_start = NEVER
        self._start = self._end = self._arrived = 0
        self._has_events = self.is_squeezed = self.has_ended = False

    @property
    def size(self) -> int:
        return sum(len(block.data) for block in self._held)

    @property
    def extent(self) -> tuple[int, int]:
        return self._start, self._end

    def add(self, data: bytes) -> bool:
        self._pending += data
        if not self._header:
            if CLOSING not in self._pending and len(self._pending) < MAX_HEADER_SIZE:
                return False
            self._header, first, _ = read_header(bytes(self._pending[:MAX_HEADER_SIZE]))
            if not self._header.marker_size:
                raise TraceError("This eventlog is from a GHC too old to write blocks. Open it instead.")
            del self._pending[:first]
        arrived = tuple(self._whole_blocks(self._header))
        self._held += arrived
        self._end = max([self._end, *(block.closed for block in arrived)])
        has_just_ended = not self.has_ended and self._pending == _END
        self.has_ended |= has_just_ended
        if arrived:
            self._drop_old()
        return self._has_events and (bool(arrived) or has_just_ended)

    def interrupt(self) -> bool:
        self._pending = bytearray()
        return False

    def _whole_blocks(self, header: Header) -> Iterator[_Block]:
        pending = self._pending
        while len(pending) >= header.marker_size:
            kind, opened, size, closed, capability = _MARKER.unpack_from(pending)
            is_marker = kind == spec.BLOCK_MARKER and opened <= closed <= MAX_TIME
            if not is_marker or not header.marker_size <= size <= _LARGEST_BLOCK:
                found = pending.find(_MARKER_TYPE, 1)
                del pending[: found if found > 0 else -1]
            elif size <= len(pending):
                self._has_events |= capability != spec.NO_CAPABILITY and size > header.marker_size
                yield self._surveyed(header, bytes(pending[:size]), opened, closed)
                del pending[:size]
            else:
                return

    def _surveyed(self, header: Header, raw: bytes, opened: int, closed: int) -> _Block:
        data = np.frombuffer(raw, np.uint8)
        framer = Framer(header, 0)
        events = events_in(data, header, np.concatenate(list(framer.runs_in(data, True)), dtype=RUN))
        if framer.ended:  # Since GHC 9.2, the last block counts the end marker as its own.
            self.has_ended = True
            raw = raw[:10] + (len(raw) - len(_END)).to_bytes(4) + raw[14 : -len(_END)]
        defining = events.take(IS_DEFINITION[events.kind])
        payloads, sizes = payloads_of(data, header.sizes, defining.offset)
        definitions = tuple(
            (int.from_bytes(raw[payload : payload + 4]) if kind == spec.THREAD_LABEL else _ANY_THREAD, raw[at:stop])
            for kind, at, payload, stop in np.stack(
                [defining.kind, defining.offset, payloads, payloads + sizes], 1
            ).tolist()
        )
        payloads, sizes = payloads_of(data, header.sizes, events.offset[events.kind == spec.STOP_THREAD])
        stops = payloads[sizes >= 6]
        finished = numbers_in(data, 4)[stops[numbers_in(data, 2)[stops + 4] == spec.FINISHED_STATUS]]
        self._arrived += 1
        return _Block(raw, self._arrived, opened, closed, definitions, finished.astype(np.int64), len(events.time))

    def _start_for(self, most_bytes: int) -> int:
        """The earliest time from which the blocks fit. Those of one flush stay together."""
        newest_first = sorted(self._held, key=lambda block: -block.closed)
        totals = accumulate(len(block.data) for block in newest_first)
        beyond = (block.closed + 1 for block, total in zip(newest_first, totals, strict=True) if total > most_bytes)
        return next((start for start in beyond if start < self._end), 0)

    def _drop_old(self) -> None:
        recent = self._end - self._keep
        fitting = self._start_for(self._most_bytes)
        self._start = max(self._start, recent, fitting)
        self.is_squeezed = fitting > max(recent, 0)
        dropped = [block for block in self._held if block.closed < self._start]
        if not dropped:
            return
        labels = dict(self._labels)
        others = []
        for thread, event in (each for block in dropped for each in block.definitions):
            if thread == _ANY_THREAD:
                others.append(event)
            else:
                labels[thread] = event
        self._held = tuple(block for block in self._held if block.closed >= self._start)
        finished = np.concatenate([block.finished for block in dropped])
        for thread in np.intersect1d(finished, np.fromiter(labels, np.int64)).tolist():
            del labels[thread]
        self._labels, self._definitions = labels, (*self._definitions, *others)

    def _with_kept(self, blocks: Iterable[_Block]) -> list[_Block]:
        by_number = {block.number: block for block in (*self._kept, *blocks)}
        return [by_number[number] for number in sorted(by_number)]

    def keeping(self, earlier: Self, extents: Sequence[tuple[int, int]]) -> Self | None:
        if earlier._header is not self._header:
            return None
        result = copy.copy(self)
        had = earlier._with_kept(earlier._held)
        result._kept = tuple(
            block for block in had if any(block.opened <= end and start <= block.closed for start, end in extents)
        )
        wanted_start = min((start for start, _ in extents), default=NEVER)
        result._kept_start = max(wanted_start, min(earlier._kept_start, earlier._start))
        result._kept_labels = earlier._kept_labels
        if {block.number for block in result._kept} - {block.number for block in earlier._kept}:
            labels = {thread: event for block in had for thread, event in block.definitions if thread != _ANY_THREAD}
            result._kept_labels = earlier._kept_labels | earlier._labels | labels
        return result

    def excerpt(self, start: int) -> Excerpt:
        assert self._header
        start = max(self._start, start)
        blocks = self._with_kept(block for block in self._held if block.closed >= start)
        passed = (event for block in self._held if block.closed < start for _, event in block.definitions)
        pieces = [bytes(self._header)]
        if definitions := [*self._definitions, *(self._kept_labels | self._labels).values(), *passed]:
            times = [int.from_bytes(event[2 : spec.EVENT_HEAD]) for event in definitions]
            body = b"".join(definitions)
            marker_size = self._header.marker_size
            marker = _MARKER.pack(
                spec.BLOCK_MARKER, min(times), marker_size + len(body), max(times), spec.NO_CAPABILITY
            )
            pieces += [marker.ljust(marker_size, b"\0"), body]
        for before, block in zip([*blocks[:1], *blocks], blocks, strict=False):
            is_after_gap = self._kept_start < start and block.number > before.number + 1
            pieces += [_NO_BLOCK, block.data] if is_after_gap else [block.data]
        pieces += [_END] if self.has_ended else []
        return Excerpt(pieces, min(start, self._kept_start) or None)

    def since(self, earlier: Self) -> list[bytes] | None:
        blocks = [block.data for block in self._held if block.number > earlier._arrived]
        if earlier._header is not self._header or len(blocks) != self._arrived - earlier._arrived:
            return None
        return [*blocks, _END] if self.has_ended and not earlier.has_ended else blocks

    def completed(self, trace: Trace) -> Trace:
        from glviewer.core.formats.ghc.reader import with_log

        log = np.frombuffer(b"".join(self.excerpt(0).pieces), np.uint8)
        blocks = self._with_kept(self._held)
        return with_log(trace, log, len(blocks), sum(block.events for block in blocks))

    def is_expected(self, warning: str) -> bool:
        return warning.startswith("The eventlog has no end") or (bool(self._kept) and " byte" in warning)

    def write(self, out: BinaryIO) -> list[str]:
        held = self.keeping(self, [])
        assert held
        log = io.BytesIO(b"".join(held.excerpt(0).pieces))
        write_range(BlockReader(log), out, self._start, NEVER)
        return []
