"""Sorts actors by the function that they start in, and tasks and requests by name, with the busiest group first."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Float64, Int32, Int64, UInt8, offsets_of
from glviewer.core.base.jit import kernel
from glviewer.core.index.actors import of_the_runtime, pools_of
from glviewer.core.index.requests import requests_of, stand_for_the_run
from glviewer.core.index.user_code import has_own_frames
from glviewer.core.model.cursor import Batch, Cursor, about_kind, new_batch, read_slots
from glviewer.core.model.storage.store import Columns
from glviewer.core.model.symbols import Strings
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, WOKEN, Activity, Category, Role

SPANS_FOR_REQUESTS_AT_ONCE = 500_000  # Finding requests takes half as long as loading; with more spans that is felt.
_IDLE_SHARE = 0.005  # A group is idle below this share of both the running time and the changes of state.
_FEW_CHANGES = 40  # In a small trace, these are few whatever their share.
_HELPER_WEIGHT = 0.1  # A group that is only seen in the standard library ranks as if it did this share of its work.
_SAMPLED_MEMBERS = 2000  # enough to tell whether it is one
# Of many names of tasks or requests, a few lead, and those with too few members for a plot come last.
_LEADING_NAMES = 3
_FEW_MEMBERS = 10
_SAMPLES = 16  # A long lane is weighed by this many runs
_SAMPLE = 60  # of this many spans.


@dataclass(frozen=True, eq=False)
class Groups:
    """A member is a stretch of a row: all of an actor or task, or one request. Groups are numbered busiest first."""

    row: Int32  # of each member
    extents: Callable[[Array], tuple[Int64, Int64]]  # When some members start, and when they end.
    group: Int32  # of each member
    name: Int32  # of each group
    strings: Strings
    busy: int  # The groups from this one on are idle, the runtime's own, or lesser tasks or requests.
    spans: Int64 | None = None  # How many each group of actors has.
    is_timed: bool = False  # The members are tasks or requests.
    titles: dict[int, str] = field(default_factory=dict)  # In place of some names: `worker-*`.

    def __len__(self) -> int:
        return len(self.name)

    @cached_property
    def offsets(self) -> Array:
        return offsets_of(np.bincount(self.group, minlength=len(self)))

    @cached_property
    def by_group(self) -> Array:
        small = self.group.astype(np.uint16) if len(self) < 1 << 16 else self.group  # Those sort in linear time.
        return small.argsort(kind="stable").astype(np.int32)

    def members(self, group: int) -> Array:
        """In ascending order."""
        return self.by_group[self.offsets[group] : self.offsets[group + 1]]

    def title(self, group: int) -> str:
        return self.titles.get(int(self.name[group])) or self.strings[self.name[group]] or "unnamed"


def main_lanes(trace: Trace, rows: Array | slice) -> tuple[Array, Array]:
    """Their first slots, and where they stop."""
    lanes = trace.rows.first_lane[rows]
    return trace.lanes.first[lanes], trace.lanes.stop[lanes]


def _numbered(names: Array) -> tuple[Array, Array]:
    """The distinct names, and which of them each one is."""
    is_used = np.bincount(names) > 0
    return np.flatnonzero(is_used).astype(np.int32), (np.cumsum(is_used, dtype=np.int32) - 1)[names]


def actor_groups(trace: Trace) -> Groups:
    actors, spans = trace.rows_of(Role.ACTOR), trace.spans
    rows = np.arange(actors.start, actors.stop, dtype=np.int32)
    names, group = _numbered(pools_of(trace).of_row[actors.start : actors.stop])
    first, stop = main_lanes(trace, slice(actors.start, actors.stop))

    activity = trace.activity_of_state
    is_held_up = np.isin(trace.category_of_state, (Category.RUNNABLE, Category.LOCK))

    def weighed() -> Columns:
        sums = np.zeros(len(names)), np.zeros(len(names)), np.zeros(len(names), np.int64)
        _weigh(spans.cursor(), new_batch(), first, stop, group, activity, is_held_up, *sums)
        return dict(zip(("worked", "held_up", "changes"), sums, strict=True))

    worked, held_up, changes = trace.store.kept("weights", weighed, group).values()

    example = np.zeros(len(names), np.int32)
    example[group] = rows
    is_idle = of_the_runtime(trace, example)
    few_changes = max(_IDLE_SHARE * changes[~is_idle].sum(), _FEW_CHANGES)
    is_idle |= (worked < _IDLE_SHARE * worked[~is_idle].sum()) & (changes < few_changes)
    # Waits count only so far, or one that merely waits for the others to finish would come first.
    weight = worked + np.minimum(held_up, 2 * worked)
    order = np.lexsort((-weight * np.where(_are_helpers(trace, first, stop, group), _HELPER_WEIGHT, 1), is_idle))
    rank, busy = order.argsort().astype(np.int32), int(np.count_nonzero(~is_idle))
    titles, times, lanes, first_lane = pools_of(trace).titles, spans.start, trace.lanes, trace.rows.first_lane

    def extents(members: Array) -> tuple[Array, Array]:
        """It must not hold the trace, which holds the groups."""
        own = first_lane[rows[members]]
        return times.take(lanes.first[own], mode="clip"), times.take(lanes.stop[own], mode="clip")

    return Groups(rows, extents, rank[group], names[order], trace.strings, busy, changes[order], titles=titles)


def _are_helpers(trace: Trace, first: Array, stop: Array, group: Array) -> Array:
    """For each group, whether a sample of its stacks shows only the standard library's code."""
    step = max(len(group) // _SAMPLED_MEMBERS, 1) | 1  # Odd, as IDs often take turns between two groups.
    first, stop, sampled = first[::step], stop[::step], group[::step]
    spans = first[:, None] + np.arange(_SAMPLE) % np.maximum(stop - first, 1)[:, None]
    stacks = trace.spans.stack.take(spans, mode="clip") * (trace.spans.flags.take(spans, mode="clip") & WOKEN == 0)
    is_own = has_own_frames(trace)
    seen, own = (np.bincount(sampled, each.any(axis=1), group.max(initial=-1) + 1) for each in (stacks, is_own[stacks]))
    return (seen > 0) & (own == 0)


@kernel
def _weigh(
    spans: Cursor,
    batch: Batch,
    first: Int64,
    stop: Int64,
    group: Int32,
    activity: UInt8,
    is_held_up: Bools,
    worked: Float64,
    held_up: Float64,
    changes: Int64,
) -> None:
    for member in range(len(first)):
        count = stop[member] - first[member] + 0
        stride = max(count // _SAMPLES, _SAMPLE)
        changes[group[member]] += count
        for run in range(first[member] + 0, stop[member] + 0, stride):
            taken = min(_SAMPLE, stop[member] - run)
            weight = min(stride, stop[member] - run) / taken
            for each in batch[: read_slots(spans, run, run + taken, batch)]:
                kind = about_kind(spans, each["kind"])
                time, doing = (each["end"] - each["start"]) * weight, activity[kind.state]
                # A call or wait that outlasts the whole trace, such as one for signals, is neither.
                ends = kind.flags & (CUT_START | CUT_END) != CUT_START | CUT_END
                if doing == Activity.RUNNING or (doing == Activity.SYSCALL and ends):
                    worked[group[member]] += time
                elif is_held_up[kind.state] and ends:
                    held_up[group[member]] += time


def timed_groups(trace: Trace, row: Array, start: Array, end: Array, name: Array, is_endless: Array) -> Groups:
    """Of tasks or requests. Those that are long by design count for nothing, or they would come first."""
    names, group = _numbered(name)
    total = np.bincount(group, (end - start) * ~is_endless, len(names))
    order = np.lexsort((-total, (np.bincount(group) < _FEW_MEMBERS) | (total == 0)))
    busy = len(names) if len(names) <= _LEADING_NAMES + 1 else _LEADING_NAMES
    rank = order.argsort().astype(np.int32)
    return Groups(row, lambda of: (start[of], end[of]), rank[group], names[order], trace.strings, busy, is_timed=True)


def task_groups(trace: Trace) -> Groups:
    tasks, rows = trace.tasks, trace.rows_of(Role.TASK)
    row = np.arange(rows.start, rows.stop, dtype=np.int32)
    return timed_groups(trace, row, tasks.start, tasks.end, tasks.name, stand_for_the_run(trace))


def request_groups(trace: Trace) -> Groups:
    requests = requests_of(trace)
    return timed_groups(trace, requests.row, requests.arrived, requests.end, requests.name, requests.is_stream)
