"""Numbers the spans of some stretches lane after lane, by sorting their pieces. No span is read or moved."""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8, record_type
from glviewer.core.base.jit import kernel
from glviewer.core.base.parallel import slices
from glviewer.core.base.room import large_zeros
from glviewer.core.model.annotations import MAX_REGION_DEPTH
from glviewer.core.model.cursor import PIECE
from glviewer.core.model.draft import MAX_TIME, Buffer, add_entry, emptied, new_buffer, with_room_for_entries
from glviewer.core.model.id_table import IdTable
from glviewer.core.model.kinds import GAP_KIND, kind_number, table_of, with_room_for_kinds
from glviewer.core.model.spans import Spans, Tables, hints_for
from glviewer.core.model.storage.store import Store
from glviewer.core.model.stretch import PACKING, Records, Stretch
from glviewer.core.model.trace import Lanes, Regions, Tasks
from glviewer.core.model.vocabulary import CUT_START, GAP, NO_ROW, WOKEN, LaneKind

_SIZES = record_type(owned="i8", hosted="i8")  # a row's slots
_ANNOTATIONS_AT_ONCE = 1 << 15  # Their buffer stays in the cache.


class Shown(NamedTuple):
    """A stretch, of whose spans a trace has the time from `floor` to `ceiling`."""

    stretch: Stretch
    floor: int
    ceiling: int


class Plan(NamedTuple):
    """Where everything goes, by the trace's rows."""

    lanes: Lanes
    first_lane: Array
    first_span: Array
    task_row: int  # the first


def sizes_of(shown: Sequence[Shown], rows: int) -> Array:
    """By the reader's rows."""
    sizes = large_zeros(rows, _SIZES)
    for stretch, _, _ in shown:
        _add_sizes(stretch.owned.row, stretch.owned.offsets, sizes["owned"])
        _add_sizes(stretch.hosted.row, stretch.hosted.offsets, sizes["hosted"])
    return sizes


@kernel
def _add_sizes(row: Int32, offsets: Int32, sizes: Annotated[Int64, "strided"]) -> None:
    for piece in range(len(row)):
        sizes[row[piece]] += offsets[piece + 1] - offsets[piece]


def plan(sizes: Array, order: Array, regions: Regions, tasks: int) -> Plan:
    """`order` has the reader's row for each of the trace's. The rows of the tasks follow those."""
    first_lane, first_span = (large_zeros(len(order) + tasks + 1, each) for each in (np.int32, np.int64))
    count = _number_lanes(sizes, order, regions.row, regions.depth, first_lane)
    lanes = Lanes(
        large_zeros(count, np.int64), large_zeros(count, np.int64), np.full(count, LaneKind.REGIONS, np.uint8)
    )
    _number_slots(sizes, order, regions.row, regions.depth, first_lane, first_span, lanes.first, lanes.stop, lanes.kind)
    return Plan(lanes, first_lane, first_span, len(order))


@kernel
def _number_lanes(
    sizes: Annotated[Array, _SIZES], order: Int64, region_row: Int32, depth: Int32, first_lane: Int32
) -> int:
    lane = region = 0
    for row in range(len(first_lane) - 1):
        first_lane[row], depths = lane, 0
        while region < len(region_row) and region_row[region] == row:
            if depth[region] < MAX_REGION_DEPTH:
                depths = max(depths, depth[region] + 1)
            region += 1
        has_status = row < len(order) and sizes[order[row]]["owned"] > 0 and sizes[order[row]]["hosted"] > 0
        lane += 1 + has_status + depths
    first_lane[len(first_lane) - 1] = lane
    return lane


@kernel
def _number_slots(
    sizes: Annotated[Array, _SIZES],
    order: Int64,
    region_row: Int32,
    depth: Int32,
    first_lane: Int32,
    first_span: Int64,
    first: Int64,
    stop: Int64,
    kind: UInt8,
) -> None:
    span = region = 0
    for row in range(len(first_span) - 1):
        main = first_lane[row]
        owned = sizes[order[row]]["owned"] if row < len(order) else 2  # A task is one span and a gap.
        own_lane = main + (row < len(order) and owned > 0 and sizes[order[row]]["hosted"] > 0)
        kind[own_lane], kind[main] = LaneKind.STATUS, LaneKind.MAIN
        first_span[row], stop[own_lane] = span, owned  # Until a lane has its place, `stop` is its size.
        while region < len(region_row) and region_row[region] == row:
            if depth[region] < MAX_REGION_DEPTH:
                stop[own_lane + 1 + depth[region]] += 2
            region += 1
        for lane in range(own_lane, first_lane[row + 1]):
            first[lane] = span
            span += stop[lane]
            stop[lane] = max(span - 1, first[lane])
    slot = first_span[len(first_span) - 1] = span
    for row in range(len(order)):
        if sizes[order[row]]["hosted"]:
            first[first_lane[row]] = slot
            slot = stop[first_lane[row]] = slot + sizes[order[row]]["hosted"]


_Timed = tuple[Int64, Int64, UInt8, Int32]  # start, end, flags, stack


def annotation_records(
    plan: Plan, regions: Regions, tasks: Tasks, kinds: IdTable, region_state: int, store: Store
) -> tuple[list[Records], Array]:
    """The spans that draw regions and tasks, by the trace's rows, and the table of all kinds. It adds to `kinds`.

    The rows of the tasks follow each other, so theirs count as one piece of the first.
    """
    buffer = new_buffer()
    records = []
    of_regions = regions.start, regions.end, regions.flags, regions.stack
    of_tasks = tasks.start, tasks.end, tasks.flags, tasks.stack
    tables = (
        (_by_lane(regions), regions.row, of_regions, np.zeros(0, np.int32), region_state),
        (
            np.arange(len(tasks.id)),
            np.full(len(tasks.id), plan.task_row, np.int32),
            of_tasks,
            tasks.row,
            region_state + 1,
        ),
    )
    for order, row, timed, links, state in tables:
        for part in slices(len(order), _ANNOTATIONS_AT_ONCE):
            count = part.stop - part.start
            kinds = with_room_for_kinds(kinds, count)
            buffer = with_room_for_entries(buffer, 2 * count)
            _add_pairs(order[part], row, timed, links, state, kinds, buffer)
            records.append(emptied(buffer, store))
    return records, table_of(kinds)


def _by_lane(regions: Regions) -> Array:
    """Those that have a lane."""
    order = np.empty(len(regions.row), np.int64)
    return order[: _sort_by_depth(regions.row, regions.depth, np.zeros(MAX_REGION_DEPTH + 2, np.int64), order)]


@kernel
def _sort_by_depth(row: Int32, depth: Int32, next_place: Int64, order: Int64) -> int:
    first = count = 0
    while first < len(row):
        stop, deepest = first, 0
        while stop < len(row) and row[stop] == row[first]:
            next_place[depth[stop]] += 1
            stop, deepest = stop + 1, max(deepest, depth[stop])
        for level in range(min(deepest + 1, MAX_REGION_DEPTH)):
            next_place[level], count = count, count + next_place[level]
        for region in range(first, stop):
            if depth[region] < MAX_REGION_DEPTH:
                order[next_place[depth[region]]] = region
                next_place[depth[region]] += 1
        next_place[: deepest + 1] = 0
        first = stop
    return count


@kernel
def _add_pairs(
    order: Int64, row: Int32, timed: _Timed, links: Int32, state: int, kinds: IdTable, buffer: Buffer
) -> None:
    """A span and the gap after it. Without `links`, each links to its own number."""
    start, end, flags, stack = timed
    piece = 0
    for each in order:
        kind = kind_number(kinds, state, flags[each], stack[each], NO_ROW)
        link = links[each] if len(links) else each
        piece = add_entry(buffer, row[each], piece, start[each], kind, link + 1)["piece"]
        add_entry(buffer, row[each], piece, end[each], GAP_KIND, 0)


def spans_of(plan: Plan, shown: Sequence[Shown], annotations: list[Records], kinds: Array, final_row: Array) -> Spans:
    """`final_row` is the trace's row for each of the reader's, and then NO_ROW."""
    owned = [*(each.stretch.owned for each in shown), *annotations]
    hosted = [each.stretch.hosted for each in shown]
    kinds["witness"] = final_row[kinds["witness"]]
    first_piece = np.cumsum([0, *(len(each.row) for each in owned)])
    packings = np.concatenate([each.packing for each in (*owned, *hosted)], dtype=PACKING)
    of_states = packings[: len(shown)]
    packings["ceiling"] = MAX_TIME
    of_states["floor"], of_states["ceiling"] = np.array([each[1:] for each in shown]).T
    of_states["maps_links"] = True
    packings["first_piece"][len(owned) :] = first_piece[: len(shown)]
    if (is_cut := of_states["time_base"] < of_states["floor"]).any():
        of_states["cut_kinds"][is_cut] = len(kinds)
        kinds = np.concatenate([kinds, _cut_at_the_start(kinds)])

    def rows_of_pieces(records: list[Records]) -> Iterator[Array]:
        return (final_row[each.row] if at < len(shown) else each.row for at, each in enumerate(records))

    pieces = large_zeros(first_piece[-1] + sum(len(each.row) for each in hosted) + 1, PIECE)
    places = large_zeros(len(pieces) - 1, np.int32)
    next_place = np.empty(plan.task_row + 2, np.int32)
    packing = done = 0
    for records in (owned, hosted):
        next_place[0], next_place[1:] = done, 0
        for rows in rows_of_pieces(records):
            _count_pieces(rows, next_place)
        next_place.cumsum(out=next_place)
        for each, rows in zip(records, rows_of_pieces(records), strict=True):
            _place_pieces(rows, each.offsets, packing, next_place, pieces, places[done:])
            packing += 1
            done += len(rows)
    _number_pieces(pieces)

    row_of_link = np.roll(final_row, 1)
    shift, hints = hints_for(pieces)
    tables = Tables(pieces, hints, places[: first_piece[-1]], packings, kinds, row_of_link)
    return Spans(int(plan.first_span[-1]), shift, tables, [each.data for each in (*owned, *hosted)])


def _cut_at_the_start(kinds: Array) -> Array:
    """What each kind becomes for a span that began before the trace. Whoever woke it is not in the trace."""
    cut = kinds.copy()
    cut["stack"][kinds["flags"] & WOKEN != 0] = 0
    cut["flags"] = np.where(kinds["state"] == GAP, 0, kinds["flags"] & (0xFF ^ WOKEN) | CUT_START)
    return cut


@kernel
def _count_pieces(rows: Int32, counts: Int32) -> None:
    for row in rows:
        counts[row + 1] += 1


@kernel
def _place_pieces(
    rows: Int32, offsets: Int32, packing: int, next_place: Int32, pieces: Annotated[Array, PIECE], places: Int32
) -> None:
    """Until `_number_pieces`, a piece's `first` is its size."""
    for index, row in enumerate(rows):
        piece = pieces[next_place[row]]
        piece["first"] = offsets[index + 1] - offsets[index]
        piece["packing"] = packing
        piece["offset"] = offsets[index]
        places[index] = next_place[row]
        next_place[row] += 1


@kernel
def _number_pieces(pieces: Annotated[Array, PIECE]) -> None:
    closing = pieces[len(pieces) - 1]
    slot = 0
    closing["first"] = closing["packing"] = closing["offset"] = 0
    for piece in pieces:
        piece["first"], slot = slot, slot + piece["first"]
