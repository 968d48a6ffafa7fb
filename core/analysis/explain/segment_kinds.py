"""Sorts the segments of a critical path into kinds that the same words describe. A long path has few kinds."""

from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.analysis.explain.critical_path import CriticalPath
from glviewer.core.analysis.explain.wake_walk import NO_SPAN, STEP
from glviewer.core.base.arrays import Array, Int32, Int64, UInt8, record_type
from glviewer.core.base.jit import helper, kernel
from glviewer.core.base.parallel import in_parallel
from glviewer.core.index.pauses import starters, world_stops
from glviewer.core.model.id_table import IdTable, new_id_table, number_of, with_room_for_ids
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, WOKEN, Activity, Category

# For running, `before` and `stack` are where it began and ended, and `wakes` is whether it ended by waking another.
KIND = record_type(time="i8", count="i8", most="i8", longest="i4", before="i4", stack="i4", wakes="?")
# What tells kinds apart. `marks` packs the category, the state, _WAKES, the row's name and the subject's own wait.
_TRAITS = record_type(marks="i8", before="i4", stack="i4")
_WAKES = 1 << 16
_SCATTER = 0x1E3779B97F4A7C15
_WORTH_TWO_CORES = 20_000  # segments


class _Columns(NamedTuple):
    start: Int64  # the columns of Trace.spans
    state: UInt8
    flags: UInt8
    stack: Int32
    category: UInt8  # by state
    activity: UInt8
    row_name: Int32


def sort_into_kinds(trace: Trace, path: CriticalPath, outer_stack: int) -> tuple[Array, Array]:
    """The KINDs, and each segment's.

    `outer_stack`, unless 0, is where the subject began: what its actor did outside it says nothing about it.
    """
    spans, count, traits = trace.spans, len(path), np.empty(len(path), _TRAITS)
    by_state = trace.category_of_state, trace.activity_of_state
    columns = _Columns(spans.start, spans.state, spans.flags, spans.stack, *by_state, trace.rows.name)
    find = partial(_find_traits, columns, path.steps, path.end, outer_stack, traits)
    if count < _WORTH_TWO_CORES:
        find(0, count)
    else:
        in_parallel(partial(find, 0, count // 2), partial(find, count // 2, count))
    _tell_pauses_apart(trace, path, traits)
    table, kinds, kind_of_segment = (
        with_room_for_ids(new_id_table(), count),
        np.zeros(count, KIND),
        np.empty(count, int),
    )
    _count(traits, path.steps, path.end, table, kinds, kind_of_segment)
    return kinds[: table.used[0]], kind_of_segment


def _tell_pauses_apart(trace: Trace, path: CriticalPath, traits: Array) -> None:
    """By their reason and by who started them. `before` is free for that, as nothing is running."""
    segments, world = np.flatnonzero(path.category == Category.STOP_THE_WORLD), trace.derived(world_stops)
    pause = world.at(path.start[segments])
    segments, stops = segments[pause >= 0], world.spans[pause[pause >= 0]]
    starter = starters(trace, stops)
    name = np.where(starter == NO_ROW, 0, trace.rows.name[starter]).astype(np.int64)
    reasons = name << 9 | trace.spans.state[stops].astype(np.int64) << 1 | (starter == path.row[segments])
    traits["before"][segments] = 1 + np.unique(reasons, return_inverse=True)[1]


@kernel
def _find_traits(
    spans: _Columns,
    steps: Annotated[Array, STEP],
    end: Int64,
    outer_stack: int,
    traits: Annotated[Array, _TRAITS],
    first: int,
    stop: int,
) -> None:
    for at in range(first, stop):
        step = steps[at]
        span, origin = step["span"], step["origin"]
        stack, before, wakes, name, state = 0, 0, False, 0, 0
        if span != NO_SPAN:
            stack, state = _own_stack(spans, span), spans.state[span]
        if spans.category[state] == Category.RUNNING:
            wakes = step["wake"] != NO_SPAN and spans.start[step["wake"]] <= spans.start[span + 1]
            stack, name = spans.stack[step["wake"] if wakes else span + 1], spans.row_name[step["row"]]
            before = _own_stack(spans, span - 1) if span else 0
            if outer_stack and origin == NO_SPAN and step["row"] == steps[-1]["row"]:
                before = outer_stack if spans.start[span] < steps[0]["start"] else before
                stack = outer_stack if spans.start[span + 1] > end[-1] else stack
        marks = step["category"] | state << 8 | wakes * _WAKES
        if origin != NO_SPAN and origin != span:
            marks |= spans.state[origin] << 24 | spans.stack[origin] << 32
            if not spans.stack[origin]:  # With no call site to name, the words name the actor.
                name = spans.row_name[step["row"]]
        traits[at]["marks"], traits[at]["before"], traits[at]["stack"] = marks ^ name * _SCATTER << 17, before, stack


@helper
def _own_stack(spans: _Columns, span: int) -> int:
    """An actor that was just woken, or came back from a system call, is still where it was before."""
    resumed = spans.activity[spans.state[span]] == Activity.RUNNABLE and span > 0
    return spans.stack[span - 1 if resumed and (spans.flags[span] & WOKEN or not spans.stack[span]) else span]


@kernel
def _count(
    traits: Annotated[Array, _TRAITS],
    steps: Annotated[Array, STEP],
    end: Int64,
    table: IdTable,
    kinds: Annotated[Array, KIND],
    kind_of_step: Int64,
) -> None:
    for at in range(len(traits)):
        marks, before, stack = traits[at]["marks"], traits[at]["before"], traits[at]["stack"]
        # The table places a key by its lowest bits, so those must depend on all the others.
        scattered = (marks + before) * _SCATTER >> 32 & 0x7FFFFFFF
        kind_of_step[at] = number_of(table, marks, before << 32 | stack ^ scattered)
        kind, time = kinds[kind_of_step[at]], end[at] - steps[at]["start"]
        kind["time"] += time
        kind["count"] += 1
        if time > kind["most"]:
            kind["most"], kind["longest"] = time, at
            kind["before"], kind["stack"], kind["wakes"] = before, stack, marks & _WAKES != 0
