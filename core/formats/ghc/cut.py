"""Keeps a time range of a log, in one pass and with one block in memory. No event is changed or made up."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_time
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.blocks import Block, BlockReader, Writer, listed_events
from glviewer.core.formats.ghc.earlier_threads import EarlierThreads
from glviewer.core.formats.ghc.framing import IS_DEFINITION, NEVER
from glviewer.core.formats.ghc.header import Header
from glviewer.core.formats.ghc.index import Events


def cut(stream: BinaryIO, out: BinaryIO, start: int | None, end: int | None) -> list[str]:
    """Write the events from `start` up to `end`, and the definitions that they may need. Returns warnings."""
    start = max(start or 0, 0)
    end = NEVER if end is None else end
    if end <= start:
        raise TraceError("The range to keep must end after it starts.")
    reader = BlockReader(stream)
    kept, earliest, latest = write_range(reader, out, start, end)
    if start > latest:
        raise TraceError(f"The range starts after the eventlog ends, at {format_time(latest)}.")
    if not kept and end <= earliest < NEVER:
        raise TraceError(f"The range ends before the eventlog's first block opens, at {format_time(earliest)}.")
    return reader.warnings + ([] if kept else ["The range holds no events."])


def write_range(reader: BlockReader, out: BinaryIO, start: int, end: int) -> tuple[int, int, int]:
    """Returns the number of events in the range, when the log's first block opens, and its last time."""
    with Writer(out, reader.header) as writer:
        cutter = _Cutter(writer, start, end)
        for block in reader:
            cutter.add(block)
        cutter.finish(reader.header)
    return cutter.kept, cutter.earliest, cutter.latest


class _Cutter:
    def __init__(self, writer: Writer, start: int, end: int) -> None:
        self._writer, self._start, self._end = writer, start, end
        self._before: dict[int | None, tuple[int, bool]] = {}  # Each capability's last block: closed when, and kept?
        self._last_written: dict[int, int] = {}  # when each capability's last block in the output closes
        self._threads = EarlierThreads(start)
        self.kept, self.earliest, self.latest = 0, NEVER, 0

    def add(self, block: Block) -> None:
        events = listed_events(block)
        inside = (events.time >= self._start) & (events.time < self._end)
        self.kept += int(inside.sum())
        self.latest = max(self.latest, int(events.time.max(initial=0)), block.closed or 0)
        self._write_definitions(block, events, IS_DEFINITION[events.kind] & (events.time < self._start))
        part = replace(block, data=self._threads.follow(block, events, inside) + _bytes_of(block, events, inside))
        if block.opened is None or block.closed is None:
            self._writer.write(part)
        else:
            self.earliest = min(self.earliest, block.opened)
            self._write_range(part, block.opened, block.closed)
        is_timeless = np.isin(events.kind, spec.TIMELESS_DEFINITIONS)
        self._write_definitions(block, events, is_timeless & (events.time >= self._end))

    def finish(self, header: Header) -> None:
        """The creations follow a capability's last block with no time between, so they add no flush pause."""
        if creations := self._threads.creations():
            capability, time = next(iter(self._last_written.items()), (None, self._start))
            at = time if header.marker_size else None
            self._writer.write(Block(capability, at, at, creations, header))

    def _write_definitions(self, block: Block, events: Events, wanted: Array) -> None:
        """They go in a block of no capability, so that the time between it and the next is no flush pause."""
        if wanted.any():
            opened = int(events.time[wanted].min())
            closed = int(events.time[wanted].max())
            moved = replace(block, capability=None, data=_bytes_of(block, events, wanted))
            self._writer.write(replace(moved, opened=opened, closed=closed) if block.header.marker_size else moved)

    def _write_range(self, block: Block, opened: int, closed: int) -> None:
        """An empty block stays if it borders on the range or a pause in it: without it the pauses would change."""
        start, end = self._start, self._end
        last_closed, last_was_kept = self._before.get(block.capability, (NEVER, True))
        follows_pause = block.capability is not None and max(last_closed, start) < min(opened, end)
        if follows_pause and not last_was_kept:
            self._writer.write(replace(block, opened=start, closed=start, data=b""))
        kept = bool(block.data) or follows_pause or (opened < end and closed >= start)
        if kept:
            self._writer.write(replace(block, opened=min(max(opened, start), end), closed=min(max(closed, start), end)))
            if block.capability is not None:
                self._last_written[block.capability] = min(max(closed, start), end)
        self._before[block.capability] = closed, kept


def _bytes_of(block: Block, events: Events, wanted: Array) -> bytes:
    if wanted.all() or not wanted.any():
        return block.data if wanted.any() else b""
    lengths = np.diff(events.offset, append=len(block.data))
    return np.frombuffer(block.data, np.uint8)[np.repeat(wanted, lengths)].tobytes()
