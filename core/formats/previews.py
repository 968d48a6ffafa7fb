"""Hands over the part of a trace that has been read, while the rest still loads.

A preview shares the reader's stretches, but is indexed for drawing by itself. So each is several times the size of
the one before, and together they cost a fixed share of the load.
"""

from collections.abc import Callable
from typing import NamedTuple

from glviewer.core.formats.reading import Reader
from glviewer.core.model.trace import Trace

FIRST_BYTES = 2 << 20  # of the file
_GROWTH = 3  # So all previews together cost half as much as the last trace.
_FEWEST = 2  # A file too small for so many previews loads in a blink.


class Preview(NamedTuple):
    trace: Trace
    loaded: float  # between 0 and 1
    expected_end: int  # of the whole trace


Show = Callable[[Preview], None]


def due_sizes(size: int) -> list[int]:
    """How many bytes of a file of `size` are read at each preview."""
    due = list[int]()
    while (size := size // _GROWTH) >= FIRST_BYTES:
        due.insert(0, size)
    return due if len(due) >= _FEWEST else []


class Previews:
    def __init__(self, reader: Reader, show: Show) -> None:
        self._reader, self._show = reader, show
        self._shown = 0  # bytes

    def on_pause(self, bytes_read: int) -> None:
        size = self._reader.request.size
        # The size of a compressed trace is only estimated, so the points that are due may move a little.
        is_due = any(1.5 * self._shown < due <= bytes_read for due in due_sizes(size))
        if is_due and bytes_read < size:
            trace = self._reader.trace()
            loaded = bytes_read / size
            self._shown = bytes_read
            expected_end = self._reader.expected_end or trace.start + round(trace.duration / loaded)
            self._show(Preview(trace, loaded, max(expected_end, trace.end)))
