"""Explanations and findings on the service trace, against the time that it takes to load."""

from collections.abc import Iterator

from glviewer.core.analysis.explain.contrast import contrast
from glviewer.core.analysis.explain.explanation import explain
from glviewer.core.analysis.explain.subjects import instances_named, of_task
from glviewer.core.analysis.findings.ranking import findings
from tests.benchmarks.against_load import against_load
from tests.benchmarks.measure import Result

EXPLANATIONS = {
    "explain the slowest checkout": lambda trace: explain(trace, instances_named(trace, "checkout").subject(trace, -1)),
    "contrast all checkouts": lambda trace: contrast(trace, instances_named(trace, "checkout")),
    "explain the task that spans the trace": lambda trace: explain(trace, of_task(trace, 0)),
}


def run() -> Iterator[Result]:
    for name, work in EXPLANATIONS.items():
        yield against_load(name, work, 0.1)
    yield against_load("findings", findings, 1)
