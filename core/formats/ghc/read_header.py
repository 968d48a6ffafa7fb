"""Parses a log's header, and mends one that is garbled."""

import struct

from glviewer.core.base.errors import TraceError
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.fields import LAYOUTS, NAMES, SIZE_OF_SORT
from glviewer.core.formats.ghc.header import CLOSING, OPENING, TYPE_BEGIN, TYPE_END, VARIABLE_SIZE, EventType, Header

MAX_HEADER_SIZE = 1 << 20  # GHC's own takes 3 kB.


def read_header(head: bytes) -> tuple[Header, int, list[str]]:
    """From a log's first MAX_HEADER_SIZE bytes: the header, where the events begin, and warnings."""
    if not head.startswith(OPENING[:4]):
        raise TraceError("This is not a GHC eventlog." if head else "The file is empty.")
    types = []
    at = len(OPENING)
    while declaration := _declaration(head, at):
        types.append(declaration[0])
        at = declaration[1]
    if head.startswith(OPENING) and head.startswith(CLOSING, at):
        return Header(tuple(types)), at + len(CLOSING), []

    damaged_at = at if head.startswith(OPENING) else 4
    while (found := head.find(TYPE_BEGIN, at)) >= 0 and CLOSING[-4:] not in head[at:found]:
        declared, at = _declaration(head, found) or (None, found + 1)
        types += [declared] if declared else []
    for word in (8, 4, 0):  # Any of the closing words tells where the events begin.
        if (found := head.find(CLOSING[word : word + 4], at)) >= 0 and found - word + len(CLOSING) <= len(head):
            warning = f"The eventlog's header is damaged at byte {damaged_at:,}. The usual event sizes were assumed."
            return _with_usual_types(types), found - word + len(CLOSING), [warning]
    raise TraceError("The eventlog's header is cut short or destroyed, and no event can be read without it.")


def _declaration(head: bytes, at: int) -> tuple[EventType, int] | None:
    """The type declared at `at` and where its declaration ends, if it is whole and makes sense."""
    if not head.startswith(TYPE_BEGIN, at) or at + 12 > len(head):
        return None
    number, size, length = struct.unpack_from(">HHI", head, at + 4)
    extra = at + 16 + length
    end = extra + int.from_bytes(head[extra - 4 : extra])
    if not head.startswith(TYPE_END, end) or (number == spec.BLOCK_MARKER and not spec.MARKER_FIELDS <= size < 256):
        return None
    declared = EventType(number, None if size == VARIABLE_SIZE else size, head[at + 12 : extra - 4], head[extra:end])
    return declared, end + 4


def _with_usual_types(types: list[EventType]) -> Header:
    usual = {spec.BLOCK_MARKER: EventType(spec.BLOCK_MARKER, spec.MARKER_FIELDS, b"block marker")}
    for number, layout in LAYOUTS.items():
        is_fixed = all(field.sort in SIZE_OF_SORT for field in layout)
        size = sum(SIZE_OF_SORT[field.sort] for field in layout) if is_fixed else None
        usual[number] = EventType(number, size, NAMES[number].encode())
    return Header(tuple(sorted((usual | {declared.number: declared for declared in types}).values())))
