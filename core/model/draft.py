"""A trace under construction: what a reader's kernels write into, in time order.

Each row has one open span. When that ends it joins a buffer, which stays in the processor's cache, and every few
megabytes the buffer is packed into a `Stretch`. `assemble` makes a trace of the stretches so far, as often as is
wanted, and copies none of them.

Rows and tasks have the numbers that the reader gave them as it met them. Kernels cannot allocate, so the reader works
in bounded steps and calls `Draft.reserve` before each.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int64, Record, copied, grown, record_type
from glviewer.core.base.jit import helper, kernel
from glviewer.core.base.room import large_zeros
from glviewer.core.model.id_table import IdTable, copy_of
from glviewer.core.model.kinds import GAP_KIND, changed_kind, kind_number, new_kinds, with_room_for_kinds, witness_of
from glviewer.core.model.storage.store import IN_MEMORY, Store
from glviewer.core.model.stretch import ENTRY, Records, Stretch, packed
from glviewer.core.model.vocabulary import CUT_END, GAP, NO_ROW, NO_TASK

MAX_TIME = 2**51 - 1  # 26 days, which a float64 holds exactly.
MAX_ROWS = 1 << 29
ON_LINK = 8  # A flag for `change_state`: the linked row hosts this span.

# `creator`, `end_row`, `link` and `host` hold a row + 1, and a task's `parent` a task + 1, so that zeros mean none.
ROW = record_type(
    since="i8",  # This and the next three, `state` and `is_on_link` describe its open span.
    kind="u4",
    link="u4",
    host="u4",
    piece="u4",  # Its place among the pieces of the buffer, if it has one there.
    hosted_piece="u4",
    name="i4",
    creator="i4",
    stack="i4",
    state="u1",
    is_on_link="?",
    has_changed="?",
    has_hosted="?",
    has_written="?",
)
REGION = record_type(start="i8", end="i8", row="i4", name="i4", task="i4", stack="i4", outer="i4", flags="u1")
TASK = record_type(
    start="i8",
    end="i8",
    name="i4",
    parent="i4",
    creator="i4",
    end_row="i4",
    stack="i4",
    began="?",
    ended="?",
    is_known="?",  # An event has named it.
    is_lost="?",  # Nothing has named it since the gap that begins at `end`, so it may have ended there.
)
INSTANT = record_type(time="i8", value="i8", row="i4", name="i4", text="i4", stack="i4", task="i4", kind="u1")
POINT = record_type(time="i8", value="i8")
_USED = record_type(regions="i8", instants="i8", resolution="i8", continued="i8")
_PIECE = record_type(row="u4", size="u4")
_FILLED = record_type(entries="u4", pieces="u4")

_USUAL_STRETCH = 1 << 18  # spans: with those that are hosted, 10 MB of buffer
_LARGEST_STRETCH = 1 << 21  # 80 MB of buffer
# A piece costs as much as four spans. So where thousands of rows take turns, a stretch waits for this many of each.
_SPANS_PER_CONTINUED_PIECE = 16


class Buffer(NamedTuple):
    """Records that are not packed yet."""

    entries: Annotated[Array, ENTRY]
    pieces: Annotated[Array, _PIECE]
    filled: Annotated[Array, _FILLED]  # one


def new_buffer() -> Buffer:
    return Buffer(np.zeros(0, ENTRY), np.zeros(0, _PIECE), np.zeros(1, _FILLED))


def with_room_for_entries(buffer: Buffer, more: int) -> Buffer:
    entries, pieces = buffer.filled[0].item()
    return buffer._replace(
        entries=grown(buffer.entries, entries + more, entries), pieces=grown(buffer.pieces, pieces + more, pieces)
    )


def emptied(buffer: Buffer, into: Store) -> Records:
    entries, count = buffer.filled[0].item()
    buffer.filled[0] = 0, 0
    return packed(buffer.entries[:entries], buffer.pieces["row"][:count], buffer.pieces["size"][:count], into)


class Sink(NamedTuple):
    """The draft's arrays as kernels see them."""

    owned: Buffer
    hosted: Buffer
    kinds: IdTable
    rows: Annotated[Array, ROW]
    regions: Annotated[Array, REGION]
    tasks: Annotated[Array, TASK]
    instants: Annotated[Array, INSTANT]
    points: Annotated[Array, POINT, "2D"]  # [counter, point]
    points_used: Int64  # for each counter
    used: Annotated[Array, _USED]  # one


def new_sink(counters: int) -> Sink:
    tables = (np.zeros(0, dtype) for dtype in (ROW, REGION, TASK, INSTANT))
    points = np.zeros((counters, 0), POINT), np.zeros(counters, np.int64)
    return Sink._make([new_buffer(), new_buffer(), new_kinds(), *tables, *points, np.zeros(1, _USED)])


@dataclass(eq=False)
class Epoch:
    """The stretches that a live trace forgets together. Any other trace is one epoch.

    They have the spans that ended from `start` to `end`, and the `tail` has those that went on. So any run of epochs
    is a trace by itself.
    """

    start: int
    end: int = MAX_TIME
    stretches: list[Stretch] = field(default_factory=list)
    tail: Stretch | None = None  # once the next has begun
    follows_gap: bool = False  # The one before was dropped.
    rows_named: dict[int, Array] = field(default_factory=dict)  # by the `id` of a stretch, once that has been asked


class Draft:
    def __init__(self, counters: int, store: Store = IN_MEMORY) -> None:
        self.store = store
        self.epochs = [Epoch(0)]
        self.strings_when_swept = 0
        self._rows = 0  # no fewer than are in use
        self.sink = new_sink(counters)

    @property
    def regions(self) -> Array:
        return self.sink.regions[: self.sink.used["regions"][0]]

    @property
    def instants(self) -> Array:
        return self.sink.instants[: self.sink.used["instants"][0]]

    def reserve(
        self, *, rows: int = 0, tasks: int = 0, changes: int = 0, regions: int = 0, instants: int = 0, points: int = 0
    ) -> Sink:
        """Room for `rows` rows and `tasks` tasks in all, and for so many more of the others."""
        sink, used = self.sink, self.sink.used[0]
        self._rows = max(self._rows, rows)
        wanted = max(_USUAL_STRETCH, _SPANS_PER_CONTINUED_PIECE * int(used["continued"]))
        if sink.owned.filled["entries"][0] >= min(wanted, _LARGEST_STRETCH):
            self.finish_stretch()
        self.sink = sink._replace(
            owned=with_room_for_entries(sink.owned, 2 * changes),  # A gap is written at once, after the span it ends.
            hosted=with_room_for_entries(sink.hosted, 2 * changes),
            kinds=with_room_for_kinds(sink.kinds, changes),
            rows=grown(sink.rows, rows),
            tasks=grown(sink.tasks, tasks),
            regions=grown(sink.regions, used["regions"] + regions, used["regions"]),
            instants=grown(sink.instants, used["instants"] + instants, used["instants"]),
            points=self._points_with_room(points),
        )
        return self.sink

    def finish_stretch(self) -> None:
        if self.sink.owned.filled["entries"][0]:
            self.epochs[-1].stretches.append(self._pack(self.store))

    def _pack(self, into: Store) -> Stretch:
        self.sink.used["continued"] = 0
        return Stretch(emptied(self.sink.owned, into), emptied(self.sink.hosted, into))

    def tail(self, end: int) -> Stretch:
        """The open spans, as a trace that stops at `end` has them. They stay open."""
        self.finish_stretch()
        open_rows = np.flatnonzero(self.sink.rows["state"][: self._rows] != GAP)
        _write_cut(self.reserve(changes=len(open_rows)), open_rows, end)
        return self._pack(IN_MEMORY)

    def begin_epoch(self, reached: int, start: int) -> None:
        """The spans so far end by the time `reached`."""
        tail = self.tail(reached)
        last = self.epochs[-1]
        if len(self.epochs) == 1 and not (last.stretches or len(tail.owned.row)):
            last.start = start
            return
        last.tail, last.end = tail, max(reached, last.start)
        self.epochs.append(Epoch(max(start, last.end)))

    @property
    def runs(self) -> list[list[Epoch]]:
        """Of epochs that follow each other."""
        runs = [self.epochs[:1]]
        for epoch in self.epochs[1:]:
            if epoch.follows_gap:
                runs.append([])
            runs[-1].append(epoch)
        return runs

    @property
    def extents(self) -> list[tuple[int, int]]:
        """Of its runs. The first reaches back to 0 unless something before it was dropped."""
        return [(run[0].start * run[0].follows_gap, run[-1].end) for run in self.runs]

    def has(self, wanted: Sequence[tuple[int, int]]) -> bool:
        """Whether it has dropped none of these times."""
        ends = [0, *(each.end for each in self.epochs)]
        gaps = [(end, each.start) for end, each in zip(ends, self.epochs, strict=False) if each.follows_gap]
        return not any(start < until and since < end for start, end in wanted for since, until in gaps)

    def drop_epochs(self, wanted: Sequence[tuple[int, int]]) -> bool:
        """Those that have none of these times, apart from the newest. Returns whether there were any."""
        self.finish_stretch()
        kept = []
        for epoch, following in zip(self.epochs, self.epochs[1:], strict=False):
            until = epoch.end if following.follows_gap else following.start
            if any(start < until and epoch.start <= end for start, end in wanted):
                kept.append(epoch)
            else:
                following.follows_gap = True
        has_dropped = len(kept) < len(self.epochs) - 1
        self.epochs = [*kept, self.epochs[-1]]
        return has_dropped

    def thin_counters(self, step: int) -> None:
        """From now on, and also so far, keep only their peak and last point in each `step` nanoseconds or so."""
        before = self.sink.used["resolution"][0]
        resolution = step and 1 << step.bit_length()
        self.sink.used["resolution"] = resolution
        if resolution > before:
            _thin(self.sink)

    def copy(self, rows: int) -> "Draft":
        """For what a reader does only at a trace's end: it may change rows and regions there, and go on here."""
        self.finish_stretch()
        other = copy.copy(self)
        sink = self.sink
        other.epochs = [*self.epochs[:-1], replace(self.epochs[-1], stretches=list(self.epochs[-1].stretches))]
        other.sink = sink._replace(
            owned=new_buffer(),
            hosted=new_buffer(),
            regions=copied(self.regions),
            kinds=copy_of(sink.kinds),
            rows=copied(sink.rows[:rows]),
            used=sink.used.copy(),
        )
        return other

    def _points_with_room(self, more: int) -> Array:
        points, used = self.sink.points, self.sink.points_used
        needed = int(used.max(initial=0)) + more
        if needed <= points.shape[1]:
            return points
        larger = large_zeros((len(used), 4 * needed), POINT, is_sparse=True)
        for counter, count in enumerate(used):
            larger[counter, :count].view(np.int64)[:] = points[counter, :count].view(np.int64)
        return larger

    def points_of(self, counter: int) -> tuple[Array, Array]:
        points = self.sink.points[counter, : self.sink.points_used[counter]]
        return points["time"].copy(), points["value"].copy()


@helper
def add_entry(buffer: Buffer, row: int, piece: int, time: int, kind: int, link: int) -> Record:
    """To the row's `piece`, or to a new one if that is not the row's."""
    filled = buffer.filled[0]
    number = np.uint32(piece)
    if number >= filled["pieces"] or buffer.pieces[number]["row"] != row:
        number = filled["pieces"]
        filled["pieces"] += 1
        buffer.pieces[number]["row"], buffer.pieces[number]["size"] = row, 0
    entry, place = buffer.entries[filled["entries"]], buffer.pieces[number]["size"]
    filled["entries"] += 1
    buffer.pieces[number]["size"] = place + 1
    entry["time"], entry["piece"], entry["place"], entry["kind"], entry["link"] = time, number, place, kind, link
    return entry


@helper
def _write_open_span(sink: Sink, row: int, kind: int) -> None:
    owner = sink.rows[np.uint32(row)]
    entry = add_entry(sink.owned, row, owner["piece"], owner["since"], kind, owner["link"])
    piece, place = entry["piece"], entry["place"]
    owner["piece"] = piece
    if not place:
        sink.used[0]["continued"] += owner["has_written"]
        owner["has_written"] = True
    if owner["is_on_link"]:
        _write_hosted(sink, owner["link"] - 1, piece, place)
    if owner["host"]:
        _write_hosted(sink, owner["host"] - 1, piece, place)


@helper
def _write_hosted(sink: Sink, row: int, piece: int, place: int) -> None:
    host = sink.rows[np.uint32(row)]
    host["hosted_piece"] = add_entry(sink.hosted, row, host["hosted_piece"], 0, place, piece)["piece"]


@kernel
def _write_cut(sink: Sink, rows: Int64, end: int) -> None:
    for row in rows:
        owner = sink.rows[row]
        witness = witness_of(sink.kinds, owner["kind"])
        _write_open_span(sink, row, changed_kind(sink.kinds, owner["kind"], owner["state"], CUT_END, witness))
        add_entry(sink.owned, row, owner["piece"], end, GAP_KIND, 0)


@helper
def change_state(sink: Sink, row: int, time: int, state: int, stack: int, link: int, flags: int, host: int) -> None:
    """End the row's current span and begin the next; GAP begins none. A row's time never runs backwards.

    `host`, unless NO_ROW, and with ON_LINK also `link`, show the span in their hosted lane. The reader must end a
    hosted span before it gives the same host another.
    """
    owner = sink.rows[np.uint32(row)]
    if owner["state"] != GAP:
        _write_open_span(sink, row, owner["kind"])
    owner["since"] = min(max(time, owner["since"]), MAX_TIME)
    owner["kind"] = kind_number(sink.kinds, state, flags & ON_LINK - 1, stack, NO_ROW)
    owner["state"] = state
    owner["link"] = link + 1
    owner["host"] = host + 1
    owner["has_changed"] = True
    owner["is_on_link"] = flags & ON_LINK != 0
    if flags & ON_LINK:
        sink.rows[np.uint32(link)]["has_hosted"] = True
    if host != NO_ROW:
        sink.rows[np.uint32(host)]["has_hosted"] = True
    if state == GAP:
        gap = add_entry(sink.owned, row, owner["piece"], owner["since"], owner["kind"], owner["link"])
        owner["piece"] = gap["piece"]


@helper
def amend_state(sink: Sink, row: int, state: int, witness: int) -> None:
    """Give the row's open span another state, or a witness to its state. Reserve for it as for a change."""
    owner = sink.rows[row]
    owner["state"], owner["kind"] = state, changed_kind(sink.kinds, owner["kind"], state, 0, witness)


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
def _thin(sink: Sink) -> None:
    for counter in range(len(sink.points_used)):
        count, sink.points_used[counter] = sink.points_used[counter], 0
        for point in sink.points[counter][:count]:
            set_counter(sink, counter, point["time"], point["value"])
