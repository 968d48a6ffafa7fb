"""Turns a draft's tasks, regions and instants into the model's sorted tables."""

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64
from glviewer.core.base.jit import kernel
from glviewer.core.model.trace import Instants, Regions, Tasks
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_TASK

MAX_REGION_DEPTH = 1024  # Regions nested deeper are listed, but have no lane.


def renumbering(order: Array, count: int) -> Array:
    """Maps each provisional number to its place in `order`, and -1 or a number left out to -1."""
    final = np.full(count + 1, -1, np.int32)
    final[order] = np.arange(len(order), dtype=np.int32)
    return final


def sorted_tasks(drafts: Array, ids: Array, final_row: Array, start: int, end: int) -> tuple[Tasks, Array]:
    """The tasks, and the map from provisional task numbers to theirs."""
    order = np.argsort(ids, kind="stable")
    final_task = renumbering(order, len(order))
    tasks = drafts.take(order)
    began = np.where(tasks["began"], tasks["start"], start).clip(start, end)
    parent = final_task[tasks["parent"] - 1]
    parent[parent >= np.arange(len(order))] = NO_TASK  # IDs count up, so only damage makes a later task a parent.
    table = Tasks(
        id=ids[order].astype(np.int64),
        start=began,
        end=np.where(tasks["ended"], tasks["end"], end).clip(began, end),
        name=tasks["name"].copy(),
        parent=parent,
        row=final_row[tasks["creator"] - 1],
        end_row=final_row[tasks["end_row"] - 1],
        stack=tasks["stack"].copy(),
        flags=(~tasks["began"] * CUT_START | ~tasks["ended"] * CUT_END).astype(np.uint8),
    )
    return table, final_task


def _by_row_then_time(row: Array, time: Array) -> Array:
    """Two stable sorts, which are quick on input that is nearly in time order."""
    by_time = np.argsort(time, kind="stable")
    keys = row[by_time].astype(np.int64) << 32 | np.arange(len(row))
    keys.sort()
    return by_time[keys & 0xFFFFFFFF]


def sorted_regions(drafts: Array, final_row: Array, final_task: Array, start: int, end: int) -> Regions:
    row, began = final_row[drafts["row"]], drafts["start"].clip(start, end)
    # Of two regions that began before the trace, the one that ends later is the outer one.
    uncut = drafts["flags"] & CUT_START == 0
    if uncut.all():
        order = _by_row_then_time(row, began)
    else:
        arrival = np.concatenate([np.flatnonzero(~uncut)[::-1], np.flatnonzero(uncut)])
        order = arrival[_by_row_then_time(row[arrival], (began * 2 + uncut)[arrival])]
    regions = Regions(
        row=row[order],
        start=began[order],
        end=drafts["end"].clip(began, end)[order],
        name=drafts["name"][order],
        task=final_task[drafts["task"][order]],
        stack=drafts["stack"][order],
        depth=np.empty(len(order), np.int32),
        flags=drafts["flags"][order],
    )
    _assign_depths(regions.row, regions.start, regions.end, np.empty(MAX_REGION_DEPTH, np.int64), regions.depth)
    return regions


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
    row, time = final_row[drafts["row"]], drafts["time"].clip(start, end)
    order = _by_row_then_time(row, time)
    copied = {name: drafts[name][order] for name in ("kind", "name", "text", "stack", "value")}
    return Instants(row=row[order], time=time[order], task=final_task[drafts["task"][order]], **copied)
