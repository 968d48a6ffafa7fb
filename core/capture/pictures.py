"""Makes trace after trace of what a follower holds. Each reads only the new bytes, and drops the old stretches."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from glviewer.core.base.progress import Progress
from glviewer.core.capture.following import Arrival
from glviewer.core.formats.reading import Extent, Overtaken, Reader, Request
from glviewer.core.index.span_search import spans_lasting
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.trace import Damage, Trace
from glviewer.core.model.vocabulary import Category, Role

_QUICK_TO_READ = 16 << 20  # bytes. Any machine reads so many again in a fraction of a second.
_EPOCHS = 30  # A picture may reach back one of these further than what is held.


class Pictures:
    def __init__(self, keep: int) -> None:
        """`keep` is how many of the newest nanoseconds to show."""
        self._keep = keep
        self._lock = threading.Lock()  # A job that was cancelled may still be at work.
        self._reader: Reader | None = None
        self._read: Arrival | None = None  # what that has been given
        self._noted: Sequence[Extent] = ()

    def of(self, arrival: Arrival, progress: Progress, noted: Sequence[Extent] = ()) -> Trace:
        """It also has the `noted` times, if the arrival was made `keeping` them."""
        with self._lock:
            held, (start, end) = arrival.held, arrival.held.extent
            start = max(start, end - self._keep)
            reader, self._reader = self._reader, None  # One that fails halfway is of no more use.
            if not (reader and self._goes_on(reader, arrival, noted)):
                reader = self._begin(arrival, start, progress)
            reader.forget([*noted, (start, MAX_TIME)])
            trace = reader.trace()
            self._reader, self._read, self._noted = reader, arrival, noted
        if "gc_cycles" in trace.facts and trace.start:
            trace = replace(
                trace, facts=trace.facts | {"gc_cycles": len(spans_lasting(trace, Category.GC, 1, Role.GC))}
            )
        unexpected = (warning for warning in trace.warnings if not held.is_expected(warning.text))
        return held.completed(replace(trace, warnings=(*unexpected, *map(Damage, arrival.notes))))

    def _goes_on(self, reader: Reader, arrival: Arrival, noted: Sequence[Extent]) -> bool:
        """Whether the reader could take what is new. That is brief, and so is not cancelled."""
        assert self._read
        pieces = arrival.held.since(self._read.held) if arrival.format is self._read.format else None
        if pieces is None or not reader.has([each for each in noted if each not in self._noted]):
            return False
        reader.request.progress = Progress()
        try:
            _give(reader, pieces, arrival)
        except Overtaken:
            return False
        return True

    def _begin(self, arrival: Arrival, start: int, progress: Progress) -> Reader:
        excerpt = arrival.held.excerpt(start)
        size = sum(map(len, excerpt.pieces))
        epoch = max(self._keep // _EPOCHS, 1)
        reader = arrival.format.reader(
            excerpt.pieces[0], Request(excerpt.start, None, progress, size=size, epoch=epoch)
        )
        _give(reader, excerpt.pieces, arrival)
        return reader


def _give(reader: Reader, pieces: list[bytes], arrival: Arrival) -> None:
    for piece in pieces:
        reader.push(piece)
    reader.catch_up(may_lag=arrival.held.size > _QUICK_TO_READ)
