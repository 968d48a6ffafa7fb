"""A loaded trace: numpy columns, with no Python object for a span, event or row.

Times are int64 nanoseconds from the start of the recording. Nothing changes after loading.
"""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, cast

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8
from glviewer.core.model.storage.store import IN_MEMORY, Store
from glviewer.core.model.symbols import Frame, Frames, StackLabels, Stacks, Strings
from glviewer.core.model.vocabulary import MAX_STATES, NO_ROW, WOKEN, Activity, LaneKind, Role, RowKind, State

if TYPE_CHECKING:
    from glviewer.core.model.spans import Spans

Derived = TypeVar("Derived")


@dataclass(frozen=True, eq=False)
class Lanes:
    """Each lane is the slots `first` to `stop`, whose spans are in time order and do not overlap.

    A slot below the number of spans is that span. The slots above go through `Spans.in_slot`: a processor or OS thread
    shows the spans of the actors it ran, without a copy of them.
    """

    first: Int64
    stop: Int64  # a lane's closing gap lies at `stop`, outside it
    kind: UInt8  # LaneKind


@dataclass(frozen=True, eq=False)
class Rows:
    """Sorted by kind, then ID."""

    kind: UInt8  # into Trace.row_kinds
    id: Int64
    name: Int32  # string: root function, label or task name
    parent: Int32  # row or NO_ROW: creator or parent task; never cyclic
    stack: Int32  # where it was created
    first_lane: Int32  # one more than there are rows; every row has a MAIN lane, which comes first
    first_span: Int64  # one more than there are rows: the spans that the row owns, regions included


@dataclass(frozen=True, eq=False)
class Regions:
    """Sorted by row, then start, outer before inner."""

    row: Int32
    start: Int64
    end: Int64
    name: Int32  # string
    task: Int32  # task index or NO_TASK
    stack: Int32
    depth: Int32  # which of its row's region lanes it is in
    flags: UInt8


@dataclass(frozen=True, eq=False)
class Tasks:
    """Sorted by ID. Task `i` is also row `Trace.rows_of(Role.TASK)[i]`."""

    id: Int64
    start: Int64
    end: Int64
    name: Int32  # string
    parent: Int32  # task index or NO_TASK; always below the task's own
    row: Int32  # the actor that began it, or NO_ROW
    end_row: Int32  # the actor that ended it, or NO_ROW
    stack: Int32
    flags: UInt8


@dataclass(frozen=True, eq=False)
class Instants:
    """Logs, samples and markers, sorted by row, then time."""

    row: Int32
    time: Int64
    kind: UInt8  # InstantKind
    name: Int32  # string
    text: Int32  # string
    stack: Int32
    task: Int32  # task index or NO_TASK
    value: Int64  # for a sample, the nanoseconds it stands for


@dataclass(frozen=True, eq=False)
class Counter:
    """A step function. Counters with the same `plot` share one; an empty `plot` is not drawn."""

    name: str
    plot: str
    unit: Literal["bytes", "count"]
    time: Int64  # sorted
    value: Int64


@dataclass(frozen=True)
class Damage:
    """Something lost or repaired. The timeline hatches `start` to `end`, unless they are equal."""

    text: str
    start: int = 0
    end: int = 0
    is_harmless: bool = False  # All that the file holds of the program was read.


class SavedFile(NamedTuple):
    """The .catz file that a trace was read from."""

    fingerprint: bytes
    work: bytes  # JSON: the user's notes and view


@dataclass(frozen=True, eq=False)
class Trace:
    format: str  # "go" or "ghc"
    version: str  # for people: "Go 1.26"
    start: int  # 0 unless only a part was loaded
    end: int
    states: tuple[State, ...]
    row_kinds: tuple[RowKind, ...]
    rows: Rows
    lanes: Lanes
    spans: "Spans"
    regions: Regions
    tasks: Tasks
    instants: Instants
    counters: tuple[Counter, ...]
    strings: Strings
    frames: Frames
    stacks: Stacks
    warnings: tuple[Damage, ...] = ()
    facts: dict[str, int] = field(default_factory=dict)  # counts for the summary, such as gc_cycles
    labels: StackLabels | None = None  # Read them through `stack_labels`.
    eventlog: UInt8 | None = None  # The GHC eventlog that it was read from, for the tables of events and blocks.
    saved_in: SavedFile | None = None
    request_functions: tuple[str, ...] = ()  # Set through `treating_as_requests`.
    store: Store = IN_MEMORY  # where its columns live, and its indexes may
    wall_origin: int | None = None  # time 0 on the wall clock, in nanoseconds since 1970
    _derived: dict[object, Any] = field(default_factory=dict, init=False, repr=False)
    _deriving: dict[object, threading.RLock] = field(default_factory=dict, init=False, repr=False)

    def __repr__(self) -> str:
        return f"<Trace {self.version}: {len(self.rows.id):,} rows, {self.duration:,} ns>"

    @property
    def duration(self) -> int:
        return self.end - self.start

    def derived(self, compute: Callable[["Trace"], Derived]) -> Derived:
        """`compute(self)`, worked out once and kept as long as the trace.

        A thread that asks meanwhile waits for it. If `compute` raises, nothing is kept and the next to ask tries again.
        A result that needs the trace later keeps a `weakref.proxy` of it, so that a trace is freed once it is let go.
        """
        if compute not in self._derived:
            # Each function has its own lock, so one may ask for another, and unrelated ones run side by side.
            with self._deriving.setdefault(compute, threading.RLock()):
                if compute not in self._derived:
                    self._derived[compute] = compute(self)
        return cast(Derived, self._derived[compute])

    def has_derived(self, compute: Callable[["Trace"], object]) -> bool:
        return compute in self._derived

    @cached_property
    def category_of_state(self) -> Array:
        return self._by_state([state.category for state in self.states])

    @cached_property
    def activity_of_state(self) -> Array:
        return self._by_state([state.activity for state in self.states])

    @staticmethod
    def _by_state(values: list[int]) -> Array:
        return np.array(values + [0] * (MAX_STATES - len(values)), np.uint8)

    @cached_property
    def rows_by_kind(self) -> tuple[range, ...]:
        bounds = np.searchsorted(self.rows.kind, np.arange(len(self.row_kinds) + 1, dtype=np.uint8)).tolist()
        return tuple(map(range, bounds, bounds[1:]))

    def kind_with(self, role: Role) -> RowKind | None:
        return next((kind for kind in self.row_kinds if kind.role == role), None)

    def rows_of(self, role: Role) -> range:
        kinds = zip(self.row_kinds, self.rows_by_kind, strict=True)
        return next((rows for kind, rows in kinds if kind.role == role), range(0))

    def kind_of(self, row: int) -> RowKind:
        return self.row_kinds[int(self.rows.kind[row])]

    def row_name(self, row: int) -> str:
        """`g17`, `p0`, `gc`."""
        kind = self.kind_of(row)
        return f"{kind.prefix}{self.rows.id[row]}" if kind.numbered else kind.prefix

    def row_title(self, row: int) -> str:
        """`g17 main.worker`."""
        return f"{self.row_name(row)} {self.strings[self.rows.name[row]]}".rstrip()

    def find_row(self, name: str) -> int:
        """The row that `row_name` calls `name`, or NO_ROW."""
        match = re.fullmatch(r"([a-z]+)(-?\d{0,19})", name.lower())
        for kind, rows in zip(self.row_kinds, self.rows_by_kind, strict=True):
            if match and rows and kind.prefix == match[1] and kind.numbered == bool(match[2].strip("-")):
                wanted = int(match[2]) if kind.numbered else int(self.rows.id[rows.start])
                row = rows.start + int(np.searchsorted(self.rows.id[rows.start : rows.stop], wanted))
                if row in rows and int(self.rows.id[row]) == wanted:
                    return row
        return NO_ROW

    def lanes_of(self, row: int) -> range:
        return range(self.rows.first_lane[row], self.rows.first_lane[row + 1])

    def slots_in(self, lane: int) -> range:
        return range(self.lanes.first[lane], self.lanes.stop[lane])

    def spans_in(self, lane: int) -> range | Array:
        """A lane's spans in time order, gaps included. For a lane that hosts them, it takes time to list them."""
        slots = self.slots_in(lane)
        return slots if slots.start < len(self.spans) else self.spans.in_slot[slots.start : slots.stop]

    def spans_of(self, rows: range) -> range:
        """Those that they own."""
        return range(self.rows.first_span[rows.start], self.rows.first_span[rows.stop])

    def owner_of(self, span: int) -> int:
        return int(self.rows.first_span.searchsorted(span, "right")) - 1

    def state_of(self, span: int) -> State:
        return self.states[int(self.spans.state[span])]

    def extent_of(self, span: int) -> tuple[int, int]:
        return int(self.spans.start[span]), int(self.spans.start[span + 1])

    def region_of(self, span: int) -> int | None:
        """The index of the region that a span draws, if it draws one."""
        for lane in self.lanes_of(self.owner_of(span)):
            if self.lanes.kind[lane] == LaneKind.REGIONS and self.lanes.first[lane] <= span < self.lanes.stop[lane]:
                return int(self.spans.link[span]) if self.spans.state[span] else None
        return None

    def wakeup_of(self, span: int) -> int | None:
        """The WOKEN span that tells who ended this wait, or who made this runnable or running span possible."""
        step = {Activity.WAITING: 1, Activity.RUNNABLE: 0, Activity.RUNNING: -1}.get(self.state_of(span).activity)
        if step is None or span + step < 0 or not self.spans.flags[span + step] & WOKEN:
            return None
        return span + step

    def instants_of(self, row: int) -> range:
        first, stop = np.searchsorted(self.instants.row, np.array([row, row + 1], np.int32))
        return range(first, stop)

    def frame(self, index: int) -> Frame:
        frames = self.frames
        return Frame(self.strings[frames.function[index]], self.strings[frames.file[index]], int(frames.line[index]))

    def stack(self, index: int) -> list[Frame]:
        """Innermost frame first."""
        return [self.frame(frame) for frame in self.stacks[index]]
