"""What the panels work out on the service trace, against a fifth of the time that it takes to load."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.latency.task_family import family_of
from glviewer.core.catalog import selections, statistics
from glviewer.core.catalog.named import table
from glviewer.core.catalog.search import searched
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import Role
from glviewer.core.tables.tree import outline
from tests.benchmarks.against_load import against_load
from tests.benchmarks.measure import Result


def _processor_statistics(trace):
    spans = selections.spans_of_row(trace, trace.rows_of(Role.PROCESSOR)[0], Scope.whole(trace))
    statistics.state_statistics(trace, spans, trace.start, trace.end)


def _function_spans(trace):
    selections.spans_through(trace, trace.rows.name[trace.rows_of(Role.ACTOR)[0]], Scope.whole(trace))


def _task_tree(trace):
    tasks = np.arange(len(trace.tasks.id))
    outline(trace.tasks.parent, tasks, tasks >= 0)


WORK = {
    "a processor's statistics": _processor_statistics,
    "a goroutine's events": lambda trace: selections.events_of_row(trace, trace.find_row("g1"), Scope.whole(trace)),
    "a function's spans": _function_spans,
    "the processors' time": lambda trace: statistics.processor_time(trace, Scope.whole(trace)),
    "a task's rows": lambda trace: family_of(trace, 1),
    "the task tree": _task_tree,
    "the sorted goroutine table": lambda trace: table(trace, "goroutines").sorted_by("running", descending=True),
    "a search of the logs": lambda trace: searched(trace, table(trace, "logs"), "77"),
    "the table of all events, and its first page": lambda trace: list(table(trace, "events").head(100)),
}


def run() -> Iterator[Result]:
    return (against_load(name, work) for name, work in WORK.items())
