"""Chooses what to replay: what sets the program off, and what is measured."""

import numpy as np

from glviewer.core.analysis.account.diagnosis import diagnosis_of, whole_job
from glviewer.core.analysis.account.workload import Lives, Workload, cell_of, ending_rows, workload_of
from glviewer.core.analysis.explain.subjects import instances_named
from glviewer.core.analysis.replay import targets
from glviewer.core.analysis.replay.jobs import Group
from glviewer.core.analysis.replay.replaying import Replay, Supposed
from glviewer.core.analysis.replay.runs import at_work
from glviewer.core.analysis.replay.script import WORK
from glviewer.core.analysis.replay.targets import CannotTell
from glviewer.core.base.arrays import Array
from glviewer.core.graph.queues import work_tables
from glviewer.core.index.requests import Requests, arrivals_of, may_have_requests
from glviewer.core.index.span_search import is_whole
from glviewer.core.model.trace import Regions, Tasks, Trace
from glviewer.core.model.vocabulary import CUT_END, NO_ROW

_REPLAYS_KEPT = 4


def workloads_of(trace: Trace, name: str | None, with_run: bool) -> tuple[Workload | None, Workload | None]:
    """The pieces of work, and the run. A batch job that has tasks is both."""
    diagnosis = diagnosis_of(trace) if trace.duration else None
    work = diagnosis.workload if diagnosis and not diagnosis.workload.is_run else None
    if diagnosis and not work:
        run: Workload | None = diagnosis.workload
    else:
        run = whole_job(trace) if work and with_run and _is_no_server(trace, work) else None
    if name is not None:
        named = instances_named(trace, name)
        work = workload_of(trace, named.table, [cell_of(named.table, named.name, named.indices)])
    return work, run


def _is_no_server(trace: Trace, work: Workload) -> bool:
    """A load generator in the same process waits for the server through a socket, which a replay cannot follow."""
    return isinstance(work.table, Tasks | Lives) and not may_have_requests(trace)


def replay_of(trace: Trace, workload: Workload, changes: Supposed, name: str | None, most_spans: int) -> Replay:
    named = [group for group, _ in changes.workers]
    groups = targets.groups_with(trace, named)
    key = workload.is_run, name, most_spans, frozenset(each.rows.tobytes() for each in groups)
    kept = trace.derived(_replays)
    if (replay := kept.get(key)) is None:
        if workload.table is None:
            arriving = np.zeros(0, WORK)
            measured = at_work(trace, workload)
        else:
            measured = _work(trace, workload.table, workload.indices)
            arriving = _arriving(trace, groups)
            measured = _finished(measured)
        replay = kept[key] = Replay(trace, arriving, measured, groups, most_spans, workload.is_run)
        for old in list(kept)[:-_REPLAYS_KEPT]:
            kept.pop(old, None)
    if not replay.scripts:
        raise CannotTell("The trace does not show where the work goes from its start to its end.")
    return replay


def _replays(_: Trace) -> dict[object, Replay]:
    return {}


def _work(trace: Trace, table: Tasks | Regions, indices: Array) -> Array:
    work = np.zeros(len(indices), WORK)
    work["start"] = arrivals_of(table)[indices]
    work["end"] = table.end[indices]
    work["row"] = table.row[indices]
    work["end_row"] = ending_rows(trace, table)[indices]
    work["name"] = table.name[indices]
    work["flags"] = table.flags[indices]
    work["row"] = np.where(work["row"] == NO_ROW, work["end_row"], work["row"])
    return work


def _finished(work: Array) -> Array:
    time = work["end"] - work["start"]
    is_cut = work["flags"] & CUT_END != 0
    if not is_whole(work["flags"]).any() or 2 * time[is_cut].sum() > time.sum():
        raise CannotTell(
            "Most of the time is in work that had not finished, so the rest of it is unknown. Record for longer."
        )
    return work[is_whole(work["flags"])]


def _arriving(trace: Trace, groups: list[Group]) -> Array:
    """What sets the program off: its requests, or else its own pieces of work unless workers begin them."""
    diagnosis = diagnosis_of(trace)
    requests = work_tables(trace)[-1]
    served = (
        _work(trace, requests, np.flatnonzero(~requests.is_stream))
        if isinstance(requests, Requests)
        else np.zeros(0, WORK)
    )
    if diagnosis is None or diagnosis.workload.table is None:
        return served[:0]
    own = _work(trace, diagnosis.workload.table, diagnosis.workload.indices)
    if 2 * len(served) >= len(own):
        return served
    on_workers = np.isin(own["row"], np.concatenate([own["row"][:0], *(group.rows for group in groups)]))
    return own[: 0 if on_workers.mean() > 0.5 else None]
