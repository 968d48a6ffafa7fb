"""What the panels work out on the service trace, against a fifth of the time that it takes to load."""

import time
from collections.abc import Iterator

import numpy as np

from glviewer.core import load
from glviewer.core.analysis.scope import Scope
from glviewer.core.analysis.task_family import family_of
from glviewer.core.model.vocabulary import Role
from glviewer.core.tables import selections, statistics, table
from glviewer.core.tables.search import searched
from glviewer.core.tables.tree import outline
from tests.benchmarks.measure import Result, go_trace
from tests.support import DEMO


def _work(trace):
    scope, processor, tasks = Scope.whole(trace), trace.rows_of(Role.PROCESSOR)[0], np.arange(len(trace.tasks.id))
    actor = trace.rows_of(Role.ACTOR)[0]
    return {
        "a processor's statistics": lambda: statistics.state_statistics(
            trace, selections.spans_of_row(trace, processor, scope), scope.start, scope.end
        ),
        "a goroutine's events": lambda: selections.events_of_row(trace, actor, scope),
        "a function's spans": lambda: selections.spans_through(trace, trace.rows.name[actor], scope),
        "the processors' time": lambda: statistics.processor_time(trace, scope),
        "a task's rows": lambda: family_of(trace, 1),
        "the task tree": lambda: outline(trace.tasks.parent, tasks, tasks >= 0),
        "the sorted goroutine table": lambda: table(trace, "goroutines", scope).sorted_by("running", True),
        "a search of the logs": lambda: searched(trace, table(trace, "logs", scope), "77"),
        "the table of all events": lambda: table(trace, "events", scope),
    }


def run() -> Iterator[Result]:
    for work in _work(load(DEMO)).values():  # Compiles the kernels.
        work()
    path, began = go_trace("service"), time.perf_counter()
    trace = load(path)
    limit = (time.perf_counter() - began) / 5
    for name, work in _work(trace).items():
        began = time.perf_counter()
        work()
        seconds = time.perf_counter() - began
        yield Result(name, f"{seconds * 1000:.0f} ms", f"under {limit * 1000:.0f} ms", seconds < limit)
