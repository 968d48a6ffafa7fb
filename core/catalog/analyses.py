"""The analyses as tables."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from glviewer.core.analysis.latency import groups
from glviewer.core.analysis.latency.groups import FunctionGroups, NameGroups
from glviewer.core.analysis.options import PERCENTILES, Annotation, Options
from glviewer.core.analysis.profiles import flame
from glviewer.core.analysis.utilization import mutator
from glviewer.core.analysis.utilization.processors import utilization
from glviewer.core.analysis.utilization.windows import Steps
from glviewer.core.base.arrays import Array
from glviewer.core.catalog import common
from glviewer.core.index import intervals
from glviewer.core.index.actors import group_title
from glviewer.core.index.breakdown import Breakdown, breakdown, time_by_state
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category
from glviewer.core.tables import metadata, trace_columns
from glviewer.core.tables.columns import Column, Subject, Table, Unit

# Parts of running and waiting. Go's GC time is some of each.
_CATEGORIES = (Category.GC, Category.LOCK, Category.CHANNEL, Category.NETWORK, Category.SLEEP, Category.IDLE)
_RANKS = {"min": 0, "p50": 50, "p90": 90, "p99": 99, "max": 100}
_UTILIZATION_BINS = 100
_INSTANCES = {"task": common.tasks, "region": common.regions, "request": common.requests}


def _duration(name: str, values: Array, missing: Array | None = None) -> Column:
    return Column(f"{name}_ns", Unit.DURATION, values, missing=missing)


def _percent(name: str, shares: Array, digits: int = 1) -> Column:
    return Column(f"{name}_percent", Unit.COUNT, np.round(shares * 100, digits))


def _time_columns(time: Breakdown) -> list[Column]:
    activities = [_duration(activity.name.lower(), time.of_activity(activity)) for activity in trace_columns.ACTIVITIES]
    return activities + [_duration(category.name.lower(), time.of_category(category)) for category in _CATEGORIES]


def function_table(trace: Trace, found: FunctionGroups) -> Table:
    """A line's position is its group."""
    table = Table.of(
        Column("function", Unit.TEXT, found.name, partial(group_title, trace), link=Subject.FUNCTION),
        Column("count", Unit.COUNT, found.count),
        _duration("total", found.time.total()),
        *_time_columns(found.time),
    )
    return table.about(Subject.FUNCTION, found.name).sorted_by("running", descending=True)


def member_table(trace: Trace, scope: Scope, rows: Array) -> tuple[Table, Breakdown]:
    """Some actors, each with its own time."""
    time = breakdown(trace, scope, intervals.of_rows(trace, rows), np.arange(len(rows)), len(rows))
    table = Table.of(
        trace_columns.row_column(trace, "row", rows), _duration("total", time.total()), *_time_columns(time)
    )
    return table.about(Subject.ROW, rows).sorted_by("total", descending=True), time


def state_table(trace: Trace, scope: Scope, rows: Array) -> Table:
    """Some actors' time in each state. A line's position is its state."""
    time = time_by_state(trace, scope, intervals.of_rows(trace, rows))
    table = Table.of(
        trace_columns.state_column(trace, np.arange(len(time))),
        _duration("total", time),
        _percent("share", time / max(int(time.sum()), 1)),
    )
    if len(rows) > 1:
        table = table.with_columns(_duration("each", time // len(rows)))
    return table.keeping(time > 0).sorted_by("total", descending=True)


def name_table(trace: Trace, found: NameGroups) -> Table:
    """A line's position is its group."""
    table = Table.of(
        trace_columns.text_column(trace, "name", found.name),
        Column("count", Unit.COUNT, found.count),
        Column("finished", Unit.COUNT, found.finished),
        _duration("total", found.total),
        _duration("mean", found.total // np.maximum(found.count, 1)),
        *(_duration(name, found.percentile(percent)) for name, percent in _RANKS.items()),
        *_time_columns(found.time),
    )
    return table.sorted_by("total", descending=True)


def instance_table(
    trace: Trace, annotation: Annotation, instances: Array, mappings: Sequence[metadata.Mapping] = ()
) -> tuple[Table, Breakdown]:
    """Some tasks or regions, each with its own time, the longest first."""
    covered = groups.intervals_of(trace, annotation, instances)
    time = breakdown(trace, Scope.whole(trace), covered, np.arange(len(instances)), len(instances))
    listed = metadata.with_metadata(trace, _INSTANCES[annotation](trace), mappings)
    columns = [column.taken(instances) for column in listed.columns if column.name != "name"]
    latency = "latency_ns" if annotation == "request" else "duration_ns"
    columns.sort(key=lambda column: column.name != latency)
    table = Table.of(*columns, *_time_columns(time)).about(Subject[annotation.upper()], instances)
    return table.sorted_by(latency, descending=True), time


def curve_table(curve: mutator.Curve) -> Table:
    spread = () if curve.percentiles is None else zip(PERCENTILES, curve.percentiles, strict=True)
    percentiles = (_percent(f"p{percentile:g}".replace(".", ""), shares, 3) for percentile, shares in spread)
    return Table.of(_duration("window", curve.window), _percent("minimum", curve.minimum, 3), *percentiles)


def window_table(series: list[Steps], window: int, count: int = 10) -> Table:
    worst = mutator.worst_windows(series, window, count)
    return Table.of(
        Column("start_ns", Unit.TIME, np.array([each.start for each in worst], np.int64)),
        Column("end_ns", Unit.TIME, np.array([each.end for each in worst], np.int64)),
        _percent("utilization", np.array([each.utilization for each in worst]), 3),
    )


def hot_function_table(trace: Trace, stacks: flame.NamedStacks) -> Table:
    """A profile's functions: the time in each itself, and with what it calls."""
    own, total = flame.by_function(stacks)
    strings = {trace.strings[string]: string for string in np.unique(trace.frames.function).tolist()}
    targets = np.array([strings.get(name, 0) for name in stacks.names], np.int32)
    function = Column("function", Unit.TEXT, np.arange(len(own)), stacks.names.__getitem__)
    table = Table.of(
        _duration("self", own),
        _duration("total", total),
        _percent("total", total / max(int(stacks.weight.sum()), 1)),
        replace(function, link=Subject.FUNCTION, targets=targets),
    )
    return table.keeping(total > 0).sorted_by("total", descending=True)


def functions(trace: Trace, scope: Scope | None = None) -> Table:
    return function_table(trace, groups.by_function(trace, scope or Scope.whole(trace)))


def names(annotation: Annotation, trace: Trace, scope: Scope | None = None) -> Table:
    return name_table(trace, groups.by_name(trace, scope or Scope.whole(trace), annotation))


def latencies(annotation: Annotation, trace: Trace, scope: Scope | None = None) -> Table:
    """The histograms of all names. They share their bins, of which the empty ones are left out."""
    found = groups.by_name(trace, scope or Scope.whole(trace), annotation)
    durations = found.durations
    edges = groups.histogram(np.array([durations.min(), durations.max()]) if len(durations) else durations).edges
    keys = np.repeat(np.arange(len(found.name)), found.count) * len(edges)
    keys, counts = np.unique(keys + np.searchsorted(edges, durations, "right") - 1, return_counts=True)
    group, first_edge = np.divmod(keys, len(edges))
    return Table.of(
        trace_columns.text_column(trace, "name", found.name[group]),
        _duration("from", edges[first_edge]),
        _duration("to", edges[first_edge + 1]),
        Column("count", Unit.COUNT, counts),
    )


def mmu(trace: Trace, scope: Scope | None = None) -> Table:
    series = mutator.utilization(trace, scope or Scope.whole(trace), Options())
    return curve_table(mutator.curve(series, mutator.default_windows(series), percentiles=True))


def processor_use(trace: Trace, scope: Scope | None = None) -> Table:
    found = utilization(trace, scope or Scope.whole(trace), _UTILIZATION_BINS)
    rows = np.arange(found.rows.start, found.rows.stop, dtype=np.int32)
    return Table.of(
        trace_columns.row_column(trace, "row", np.repeat(rows, len(found.edges) - 1)),
        Column("start_ns", Unit.TIME, np.tile(found.edges[:-1], len(rows))),
        _duration("duration", np.tile(np.diff(found.edges), len(rows))),
        _duration("program", found.program.ravel()),
        _duration("gc", found.collector.ravel()),
        _percent("busy", found.share(found.busy).ravel()),
    )


TABLES: dict[str, Callable[..., Table]] = {
    "functions": functions,
    "task-names": partial(names, "task"),
    "region-names": partial(names, "region"),
    "request-names": partial(names, "request"),
    "task-latencies": partial(latencies, "task"),
    "region-latencies": partial(latencies, "region"),
    "request-latencies": partial(latencies, "request"),
    "mmu": mmu,
    "utilization": processor_use,
}
