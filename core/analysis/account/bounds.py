"""Groups an account's entries into bounds: one for each resource, call site or part of the runtime that limits."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.account.culprits import Culprit, calling_stacks, culprit_of
from glviewer.core.analysis.account.limits import QUEUES, Limit, all_marks, limits_of
from glviewer.core.analysis.account.workload import Workload
from glviewer.core.base.arrays import Array
from glviewer.core.graph.queues import NO_RESOURCE, split_by
from glviewer.core.graph.resources import Resource, resources_of
from glviewer.core.graph.workers import is_stage
from glviewer.core.index.marks import has
from glviewer.core.index.user_code import functions_of, telling_sites
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace

_AT_A_SITE = (Limit.SYSCALL, Limit.PEER, Limit.SLEEP, Limit.STUCK, Limit.IDLE)
_BEHIND_A_RUN = (Limit.PROCESSORS, Limit.SYNC, Limit.PAUSE)
_NEGLIGIBLE = 0.005  # of every cell. Such bounds are told together, by their limit alone.


@dataclass(frozen=True, eq=False)
class Bound:
    limit: Limit
    entries: Array  # the longest first
    resource: Resource | None = None
    culprit: Culprit | None = None  # None if it stands for many small ones
    is_stage: bool = False  # The workers are a stage of a pipeline.

    @property
    def time(self) -> int:
        return int(self.entries["time"].sum())


def bounds_of(trace: Trace, entries: Array, workload: Workload) -> list[Bound]:
    """The largest first. Each entry is in one."""
    entries = entries[np.argsort(-entries["time"], kind="stable")]
    limits = limits_of(trace, entries, workload)
    keys = np.select(
        [np.isin(limits, QUEUES), np.isin(limits, _AT_A_SITE), np.isin(limits, _BEHIND_A_RUN)],
        [entries["resource"], _site_keys(trace, entries), entries["run_name"]],
    )
    _, group = np.unique(limits.astype(np.int64) << 40 | keys + 1, return_inverse=True)
    shares = entries["time"] / np.array([max(cell.total, 1) for cell in workload.cells])[entries["cell"]]
    is_named = np.bincount(group, shares)[group] >= _NEGLIGIBLE
    found = []
    for members in split_by(np.arange(len(entries)), np.where(is_named, group, -1 - limits)):
        limit = Limit(limits[members[0]])
        own = entries[members]
        found.append(_named(trace, limit, own, workload.is_run) if is_named[members[0]] else Bound(limit, own))
    return sorted(found, key=lambda bound: -bound.time)


def _site_keys(trace: Trace, entries: Array) -> Array:
    functions = functions_of(trace, telling_sites(trace)[calling_stacks(trace, entries)])
    marks = all_marks(trace, entries)
    flavour = has(marks, Mark.DNS) + 2 * has(marks, Mark.CHILD)
    return np.where(functions, functions, entries["name"]).astype(np.int64) << 2 | flavour


def _named(trace: Trace, limit: Limit, entries: Array, of_a_run: bool) -> Bound:
    number = entries["resource"][0] if limit in QUEUES else NO_RESOURCE
    resource = None if number == NO_RESOURCE else resources_of(trace).all[number]
    in_pipeline = of_a_run and limit == Limit.WORKERS and resource is not None
    stage = (
        in_pipeline and resource is not None and is_stage(trace, resource.workers, resource.size, len(resource.waits))
    )
    return Bound(limit, entries, resource, culprit_of(trace, limit, entries, resource), stage)
