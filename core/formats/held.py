"""The newest part of a trace that is still being written, held as the bytes that arrived."""

from collections.abc import Sequence
from typing import BinaryIO, NamedTuple, Protocol, Self

from glviewer.core.model.trace import Trace


class Excerpt(NamedTuple):
    """A file to load. Its times count from the first data that was ever held, whatever has been dropped since."""

    pieces: list[bytes]
    start: int | None  # to load it from


class Held(Protocol):
    """One thread adds to it. `copy.copy` gives another thread a moment of it to read or write out."""

    suffix: str  # of a file's name
    is_squeezed: bool  # The limit on bytes, not that on time, has dropped something.
    can_resume: bool  # after `interrupt`, with a gap
    has_ended: bool  # by the trace's own word

    @property
    def size(self) -> int:
        """In bytes."""

    @property
    def extent(self) -> tuple[int, int]:
        """From when to when, in the times of an excerpt."""

    def add(self, data: bytes) -> bool:
        """Take the next bytes, the header included. Returns whether there is more to show."""

    def interrupt(self) -> bool:
        """The bytes have ended, and any more begin with a header. Returns whether there is more to show."""

    def keeping(self, earlier: Self, extents: Sequence[tuple[int, int]]) -> Self | None:
        """A copy whose excerpts also have what `earlier` had of these times. None if that is of another trace."""

    def excerpt(self, start: int) -> Excerpt:
        """For a new reader: what it holds from about `start` on, and what `keeping` added."""

    def since(self, earlier: Self) -> list[bytes] | None:
        """For a reader that has had all of `earlier`: what has come since. None if that reader cannot go on."""

    def completed(self, trace: Trace) -> Trace:
        """With what a reader gives only a trace that it has read to the end."""

    def is_expected(self, warning: str) -> bool:
        """Whether a reader's warning about an excerpt says only that the trace goes on."""

    def write(self, out: BinaryIO) -> list[str]:
        """All of it but what `keeping` added, as a file of its format. Returns warnings."""
