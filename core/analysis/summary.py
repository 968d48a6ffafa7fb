"""A trace's headline figures."""

from typing import Any

import numpy as np

from glviewer.core.base.indexing import summed
from glviewer.core.base.time_of_day import rfc3339
from glviewer.core.index.span_search import is_whole
from glviewer.core.model.trace import Regions, Tasks, Trace
from glviewer.core.model.vocabulary import InstantKind, Role


def summary(trace: Trace) -> dict[str, Any]:
    """What `glviewer summary --json` prints. Times are integer nanoseconds."""
    kinds = zip(trace.row_kinds, trace.rows_by_kind, strict=True)
    return {
        "format": trace.format,
        "version": trace.version,
        "duration_ns": trace.duration,
        "wall_start": None if trace.wall_origin is None else rfc3339(trace.wall_origin + trace.start),
        **{kind.title.lower(): len(rows) for kind, rows in kinds if kind.numbered and kind.role != Role.TASK},
        "logs": int(np.count_nonzero(trace.instants.kind == InstantKind.LOG)),
        "cpu_samples": int(np.count_nonzero(trace.instants.kind == InstantKind.SAMPLE)),
        **trace.facts,
        "tasks": _finished_by_name(trace, trace.tasks),
        "regions": _finished_by_name(trace, trace.regions),
        "warnings": [warning.text for warning in trace.warnings],
    }


def _finished_by_name(trace: Trace, table: Tasks | Regions) -> dict[str, dict[str, int]]:
    finished = is_whole(table.flags)
    names, group, counts = np.unique(table.name[finished], return_inverse=True, return_counts=True)
    totals = summed(group, (table.end - table.start)[finished], len(names))
    found = zip(map(trace.strings.__getitem__, names), counts.tolist(), totals.tolist(), strict=True)
    return {name: {"finished": count, "total_ns": total} for name, count, total in sorted(found)}
