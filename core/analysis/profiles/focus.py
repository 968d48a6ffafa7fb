"""Whose time a profile covers, by names that a user can type."""

import numpy as np

from glviewer.core.analysis.latency import groups
from glviewer.core.analysis.options import Annotation, Focus
from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.index import intervals
from glviewer.core.index.actors import actor_noun, pools_of
from glviewer.core.index.intervals import Intervals
from glviewer.core.index.names import full_name
from glviewer.core.index.requests import arrivals_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role


def _named(trace: Trace, strings: Array, name: str, are_functions: bool) -> Array:
    """The positions at which `strings` has the one that is printed as `name`."""
    known = {trace.strings[string]: string for string in np.flatnonzero(np.bincount(strings)).tolist()}
    full = full_name(name, known, are_functions)
    return np.flatnonzero(strings == known[full]) if full is not None else np.zeros(0, np.int64)


def lasting(trace: Trace, annotation: Annotation, instances: Array, shortest: int, longest: int | None) -> Array:
    if not shortest and longest is None:
        return instances
    table = groups.annotations(trace, annotation)
    durations = table.end[instances] - arrivals_of(table)[instances]
    kept = durations >= shortest
    return instances[kept if longest is None else kept & (durations < longest)]


def chosen(trace: Trace, focus: Focus) -> Array:
    """The rows, regions or tasks that have the name. It calls no kernel, so it can check a command at once."""
    noun = actor_noun(trace)
    if focus.chosen:
        return np.array(focus.chosen)
    if focus.by == "row":
        row = trace.find_row(focus.name)
        if row not in trace.rows_of(Role.ACTOR) and row not in trace.rows_of(Role.TASK):
            raise TraceError(f"This trace has no {noun} or task {focus.name!r}.")
        return np.array([row])
    if focus.by == "function":
        rows = intervals.actor_rows(trace)
        pools = pools_of(trace)
        pool = next((string for string, title in pools.titles.items() if title == focus.name), None)
        rows = rows[
            _named(trace, trace.rows.name[rows], focus.name, True) if pool is None else pools.of_row[rows] == pool
        ]
        if not len(rows):
            raise TraceError(f"No {noun} starts in {focus.name!r}. The table `functions` lists those that exist.")
        return rows
    instances = _named(trace, groups.annotations(trace, focus.by).name, focus.name, focus.by == "request")
    if not len(instances):
        raise TraceError(f"No {focus.by} is named {focus.name!r}. The table `{focus.by}-names` lists those that exist.")
    return instances


def intervals_of(trace: Trace, focus: Focus) -> Intervals:
    found = chosen(trace, focus)
    tasks = trace.rows_of(Role.TASK)
    if focus.by != "row" and focus.by != "function":
        return groups.intervals_of(trace, focus.by, lasting(trace, focus.by, found, focus.shortest, focus.longest))
    return intervals.of_tasks(trace, found - tasks.start) if int(found[0]) in tasks else intervals.of_rows(trace, found)
