"""What a program's user waits for, where the trace shows it: tasks or requests."""

from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.explain.subjects import Subject, finished, noun_of, of_instance, of_request
from glviewer.core.base.arrays import Array
from glviewer.core.index.intervals import Intervals
from glviewer.core.index.requests import Requests, requests_of
from glviewer.core.index.requests.patterns import OPEN_ENDED
from glviewer.core.index.requests.servers import stacks_within
from glviewer.core.index.stack_search import stacks_matching
from glviewer.core.model.trace import Tasks, Trace

_FEWEST, _PLENTY = 10, 1000
_WHOLE_RUN = 0.5  # A task that lasts this much of the trace stands for the run, not for a piece of work.


@dataclass(frozen=True, eq=False)
class Workload:
    table: Tasks | Requests
    indices: Array  # the finished ones
    covered: Intervals  # for each of them; a request's begins when it arrived

    @property
    def noun(self) -> str:
        return noun_of(self.table)

    @property
    def latencies(self) -> Array:
        return self.covered.end - self.covered.start

    def subject(self, trace: Trace, position: int) -> Subject:
        index = int(self.indices[position])
        return of_request(trace, index, True) if self.noun == "request" else of_instance(trace, self.table, index)


def workload_of(trace: Trace) -> Workload | None:
    """Call it through `Trace.derived`."""
    tasks = _tasks(trace)[: 0 if trace.request_functions else None]
    # The program's own tasks say best what matters, unless they are only some side job's.
    if len(tasks) >= _PLENTY or len(tasks) >= max(_FEWEST, len(requests := _requests(trace)) // 2):
        return _workload(trace.tasks, tasks, trace.tasks.start)
    return _workload(requests_of(trace), requests, requests_of(trace).arrived) if len(requests) >= _FEWEST else None


def _requests(trace: Trace) -> Array:
    requests = requests_of(trace)
    wanted = finished(trace, requests)
    if wanted.any():
        open_ended = stacks_matching(trace, OPEN_ENDED)
        wanted[stacks_within(trace, requests.row, requests.start, requests.end, open_ended)[0]] = False
    if trace.request_functions:
        names = np.unique(requests.name).tolist()
        wanted &= np.isin(requests.name, [name for name in names if trace.strings[name] in trace.request_functions])
    return np.flatnonzero(wanted)


def _tasks(trace: Trace) -> Array:
    """The outermost that one actor both began and ended."""
    tasks = trace.tasks
    wanted = finished(trace, tasks) & (tasks.row == tasks.end_row)
    wanted &= tasks.end - tasks.start < _WHOLE_RUN * trace.duration
    return np.flatnonzero(wanted & ~np.append(wanted, False)[tasks.parent])


def _workload(table: Tasks | Requests, indices: Array, starts: Array) -> Workload:
    positions = np.arange(len(indices), dtype=np.int32)
    return Workload(table, indices, Intervals(table.row[indices], starts[indices], table.end[indices], positions))
