"""Lays a draft's spans out lane by lane: count, allocate once, fill."""

from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8, offsets_of
from glviewer.core.base.errors import TraceError
from glviewer.core.base.jit import kernel
from glviewer.core.base.parallel import in_parallel
from glviewer.core.base.progress import Progress
from glviewer.core.model.annotations import MAX_REGION_DEPTH
from glviewer.core.model.draft import CHANGE, HAS_HOST, HAS_LINK, HAS_STACK, ON_LINK, ROW_SHIFT, STATE_SHIFT, TIME_SHIFT
from glviewer.core.model.trace import Lanes, Regions, Spans, Tasks
from glviewer.core.model.vocabulary import CUT_END, GAP, NO_ROW, LaneKind

MAX_SLOTS = 2**31 - 1


class Layout(NamedTuple):
    """Where everything goes, by final row."""

    lanes: Lanes
    first_lane: Array
    first_span: Array
    first_hosted: Array
    own_spans: Array  # how many spans the row's own states take, with their closing gap
    region_span: Array  # for each region, or -1 if it is too deep to have one


def plan(own_spans: Array, hosted: Array, regions: Regions) -> Layout:
    row_count = len(own_spans)
    drawn = np.flatnonzero(regions.depth < MAX_REGION_DEPTH)
    region_row, depth = regions.row[drawn], regions.depth[drawn]
    if int(own_spans.sum(dtype=np.int64)) + int(hosted.sum(dtype=np.int64)) + 2 * len(drawn) >= MAX_SLOTS:
        raise TraceError("This trace has over two billion spans. Load a part of it with --from and --to.")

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
    lanes = Lanes(first, stop, kind, np.empty(first_hosted[-1], np.int32))
    return Layout(lanes, first_lane, offsets[first_lane], first_hosted, own_spans, region_span)


@kernel
def _place_regions(drawn: Int64, lane: Int32, next_span: Int32, region_span: Int32) -> None:
    for index in range(len(drawn)):
        region_span[drawn[index]] = next_span[lane[index]]
        next_span[lane[index]] += 2


def fill_states(
    layout: Layout, blocks: list[tuple[Array, Array]], final_row: Array, end: int, progress: Progress
) -> Spans:
    """Allocate the spans and move the changes into them. Empties `blocks` as it goes, to keep the peak low."""
    count = int(layout.first_span[-1])
    spans = Spans(*(np.zeros(count, dtype) for dtype in ("i8", "u1", "u1", "i4", "i4")))
    next_time, next_link = layout.first_span[final_row], layout.first_span[final_row]
    next_hosted = layout.first_hosted[final_row]
    total = len(blocks)
    while blocks:
        progress.report(1 - len(blocks) / total, "Laying out spans")
        block, details = blocks.pop(0)
        in_parallel(
            partial(_scatter_times, block, next_time, end, spans.start, spans.state, spans.flags),
            partial(
                _scatter_links,
                block,
                details,
                next_link,
                next_hosted,
                final_row,
                spans.stack,
                spans.link,
                layout.lanes.hosted,
            ),
        )
    return spans


@kernel
def _scatter_times(
    changes: Annotated[Array, CHANGE], next_span: Int32, end: int, start: Int64, state: UInt8, flags: UInt8
) -> None:
    for change in changes:
        row = np.uint64(change["owner"] >> ROW_SHIFT)
        span = np.uint32(next_span[row])
        next_span[row] = span + 1
        start[span] = min(change["packed"] >> TIME_SHIFT, end)
        state[span] = change["packed"] >> STATE_SHIFT & 0xFF
        flags[span] = change["packed"] & (ON_LINK - 1)


@kernel
def _scatter_links(
    changes: Annotated[Array, CHANGE],
    details: Int32,
    next_span: Int32,
    next_hosted: Int32,
    final_row: Int32,
    stack: Int32,
    link: Int32,
    hosted: Int32,
) -> None:
    at = 0
    for change in changes:
        owner = np.int64(change["owner"])
        span = np.uint32(next_span[owner >> ROW_SHIFT])
        next_span[owner >> ROW_SHIFT] = span + 1
        stack[span] = details[at] if owner & HAS_STACK else 0
        at += (owner & HAS_STACK) != 0
        linked = details[at] if owner & HAS_LINK else NO_ROW
        at += (owner & HAS_LINK) != 0
        link[span] = final_row[linked]
        if change["packed"] & ON_LINK:
            hosted[next_hosted[linked]] = span
            next_hosted[linked] += 1
        if owner & HAS_HOST:
            hosted[next_hosted[details[at]]] = span
            next_hosted[details[at]] += 1
            at += 1


def close_open_rows(spans: Spans, layout: Layout, rows: Array, end: int) -> None:
    closing = layout.first_span[rows] + layout.own_spans[rows] - 1
    spans.start[closing], spans.link[closing] = end, NO_ROW
    spans.flags[closing - 1] |= CUT_END


def _fill_pairs(spans: Spans, at: Array, table: Regions | Tasks, which: Array | slice, state: int, link: Array) -> None:
    spans.start[at], spans.start[at + 1] = table.start[which], table.end[which]
    spans.state[at], spans.state[at + 1] = state, GAP
    spans.link[at], spans.link[at + 1] = link, NO_ROW
    spans.flags[at], spans.stack[at] = table.flags[which], table.stack[which]


def fill_regions(spans: Spans, layout: Layout, regions: Regions, state: int) -> None:
    drawn = np.flatnonzero(layout.region_span >= 0)
    _fill_pairs(spans, layout.region_span[drawn], regions, drawn, state, drawn)


def fill_tasks(spans: Spans, layout: Layout, tasks: Tasks, state: int) -> None:
    first_row = len(layout.own_spans) - len(tasks.id)
    _fill_pairs(spans, layout.first_span[first_row:-1], tasks, slice(None), state, tasks.row)
