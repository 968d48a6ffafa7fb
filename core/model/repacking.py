"""Packs spans that are already numbered lane after lane, as a .catz file has them, and adds lanes that host spans."""

import threading
from typing import Any, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, UInt8, UInt32
from glviewer.core.base.jit import kernel
from glviewer.core.base.parallel import on_every_core, slices
from glviewer.core.base.progress import Progress
from glviewer.core.model.cursor import PIECE
from glviewer.core.model.draft import MAX_ROWS, MAX_TIME
from glviewer.core.model.id_table import IdTable
from glviewer.core.model.kinds import kind_number, new_kinds, table_of, with_room_for_kinds
from glviewer.core.model.spans import Spans, Tables, hints_for
from glviewer.core.model.storage.store import IN_MEMORY, Store
from glviewer.core.model.stretch import ENTRY, PACKING, Records, packed
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, WOKEN

_PIECE_BITS = 18  # A .catz file's chunks are as long.
_PIECE_LENGTH = 1 << _PIECE_BITS


class Unpackable(ValueError):
    """The text is a claim about the spans that does not hold."""


class PlainSpans(NamedTuple):
    """Each column has a length, and gives an array for a slice. `hosted` has the span of each further slot."""

    start: Any
    state: Any
    flags: Any
    stack: Any
    link: Any
    hosted: Any


def _require(claim: str, values: Array, least: int, most: int) -> Array:
    if len(values) and not (least <= values.min() and values.max() <= most):
        raise Unpackable(claim)
    return values


def _one_piece(entries: Array, store: Store) -> Records:
    entries["piece"], entries["place"] = 0, np.arange(len(entries), dtype=np.uint32)
    return packed(entries, np.zeros(1), np.array([len(entries)]), store)


def repacked(plain: PlainSpans, store: Store = IN_MEMORY, progress: Progress | None = None) -> Spans:
    """Raises `Unpackable` for what no span can have."""
    count = len(plain.start)
    kinds = [new_kinds()]
    numbering = threading.Lock()
    if any(len(column) != count for column in plain[:-1]):
        raise Unpackable("a table's columns are equally long")
    owned = dict[int, Records]()
    hosted = dict[int, Records]()

    progress = progress or Progress()

    def pack_owned(part: slice) -> None:
        progress.report(part.start / max(count + len(plain.hosted), 1))
        entries = np.empty(part.stop - part.start, ENTRY)
        kind = np.empty(part.stop - part.start, np.uint32)
        entries["time"] = _require("times lie in the trace", plain.start[part], 0, MAX_TIME)
        entries["link"] = _require("spans link to rows or regions", plain.link[part], NO_ROW, 2 * MAX_ROWS - 2) + 1
        flags = _require("flags are known", plain.flags[part], 0, CUT_START | CUT_END | WOKEN)
        state = plain.state[part]
        stack = _require("stacks exist", plain.stack[part], 0, 1 << 31)
        with numbering:
            kinds[0] = with_room_for_kinds(kinds[0], len(kind))
            _number_kinds(kinds[0], state, flags, stack, kind)
        entries["kind"] = kind
        owned[part.start] = _one_piece(entries, store)

    def pack_hosted(part: slice) -> None:
        progress.report((count + part.start) / (count + len(plain.hosted)))
        spans = _require("hosted spans exist", plain.hosted[part], 0, count - 2)
        hosted[part.start] = _hosting(spans >> _PIECE_BITS, spans & _PIECE_LENGTH - 1, store)

    on_every_core(pack_owned, slices(count, _PIECE_LENGTH) or [slice(0, 0)])
    on_every_core(pack_hosted, slices(len(plain.hosted), _PIECE_LENGTH))
    records = [each[first] for each in (owned, hosted) for first in sorted(each)]
    none = np.zeros(0, np.int32)
    nothing = Tables(np.zeros(1, PIECE), none, none, np.zeros(0, PACKING), table_of(kinds[0]), none)
    return _with_pieces(Spans(count, 0, nothing, []), records, len(owned))


@kernel
def _number_kinds(kinds: IdTable, state: UInt8, flags: UInt8, stack: Int32, kind: UInt32) -> None:
    for span in range(len(kind)):
        kind[span] = kind_number(kinds, state[span], flags[span], stack[span], NO_ROW)


def _hosting(piece: Array, place: Array, store: Store) -> Records:
    entries = np.zeros(len(piece), ENTRY)
    entries["link"], entries["kind"] = piece, place
    return _one_piece(entries, store)


def _with_pieces(spans: Spans, records: list[Records], named: int) -> Spans:
    """Each of the `records` is one more piece. Their hosted spans name any of the first `named`."""
    tables = spans.tables
    added = np.zeros(len(records) + 1, PIECE)
    added["first"] = np.cumsum([spans.slots, *(each.offsets[1] for each in records)])
    added["packing"][:-1] = len(tables.packings) + np.arange(len(records))
    packings = np.concatenate([tables.packings, *(each.packing for each in records)], dtype=PACKING)
    packings["ceiling"][len(tables.packings) :] = MAX_TIME
    packings["first_piece"][len(tables.packings) :] = len(tables.places)
    pieces = np.concatenate([tables.pieces[:-1], added], dtype=PIECE)
    places = np.append(tables.places, np.arange(named, dtype=np.int32))
    shift, hints = hints_for(pieces)
    tables = tables._replace(pieces=pieces, hints=hints, places=places, packings=packings)
    return Spans(spans.count, shift, tables, [*spans.data, *(each.data for each in records)])


def hosting(spans: Spans, first: Array, stop: Array) -> Spans:
    """The same spans with further slots, which host each run of spans from `first` to `stop` in turn."""
    ends = np.cumsum(stop - first)
    piece_first = spans.tables.pieces["first"].copy()
    records = []
    for part in slices(int(ends[-1]) if len(ends) else 0, _PIECE_LENGTH):
        low, high = ends.searchsorted((part.start, part.stop - 1), "right")
        own = slice(low, high + 1)
        sizes = np.diff(ends[own].clip(max=part.stop), prepend=part.start)
        hosted = np.arange(part.start, part.stop) + np.repeat(stop[own] - ends[own], sizes)
        piece = piece_first.searchsorted(hosted, "right") - 1
        records.append(_hosting(piece, hosted - piece_first[piece], IN_MEMORY))
    return _with_pieces(spans, records, len(piece_first))
