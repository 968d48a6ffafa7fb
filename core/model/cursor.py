"""How kernels read spans: through a `Cursor` from `trace.spans.cursor()`, and the helpers here.

Spans are numbered lane after lane, but lie in stretches. A table of pieces says where each run of numbers lies, and a
cursor remembers the piece that it read last. So neighbours are quick to read, and a jump costs a short search.

The slots of a lane are its spans, unless it hosts other rows' spans. Such slots are numbered after all the spans.
"""

from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Record, record_type
from glviewer.core.base.jit import helper, rare_helper, widened
from glviewer.core.base.jit.memory import load, prefetch, record_at
from glviewer.core.model.kinds import KIND
from glviewer.core.model.storage.checksums import require_sound
from glviewer.core.model.stretch import PACKING

# A run of slots from `first`, which are the records of one `packing` from `offset` on. One more closes the table.
PIECE = record_type(first="i8", packing="i4", offset="i4")
_PIECE_AND_NEXT = record_type(first="i8", packing="i4", offset="i4", stop="i8")

# All but the first three are addresses.
CURSOR = record_type(
    spans="i8",
    slots="i8",
    hint_shift="i8",
    hints="i8",  # int32: the piece that holds slot `k << hint_shift`
    pieces="i8",
    places="i8",  # int32: where each stretch's pieces are in `pieces`
    packings="i8",
    kinds="i8",
    row_of_link="i8",  # int32
    last_owned="i8",  # the piece that was read last
    last_hosted="i8",
)
Cursor = Annotated[Array, CURSOR]  # of one element

SLOT = record_type(span="i8", start="i8", end="i8", kind="i8")
Batch = Annotated[Array, SLOT]
_BATCH_SIZE = 257  # It stays in the first level of the cache. One over a power of two gives a block and its end.
_CACHE_LINE = 64
_FETCHED_AHEAD = 512  # bytes: about what is unpacked while memory answers
_PIECES_FETCHED_AHEAD = 3

_PIECE_SIZE = PIECE.itemsize
_PACKING_SIZE = PACKING.itemsize
_KIND_SIZE = KIND.itemsize


def new_batch() -> Batch:
    return np.empty(_BATCH_SIZE, SLOT)


class Kind(NamedTuple):
    state: int
    flags: int
    stack: int


class Run(NamedTuple):
    """The `size` records from one span to the end of its piece. In a loop over many, read them by their index."""

    size: int
    address: int
    stride: int
    time_base: int
    time_shift: int
    time_mask: int
    kind_byte: int
    kind_shift: int
    kind_mask: int
    link_shift: int
    link_mask: int
    floor: int
    ceiling: int
    cut_kinds: int
    row_of_link: int  # 0 if links need no mapping


@rare_helper
def _search(cursor: Record, slot: int) -> int:
    """The address of the piece that holds a slot."""
    hint = cursor["hints"] + 4 * (slot >> cursor["hint_shift"])
    low = load(hint, np.int32)
    high = load(hint + 4, np.int32)
    while low < high:
        middle = low + high + 1 >> 1
        if load(cursor["pieces"] + middle * _PIECE_SIZE, np.int64) <= slot:
            low = middle
        else:
            high = middle - 1
    return cursor["pieces"] + low * _PIECE_SIZE


@helper
def _piece(address: int) -> Record:
    return record_at(address, _PIECE_AND_NEXT)


@helper
def _find_owned(spans: Cursor, span: int) -> tuple[int, int]:
    """The address of its piece, and the span. A number that is no span's reads as the last, which is a gap."""
    cursor = spans[0]
    number = widened(span)
    address = cursor["last_owned"]
    if not _piece(address)["first"] <= number < _piece(address)["stop"]:
        if number == _piece(address)["stop"] < cursor["spans"]:
            address += _PIECE_SIZE
        else:
            number = number if 0 <= number < cursor["spans"] else max(cursor["spans"] - 1, 0)
            address = _search(cursor, number)
        cursor["last_owned"] = address
    return address, number


@helper
def _packing(spans: Cursor, piece: int) -> Record:
    return record_at(spans[0]["packings"] + _piece(piece)["packing"] * _PACKING_SIZE, PACKING)


@helper
def _run(spans: Cursor, piece: int, slot: int) -> Run:
    """The compiler drops the fields that go unused."""
    packing = _packing(spans, piece)
    first = _piece(piece)["first"]
    require_sound(packing)
    return Run(
        _piece(piece)["stop"] - slot,
        packing["address"] + (slot - first + _piece(piece)["offset"]) * packing["stride"],
        packing["stride"],
        packing["time_base"],
        packing["time_shift"],
        packing["time_mask"],
        packing["kind_byte"],
        packing["kind_shift"],
        packing["kind_mask"],
        packing["link_shift"],
        packing["link_mask"],
        packing["floor"],
        packing["ceiling"],
        packing["cut_kinds"],
        spans[0]["row_of_link"] * packing["maps_links"],
    )


@helper
def _time_in(run: Run, index: int) -> int:
    return run.time_base + ((load(run.address + index * run.stride, np.int64) & run.time_mask) << run.time_shift)


@helper
def _rest_in(run: Run, index: int) -> int:
    return load(run.address + index * run.stride + run.kind_byte, np.int64)


@helper
def start_in(run: Run, index: int) -> int:
    return min(max(_time_in(run, index), run.floor), run.ceiling)


@helper
def kind_in(run: Run, index: int) -> int:
    kind = _rest_in(run, index) >> run.kind_shift & run.kind_mask
    return kind + run.cut_kinds if run.cut_kinds and _time_in(run, index) < run.floor else kind


@helper
def link_in(run: Run, index: int) -> int:
    link = _rest_in(run, index) >> run.link_shift & run.link_mask
    return load(run.row_of_link + 4 * link, np.int32) if run.row_of_link else link - 1


@helper
def run_from(spans: Cursor, span: int) -> Run:
    piece, span = _find_owned(spans, span)
    return _run(spans, piece, span)


@helper
def _piece_of_hosted(spans: Cursor, slot: int) -> int:
    cursor = spans[0]
    address = cursor["last_hosted"]
    if not _piece(address)["first"] <= slot < _piece(address)["stop"]:
        address = cursor["last_hosted"] = _search(cursor, slot)
    return address


@helper
def _named(spans: Cursor, piece: int, slot: int) -> tuple[int, int]:
    """The address of the piece of the span that a hosted slot names, and that span."""
    run = _run(spans, piece, slot)
    word = _rest_in(run, 0)
    number = _packing(spans, piece)["first_piece"] + (word >> run.link_shift & run.link_mask)
    address = spans[0]["pieces"] + load(spans[0]["places"] + 4 * number, np.int32) * _PIECE_SIZE
    return address, _piece(address)["first"] + (word >> run.kind_shift & run.kind_mask)


@helper
def _find_hosted(spans: Cursor, slot: int) -> tuple[int, int]:
    return _named(spans, _piece_of_hosted(spans, slot), slot)


@helper
def _find(spans: Cursor, slot: int) -> tuple[int, int]:
    return _find_owned(spans, slot) if slot < spans[0]["spans"] else _find_hosted(spans, widened(slot))


@rare_helper
def _start_of_next_piece(spans: Cursor, piece: int) -> int:
    """The last span of all ends where it starts."""
    stop = _piece(piece)["stop"]
    is_last = stop >= spans[0]["spans"]
    return start_in(_run(spans, piece + _PIECE_SIZE * (not is_last), stop - is_last), 0)


@helper
def _read(spans: Cursor, piece: int, span: int) -> tuple[int, int, int]:
    run = _run(spans, piece, span)
    end = start_in(run, 1) if run.size > 1 else _start_of_next_piece(spans, piece)
    return start_in(run, 0), end, kind_in(run, 0)


@helper
def span_count(spans: Cursor) -> int:
    return spans[0]["spans"]


@helper
def start_of(spans: Cursor, span: int) -> int:
    return start_in(run_from(spans, span), 0)


@helper
def end_of(spans: Cursor, span: int) -> int:
    return read_span(spans, span)[1]


@helper
def kind_of(spans: Cursor, span: int) -> int:
    return kind_in(run_from(spans, span), 0)


@helper
def about_kind(spans: Cursor, kind: int) -> Kind:
    about = record_at(spans[0]["kinds"] + kind * _KIND_SIZE, KIND)
    return Kind(widened(about["state"]), widened(about["flags"]), widened(about["stack"]))


@helper
def state_of(spans: Cursor, span: int) -> int:
    return about_kind(spans, kind_of(spans, span)).state


@helper
def flags_of(spans: Cursor, span: int) -> int:
    return about_kind(spans, kind_of(spans, span)).flags


@helper
def stack_of(spans: Cursor, span: int) -> int:
    return about_kind(spans, kind_of(spans, span)).stack


@helper
def link_of(spans: Cursor, span: int) -> int:
    return link_in(run_from(spans, span), 0)


@helper
def span_in_slot(spans: Cursor, slot: int) -> int:
    return widened(slot) if slot < spans[0]["spans"] else _find_hosted(spans, widened(slot))[1]


@helper
def read_span(spans: Cursor, span: int) -> tuple[int, int, Kind]:
    """Its start, end and kind, in one look-up."""
    piece, span = _find_owned(spans, span)
    start, end, kind = _read(spans, piece, span)
    return start, end, about_kind(spans, kind)


@helper
def read_slot(spans: Cursor, slot: int) -> tuple[int, int, int, int]:
    """Its span, and that span's start, end and number of its kind, in one look-up."""
    piece, span = _find(spans, slot)
    start, end, kind = _read(spans, piece, span)
    return span, start, end, kind


@helper
def _fetch_later_piece(spans: Cursor, piece: int) -> None:
    """Each lies elsewhere, which the processor cannot foresee."""
    if _piece(piece)["stop"] < spans[0]["spans"] - _PIECES_FETCHED_AHEAD:
        later = piece + _PIECE_SIZE
        for _ in range(_PIECES_FETCHED_AHEAD - 1):
            later += _PIECE_SIZE * (_piece(later)["stop"] < spans[0]["spans"])
        packing = _packing(spans, later)
        address = packing["address"] + _piece(later)["offset"] * packing["stride"]
        for line in range(3):
            prefetch(address + line * _CACHE_LINE)


@helper
def _read_owned(spans: Cursor, first: int, count: int, batch: Batch) -> None:
    done = 0
    piece, span = _find_owned(spans, first)
    while True:
        _fetch_later_piece(spans, piece)
        run = _run(spans, piece, span)
        size = min(run.size, count - done)
        for index in range(size):
            prefetch(run.address + index * run.stride + _FETCHED_AHEAD)
            each = batch[np.uint64(done + index)]
            each["span"] = span + index
            each["start"] = start_in(run, index)
            each["kind"] = kind_in(run, index)
        done += size
        span += size
        if done == count:
            break
        piece += _PIECE_SIZE
    spans[0]["last_owned"] = piece
    for index in range(1, count):
        batch[np.uint64(index - 1)]["end"] = batch[np.uint64(index)]["start"]
    batch[count - 1]["end"] = start_in(run, size) if size < run.size else _start_of_next_piece(spans, piece)


@helper
def _read_hosted(spans: Cursor, first: int, count: int, batch: Batch) -> None:
    done, pieces = 0, spans[0]["pieces"]
    while done < count:
        piece = _piece_of_hosted(spans, first + done)
        named, _ = _named(spans, piece, first + done)
        names = _run(spans, piece, first + done)
        places = spans[0]["places"] + 4 * _packing(spans, piece)["first_piece"]
        # All the records of the stretch that has the first span. The others are nearly always there too.
        records = _run(spans, named, _piece(named)["first"] - _piece(named)["offset"])
        packing = _piece(named)["packing"]
        for index in range(min(names.size, count - done)):
            word = _rest_in(names, index)
            prefetch(names.address + index * names.stride + _FETCHED_AHEAD)
            named = pieces + load(places + 4 * (word >> names.link_shift & names.link_mask), np.int32) * _PIECE_SIZE
            if _piece(named)["packing"] != packing:
                break
            each = batch[np.uint64(done)]
            place = word >> names.kind_shift & names.kind_mask
            span = _piece(named)["first"] + place
            at = _piece(named)["offset"] + place
            prefetch(records.address + at * records.stride + _CACHE_LINE)
            end = start_in(records, at + 1) if span + 1 < _piece(named)["stop"] else _start_of_next_piece(spans, named)
            each["span"] = span
            each["start"] = start_in(records, at)
            each["end"] = end
            each["kind"] = kind_in(records, at)
            done += 1


@rare_helper
def read_slots(spans: Cursor, first: int, stop: int, batch: Batch) -> int:
    """Fills a batch with slots of one lane, several times as fast as one by one. Returns how many there are."""
    count = min(stop - first, len(batch))
    if count <= 0:
        return 0
    if first < spans[0]["spans"]:
        _read_owned(spans, first, count, batch)
    else:
        _read_hosted(spans, first, count, batch)
    return count


@helper
def start_of_slot(spans: Cursor, slot: int) -> int:
    piece, span = _find(spans, slot)
    return start_in(_run(spans, piece, span), 0)


@helper
def first_starting_after(spans: Cursor, first: int, stop: int, time: int) -> int:
    """Among the slots of one lane from `first`, or `stop` if there is none."""
    low = widened(first)
    high = widened(stop)
    while low < high:
        middle = low + high >> 1
        if start_of_slot(spans, middle) > time:
            high = middle
        else:
            low = middle + 1
    return low
