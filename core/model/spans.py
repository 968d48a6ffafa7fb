"""A trace's spans as Python reads them: columns that unpack what is asked of them, by a number, a slice or an array."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import DTypeLike

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8, joined_parts
from glviewer.core.base.jit import helper, kernel
from glviewer.core.base.room import large_zeros
from glviewer.core.model import cursor as reading
from glviewer.core.model.cursor import CURSOR, PIECE, Cursor
from glviewer.core.model.kinds import KIND
from glviewer.core.model.storage.store import Columns
from glviewer.core.model.stretch import PACKING

PART = 1 << 17  # Spans to unpack at once, so that temporary arrays stay in the processor's cache.
_MOST_IN_HEAP = 1 << 22  # values. More count against the memory budget.

_START, _END, _LINK, _BY_KIND, _SPAN = range(5)
_NO_TABLE = np.zeros(0, np.int32)
_NO_INDICES = np.zeros(0, np.int64)


class Tables(NamedTuple):
    """What a cursor reads. See CURSOR."""

    pieces: Array
    hints: Array
    places: Array
    packings: Array
    kinds: Array
    row_of_link: Array


def hints_for(pieces: Array) -> tuple[int, Array]:
    """A shift, and for each `k` the piece that holds slot `k << shift`. There are about as many as pieces."""
    slots = int(pieces["first"][-1])
    shift = (slots // len(pieces)).bit_length()
    hints = np.empty((slots >> shift) + 2, np.int32)
    _find_hints(pieces, shift, hints)
    return shift, hints


@kernel
def _find_hints(pieces: Annotated[Array, PIECE], shift: int, hints: Int32) -> None:
    piece = 0
    for hint in range(len(hints)):
        while piece + 2 < len(pieces) and pieces[piece + 1]["first"] <= hint << shift:
            piece += 1
        hints[hint] = piece


class _Holder(bytearray):
    """A cursor's memory, which keeps alive all that its addresses point to."""

    held: object


def _cursor_of(fields: bytes, held: object) -> Cursor:
    holder = _Holder(fields)
    holder.held = held
    return np.frombuffer(holder, CURSOR)


def twin_of(cursor: Cursor) -> Cursor:
    """For another thread."""
    return _cursor_of(cursor.tobytes(), cursor)


class SpanColumn:
    """One field of every span. It never holds them all, so go through a whole trace in `parts`."""

    __slots__ = ("_cursor", "_field", "_length", "_table", "dtype")

    def __init__(self, cursor: Array, length: int, field: int, dtype: DTypeLike, table: Array = _NO_TABLE) -> None:
        self._cursor, self._length, self._field, self._table = cursor, length, field, table
        self.dtype = np.dtype(dtype)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, int | np.integer):
            if not -self._length <= which < self._length:
                raise IndexError(f"There is no span {which}.")
            return self.dtype.type(_read_one(self._cursor, self._field, self._table, int(which) % self._length))
        if not isinstance(which, slice):
            return self.take(which)
        first, stop, step = which.indices(self._length)
        if step != 1:
            return self.take(np.arange(first, stop, step))
        return self._read(_NO_INDICES, first, max(stop - first, 0))

    def take(self, which: Any, mode: str = "raise") -> Array:
        at = np.asarray(which)
        at = np.flatnonzero(at) if at.dtype == bool else at
        at = at.clip(0, self._length - 1) if mode == "clip" else at
        return self._read(at.astype(np.int64, copy=False).ravel(), 0, at.size).reshape(at.shape)

    def _read(self, at: Array, first: int, count: int) -> Array:
        out = np.empty(count, self.dtype) if count <= _MOST_IN_HEAP else large_zeros(count, self.dtype)
        cursor = twin_of(self._cursor) if count > PART >> 4 else self._cursor  # Threads that share one slow each other.
        typed = out.view(np.uint8) if self.dtype == bool else out
        if not _read_many(cursor, self._field, self._table, self._length, at, first, typed):
            raise IndexError("There is no such span.")
        return out

    def as_array(self) -> Array:
        """Itself, for code that is written for arrays but only indexes them."""
        return cast(Array, self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __eq__(self, other: object) -> bool:
        raise TypeError("Compare a part of the column, or use `Spans.where`.")

    __hash__ = object.__hash__


class Spans:
    """Every span, lane after lane. Span `s` ends where `s + 1` starts: pauses are GAP spans, and one closes each lane.

    `link` is a row or NO_ROW: the processor of an actor's running span, the OS thread of a syscall, the waker of a
    WOKEN span, and on other rows the actor or thread concerned. In a region lane it is the region's index instead.
    """

    def __init__(self, count: int, hint_shift: int, tables: Tables, data: Sequence[Array]) -> None:
        """`data` has the records of each packing."""
        self.count, self.hint_shift, self.tables, self.data = count, hint_shift, tables, data
        self.slots = int(tables.pieces["first"][-1])
        self.kinds = tables.kinds  # a KIND for each number; some may have no span
        fields = np.zeros(1, CURSOR)
        fields["spans"], fields["slots"], fields["hint_shift"] = count, self.slots, hint_shift
        for name, table in tables._asdict().items():
            fields[name] = table.ctypes.data
        fields["last_owned"] = fields["last_hosted"] = fields["pieces"]
        self._fields = fields.tobytes()
        self._cursor = self.cursor()

        self.start = SpanColumn(self._cursor, count, _START, np.int64)
        self.end = SpanColumn(self._cursor, count, _END, np.int64)  # That of a lane's closing gap means nothing.
        self.link = SpanColumn(self._cursor, count, _LINK, np.int32)
        self.state = self.by_kind(self.kinds["state"])  # into Trace.states
        self.flags = self.by_kind(self.kinds["flags"])  # CUT_START, CUT_END, WOKEN
        self.stack = self.by_kind(self.kinds["stack"])
        self.in_slot = SpanColumn(self._cursor, self.slots, _SPAN, np.int64)

    def __len__(self) -> int:
        return self.count

    def cursor(self) -> Cursor:
        """For a kernel. Threads may share one, but are quicker with their own."""
        return _cursor_of(self._fields, (self.tables, self.data))

    def by_kind(self, values: Array) -> SpanColumn:
        """The column that has each kind's value. They are bool, uint8 or int32."""
        return SpanColumn(self._cursor, self.count, _BY_KIND, values.dtype, values.astype(np.int32))

    def with_states(self, state_of_kind: Array) -> Self:
        kinds = self.kinds.copy()
        kinds["state"] = state_of_kind
        return type(self)(self.count, self.hint_shift, self.tables._replace(kinds=kinds), self.data)

    def stored(self, place_of: Callable[[Array], tuple[int, int]]) -> Columns:
        """For an index. `place_of` gives the offset of some records in its file, and their checksum."""
        packings = self.tables.packings.copy()
        packings["address"], packings["checksum"] = np.array(list(map(place_of, self.data))).T
        tables = self.tables._replace(packings=packings)._asdict()
        return {name: table.view(np.uint8) for name, table in tables.items()} | {
            "sizes": np.array([self.count, self.hint_shift])
        }

    @classmethod
    def reopened(cls, stored: Columns, file: Array, watched: Callable[[Array, Array], Array]) -> Self:
        """`watched` gives a copy of the packings with addresses in `file`, which are yet to be checked."""
        types = PIECE, np.int32, np.int32, PACKING, KIND, np.int32
        tables = Tables._make(stored[name].view(kind) for name, kind in zip(Tables._fields, types, strict=True))
        count, hint_shift = stored["sizes"].tolist()
        return cls(count, hint_shift, tables._replace(packings=watched(tables.packings, file)), [file])

    def new_mask(self) -> Bools:
        """False for each span, within the memory budget."""
        return large_zeros(self.count, bool)

    def parts(self, within: range | None = None) -> Iterator[slice]:
        within = range(self.count) if within is None else within
        return (slice(first, min(first + PART, within.stop)) for first in within[::PART])

    def where(self, kinds: Bools, within: range | None = None) -> Int64:
        """The spans of these kinds, in order."""
        return joined_parts(self.in_parts_where(kinds, within), np.int64)

    def in_parts_where(self, kinds: Bools, within: range | None = None) -> Iterator[Int64]:
        cursor = self.cursor()
        room = np.empty(PART, np.int64)
        for part in self.parts(within) if kinds.any() else ():
            yield room[: _select(cursor, kinds, part.start, part.stop, room)].copy()

    def first_starting_after(self, slots: range, time: int) -> int:
        """Among some slots of one lane, or their `stop` if there is none."""
        return _search(self._cursor, slots.start, slots.stop, time)


@helper
def _field_of(spans: Cursor, field: int, table: Int32, span: int) -> int:
    if field == _SPAN:
        return reading.span_in_slot(spans, span)
    if field == _END:
        return reading.end_of(spans, span)
    run = reading.run_from(spans, span)
    if field == _START:
        return reading.start_in(run, 0)
    if field == _LINK:
        return reading.link_in(run, 0)
    return table[np.uint64(reading.kind_in(run, 0))]


@kernel
def _read_one(spans: Cursor, field: int, table: Int32, span: int) -> int:
    return _field_of(spans, field, table, span)


@helper
def _gather(spans: Cursor, field: int, table: Int32, length: int, at: Int64, out: Array) -> bool:
    """It is inlined, and so compiled for each `field` that is a constant."""
    for index in range(len(out)):
        if not -length <= at[index] < length:
            return False
        out[index] = _field_of(spans, field, table, at[index] + length * (at[index] < 0))
    return True


@kernel
def _read_many(
    spans: Cursor, field: int, table: Int32, length: int, at: Int64, first: int, out: Int64 | Int32 | UInt8
) -> bool:
    """Those `at` some numbers, or else those from `first` on. Returns whether they all exist."""
    if len(at):
        if field == _START:
            return _gather(spans, _START, table, length, at, out)
        if field == _BY_KIND:
            return _gather(spans, _BY_KIND, table, length, at, out)
        return _gather(spans, field + 0, table, length, at, out)
    if field in (_SPAN, _END):
        for index in range(len(out)):
            out[index] = _field_of(spans, field, table, first + index)
        return True
    done = 0
    while done < len(out):
        run = reading.run_from(spans, first + done)
        part = out[done : done + run.size]
        if field == _START:
            for index in range(len(part)):
                part[index] = reading.start_in(run, index)
        elif field == _LINK:
            for index in range(len(part)):
                part[index] = reading.link_in(run, index)
        else:
            for index in range(len(part)):
                part[index] = table[np.uint64(reading.kind_in(run, index))]
        done += run.size
    return True


@kernel
def _select(spans: Cursor, kinds: Bools, first: int, stop: int, found: Int64) -> int:
    count, span = 0, first
    while span < stop:
        run = reading.run_from(spans, span)
        for index in range(min(run.size, stop - span)):
            found[np.uint64(count)] = span + index
            count += kinds[np.uint64(reading.kind_in(run, index))]
        span += run.size
    return count


@kernel
def _search(spans: Cursor, first: int, stop: int, time: int) -> int:
    return reading.first_starting_after(spans, first, stop, time)
