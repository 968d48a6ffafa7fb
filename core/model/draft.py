"""A trace under construction: what a reader's kernels write into, in time order, for `assemble` to lay out.

Rows and tasks have provisional numbers here, in whatever order the reader met them. Kernels cannot allocate, so the
reader works in bounded steps and calls `Draft.reserve` before each.
"""

import copy
from typing import Annotated, NamedTuple, TypeVar

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, Record, UInt8, UInt16, grown, record_type
from glviewer.core.base.errors import TraceError
from glviewer.core.base.heap import use_small_pages
from glviewer.core.base.jit import helper, kernel
from glviewer.core.model import changes as packing
from glviewer.core.model.changes import put_number
from glviewer.core.model.vocabulary import NO_ROW, NO_TASK

Owner = TypeVar("Owner")

MAX_TIME = 2**51 - 1  # 26 days, which a float64 holds exactly.
MAX_ROWS = 1 << 29
MAX_SLOTS = 2**31 - 1
TOO_MANY_SPANS = "This trace has over two billion spans. Load a part of it with --from and --to."
ON_LINK = 8  # A flag for `change_state`: the linked row hosts this span.

# `creator` and `end_row` hold a row + 1, and a task's `parent` a task + 1, so that fresh zeros mean none.
ROW = record_type(since="i8", changes="i4", hosted="i4", name="i4", creator="i4", stack="i4", state="u1")
REGION = record_type(start="i8", end="i8", row="i4", name="i4", task="i4", stack="i4", outer="i4", flags="u1")
TASK = record_type(
    start="i8", end="i8", name="i4", parent="i4", creator="i4", end_row="i4", stack="i4", began="?", ended="?"
)
INSTANT = record_type(time="i8", value="i8", row="i4", name="i4", text="i4", stack="i4", task="i4", kind="u1")
POINT = record_type(time="i8", value="i8")
_USED = record_type(words="u4", time="i8", regions="i8", instants="i8", resolution="i8")
_WORDS_PER_BLOCK = 8 << 20
_WORDS_PER_STRETCH = 2 << 20
_STRETCH_WORDS_PER_ROW = 8  # A stretch begins with a count for every row, which must stay a small part of it.


class Origin(NamedTuple):
    """For stretches that another draft wrote: what its numbers stand for. The last two add to a stretch's own."""

    rows: Int32
    states: UInt8
    changes_before: Int32
    hosted_before: Int32


class Stretch(NamedTuple):
    """Changes that can be laid out without reading those before them."""

    pieces: list[UInt16]  # In each, times count from 0.
    changes_before: Int32  # by row; later rows had none
    hosted_before: Int32
    origin: Origin | None = None


class Sink(NamedTuple):
    """The draft's arrays as kernels see them."""

    words: UInt16  # what is left of the current block of changes
    rows: Annotated[Array, ROW]
    regions: Annotated[Array, REGION]
    tasks: Annotated[Array, TASK]
    instants: Annotated[Array, INSTANT]
    points: Annotated[Array, POINT, "2D"]  # [counter, point]
    points_used: Int64  # for each counter
    used: Annotated[Array, _USED]  # one


def _empty_sink(counters: int) -> Sink:
    tables = (np.zeros(0, dtype) for dtype in (np.uint16, ROW, REGION, TASK, INSTANT))
    return Sink._make([*tables, np.zeros((counters, 0), POINT), np.zeros(counters, np.int64), np.zeros(1, _USED)])


class Draft:
    def __init__(self, counters: int, counter_resolution: int = 0) -> None:
        """A counter keeps only its peak and its last point in each step of about `counter_resolution` nanoseconds."""
        self.sink = _empty_sink(counters)
        self.sink.used["resolution"] = counter_resolution and 1 << counter_resolution.bit_length()
        self._stretches = [Stretch([], np.zeros(0, np.int32), np.zeros(0, np.int32))]

    def reserve(
        self, *, rows: int = 0, tasks: int = 0, changes: int = 0, regions: int = 0, instants: int = 0, points: int = 0
    ) -> Sink:
        """Room for `rows` rows and `tasks` tasks in all, and for so many more of the others."""
        words, used = packing.MOST_WORDS * changes, self.sink.used[0]
        if used["words"] >= _WORDS_PER_STRETCH or int(used["words"]) + words > len(self.sink.words):
            self._close_piece()
        sink, usual = self.sink, _WORDS_PER_BLOCK if self._stretches[0].pieces else 0
        self.sink = sink._replace(
            words=sink.words if words <= len(sink.words) else np.empty(max(usual, 2 * words), np.uint16),
            rows=grown(sink.rows, rows),
            tasks=grown(sink.tasks, tasks),
            regions=grown(sink.regions, used["regions"] + regions),
            instants=grown(sink.instants, used["instants"] + instants),
            points=self._points_with_room(points),
        )
        return self.sink

    def _close_piece(self) -> None:
        sink, used, pieces = self.sink, self.sink.used[0], self._stretches[-1].pieces
        if used["words"]:
            pieces.append(sink.words[: used["words"]])
        self.sink = sink._replace(words=sink.words[used["words"] :])
        used["words"] = used["time"] = 0
        if sum(map(len, pieces)) >= max(_WORDS_PER_STRETCH, _STRETCH_WORDS_PER_ROW * len(sink.rows)):
            self._stretches.append(self._new_stretch())

    def _new_stretch(self) -> Stretch:
        rows = self.sink.rows
        in_use = len(rows) - int(((rows["changes"] | rows["hosted"]) != 0)[::-1].argmax())
        _refuse_too_many(rows[:in_use])
        return Stretch([], rows["changes"][:in_use].copy(), rows["hosted"][:in_use].copy())

    def forget_output(self) -> None:
        """Drop the changes and counters' points so far. The rows stay as they are."""
        self._close_piece()
        self._stretches, self.sink.points_used[:] = [self._new_stretch()], 0

    def extend(self, later: "Draft", rows: Int32, states: UInt8, counter_offsets: Int64) -> None:
        """Take over the changes and points that `later` has had since `forget_output`, and use it up.

        `rows` and `states` give this draft's number for each of its own.
        """
        self._close_piece()
        own, theirs = self.reserve(rows=int(rows.max()) + 1).rows, grown(later.sink.rows, len(rows))[: len(rows)]
        _refuse_too_many(own, theirs)
        for counter, offset in enumerate(counter_offsets):
            time, value = later.points_of(counter)
            _set_points(self.reserve(points=len(time)), counter, time, value + offset)
        stretches = later.take_changes()
        changes, hosted = (grown(forgotten, len(rows))[: len(rows)] for forgotten in stretches[0][1:3])
        origin = Origin(rows, states, own["changes"][rows] - changes, own["hosted"][rows] - hosted)
        has_changed = theirs["changes"] > changes
        own["state"][rows[has_changed]] = states[theirs["state"][has_changed]]
        own["changes"][rows] = origin.changes_before + theirs["changes"]
        own["hosted"][rows] = origin.hosted_before + theirs["hosted"]
        self._stretches += (each._replace(origin=origin) for each in stretches)

    def _points_with_room(self, more: int) -> Array:
        points, used = self.sink.points, self.sink.points_used
        needed = int(used.max(initial=0)) + more
        if needed <= points.shape[1]:
            return points
        larger = np.empty((len(used), 2 * needed), POINT)
        use_small_pages(larger)
        for counter, count in enumerate(used):
            larger[counter, :count].view(np.int64)[:] = points[counter, :count].view(np.int64)
        return larger

    def take_changes(self) -> list[Stretch]:
        """Hand them over, so that the taker can free them one by one, and drop all the rest."""
        self._close_piece()
        stretches, self._stretches, self.sink = self._stretches, [], _empty_sink(0)
        return stretches

    def fork(self, owner: Owner, *shared: object) -> Owner:
        """A copy of whatever holds this draft, which can be finished while the original goes on.

        The changes so far are not copied, and nor are the objects in `shared`.
        """
        unwritten = [self.sink.words]
        self._close_piece()
        unwritten.append(self.sink.words)
        written = (each for stretch in self._stretches for each in (*stretch.pieces, *stretch[1:]))
        stand_ins = {id(each): each for each in (*shared, *written)} | {id(each): each[:0] for each in unwritten}
        return copy.deepcopy(owner, stand_ins)

    def points_of(self, counter: int) -> tuple[Array, Array]:
        points = self.sink.points[counter, : self.sink.points_used[counter]]
        return points["time"].copy(), points["value"].copy()


def _refuse_too_many(*rows: Array) -> None:
    if sum(int(each[name].sum(dtype=np.int64)) for each in rows for name in ("changes", "hosted")) >= MAX_SLOTS:
        raise TraceError(TOO_MANY_SPANS)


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
    words, passed = sink.words, owner["since"] - used["time"]
    head = flags | state << packing.STATE_SHIFT
    at = put_number(words, used["words"] + 1, row)
    if passed >> packing.NUMBER_BITS:
        head |= packing.WHOLE_TIME
        at = put_number(words, at, owner["since"] >> packing.NUMBER_BITS)
        passed = owner["since"] & (1 << packing.NUMBER_BITS) - 1
    at = put_number(words, at, passed)
    if stack:
        head, at = head | packing.HAS_STACK, put_number(words, at, stack)
    if link != NO_ROW:
        head, at = head | packing.HAS_LINK, put_number(words, at, link)
    if host != NO_ROW:
        head, at = head | packing.HAS_HOST, put_number(words, at, host)
    words[used["words"]] = head
    used["words"], used["time"] = at, owner["since"]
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
    """Times must not run backwards. The newest point is exact; the one before holds the peak of its step since."""
    points, count = sink.points[counter], sink.points_used[counter]
    if count >= 2 and time ^ points[np.uint64(count - 2)]["time"] < sink.used[0]["resolution"]:
        count -= 1
        peak = points[np.uint64(count - 1)]
        peak["value"] = max(peak["value"], points[np.uint64(count)]["value"])
    point = points[np.uint64(count)]
    point["time"], point["value"] = time, value
    sink.points_used[counter] = count + 1


@kernel
def _set_points(sink: Sink, counter: int, time: Int64, value: Int64) -> None:
    for point in range(len(time)):
        set_counter(sink, counter, time[point], value[point])
