"""Makes the profile that the user chose: of which kind, and of whose time."""

import numpy as np

from glviewer.core.analysis.account.diagnosis import diagnosis_of
from glviewer.core.analysis.account.paths import account_of
from glviewer.core.analysis.account.workload import Lives, Workload, cell_of, ending_rows, run_of, workload_of
from glviewer.core.analysis.explain.overview import at_percentile, instances_for
from glviewer.core.analysis.explain.subjects import noun_of
from glviewer.core.analysis.latency.groups import annotations, in_scope
from glviewer.core.analysis.options import KINDS, Focus
from glviewer.core.analysis.profiles import focus as focusing
from glviewer.core.analysis.profiles.critical import critical_profile
from glviewer.core.analysis.profiles.stack_times import Profile, profile
from glviewer.core.base.errors import TraceError
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Role


def chosen_profile(
    trace: Trace, scope: Scope, kind: str, focus: Focus | None = None, all_waits: bool = False
) -> Profile:
    if kind not in KINDS:
        raise TraceError(f"There is no profile {kind!r}. Choose from: {', '.join(KINDS)}.")
    if kind != "critical":
        return profile(trace, scope, kind, focusing.intervals_of(trace, focus) if focus else None, all_waits=all_waits)
    return critical_profile(trace, account_of(trace, _within(trace, scope, _workload(trace, focus))))


def asked_profile(
    trace: Trace,
    scope: Scope,
    kind: str,
    focus: Focus | None,
    all_waits: bool,
    name: str | None,
    percentile: float | None,
) -> Profile:
    """With a name or a percentile, the critical paths of those instances."""
    if name is None and percentile is None:
        return chosen_profile(trace, scope, kind, focus, all_waits)
    if kind != "critical" or focus:
        raise TraceError("A name and a percentile choose among critical paths, and go with no other profile or choice.")
    instances = instances_for(trace, name)
    workload = workload_of(trace, instances.table, [cell_of(instances.table, "", at_percentile(instances, percentile))])
    return critical_profile(trace, account_of(trace, _within(trace, scope, workload)))


def _workload(trace: Trace, focus: Focus | None) -> Workload:
    if focus is None:
        diagnosis = diagnosis_of(trace)
        return diagnosis.workload if diagnosis else run_of(trace, np.zeros(0, np.int32))
    found = focusing.chosen(trace, focus)
    tasks = trace.rows_of(Role.TASK)
    if focus.by != "row" and focus.by != "function":
        table = annotations(trace, focus.by)
        found = focusing.lasting(trace, focus.by, found, focus.shortest, focus.longest)
    elif int(found[0]) in tasks:
        table = trace.tasks
        found = found - tasks.start
    else:
        return run_of(trace, found)
    return workload_of(trace, table, [cell_of(table, "", found[ending_rows(trace, table)[found] != NO_ROW])])


def _within(trace: Trace, scope: Scope, workload: Workload) -> Workload:
    """A scope chooses among instances, and cuts a run."""
    table, indices = workload.table, workload.indices
    if table is None or isinstance(table, Lives):
        rows = workload.intervals["row"]
        return run_of(
            trace, rows if scope.rows is None else np.flatnonzero(scope.rows[: trace.rows_of(Role.ACTOR).stop]), scope
        )
    return workload_of(trace, table, [cell_of(table, "", indices[in_scope(trace, scope, noun_of(table))[indices]])])
