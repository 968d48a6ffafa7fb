"""Lays a draft's spans out lane by lane: count, allocate once, fill."""

import itertools
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8, UInt16, offsets_of
from glviewer.core.base.errors import TraceError
from glviewer.core.base.heap import give_back_freed_memory, use_small_pages
from glviewer.core.base.jit import kernel
from glviewer.core.base.parallel import on_every_core
from glviewer.core.base.progress import Progress
from glviewer.core.model import changes as packing
from glviewer.core.model.annotations import MAX_REGION_DEPTH
from glviewer.core.model.changes import take_number
from glviewer.core.model.draft import MAX_SLOTS, ON_LINK, TOO_MANY_SPANS, Stretch
from glviewer.core.model.storage.store import Store
from glviewer.core.model.trace import Lanes, Regions, Spans, Tasks
from glviewer.core.model.vocabulary import CUT_END, GAP, NO_ROW, LaneKind

_SpanColumns = tuple[Int64, UInt8, UInt8, Int32, Int32]
_SAME_STATES = np.arange(256, dtype=np.uint8)


class Layout(NamedTuple):
    """Where everything goes, by final row."""

    lanes: Lanes
    first_lane: Array
    first_span: Array
    first_hosted: Array
    own_spans: Array  # how many spans the row's own states take, with their closing gap
    region_span: Array  # for each region, or -1 if it is too deep to have one


def plan(own_spans: Array, hosted: Array, regions: Regions, store: Store) -> Layout:
    row_count = len(own_spans)
    drawn = np.flatnonzero(regions.depth < MAX_REGION_DEPTH)
    region_row, depth = regions.row[drawn], regions.depth[drawn]
    if int(own_spans.sum(dtype=np.int64)) + int(hosted.sum(dtype=np.int64)) + 2 * len(drawn) >= MAX_SLOTS:
        raise TraceError(TOO_MANY_SPANS)

    depths = np.zeros(row_count, np.int32)
    np.maximum.at(depths, region_row, depth + 1)
    hosts = np.flatnonzero(hosted)
    with_status = hosts[own_spans[hosts] > 0]
    state_lanes = np.ones(row_count, np.int32)
    state_lanes[with_status] = 2
    first_lane = offsets_of(state_lanes + depths)
    own_lane = first_lane[:-1] + state_lanes - 1
    region_lane = own_lane[region_row] + 1 + depth

    sizes = np.zeros(first_lane[-1], np.int32)
    np.add.at(sizes, region_lane, np.int32(2))  # Each region is followed by a gap.
    sizes[own_lane] = own_spans
    offsets = offsets_of(sizes)
    first, stop = offsets[:-1].copy(), offsets[1:] - (sizes > 0)
    first_hosted = offsets_of(hosted)
    first[first_lane[hosts]] = offsets[-1] + first_hosted[hosts]
    stop[first_lane[hosts]] = offsets[-1] + first_hosted[hosts + 1]

    kind = np.full(len(sizes), LaneKind.REGIONS, np.uint8)
    kind[own_lane[with_status]] = LaneKind.STATUS
    kind[first_lane[:-1]] = LaneKind.MAIN
    region_span = np.full(len(regions.row), -1, np.int32)
    _place_regions(drawn, region_lane, offsets.copy(), region_span)
    lanes = Lanes(first, stop, kind, store.zeros(int(first_hosted[-1]), np.int32))
    return Layout(lanes, first_lane, offsets[first_lane], first_hosted, own_spans, region_span)


@kernel
def _place_regions(drawn: Int64, lane: Int32, next_span: Int32, region_span: Int32) -> None:
    for index in range(len(drawn)):
        region_span[drawn[index]] = next_span[lane[index]]
        next_span[lane[index]] += 2


def fill_states(
    layout: Layout, stretches: list[Stretch], final_row: Array, end: int, store: Store, progress: Progress
) -> Spans:
    """Allocate the spans and move the changes into them. Frees the pieces as it goes, to keep the peak low."""
    count, begun = int(layout.first_span[-1]), itertools.count()
    spans = Spans(*(store.zeros(count, dtype) for dtype in ("i8", "u1", "u1", "i4", "i4")))
    if not store.is_on_disk:
        use_small_pages(spans.link)  # One column is enough for the peak to be about what the trace takes in the end.
    columns = *_columns(spans), layout.lanes.hosted

    def fill(stretch: Stretch) -> None:
        progress.report(next(begun) / len(stretches), "Laying out spans")
        origin = stretch.origin
        rows, states = (final_row[origin.rows], origin.states) if origin else (final_row, _SAME_STATES)
        next_span, next_hosted = layout.first_span[rows], layout.first_hosted[rows]
        next_span[: len(stretch.changes_before)] += stretch.changes_before
        next_hosted[: len(stretch.hosted_before)] += stretch.hosted_before
        if origin:
            next_span, next_hosted = next_span + origin.changes_before, next_hosted + origin.hosted_before
        while stretch.pieces:
            _scatter(stretch.pieces.pop(0), next_span, next_hosted, rows, states, end, *columns)
        give_back_freed_memory()

    on_every_core(fill, stretches)
    return spans


@kernel
def _scatter(
    words: UInt16,
    next_span: Int32,
    next_hosted: Int32,
    final_row: Int32,
    final_state: UInt8,
    end: int,
    start: Int64,
    state: UInt8,
    flags: UInt8,
    stack: Int32,
    link: Int32,
    hosted: Int32,
) -> None:
    at = time = 0
    while at < len(words):
        head = words[np.uint64(at)] + 0
        row, at = take_number(words, at + 1)
        if head & packing.WHOLE_TIME:
            time, at = take_number(words, at)
            time <<= packing.NUMBER_BITS
        passed, at = take_number(words, at)
        time += passed
        span = np.uint32(next_span[np.uint64(row)])
        next_span[np.uint64(row)] = span + 1
        start[span], flags[span] = min(time, end), head & (ON_LINK - 1)
        state[span] = final_state[np.uint8(head >> packing.STATE_SHIFT)]
        stack[span], link[span] = 0, NO_ROW
        if head & packing.HAS_STACK:
            stack[span], at = take_number(words, at)
        if head & packing.HAS_LINK:
            row, at = take_number(words, at)
            link[span] = final_row[np.uint64(row)]
            if head & ON_LINK:
                hosted[np.uint32(next_hosted[np.uint64(row)])] = span
                next_hosted[np.uint64(row)] += 1
        if head & packing.HAS_HOST:
            row, at = take_number(words, at)
            hosted[np.uint32(next_hosted[np.uint64(row)])] = span
            next_hosted[np.uint64(row)] += 1


def close_open_rows(spans: Spans, layout: Layout, rows: Array, end: int) -> None:
    closing = layout.first_span[rows] + layout.own_spans[rows] - 1
    spans.start[closing], spans.link[closing] = end, NO_ROW
    spans.flags[closing - 1] |= CUT_END


def fill_regions(spans: Spans, layout: Layout, regions: Regions, state: int) -> None:
    each = np.arange(len(regions.row), dtype=np.int32)
    _fill_pairs(layout.region_span, _timed(regions), state, each, _columns(spans))


def fill_tasks(spans: Spans, layout: Layout, tasks: Tasks, state: int) -> None:
    first_row = len(layout.own_spans) - len(tasks.id)
    _fill_pairs(layout.first_span[first_row:-1], _timed(tasks), state, tasks.row, _columns(spans))


def _timed(table: Regions | Tasks) -> tuple[Int64, Int64, UInt8, Int32]:
    return table.start, table.end, table.flags, table.stack


def _columns(spans: Spans) -> _SpanColumns:
    return spans.start, spans.state, spans.flags, spans.stack, spans.link


@kernel
def _fill_pairs(
    places: Int32, timed: tuple[Int64, Int64, UInt8, Int32], own_state: int, links: Int32, spans: _SpanColumns
) -> None:
    """A span and the gap after it, for each that has a place."""
    start, state, flags, stack, link = spans
    for each, at in enumerate(places):
        if at >= 0:
            start[at], start[at + 1] = timed[0][each], timed[1][each]
            flags[at], stack[at] = timed[2][each], timed[3][each]
            state[at], state[at + 1], link[at], link[at + 1] = own_state, GAP, links[each], NO_ROW
