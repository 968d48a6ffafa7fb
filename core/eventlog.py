"""Read and write GHC eventlogs as streams, blocks and all.

    with eventlog.read_blocks("in.eventlog") as log, open("out.eventlog", "wb") as out:
        with eventlog.Writer(out, log.header) as writer:
            for block in log:
                writer.write(block.with_events(e for e in block.events() if e.name != "user message"))

The names in `__all__` are public, and later releases keep them working.
"""

import contextlib
import os
from collections.abc import Iterator

from glviewer.core.formats.ghc.blocks import Block, BlockReader, Event, Writer, event_objects
from glviewer.core.formats.ghc.header import EventType, Header
from glviewer.core.formats.ghc.index import LogIndex
from glviewer.core.formats.loading import trace_at
from glviewer.core.formats.source import Source
from glviewer.core.formats.streams import errors_named, open_stream

__all__ = [
    "Block",
    "BlockReader",
    "Event",
    "EventReader",
    "EventType",
    "Header",
    "Writer",
    "read_blocks",
    "read_events",
]


class EventReader:
    """Iterate for the events in time order. Those with equal times keep the order of the file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        path = trace_at(path)
        with errors_named(path):
            self._source = Source(path)
            self._index = LogIndex(self._source.data)
        self.header = self._index.header
        self.warnings = self._source.warnings + self._index.warnings

    def __iter__(self) -> Iterator[Event]:
        data = self._source.data
        for events in self._index.in_time_order():
            self._source.release(len(data))
            yield from event_objects(data, self.header, events)


@contextlib.contextmanager
def read_blocks(path: str | os.PathLike[str]) -> Iterator[BlockReader]:
    """A log's blocks in file order, in one pass. The file may be compressed, and "-" is standard input."""
    path = trace_at(path)
    with contextlib.ExitStack() as stack:
        with errors_named(path):
            stream = stack.enter_context(open_stream(path))
            reader = BlockReader(stream)
        # Both add to one list, as the end is reached.
        stream.warnings += reader.warnings
        reader.warnings = stream.warnings
        yield reader


@contextlib.contextmanager
def read_events(path: str | os.PathLike[str]) -> Iterator[EventReader]:
    """A log's events in time order, without the block markers.

    The earliest events are often in the last block, so the log is read twice; one that is compressed or piped goes
    through a temporary file.
    """
    yield EventReader(path)
