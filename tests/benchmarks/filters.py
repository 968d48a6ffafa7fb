"""Each kind of filter on the service trace, against a fifth of the time that it takes to load."""

import time
from collections.abc import Iterator

from glviewer.core import load
from glviewer.core.analysis.metadata import Mapping
from glviewer.core.query.filters import scope_of
from tests.benchmarks.measure import Result, go_trace
from tests.support import DEMO

MAPPINGS = (Mapping("order", "id"),)
FILTERS = (
    'function ~ "database"',
    "id in (1, 17, 42)",
    "running > 1ms",
    "has (state = sync and duration > 1ms)",
    "interacts_with g1",
    "has processor = 2",
    "has task = checkout",
    "state = running",
    "tag = http and tag = read",
    'stack ~ "reserve"',
    "duration > 1ms",
    "start > 1s and end < 2s",
    "during gc or during stw",
    "during(state = running)",
    'waker ~ "database"',
    'region = "db.query"',
    "task = checkout",
    "task(during gc and has state = sync)",
    'name = "checkout" and duration > 5ms',
    'log ~ "77$"',
    "order = 77",
)


def run() -> Iterator[Result]:
    demo = load(DEMO)
    for source in FILTERS:  # Compiles the kernels.
        scope_of(demo, source, MAPPINGS)
    path, began = go_trace("service"), time.perf_counter()
    trace = load(path)
    limit = (time.perf_counter() - began) / 5
    for source in FILTERS:
        began = time.perf_counter()
        scope_of(trace, source, MAPPINGS)
        seconds = time.perf_counter() - began
        yield Result(f"filter {source}", f"{seconds * 1000:.0f} ms", f"under {limit * 1000:.0f} ms", seconds < limit)
