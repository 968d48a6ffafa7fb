"""The tables of what GHC's runtime reports about itself."""

import numpy as np

from glviewer.core.analysis.rts import collections as collected
from glviewer.core.analysis.rts.census import HeapProfile, heap_profile
from glviewer.core.analysis.rts.sparks import FATES, spark_readings
from glviewer.core.base.arrays import Array
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.tables.columns import Column, Subject, Table, Unit
from glviewer.core.tables.trace_columns import row_column


def _within(table: Table, time: Array, scope: Scope | None) -> Table:
    return table if scope is None else table.keeping((time >= scope.start) & (time <= scope.end))


def collections(trace: Trace, scope: Scope | None = None) -> Table:
    found = collected.collections(trace)

    def logged(name: str, unit: Unit, values: Array) -> Column:
        return Column(name, unit, values, missing=values == collected.MISSING)

    table = Table.of(
        logged("generation", Unit.ID, found.generation),
        Column("start_ns", Unit.TIME, found.start),
        Column("duration_ns", Unit.DURATION, found.duration),
        Column("sync_ns", Unit.DURATION, found.sync),
        logged("copied_bytes", Unit.BYTES, found.copied),
        logged("live_bytes", Unit.BYTES, found.live),
        logged("heap_bytes", Unit.BYTES, found.heap),
        logged("threads", Unit.COUNT, found.threads),
        row_column(trace, "started_by", found.started_by),
        row_column(trace, "last_to_stop", found.last_to_stop),
    )
    return _within(table.about(Subject.SPAN, found.span), found.start, scope)


def _band_column(profile: HeapProfile, field: str, bands: Array) -> Column:
    return Column(field, Unit.TEXT, bands, lambda band: getattr(profile.bands[band], field))


def census(trace: Trace, scope: Scope | None = None) -> Table:
    profile = heap_profile(trace)
    time = profile.time[profile.census]
    table = Table.of(
        Column("time_ns", Unit.TIME, time),
        _band_column(profile, "label", profile.band),
        Column("bytes", Unit.BYTES, profile.size),
        _band_column(profile, "source", profile.band),
    )
    return _within(table, time, scope)


def bands(trace: Trace, scope: Scope | None = None) -> Table:
    """A line's position is its band."""
    profile, scope = heap_profile(trace), scope or Scope.whole(trace)
    trends, each = profile.trends(profile.censuses_between(scope.start, scope.end)), np.arange(len(profile.bands))
    table = Table.of(
        _band_column(profile, "label", each),
        *(Column(f"{name}_bytes", Unit.BYTES, values) for name, values in trends._asdict().items()),
        _band_column(profile, "source", each),
        _band_column(profile, "details", each),
    )
    return (
        table.keeping(trends.peak > 0)
        .sorted_by("peak_bytes", descending=True)
        .sorted_by("growth_bytes", descending=True)
    )


def sparks(trace: Trace, scope: Scope | None = None) -> Table:
    found = spark_readings(trace)
    table = Table.of(
        Column("time_ns", Unit.TIME, found.time),
        Column("capability", Unit.ID, found.capability),
        *(Column(name, Unit.COUNT, found.counts[name]) for name in ("created", *FATES, "remaining")),
    )
    return _within(table, found.time, scope)


def spark_fates(trace: Trace, scope: Scope | None = None) -> Table:
    found, scope = spark_readings(trace), scope or Scope.whole(trace)
    rows = np.array([trace.find_row(f"cap{number}") for number in found.capabilities], np.int32)
    counts = (Column(name, Unit.COUNT, values) for name, values in found.fates(scope.start, scope.end).items())
    return Table.of(row_column(trace, "row", rows), *counts)
