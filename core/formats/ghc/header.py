"""The header, which declares each event type's size."""

import struct
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.formats.ghc import spec

OPENING = b"hdrbhetb"
CLOSING = b"hetehdredatb"
TYPE_BEGIN = b"etb\0"
TYPE_END = b"ete\0"
VARIABLE_SIZE = 0xFFFF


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
            struct.pack(">4sHHI", TYPE_BEGIN, number, VARIABLE_SIZE if size is None else size, len(description))
            + description
            + struct.pack(">I", len(extra))
            + extra
            + TYPE_END
            for number, size, description, extra in self.types
        )
        return OPENING + b"".join(declarations) + CLOSING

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
