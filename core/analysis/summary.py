"""A trace's headline figures."""

from typing import Any

import numpy as np

from glviewer.core.analysis.availability import has_rts_figures, not_logged
from glviewer.core.base.indexing import summed
from glviewer.core.base.time_of_day import rfc3339
from glviewer.core.index.span_search import is_whole
from glviewer.core.model.trace import Regions, Tasks, Trace
from glviewer.core.model.vocabulary import InstantKind, Role

_FROM_EVENTS = ("gc_cycles", "gc_elapsed_ns", "gc_sync_ns", "mutator_ns", "gc_ns", "idle_ns")


def summary(trace: Trace) -> dict[str, Any]:
    """What `glviewer summary --json` prints. Times are integer nanoseconds."""
    markers = int(np.count_nonzero(trace.instants.kind == InstantKind.MARKER))
    kinds = zip(trace.row_kinds, trace.rows_by_kind, strict=True)
    return {
        "format": trace.format,
        "version": trace.version,
        "duration_ns": trace.duration,
        "wall_start": None if trace.wall_origin is None else rfc3339(trace.wall_origin + trace.start),
        **{kind.title.lower(): len(rows) for kind, rows in kinds if kind.numbered and kind.role != Role.TASK},
        **_gomaxprocs(trace),
        "logs": int(np.count_nonzero(trace.instants.kind == InstantKind.LOG)),
        **({"markers": markers} if markers else {}),
        "cpu_samples": int(np.count_nonzero(trace.instants.kind == InstantKind.SAMPLE)),
        **trace.facts,
        **_of_the_runtime(trace),
        "tasks": _finished_by_name(trace, trace.tasks),
        "regions": _finished_by_name(trace, trace.regions),
        "warnings": [warning.text for warning in trace.warnings],
    }


def _gomaxprocs(trace: Trace) -> dict[str, int]:
    """Its last value. A processor that never ran has no row, so the rows do not tell it."""
    counter = next((each for each in trace.counters if each.name == "GOMAXPROCS" and len(each.value)), None)
    return {"gomaxprocs": int(counter.value[-1])} if counter else {}


def _of_the_runtime(trace: Trace) -> dict[str, Any]:
    if not has_rts_figures(trace):
        return {}
    from glviewer.core.analysis.rts.figures import rts_figures

    unknown = {name: None for name in _FROM_EVENTS if name not in trace.facts}
    return unknown | rts_figures(trace, trace.start, trace.end) | {"not_logged": not_logged(trace)}


def _finished_by_name(trace: Trace, table: Tasks | Regions) -> dict[str, dict[str, int]]:
    finished = is_whole(table.flags)
    names, group, counts = np.unique(table.name[finished], return_inverse=True, return_counts=True)
    totals = summed(group, (table.end - table.start)[finished], len(names))
    found = zip(map(trace.strings.__getitem__, names), counts.tolist(), totals.tolist(), strict=True)
    return {name: {"finished": count, "total_ns": total} for name, count, total in sorted(found)}
