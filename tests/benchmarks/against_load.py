"""Times work on the service trace as a share of the time that the trace takes to load in the same process."""

import functools
import time
from collections.abc import Callable
from dataclasses import replace

from glviewer.core import Trace, load
from tests.benchmarks.measure import Result, go_trace

_RUNS = 3  # The first also compiles or loads the kernels.


def _quickest(work: Callable[[], object]) -> float:
    times = []
    for _ in range(_RUNS):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


@functools.cache
def _loaded() -> tuple[float, Trace]:
    path = go_trace("service")
    return _quickest(lambda: load(path)), load(path)


def against_load(
    name: str, work: Callable[[Trace], object], share: float = 0.2, before: Callable[[Trace], object] = id
) -> Result:
    """What is done `before` is not timed."""
    loading, trace = _loaded()
    copies = [replace(trace) for _ in range(_RUNS)]  # A copy has none of the indexes that an earlier run built.
    for copy in copies:
        before(copy)
    seconds = _quickest(lambda: work(copies.pop()))
    figure = f"{seconds * 1000:.0f} ms, {seconds / loading:.2f} of the load's {loading:.2f} s"
    return Result(name, figure, f"under {share} of the load", seconds < share * loading)
