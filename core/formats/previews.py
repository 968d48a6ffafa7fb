"""Hands over the part of a trace that has been read, while the rest still loads.

Each preview is an ordinary trace, assembled from a fork of the reader's draft. Each is several times the size of the
one before, so together they cost a fixed share of the load.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

from glviewer.core.base.parallel import run_pipeline
from glviewer.core.model.trace import Trace

Item = TypeVar("Item")

FIRST_BYTES = 2 << 20  # of the file
SLOW_TO_SURVEY = 128 << 20  # Such a file gives its first preview before the reader has looked through all of it.
_GROWTH = 3
_FEWEST = 2  # A file too small for so many previews loads in a blink.


class Preview(NamedTuple):
    trace: Trace
    loaded: float  # between 0 and 1
    expected_end: int  # of the whole trace


Show = Callable[[Preview], None]


def with_clock(show: Show | None, wall_origin: int | None) -> Show | None:
    if not show:
        return None
    return lambda preview: show(preview._replace(trace=replace(preview.trace, wall_origin=wall_origin)))


def due_fractions(size: int, after: float = 0.0) -> list[float]:
    """The shares of a file of `size` bytes at which to show it."""
    due, fraction = list[float](), 1 / _GROWTH
    while fraction * size >= FIRST_BYTES and fraction > after:
        due.insert(0, fraction)
        fraction /= _GROWTH
    return due if len(due) >= _FEWEST or after else []


def run_with_stops(
    items: Iterable[Item],
    consume: Callable[[Item], None],
    in_flight: int,
    fraction: Callable[[], float],
    stops: Iterable[float],
) -> Iterator[float]:
    """`run_pipeline`, which comes to rest and yields `fraction()` as that passes each of `stops`."""
    remaining, due = iter(items), list(stops)

    def until_due() -> Iterator[Item]:
        for item in remaining:
            yield item
            if due and due[0] <= fraction() < 1:
                return
        due.clear()

    while True:
        run_pipeline(until_due(), consume, in_flight)
        if not due:
            return
        due[:] = (stop for stop in due if stop > fraction())
        yield fraction()
