"""Each kind of filter on the service trace, against a fifth of the time that it takes to load."""

from collections.abc import Iterator
from functools import partial

from glviewer.core.draw.category_index import build_category_index
from glviewer.core.filters import scope_of
from glviewer.core.tables.metadata import Mapping
from tests.benchmarks.against_load import against_load
from tests.benchmarks.measure import Result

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


def _apply(trace, source):
    """All that the window waits for."""
    scope = scope_of(trace, source, MAPPINGS)
    if scope.spans is not None:
        build_category_index(trace, scope.spans)


def run() -> Iterator[Result]:
    for source in FILTERS:
        yield against_load(f"filter {source}", partial(_apply, source=source))
