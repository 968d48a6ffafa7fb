"""Encodes columns as Perfetto's packets. The field numbers are those of perfetto_trace.proto.

A kernel fills one buffer as far as it can, and returns how far it got in its input and in the buffer.
"""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int64, UInt8, offsets_of
from glviewer.core.base.files import write_behind
from glviewer.core.base.jit import helper, kernel
from glviewer.core.export.protobuf import field, message
from glviewer.core.model.symbols import Frame, Strings

NONE = -1

_PACKET = 1  # of Trace
# Fields of TracePacket
_TIMESTAMP = 8
_SEQUENCE = 10
_EVENT = 11
_INTERNED = 12
_SEQUENCE_FLAGS = 13
_DESCRIPTOR = 60
_STATE_CLEARED = 1
_NEEDS_STATE = 2
_SOURCE_LOCATIONS = 4  # of InternedData
# Fields of TrackEvent
_ANNOTATION = 4
_TYPE = 9
_TRACK = 11
_NAME = 23
_VALUE = 30
_LOCATION = 34
_FLOW = 47
_FLOW_END = 48
_BEGIN = 1
_END = 2
_INSTANT = 3
_COUNTER = 4
# Fields of DebugAnnotation
_INTEGER = 4
_STRING = 6
_KEY = 10
# Fields of TrackDescriptor
_UUID = 1
_TITLE = 2
_PARENT = 5
_COUNTER_KIND = 8
_CHILD_ORDER = 11
_RANK = 12
_BY_RANK = 3
# Fields of CounterDescriptor
_UNIT = 3
_UNITS = {"count": 2, "bytes": 3}

_WAKE = np.frombuffer(field(_NAME, b"wakes"), np.uint8)
_ID_KEY = np.frombuffer(field(_KEY, b"id"), np.uint8)
_MESSAGE_KEY = np.frombuffer(field(_KEY, b"message"), np.uint8)
_BUFFER_SIZE = 1 << 22
_WRITTEN_BEHIND = 1 << 25
_MOST_PENDING = 4
_MOST_BESIDE_TEXT = 256  # bytes that one element's packets take, without its texts
_SHORT_TEXT = 48  # With no more text than this, a packet's length fits in one byte.


class Texts(NamedTuple):
    data: UInt8
    offsets: Int64

    @staticmethod
    def of(texts: Sequence[bytes]) -> "Texts":
        sizes = np.array(list(map(len, texts)), np.int64)
        return Texts(np.frombuffer(b"".join(texts), np.uint8), offsets_of(sizes, np.int64))


class _Slices(NamedTuple):
    track: Int64
    start: Int64
    end: Int64
    label: Int64
    location: Int64
    id: Int64
    message: Int64
    waker: Int64


class _Tracks(NamedTuple):
    uuid: Int64
    parent: Int64
    rank: Int64
    number: Int64
    name: Int64


def label(name: str, **notes: str) -> bytes:
    """What many slices share: a name, and arguments. Empty ones are left out."""
    arguments = (field(_KEY, key.encode()) + field(_STRING, note.encode()) for key, note in notes.items() if note)
    return field(_NAME, name.encode()) + b"".join(field(_ANNOTATION, each) for each in arguments)


def _columns(*values: Array | int) -> list[Array]:
    shape = np.broadcast_shapes(*map(np.shape, values))
    return [np.ascontiguousarray(np.broadcast_to(each, shape), np.int64) for each in values]


class Packets:
    """One sequence of packets, which the pool's one thread encodes and writes until `finish` returns.

    `locations` are the source lines that slices may refer to, by numbers above 0.
    """

    def __init__(self, out: BinaryIO, pool: Executor, strings: Strings, locations: Iterable[tuple[int, Frame]]) -> None:
        self._out, self._pool, self._strings = out, pool, Texts(strings.data, strings.offsets)
        self._pending: deque[Future[object]] = deque()
        self._unsynced = 0
        self._buffer, self._flows = np.empty(_BUFFER_SIZE, np.uint8), 1
        interned = b"".join(
            field(_SOURCE_LOCATIONS, message(number, frame.file.encode(), frame.function.encode(), max(frame.line, 0)))
            for number, frame in locations
        )
        self._packet(field(_SEQUENCE_FLAGS, _STATE_CLEARED) + field(_INTERNED, interned))

    def _packet(self, fields: bytes) -> None:
        self._in_turn(self._out.write, field(_PACKET, field(_SEQUENCE, 1) + fields))

    def _in_turn(self, work: Callable[..., object], *arguments: object) -> None:
        self._pending.append(self._pool.submit(work, *arguments))
        if len(self._pending) > _MOST_PENDING:
            self._pending.popleft().result()

    def finish(self) -> None:
        while self._pending:
            self._pending.popleft().result()

    def _stream(self, count: int, encode: Callable[[int, Array], tuple[int, int]]) -> None:
        done = 0
        while done < count:
            done, size = encode(done, self._buffer)
            self._out.write(self._buffer[:size].data)
            self._unsynced += size
            if not size:
                self._buffer = np.empty(2 * len(self._buffer), np.uint8)
        if self._unsynced > _WRITTEN_BEHIND:
            write_behind(self._out)
            self._unsynced = 0

    def track(self, uuid: int, title: str, parent: int = 0, unit: str | None = None) -> None:
        """It stands among its siblings in the order of their numbers. With a unit it holds a counter."""
        fields = field(_UUID, uuid) + field(_TITLE, title.encode())
        fields += field(_PARENT, parent) + field(_RANK, uuid) if parent else b""
        fields += field(_COUNTER_KIND, field(_UNIT, _UNITS[unit])) if unit else field(_CHILD_ORDER, _BY_RANK)
        self._packet(field(_DESCRIPTOR, fields))

    def tracks(
        self,
        uuid: Array,
        parent: Array | int,
        titles: Sequence[str],
        title: Array | int,
        *,
        rank: Array | int = 0,
        prefix: str = "",
        number: Array | int = NONE,
    ) -> None:
        """Each is called by the prefix, its number if it has one, and one of the titles."""
        tracks = _Tracks(*_columns(uuid, parent, rank, number, title))
        texts = Texts.of([each.encode() for each in (*titles, prefix)])
        self._in_turn(self._stream, len(uuid), partial(_encode_tracks, tracks, texts))

    def slices(
        self,
        track: Array | int,
        start: Array,
        end: Array | int,
        labels: Sequence[bytes],
        label: Array,
        *,
        location: Array | int = 0,
        id: Array | int = NONE,
        message: Array | int = 0,
        waker: Array | int = 0,
    ) -> None:
        """An end of NONE makes an instant. `message` is a string of the trace, and `waker` the track of a flow."""
        slices, texts = _Slices(*_columns(track, start, end, label, location, id, message, waker)), Texts.of(labels)
        self._in_turn(self._stream, len(start), partial(_encode_slices, slices, texts, self._strings, self._flows))
        self._flows += len(start)

    def values(self, track: int, time: Array, value: Array) -> None:
        time, value = _columns(time, value)
        self._in_turn(self._stream, len(time), partial(_encode_values, track, time, value))


@helper
def _varint(out: UInt8, at: int, value: int) -> int:
    rest = np.uint64(value)
    while rest > np.uint64(0x7F):
        out[np.uint64(at)] = rest | np.uint64(0x80)
        rest >>= np.uint64(7)
        at += 1
    out[np.uint64(at)] = rest
    return at + 1


@helper
def _number(out: UInt8, at: int, number: int, value: int) -> int:
    return _varint(out, _varint(out, at, number << 3), value)


@helper
def _fixed(out: UInt8, at: int, number: int, value: int) -> int:
    at = _varint(out, at, number << 3 | 1)
    for byte in range(8):
        out[np.uint64(at + byte)] = value >> 8 * byte
    return at + 8


@helper
def _copy(out: UInt8, at: int, data: UInt8, first: int, stop: int) -> int:
    for index in range(stop - first):
        out[np.uint64(at + index)] = data[np.uint64(first + index)]
    return at + stop - first


@helper
def _size(texts: Texts, index: int) -> int:
    return texts.offsets[index + 1] - texts.offsets[index]


@helper
def _text(out: UInt8, at: int, texts: Texts, index: int) -> int:
    return _copy(out, at, texts.data, texts.offsets[index], texts.offsets[index + 1])


@helper
def _open(out: UInt8, at: int, number: int, width: int) -> int:
    """Leaves `width` bytes for the length, which `_close` pads to fill them."""
    return _varint(out, at, number << 3 | 2) + width


@helper
def _close(out: UInt8, opened: int, at: int, width: int) -> int:
    for byte in range(width):
        out[np.uint64(opened - width + byte)] = (at - opened) >> 7 * byte & 0x7F | (0x80 if byte < width - 1 else 0)
    return at


@helper
def _open_event(out: UInt8, at: int, width: int, time: int, kind: int, track: int) -> tuple[int, int, int]:
    """Where the packet's fields begin, where the event's do, and where the next one goes."""
    packet = _open(out, at, _PACKET, width)
    event = _open(out, _number(out, _number(out, packet, _TIMESTAMP, time), _SEQUENCE, 1), _EVENT, width)
    return packet, event, _number(out, _number(out, event, _TYPE, kind), _TRACK, track)


@kernel
def _encode_slices(
    slices: _Slices, labels: Texts, strings: Texts, first_flow: int, first: int, out: UInt8
) -> tuple[int, int]:
    at = 0
    for index in range(first, len(slices.start)):
        track, start, end = slices.track[index], slices.start[index], slices.end[index]
        text, waker = slices.message[index], slices.waker[index]
        size = _size(labels, slices.label[index]) + _size(strings, text)
        if at + size + _MOST_BESIDE_TEXT > len(out):
            return index, at
        if waker:
            packet, event, at = _open_event(out, at, 1, start, _INSTANT, waker)
            at = _fixed(out, _copy(out, at, _WAKE, 0, len(_WAKE)), _FLOW, first_flow + index)
            _close(out, packet, _close(out, event, at, 1), 1)
        width = 1 if size <= _SHORT_TEXT else 4
        packet, event, at = _open_event(out, at, width, start, _INSTANT if end == NONE else _BEGIN, track)
        at = _text(out, at, labels, slices.label[index])
        if waker:
            at = _fixed(out, at, _FLOW_END, first_flow + index)
        if slices.id[index] != NONE:
            note = _open(out, at, _ANNOTATION, 1)
            at = _copy(out, note, _ID_KEY, 0, len(_ID_KEY))
            at = _close(out, note, _number(out, at, _INTEGER, slices.id[index]), 1)
        if text:
            note = _open(out, at, _ANNOTATION, width)
            value = _open(out, _copy(out, note, _MESSAGE_KEY, 0, len(_MESSAGE_KEY)), _STRING, width)
            at = _close(out, note, _close(out, value, _text(out, value, strings, text), width), width)
        if slices.location[index]:
            at = _close(out, event, _number(out, at, _LOCATION, slices.location[index]), width)
            at = _number(out, at, _SEQUENCE_FLAGS, _NEEDS_STATE)
        else:
            _close(out, event, at, width)
        _close(out, packet, at, width)
        if end != NONE:
            packet, event, at = _open_event(out, at, 1, end, _END, track)
            _close(out, packet, _close(out, event, at, 1), 1)
    return len(slices.start), at


@kernel
def _encode_values(track: int, time: Int64, value: Int64, first: int, out: UInt8) -> tuple[int, int]:
    at = 0
    for index in range(first, len(time)):
        if at + _MOST_BESIDE_TEXT > len(out):
            return index, at
        packet, event, at = _open_event(out, at, 1, time[index], _COUNTER, track)
        at = _close(out, packet, _close(out, event, _number(out, at, _VALUE, value[index]), 1), 1)
    return len(time), at


@kernel
def _encode_tracks(tracks: _Tracks, titles: Texts, first: int, out: UInt8) -> tuple[int, int]:
    """The last of the titles is the prefix."""
    at, prefix = 0, len(titles.offsets) - 2
    for index in range(first, len(tracks.uuid)):
        size = _size(titles, prefix) + _size(titles, tracks.name[index])
        if at + size + _MOST_BESIDE_TEXT > len(out):
            return index, at
        width = 1 if size <= _SHORT_TEXT else 4
        packet = _open(out, at, _PACKET, width)
        track = _open(out, _number(out, packet, _SEQUENCE, 1), _DESCRIPTOR, width)
        at = _number(out, _number(out, track, _UUID, tracks.uuid[index]), _PARENT, tracks.parent[index])
        title = _open(out, _number(out, at, _RANK, tracks.rank[index]), _TITLE, width)
        at, number = _text(out, title, titles, prefix), tracks.number[index]
        if number >= 0:
            power = 1
            while number // power >= 10:
                power *= 10
            while power:
                out[at] = 48 + number // power % 10
                at, power = at + 1, power // 10
        at = _close(out, title, _text(out, at, titles, tracks.name[index]), width)
        _close(out, packet, _close(out, track, at, width), width)
    return len(tracks.uuid), at
