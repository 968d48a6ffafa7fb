"""The header, which declares each event type's size."""

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.errors import TraceError
from glviewer.core.formats.ghc import spec

MAX_HEADER_SIZE = 1 << 20
_OPENING, _CLOSING = b"hdrbhetb", b"hetehdredatb"
_TYPE_BEGIN, _TYPE_END = b"etb\0", b"ete\0"
_VARIABLE_SIZE = 0xFFFF


class EventType(NamedTuple):
    number: int
    size: int | None  # of the payload; None if each event states its own
    description: bytes
    extra: bytes = b""


@dataclass(frozen=True)
class Header:
    """The event types that a log declares. `bytes(header)` is how the log begins."""

    types: tuple[EventType, ...]

    def __bytes__(self) -> bytes:
        declarations = (
            struct.pack(">4sHHI", _TYPE_BEGIN, number, _VARIABLE_SIZE if size is None else size, len(description))
            + description
            + struct.pack(">I", len(extra))
            + extra
            + _TYPE_END
            for number, size, description, extra in self.types
        )
        return _OPENING + b"".join(declarations) + _CLOSING

    @cached_property
    def by_number(self) -> dict[int, EventType]:
        return {declared.number: declared for declared in self.types}

    @cached_property
    def sizes(self) -> Array:
        """For every possible type: its payload's size, VARIABLE or UNDECLARED."""
        sizes = np.full(1 << 16, spec.UNDECLARED, np.int32)
        for declared in self.types:
            sizes[declared.number] = spec.VARIABLE if declared.size is None else declared.size
        sizes[spec.END_OF_LOG] = spec.UNDECLARED
        return sizes

    @cached_property
    def marker_size(self) -> int:
        """Of a whole block marker, or 0 if the log has none that can be read."""
        size = int(self.sizes[spec.BLOCK_MARKER])
        return spec.EVENT_HEAD + size if size >= spec.MARKER_FIELDS else 0

    @cached_property
    def has_shifted_statuses(self) -> bool:
        """GHC 7.8.2 numbered its stop statuses differently. 7.8.3 went back, and declared a type to say so."""
        known = self.by_number
        return spec.USER_MARKER in known and spec.STATUS_FIX not in known and max(known) < spec.HEAP_PROFILE_BEGIN

    def usual_status(self, status: int) -> int:
        if self.has_shifted_statuses and 8 <= status <= 14:
            return 20 if status == 8 else status - 1
        return status


def parse_header(head: bytes) -> tuple[Header, int]:
    """The header at the start of a log's first MAX_HEADER_SIZE bytes, and where its events begin."""
    at = 0

    def take(size: int) -> bytes:
        nonlocal at
        if at + size > len(head):
            problem = "is damaged" if size > 4096 or len(head) >= MAX_HEADER_SIZE else "is cut short"
            raise TraceError(f"The eventlog's header {problem} at byte {at:,}, and no event can be read without it.")
        at += size
        return head[at - size : at]

    def expect(marker: bytes) -> None:
        if take(len(marker)) != marker:
            place = at - len(marker)
            raise TraceError(
                f"The eventlog's header is damaged at byte {place:,}, and no event can be read without it."
            )

    if not head.startswith(_OPENING[:4]):
        raise TraceError("This is not a GHC eventlog." if head else "The file is empty.")
    expect(_OPENING)
    types = []
    while head.startswith(_TYPE_BEGIN, at):
        _, number, size, length = struct.unpack(">4sHHI", take(12))
        description = take(length)
        extra = take(int.from_bytes(take(4)))
        expect(_TYPE_END)
        types.append(EventType(number, None if size == _VARIABLE_SIZE else size, description, extra))
    expect(_CLOSING)
    return Header(tuple(types)), at
