"""An eventlog's own tables. They need only the trace, so they also work for a saved one."""

from bisect import bisect_left
from functools import partial

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.catalog.common import rows_table
from glviewer.core.formats.ghc import fields, spec, states
from glviewer.core.formats.ghc.framing import NO_TIME
from glviewer.core.formats.ghc.stored import index_of
from glviewer.core.formats.ghc.time_split import TimeSplit
from glviewer.core.formats.ghc.wire import numbers_in, payloads_of
from glviewer.core.model.scope import Scope
from glviewer.core.model.totals import time_by_activity, time_by_group
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Activity, Category, Role
from glviewer.core.tables.columns import Column, Subject, Table, Unit, computed
from glviewer.core.tables.trace_columns import row_column, text_column

_STEP = 1 << 20
_ABOUT_A_THREAD = np.zeros(1 << 16, np.bool_)
_ABOUT_A_THREAD[[kind for kind, layout in fields.LAYOUTS.items() if layout and layout[0].sort == "thread"]] = True


def _time_in(trace: Trace, role: Role, scope: Scope | None, wanted: Array) -> Array:
    """For each row, in the states that are true in `wanted`."""
    scope = scope or Scope.whole(trace)
    return time_by_group(trace, trace.rows_of(role), wanted.astype(np.uint8), 2, scope.start, scope.end)[1]


def capabilities(trace: Trace, scope: Scope | None = None) -> Table:
    within = scope or Scope.whole(trace)
    split = TimeSplit(trace, Role.PROCESSOR, within.start, within.end)
    parts = split.parts()
    times = {
        "running_ns": split.time_in(states.RUNNING, states.FLUSH_IN_RUN),
        "gc_ns": parts["gc_ns"] + split.time_in(states.FLUSH_IN_GC),
        "flush_ns": parts["flush_ns"],
        "mutator_ns": parts["mutator_ns"],
        "gc_idle_ns": split.time_in(states.GC_IDLE),
        **{name: parts[name] for name in ("idle_ns", "unknown_ns", "sync_ns", "unused_ns")},
    }
    return rows_table(trace, Role.PROCESSOR, scope, *(Column(name, Unit.DURATION, times[name]) for name in times))


def threads(trace: Trace, scope: Scope | None = None) -> Table:
    rows, within = trace.rows_of(Role.ACTOR), scope or Scope.whole(trace)
    spent = time_by_activity(trace, rows, within.start, within.end)
    times = {
        "running_ns": spent[Activity.RUNNING],
        "runnable_ns": spent[Activity.RUNNABLE],
        "foreign_ns": spent[Activity.SYSCALL],
        "waiting_ns": spent[Activity.WAITING],
        "flush_ns": _time_in(trace, Role.ACTOR, scope, trace.category_of_state == Category.FLUSH),
        "gc_ns": _time_in(trace, Role.ACTOR, scope, trace.category_of_state == Category.GC),
    }
    return rows_table(
        trace,
        Role.ACTOR,
        scope,
        text_column(trace, "label", trace.rows.name[rows.start : rows.stop]),
        *(Column(name, Unit.DURATION, times[name]) for name in times),
        row_column(trace, "parent", trace.rows.parent[rows.start : rows.stop]),
    )


def _rows_with_ids(trace: Trace, role: Role, ids: Array) -> Array:
    rows = trace.rows_of(role)
    known = trace.rows.id[rows.start : rows.stop]
    place = np.searchsorted(known, ids)
    found = known.take(place, mode="clip") == ids if rows else False
    return np.where(found, rows.start + place, NO_ROW).astype(np.int32)


def _id_column(trace: Trace, name: str, role: Role, ids: Array, none: int) -> Column:
    """It links to the row, where there is one."""
    rows = computed(len(ids), lambda at: _rows_with_ids(trace, role, ids[at]))
    return Column(name, Unit.ID, ids, None, computed(len(ids), lambda at: ids[at] == none), Subject.ROW, rows)


def _of_rows_in(scope: Scope | None, table: Table, *names: str) -> Table:
    """The lines that name a row in scope."""
    if scope is None or scope.rows is None:
        return table
    shown, wanted = np.append(scope.rows, False), np.zeros(len(table), np.bool_)
    for name in names:
        rows = table.column(name).targets
        assert rows is not None
        for at in range(0, len(table), _STEP):
            wanted[at : at + _STEP] |= shown[rows[table.lines[at : at + _STEP]]]
    return Table(table.columns, table.lines[wanted])


def blocks(trace: Trace, scope: Scope | None = None) -> Table:
    found = index_of(trace).blocks
    opened, closed, flush = (found[name].copy() for name in ("opened", "closed", "flush"))
    table = Table.of(
        Column("id", Unit.ID, np.arange(len(found))),
        _id_column(trace, "capability", Role.PROCESSOR, found["capability"].copy(), spec.NO_CAPABILITY),
        Column("opened_ns", Unit.TIME, opened, missing=opened == NO_TIME),
        Column("closed_ns", Unit.TIME, closed, missing=closed == NO_TIME),
        Column("flush_ns", Unit.DURATION, flush, missing=flush == NO_TIME),
        Column("events", Unit.COUNT, found["events"].copy()),
        Column("size", Unit.BYTES, found["size"].copy()),
        Column("offset", Unit.COUNT, found["offset"].copy()),
    )
    if scope is not None:
        table = table.keeping((opened <= scope.end) & (closed + flush.clip(0) >= scope.start))
    return _of_rows_in(scope, table, "capability")


def _ordered_events(trace: Trace) -> tuple[Array, Array]:
    """Each event's offset and capability. The other columns are read from the log as they are needed."""
    index = index_of(trace)
    offsets = np.empty(index.event_count, np.min_scalar_type(len(index.data)))
    capabilities, count = np.empty(index.event_count, np.uint16), 0
    for chunk in index.in_time_order():
        stop = count + len(chunk.time)
        offsets[count:stop], capabilities[count:stop], count = chunk.offset, chunk.capability, stop
    return offsets, capabilities


def events(trace: Trace, scope: Scope | None = None) -> Table:
    index, (offsets, capabilities) = index_of(trace), trace.derived(_ordered_events)
    data, count = index.data, len(offsets)

    def kinds(at: Array) -> Array:
        return numbers_in(data, 2)[offsets[at]].astype(np.int32)

    def thread_ids(at: Array) -> Array:
        payload, size = payloads_of(data, index.header.sizes, offsets[at])
        ids, named = np.full(len(payload), -1, np.int64), _ABOUT_A_THREAD[kinds(at)] & (size >= 4)
        ids[named] = numbers_in(data, 4)[payload[named]]
        return ids

    times = computed(count, lambda at: numbers_in(data[2:], 8)[offsets[at]].astype(np.int64))
    columns = (
        Column("time_ns", Unit.TIME, times),
        _id_column(trace, "capability", Role.PROCESSOR, capabilities, spec.NO_CAPABILITY),
        _id_column(trace, "thread", Role.ACTOR, computed(count, thread_ids), -1),
        Column("event", Unit.TEXT, computed(count, kinds), partial(fields.name_of, index.header)),
        Column("details", Unit.TEXT, offsets, lambda offset: fields.describe(index.fields_at(offset))),
    )
    first, stop = 0, count
    if scope is not None:
        first = bisect_left(times, scope.start) if scope.start > trace.start else 0
        stop = bisect_left(times, scope.end) if scope.end < trace.end else count
    return _of_rows_in(scope, Table(columns, np.arange(first, stop, dtype=np.int32)), "capability", "thread")
