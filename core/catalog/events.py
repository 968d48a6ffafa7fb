"""Everything that happens in a trace, in time order. It is read off the model, so a saved or cut trace has it too."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, offsets_of
from glviewer.core.index import scoping
from glviewer.core.index.overlaps import region_spans
from glviewer.core.index.span_search import owners_of
from glviewer.core.model.scope import Scope
from glviewer.core.model.stack_labels import user_functions
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, GAP, NO_ROW, NO_TASK, WOKEN, InstantKind, Role
from glviewer.core.tables import trace_columns
from glviewer.core.tables.columns import Column, Subject, Table, Unit, computed
from glviewer.core.tables.time_order import in_time_order

_EVENTS = ("state", "end", "region begin", "region end", "task begin", "task end", "log", "sample", "marker", "detail")
_STATE, _END, _REGION_BEGIN, _REGION_END, _TASK_BEGIN, _TASK_END, _FIRST_INSTANT = range(7)

Values = Callable[[Array], Array] | Array | int


class _Part(NamedTuple):
    """Events from one of the model's tables. Each value is for all of its elements; `kept` says which are listed.

    Positions in the table of events count through the elements of all parts, which is also the order at equal times.
    """

    kept: Array
    time: Array
    event: Values
    row: Values
    name: Values  # a string, or below zero a state
    stack: Values = 0
    task: Values = NO_TASK
    message: Values = 0
    by: Values = NO_ROW
    processor: Values = NO_ROW


def events(trace: Trace, scope: Scope | None = None) -> Table:
    scope = scope or Scope.whole(trace)
    parts = _parts(trace, scope)
    firsts = offsets_of(np.array([len(part.time) for part in parts]), np.int64)

    def values(name: str, convert: Callable[[Array], Array] = np.asarray) -> Array:
        def compute(at: Array) -> Array:
            found = np.empty(len(at), np.int64)
            for part, first, stop in zip(parts, firsts, firsts[1:], strict=False):
                inside, source = (at >= first) & (at < stop), getattr(part, name)
                own = at[inside] - first
                found[inside] = source if isinstance(source, int) else source(own) if callable(source) else source[own]
            return convert(found)

        return computed(int(firsts[-1]), compute)

    def name_of(value: int) -> str:
        return trace.strings[value] if value >= 0 else trace.states[-value].name

    task_ids, no_task = values("task", np.append(trace.tasks.id, 0).take), values("task", lambda task: task == NO_TASK)
    columns = (
        Column("time_ns", Unit.TIME, values("time")),
        trace_columns.row_column(trace, "row", values("row")),
        Column("event", Unit.TEXT, values("event"), _EVENTS.__getitem__),
        Column("name", Unit.TEXT, values("name"), name_of),
        trace_columns.row_column(trace, "processor", values("processor")),
        trace_columns.row_column(trace, "by", values("by")),
        Column("task", Unit.ID, task_ids, missing=no_task, link=Subject.TASK, targets=values("task")),
        trace_columns.text_column(trace, "message", values("message")),
        trace_columns.function_column(trace, "site", values("stack", user_functions(trace).take)),
    )
    return Table(columns, in_time_order([(part.time, part.kept) for part in parts], scope.start, scope.end))


def _parts(trace: Trace, scope: Scope) -> list[_Part]:
    spans, regions, tasks, instants = trace.spans, trace.regions, trace.tasks, trace.instants
    in_regions, in_tasks = scoping.regions_in(trace, scope), scoping.tasks_in(trace, scope)
    states = _Part(
        _changes_of_state(trace, scope),
        spans.start.as_array(),
        lambda at: np.where(spans.state[at] == GAP, _END, _STATE),
        lambda at: owners_of(trace, at),
        lambda at: -spans.state[at].astype(np.int64),
        spans.stack.take,
        by=lambda at: np.where(spans.flags[at] & WOKEN, spans.link[at], NO_ROW),
        processor=lambda at: scoping.processors(trace, at),
    )
    region = _Part(in_regions, regions.start, _REGION_BEGIN, regions.row, regions.name, regions.stack, regions.task)
    task = _Part(in_tasks, tasks.start, _TASK_BEGIN, tasks.row, tasks.name, tasks.stack, task=lambda at: at)
    instant = _Part(
        scoping.instants_in(trace, scope) & (instants.kind != InstantKind.DETAIL),
        instants.time,
        lambda at: instants.kind[at] + _FIRST_INSTANT,
        *(instants.row, instants.name, instants.stack, instants.task, instants.text),
    )
    return [
        states,
        task._replace(kept=in_tasks & (tasks.flags & CUT_START == 0)),
        region._replace(kept=in_regions & (regions.flags & CUT_START == 0)),
        instant,
        region._replace(kept=in_regions & (regions.flags & CUT_END == 0), time=regions.end, event=_REGION_END, stack=0),
        task._replace(
            kept=in_tasks & (tasks.flags & CUT_END == 0), time=tasks.end, event=_TASK_END, row=tasks.end_row, stack=0
        ),
    ]


def _changes_of_state(trace: Trace, scope: Scope) -> Array:
    """The spans of states, and the gaps that end one."""
    spans, rows = trace.spans, trace.rows
    wanted = np.ones(len(rows.id), bool) if scope.rows is None else scope.rows.copy()
    task_rows = trace.rows_of(Role.TASK)
    wanted[task_rows.start : task_rows.stop] = False
    kept, of_regions = scoping.of_kinds(trace, spans.kinds["state"] != GAP, scope.spans), region_spans(trace)
    kept[of_regions] = False
    for part in spans.parts():
        kept[part] &= scoping.spread(trace, wanted, part)
    for part in reversed(list(spans.parts(range(1, len(spans))))):  # A gap that is kept must not keep the next.
        before = slice(part.start - 1, part.stop - 1)
        kept[part] |= kept[before] & (spans.state[part] == GAP) & (spans.flags[before] & CUT_END == 0)
    return kept
