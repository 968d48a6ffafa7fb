"""What a format's reader is: it is pushed bytes, packs spans into stretches, and makes a trace of them when asked.

    a file        push push push ............ push finish
    its previews            trace     trace
    a live trace  push push catch_up forget trace   push catch_up forget trace ...

How the bytes are split makes no difference to the result.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from glviewer.core.base.progress import READING, Progress
from glviewer.core.model.storage.store import IN_MEMORY, Store
from glviewer.core.model.trace import Trace

Extent = tuple[int, int]  # from when to when


@dataclass
class Request:
    """What a reader is to read, and whom it tells how far it is."""

    start: int | None = None  # of the range to load, in nanoseconds
    end: int | None = None
    progress: Progress = field(default_factory=Progress)
    store: Store = IN_MEMORY
    size: int = 0  # of all the bytes, as far as it is known
    tail: bytes = b""  # their last few, if they are at hand
    on_pause: Callable[[int], None] | None = None  # It may call `Reader.trace`.
    epoch: int = 0  # For a live trace: about how many nanoseconds it must be able to forget at a time.

    @property
    def is_whole(self) -> bool:
        return not self.start and self.end is None

    def pause(self, bytes_read: int) -> None:
        """A reader calls it between its steps, with how many bytes its spans cover. Raises if the work is cancelled."""
        self.progress.report(min(bytes_read / self.size, 1) if self.size else 0, READING)
        if self.on_pause:
            self.on_pause(bytes_read)


class Overtaken(Exception):
    """Live bytes have come that belong before what has been read. A new reader must be given all that is held."""


class Reader:
    """A format's subclass has at least `push` and `finish`. One thread at a time uses it."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.is_done = False  # The rest of the bytes lie after the range.
        self.expected_end = 0  # of the whole trace, if it can tell

    def push(self, data: bytes | memoryview) -> None:
        """The next bytes, which it must copy to keep."""
        raise NotImplementedError

    def finish(self) -> Trace:
        """The bytes have ended. It uses the reader up, and raises `TraceError` if nothing could be read."""
        raise NotImplementedError

    def close(self) -> None:
        """Stop any thread of its own."""

    def trace(self) -> Trace:
        """Of what it has read, during a pause or after `catch_up`. It stays as it is while the reader goes on."""
        raise NotImplementedError

    def catch_up(self, may_lag: bool) -> None:
        """For a live trace: read what was pushed without waiting for more. It `may_lag` a second to save much work."""
        raise NotImplementedError

    def forget(self, wanted: Sequence[Extent]) -> None:
        """For a live trace: drop the epochs that have none of these times, and all that only they needed."""
        raise NotImplementedError

    def has(self, wanted: Sequence[Extent]) -> bool:
        """Whether it has forgotten none of these times."""
        raise NotImplementedError


def read_all(reader: Reader, pieces: Iterable[bytes | memoryview]) -> Trace:
    try:
        for piece in pieces:
            reader.push(piece)
            if reader.is_done:
                break
        return reader.finish()
    finally:
        reader.close()
