"""Explanations and findings, against the time that the trace takes to load."""

import time
from collections.abc import Iterator
from dataclasses import replace

from glviewer.core import load
from glviewer.core.analysis import subjects
from glviewer.core.analysis.explanation import contrast, explain
from glviewer.core.analysis.findings import findings
from tests.benchmarks.measure import Result, go_trace

_RUNS = 3


def _quickest(work) -> float:
    """The first run also loads the kernels."""
    times = []
    for _ in range(_RUNS):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def run() -> Iterator[Result]:
    path = go_trace("service")
    loading, trace = _quickest(lambda: load(path)), load(path)
    checkout = subjects.instances_named(trace, "checkout").subject(trace, -1)
    cases = (
        ("explain the slowest checkout", 0.1, lambda fresh: explain(fresh, checkout)),
        ("contrast all checkouts", 0.1, lambda fresh: contrast(fresh, subjects.instances_named(fresh, "checkout"))),
        ("explain the task that spans the trace", 0.1, lambda fresh: explain(fresh, subjects.of_task(fresh, 0))),
        ("findings", 0.5, findings),
    )
    for name, limit, work in cases:
        seconds = _quickest(lambda work=work: work(replace(trace)))  # A copy has none of the indexes built before.
        figure = f"{seconds:.3f} s, {seconds / loading:.2f} of the load's {loading:.2f} s"
        yield Result(f"service: {name}", figure, f"under {limit} of the load", seconds < limit * loading)
