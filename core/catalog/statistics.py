"""Time by state, and how the processors' time divides."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.index.marks import has, state_marks
from glviewer.core.model.meanings import Mark
from glviewer.core.model.processors import existing_time
from glviewer.core.model.scope import Scope
from glviewer.core.model.totals import time_by_group
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category, Role
from glviewer.core.tables.columns import Column, Subject, Table, Unit
from glviewer.core.tables.trace_columns import row_column, state_column

# The columns of `processor_time`, and the category that gives each its colour.
PROCESSOR_PARTS = {
    "mutator_ns": Category.RUNNING,
    "gc_ns": Category.GC,
    "sync_ns": Category.STOP_THE_WORLD,
    "flush_ns": Category.FLUSH,
    "syscall_ns": Category.SYSCALL,
    "unknown_ns": Category.IDLE,
    "idle_ns": Category.IDLE,
}


def state_columns(trace: Trace, states: Array, total: Array) -> tuple[Column, ...]:
    return (
        state_column(trace, states),
        Column("total_ns", Unit.DURATION, total),
        Column("percent", Unit.COUNT, np.round(100 * (total / max(float(total.sum(dtype=float)), 1)), 1)),
    )


def state_totals(trace: Trace, time_of_state: Array) -> Table:
    states = np.flatnonzero(time_of_state)
    return Table.of(*state_columns(trace, states, time_of_state[states])).sorted_by("total", descending=True)


def state_statistics(trace: Trace, spans: Array, start: int, end: int) -> Table:
    """Of the parts of `spans` between two times. A line stands for the longest span of its state."""
    times, state = trace.spans.start, trace.spans.state[spans]
    durations = np.maximum(np.minimum(times[spans + 1], end) - np.maximum(times[spans], start), 0)
    counts = np.bincount(state)
    states = np.flatnonzero(counts)
    total, least, median, most, longest = np.zeros((5, len(states)), np.int64)
    for line, each in enumerate(states):
        which = np.flatnonzero(state == each)
        own = durations[which]
        total[line], least[line], median[line], most[line] = own.sum(), own.min(), np.median(own), own.max()
        longest[line] = spans[which[own.argmax()]]
    table = Table.of(
        *state_columns(trace, states, total),
        Column("count", Unit.COUNT, counts[states]),
        Column("min_ns", Unit.DURATION, least),
        Column("median_ns", Unit.DURATION, median),
        Column("mean_ns", Unit.DURATION, total // counts[states]),
        Column("max_ns", Unit.DURATION, most),
    )
    return table.about(Subject.SPAN, longest).sorted_by("total", descending=True)


def processor_time(trace: Trace, scope: Scope) -> Table:
    """Each processor's parts add up to the time that it existed. A part that this trace cannot have is left out."""
    rows, names = trace.rows_of(Role.PROCESSOR), list(PROCESSOR_PARTS)
    part_of_category = np.full(len(Category), names.index("idle_ns"), np.uint8)
    part_of_category[list(PROCESSOR_PARTS.values())] = range(len(names))
    part_of_category[Category.STOP_THE_WORLD] = names.index("gc_ns")  # A processor that waits for a collection.
    part_of_category[Category.IDLE] = names.index("idle_ns")
    part_of_state = part_of_category[trace.category_of_state]
    part_of_state[has(state_marks(trace), Mark.AWAITS_STRAGGLER)] = names.index("sync_ns")
    lost = (trace.category_of_state == Category.IDLE) & (trace.activity_of_state == Activity.NONE)
    part_of_state[lost] = names.index("unknown_ns")
    spent = time_by_group(trace, rows, part_of_state, len(names), scope.start, scope.end)
    spent[-1] = np.maximum(existing_time(trace, scope.start, scope.end) - spent[:-1].sum(axis=0), 0)
    absent = {"flush_ns": Category.FLUSH not in trace.category_of_state}
    absent |= {name: not spent[names.index(name)].any() for name in ("sync_ns", "syscall_ns", "unknown_ns")}
    indices = np.arange(rows.start, rows.stop, dtype=np.int32)
    times = (Column(name, Unit.DURATION, time) for name, time in zip(names, spent, strict=True) if not absent.get(name))
    return Table.of(row_column(trace, "row", indices), *times).about(Subject.ROW, indices)
