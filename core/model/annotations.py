"""Turns a draft's tasks, regions and instants into the model's sorted tables."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8, offsets_of
from glviewer.core.base.jit import kernel
from glviewer.core.base.parallel import slices
from glviewer.core.base.room import large_zeros
from glviewer.core.model.draft import REGION
from glviewer.core.model.trace import Instants, Regions, Tasks
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_TASK

MAX_REGION_DEPTH = 1024  # Regions nested deeper are listed, but have no lane.
_AT_ONCE = 1 << 14  # Records that stay in the cache while each field is taken.


def renumbering(order: Array, count: int) -> Array:
    """Maps each provisional number to its place in `order`, and -1 or a number left out to -1."""
    final = np.full(count + 1, -1, np.int32)
    final[order] = np.arange(len(order), dtype=np.int32)
    return final


def task_order(ids: Array, is_free: Array | None) -> Array:
    """The reader's number for each of the trace's tasks."""
    order = np.argsort(ids, kind="stable")
    return order if is_free is None else order[~is_free[order]]


def _columns(length: int, *types: str) -> Iterator[Array]:
    return (large_zeros(length, each) for each in types)


def sorted_tasks(
    drafts: Array, ids: Array, order: Array, final_row: Array, final_task: Array, start: int, end: int
) -> Tasks:
    tasks = Tasks(*_columns(len(order), "i8", "i8", "i8", "i4", "i4", "i4", "i4", "i4", "u1"))
    for part in slices(len(order), _AT_ONCE):
        some = drafts.take(order[part])
        tasks.id[part], tasks.name[part], tasks.stack[part] = ids[order[part]], some["name"], some["stack"]
        tasks.start[part] = some["start"].clip(start, end)
        tasks.end[part] = np.where(some["ended"] | some["is_lost"], some["end"], end).clip(tasks.start[part], end)
        tasks.row[part] = final_row[some["creator"] - 1]
        tasks.end_row[part] = final_row[some["end_row"] - 1]
        tasks.flags[part] = (~some["began"] | (some["start"] < start)) * CUT_START | ~some["ended"] * CUT_END
        parent = final_task[some["parent"] - 1]
        # IDs count up, so only damage makes a later task a parent.
        tasks.parent[part] = np.where(parent < np.arange(part.start, part.stop), parent, NO_TASK)
    return tasks


def _by_row_then_time(row: Array, time: Array) -> Array:
    """A stable sort, which is quick on input that is nearly in time order, and then a counting one."""
    order = np.empty(len(row), np.int64)
    _deal_to_rows(np.argsort(time, kind="stable"), row, offsets_of(np.bincount(row), np.int64), order)
    return order


@kernel
def _deal_to_rows(by_time: Int64, row: Int32, next_place: Int64, order: Int64) -> None:
    for each in by_time:
        order[next_place[row[each]]] = each
        next_place[row[each]] += 1


def sorted_regions(drafts: Array, final_row: Array, final_task: Array, start: int, end: int) -> Regions:
    row = final_row[drafts["row"]]
    began = drafts["start"].clip(start, end)
    # Of two regions that began before the trace, the one that ends later is the outer one.
    uncut = drafts["flags"] & CUT_START == 0
    if uncut.all():
        order = _by_row_then_time(row, began)
    else:
        arrival = np.concatenate([np.flatnonzero(~uncut)[::-1], np.flatnonzero(uncut)])
        order = arrival[_by_row_then_time(row[arrival], (began * 2 + uncut)[arrival])]
    del row, began, uncut
    regions = Regions(*_columns(len(order), "i4", "i8", "i8", "i4", "i4", "i4", "i4", "u1"))
    columns = regions.row, regions.start, regions.end, regions.name, regions.task, regions.stack, regions.flags
    _gather_regions(drafts, order, final_row, final_task, start, end, columns)
    _assign_depths(regions.row, regions.start, regions.end, np.empty(MAX_REGION_DEPTH, np.int64), regions.depth)
    return regions


@kernel
def _gather_regions(
    drafts: Annotated[Array, REGION],
    order: Int64,
    final_row: Int32,
    final_task: Int32,
    since: int,
    until: int,
    columns: tuple[Int32, Int64, Int64, Int32, Int32, Int32, UInt8],
) -> None:
    row, start, end, name, task, stack, flags = columns
    for at in range(len(order)):
        draft = drafts[order[at]]
        row[at], task[at] = final_row[draft["row"]], final_task[draft["task"]]
        start[at] = min(max(draft["start"], since), until)
        end[at] = min(max(draft["end"], start[at]), until)
        name[at], stack[at] = draft["name"], draft["stack"]
        flags[at] = draft["flags"] | CUT_START * (draft["start"] < since)


@kernel
def _assign_depths(row: Int32, start: Int64, end: Int64, busy_until: Int64, depth: Int32) -> None:
    """Puts each region one lane under the deepest one still open, so that even ill-nested ones never overlap."""
    open_lanes = 0
    for region in range(len(row)):
        if region and row[region] != row[region - 1]:
            open_lanes = 0
        while open_lanes and busy_until[open_lanes - 1] <= start[region]:
            open_lanes -= 1
        lane = open_lanes
        if lane and busy_until[lane - 1] < end[region]:
            # It outlives the region above, so it is not nested: any free lane will do.
            lane = 0
            while lane < open_lanes and busy_until[lane] > start[region]:
                lane += 1
        depth[region] = lane
        if lane < MAX_REGION_DEPTH:
            busy_until[lane] = end[region]
            open_lanes = max(open_lanes, lane + 1)


def sorted_instants(drafts: Array, final_row: Array, final_task: Array, start: int, end: int) -> Instants:
    row = final_row[drafts["row"]]
    time = drafts["time"].clip(start, end)
    order = _by_row_then_time(row, time)
    instants = Instants(*_columns(len(order), "i4", "i8", "u1", "i4", "i4", "i4", "i4", "i8"))
    for part in slices(len(order), _AT_ONCE):
        some = drafts.take(order[part])
        instants.row[part], instants.time[part] = row[order[part]], time[order[part]]
        instants.task[part] = final_task[some["task"]]
        for name in ("kind", "name", "text", "stack", "value"):
            getattr(instants, name)[part] = some[name]
    return instants
