"""Reads and writes a log block by block, holding one at a time."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import BinaryIO, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.formats.ghc import fields, spec
from glviewer.core.formats.ghc.framing import LOOSE, NO_TIME, RUN
from glviewer.core.formats.ghc.header import Header
from glviewer.core.formats.ghc.index import Events, Framer, events_in
from glviewer.core.formats.ghc.read_header import MAX_HEADER_SIZE, read_header
from glviewer.core.formats.ghc.wire import payloads_of

_READ_SIZE = 2 * MAX_HEADER_SIZE
_MARKER = struct.Struct(">HQIQH")


@dataclass(frozen=True, slots=True)
class Event:
    time: int  # nanoseconds since the program started
    capability: int | None
    type: int
    payload: bytes
    header: Header = field(repr=False, compare=False)

    @property
    def name(self) -> str:
        return fields.name_of(self.header, self.type)

    @property
    def fields(self) -> dict[str, fields.Value]:
        """The decoded payload. Bytes that no known field explains are under `unknown`."""
        return fields.decode(self.header, self.type, self.payload)

    def __bytes__(self) -> bytes:
        size = self.header.sizes[self.type]
        if size != len(self.payload) and not (size == spec.VARIABLE and len(self.payload) <= 0xFFFF):
            raise TraceError(f"The header does not allow {len(self.payload):,} bytes for an event of type {self.type}.")
        length = len(self.payload).to_bytes(2) if size == spec.VARIABLE else b""
        return struct.pack(">HQ", self.type, self.time) + length + self.payload


@dataclass(frozen=True)
class Block:
    """One buffer of one capability. Events outside all blocks come as a block whose times are None."""

    capability: int | None
    opened: int | None
    closed: int | None
    data: bytes = field(repr=False)  # the events, as they are in the file
    header: Header = field(repr=False)
    marker_extra: bytes = field(default=b"", repr=False)  # what a future marker has after the known fields
    holds_end: bool = field(default=False, repr=False)  # If it stays the last, its size counts the end marker.

    def events(self) -> Iterator[Event]:
        """In the order in which they were written, which is only nearly that of time."""
        return event_objects(np.frombuffer(self.data, np.uint8), self.header, listed_events(self))

    def with_events(self, events: Iterable[Event]) -> "Block":
        """The same block with other contents."""
        return replace(self, data=b"".join(map(bytes, events)))


def listed_events(block: Block) -> Events:
    whole = np.zeros(1, RUN)
    whole["stop"] = len(block.data)
    whole["events"] = len(block.data) // spec.EVENT_HEAD
    whole["capability"] = spec.NO_CAPABILITY if block.capability is None else block.capability
    return events_in(np.frombuffer(block.data, np.uint8), block.header, whole)


def event_objects(data: Array, header: Header, events: Events) -> Iterator[Event]:
    payload, size = payloads_of(data, header.sizes, events.offset)
    view = data.data
    columns = (events.time, events.capability, events.kind, payload, payload + size)
    for time, capability, kind, first, stop in zip(*(column.tolist() for column in columns), strict=True):
        yield Event(
            time, None if capability == spec.NO_CAPABILITY else capability, kind, bytes(view[first:stop]), header
        )


class _Piece(NamedTuple):
    run: np.void  # RUN
    data: bytes
    marker_extra: bytes


class BlockReader:
    """Iterate once for the blocks in file order, without any garbage. `warnings` is complete after that."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._pending, self._exhausted = b"", False
        self._read_more()
        self.header, first, self.warnings = read_header(self._pending[:MAX_HEADER_SIZE])
        self._framer = Framer(self.header, first)

    def _read_more(self) -> None:
        pieces, missing = [self._pending], _READ_SIZE
        while missing and (piece := self._stream.read(missing)):
            pieces.append(piece)
            missing -= len(piece)
        self._pending = b"".join(pieces)
        self._exhausted = missing > 0

    def _pieces(self) -> Iterator[_Piece]:
        while True:
            data = self._pending
            for runs in self._framer.runs_in(np.frombuffer(data, np.uint8), self._exhausted):
                for run in runs:
                    marked = run["opens"] and run["marker"] != LOOSE
                    extra = data[run["marker"] + _MARKER.size : run["first"]] if marked else b""
                    yield _Piece(run, data[run["first"] : run["stop"]], extra)
            if self._exhausted:
                self.warnings += self._framer.warnings()
                return
            self._pending = data[self._framer.slide() :]
            self._read_more()

    def _groups(self) -> Iterator[tuple[list[_Piece], bool]]:
        """Each block's pieces, and whether it holds the end marker."""
        group: list[_Piece] = []
        for piece in self._pieces():
            if piece.run["opens"] and group:
                yield group, False
                group = []
            group.append(piece)
        if group:
            yield group, self._framer.ended_in_block

    def __iter__(self) -> Iterator[Block]:
        last_closed: dict[int, int] = {}
        unmeasured: set[int] = set()  # Capabilities whose next pause is unknown: a lost block would pass for one.
        for group, holds_end in self._groups():
            runs, bodies, extras = zip(*group, strict=True)
            head = runs[0]
            capability = int(runs[0]["capability"])
            if head["after_loss"]:
                unmeasured.update(last_closed)
            if head["marker"] == LOOSE:
                yield Block(None, None, None, b"".join(bodies), self.header)
                continue
            opened = int(head["opened"])
            closed = int(head["closed"])
            if opened == NO_TIME or capability in unmeasured:
                opened = last_closed.get(capability, 0)
                unmeasured.discard(capability)
            if closed == NO_TIME:
                closed = max(opened, *(int(run["latest"]) for run in runs))
                unmeasured.add(capability)
            last_closed[capability] = closed
            owner = None if capability == spec.NO_CAPABILITY else capability
            yield Block(owner, opened, closed, b"".join(bodies), self.header, extras[0], holds_end)


class Writer:
    """Writes a log to a binary file, which need not be seekable. Leaving the `with` block writes the end marker."""

    def __init__(self, out: BinaryIO, header: Header) -> None:
        self._out, self._header = out, header
        self._maybe_last: Block | None = None
        out.write(bytes(header))

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        if error_type is None:
            if self._maybe_last:
                self._write(self._maybe_last, spec.END_SIZE)
            self._out.write(spec.END_OF_LOG.to_bytes(spec.END_SIZE))

    def write(self, block: Block) -> None:
        """The marker's size is worked out here."""
        if self._maybe_last:
            self._write(self._maybe_last)
        self._maybe_last = block if block.holds_end else None
        if not block.holds_end:
            self._write(block)

    def _write(self, block: Block, following: int = 0) -> None:
        if block.opened is not None and block.closed is not None:
            marker_size = self._header.marker_size
            if not marker_size:
                raise TraceError("The header declares no block marker, so no block can be written.")
            capability = spec.NO_CAPABILITY if block.capability is None else block.capability
            size = marker_size + len(block.data) + following
            if size >= 1 << 32:
                raise TraceError("A block cannot hold 4 GiB or more.")
            marker = _MARKER.pack(spec.BLOCK_MARKER, block.opened, size, block.closed, capability)
            self._out.write((marker + block.marker_extra).ljust(marker_size, b"\0")[:marker_size])
        self._out.write(block.data)
