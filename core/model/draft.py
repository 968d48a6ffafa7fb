"""A trace under construction: what a reader's kernels write into, in time order, for `assemble` to lay out.

Rows and tasks have provisional numbers here, in whatever order the reader met them. Kernels cannot allocate, so the
reader works in bounded steps and calls `Draft.reserve` before each.
"""

from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, Record, grown, record_type
from glviewer.core.base.jit import helper
from glviewer.core.model.vocabulary import NO_ROW, NO_TASK

MAX_TIME = 2**51 - 1  # 26 days: a change packs its time, state and flags into one word.
ON_LINK = 8  # A flag for `change_state`: the linked row hosts this span.
TIME_SHIFT, STATE_SHIFT = 12, 4

# Most changes lack one or two of a stack, a link and a host. So those go to a stream of their own, and the low bits of
# `owner` say which are there. The rest of `owner` is the row.
CHANGE = np.dtype([("packed", "i8"), ("owner", "u4")])
HAS_STACK, HAS_LINK, HAS_HOST, ROW_SHIFT = 1, 2, 4, 3
MAX_ROWS = 1 << 32 - ROW_SHIFT
# `creator` and `end_row` hold a row + 1, and a task's `parent` a task + 1, so that fresh zeros mean none.
ROW = record_type(since="i8", changes="i4", hosted="i4", name="i4", creator="i4", stack="i4", state="u1")
REGION = record_type(start="i8", end="i8", row="i4", name="i4", task="i4", stack="i4", outer="i4", flags="u1")
TASK = record_type(
    start="i8", end="i8", name="i4", parent="i4", creator="i4", end_row="i4", stack="i4", began="?", ended="?"
)
INSTANT = record_type(time="i8", value="i8", row="i4", name="i4", text="i4", stack="i4", task="i4", kind="u1")
POINT = record_type(time="i8", value="i8")
_USED = record_type(changes="i8", details="i8", regions="i8", instants="i8", resolution="i8")
_CHANGES_PER_BLOCK = 3 << 20  # Over 32 MB, so that freeing a block returns it to the system.


class Sink(NamedTuple):
    """The draft's arrays as kernels see them."""

    changes: Annotated[Array, CHANGE]  # the current block
    details: Int32  # their stacks, links and hosts
    rows: Annotated[Array, ROW]
    regions: Annotated[Array, REGION]
    tasks: Annotated[Array, TASK]
    instants: Annotated[Array, INSTANT]
    points: Annotated[Array, POINT, "2D"]  # [counter, point]
    points_used: Int64  # for each counter
    used: Annotated[Array, _USED]  # one


def _empty_sink(counters: int) -> Sink:
    tables = (np.zeros(0, dtype) for dtype in (CHANGE, np.int32, ROW, REGION, TASK, INSTANT))
    return Sink._make([*tables, np.zeros((counters, 0), POINT), np.zeros(counters, np.int64), np.zeros(1, _USED)])


class Draft:
    def __init__(self, counters: int, counter_resolution: int = 0) -> None:
        """Points of a counter closer together than `counter_resolution` nanoseconds are merged into their peak."""
        self.sink = _empty_sink(counters)
        self.sink.used["resolution"] = counter_resolution
        self._full_blocks: list[tuple[Array, Array]] = []

    def reserve(
        self, *, rows: int = 0, tasks: int = 0, changes: int = 0, regions: int = 0, instants: int = 0, points: int = 0
    ) -> Sink:
        """Room for `rows` rows and `tasks` tasks in all, and for so many more of the others."""
        sink, used = self.sink, self.sink.used[0]
        block, details = sink.changes, sink.details
        if used["changes"] + changes > len(block):
            self._full_blocks.append((block[: used["changes"]], details))
            block = np.empty(max(changes, _CHANGES_PER_BLOCK if len(block) else 2 * changes), CHANGE)
            details = np.empty(3 * len(block), np.int32)
            used["changes"] = used["details"] = 0
        self.sink = sink._replace(
            changes=block,
            details=details,
            rows=grown(sink.rows, rows),
            tasks=grown(sink.tasks, tasks),
            regions=grown(sink.regions, used["regions"] + regions),
            instants=grown(sink.instants, used["instants"] + instants),
            points=self._points_with_room(points),
        )
        return self.sink

    def _points_with_room(self, more: int) -> Array:
        points, used = self.sink.points, self.sink.points_used
        needed = int(used.max(initial=0)) + more
        if needed <= points.shape[1]:
            return points
        larger = np.empty((len(used), 2 * needed), POINT)
        for counter, count in enumerate(used):
            larger[counter, :count].view(np.int64)[:] = points[counter, :count].view(np.int64)
        return larger

    def take_changes(self) -> list[tuple[Array, Array]]:
        """Hand over every block with its details, so that the taker can free them one by one, and drop all the rest."""
        blocks = [*self._full_blocks, (self.sink.changes[: self.sink.used["changes"][0]], self.sink.details)]
        self._full_blocks = []
        self.sink = _empty_sink(0)
        return blocks

    def points_of(self, counter: int) -> tuple[Array, Array]:
        points = self.sink.points[counter, : self.sink.points_used[counter]]
        return points["time"].copy(), points["value"].copy()


@helper
def change_state(sink: Sink, row: int, time: int, state: int, stack: int, link: int, flags: int, host: int) -> None:
    """End the row's current span and begin the next; GAP begins none. A row's time never runs backwards.

    `host`, unless NO_ROW, and with ON_LINK also `link`, show the span in their hosted lane. The reader must end a
    hosted span before it gives the same host another.
    """
    owner, used = sink.rows[row], sink.used[0]
    owner["since"] = min(max(time, owner["since"]), MAX_TIME)
    owner["state"] = state
    owner["changes"] += 1
    change = sink.changes[used["changes"]]
    used["changes"] += 1
    change["packed"] = owner["since"] << TIME_SHIFT | state << STATE_SHIFT | flags
    change["owner"] = (
        row << ROW_SHIFT | (stack != 0) * HAS_STACK | (link != NO_ROW) * HAS_LINK | (host != NO_ROW) * HAS_HOST
    )
    at = np.uint64(used["details"])
    sink.details[at] = stack
    at += np.uint64(stack != 0)
    sink.details[at] = link
    at += np.uint64(link != NO_ROW)
    sink.details[at] = host
    used["details"] = at + np.uint64(host != NO_ROW)
    if flags & ON_LINK:
        sink.rows[link]["hosted"] += 1
    if host != NO_ROW:
        sink.rows[host]["hosted"] += 1


@helper
def add_region(sink: Sink, row: int, start: int, end: int, name: int, task: int, stack: int, flags: int) -> int:
    """Returns its index, for the reader to set `end` and `flags` later. `outer` is the reader's to use."""
    index = sink.used[0]["regions"]
    sink.used[0]["regions"] += 1
    region = sink.regions[index]
    region["row"], region["start"], region["end"], region["flags"] = row, start, end, flags
    region["name"], region["task"], region["stack"] = name, task, stack
    return index


@helper
def add_instant(sink: Sink, row: int, time: int, kind: int, name: int, stack: int) -> Record:
    """Returns it, for the reader to set `text`, `task` or `value`."""
    instant = sink.instants[sink.used[0]["instants"]]
    sink.used[0]["instants"] += 1
    instant["row"], instant["time"], instant["kind"] = row, time, kind
    instant["name"], instant["stack"], instant["task"] = name, stack, NO_TASK
    return instant


@helper
def set_counter(sink: Sink, counter: int, time: int, value: int) -> None:
    """Times must not run backwards. The newest point is always exact; the one before it holds the peak since."""
    count = sink.points_used[counter]
    if count >= 2 and time - sink.points[counter, count - 2]["time"] < sink.used[0]["resolution"]:
        count -= 1
        peak = sink.points[counter, count - 1]
        peak["value"] = max(peak["value"], sink.points[counter, count]["value"])
    point = sink.points[counter, count]
    point["time"], point["value"] = time, value
    sink.points_used[counter] = count + 1
