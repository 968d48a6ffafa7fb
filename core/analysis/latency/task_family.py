"""A task with its subtasks, and all that belongs to them."""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import distinct_in_order
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, InstantKind, Role
from glviewer.core.tables.tree import outline


class Family(NamedTuple):
    tasks: Array  # The task itself first, then each parent before its children.
    regions: Array  # This and the next two are in time order.
    logs: Array
    actors: Array  # Those that began or ended a task, or have a region or log in one.
    start: int
    end: int

    def rows(self, trace: Trace) -> Array:
        """What a timeline that is focused on the task lists."""
        return np.append(self.tasks + trace.rows_of(Role.TASK).start, self.actors).astype(np.int32)


def family_of(trace: Trace, task: int) -> Family:
    tasks, regions, instants = trace.tasks, trace.regions, trace.instants
    members = np.array([task], np.int32)
    if (tasks.parent == task).any():
        tree = outline(tasks.parent, np.arange(len(tasks.id)), np.ones(len(tasks.id), bool))
        at = int((tree.lines == task).argmax())
        members = tree.lines[at : at + 1 + tree.descendants[task]]
    belongs = np.zeros(len(tasks.id) + 1, bool)  # NO_TASK finds the last.
    belongs[members] = True
    own_regions = np.flatnonzero(belongs[regions.task])
    own_regions = own_regions[regions.start[own_regions].argsort(kind="stable")]
    logs = np.flatnonzero(belongs[instants.task] & (instants.kind == InstantKind.LOG))
    logs = logs[instants.time[logs].argsort(kind="stable")]
    rows = np.concatenate([tasks.row[members], regions.row[own_regions], instants.row[logs], tasks.end_row[members]])
    times = np.concatenate([tasks.start[members], regions.start[own_regions], instants.time[logs], tasks.end[members]])
    actors = distinct_in_order(rows[times.argsort(kind="stable")])
    return Family(members, own_regions, logs, actors[actors != NO_ROW], int(times.min()), int(times.max()))
