"""Follows a trace as it is written. The newest bytes are held as they came, for `Pictures` and for saving."""

import copy
import re
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.text import printable
from glviewer.core.capture.feeds import feed_from_path, feed_from_server
from glviewer.core.capture.server import DEFAULT_KEEP, Server
from glviewer.core.formats.format import Format
from glviewer.core.formats.held import Held
from glviewer.core.formats.loading import FORMATS, format_of
from glviewer.core.formats.spoilage import refuse_spoiled
from glviewer.core.formats.streams import HEAD_SIZE
from glviewer.core.model.storage.budget import memory_budget

_SHARE_OF_MEMORY = 6  # Their stretches and tables take up to four times the bytes.
_COMPRESSED = re.compile(rb"\x1f\x8b|\x28\xb5\x2f\xfd")
_LONGEST_MAGIC = 32
_BYTES_EXAMINED = 1 << 16
_MAX_NOTES = 8


class Arrival(NamedTuple):
    """What was held at one moment."""

    number: int
    time: float  # by time.monotonic
    format: Format
    held: Held
    notes: tuple[str, ...]

    def keeping(self, earlier: "Arrival", extents: Sequence[tuple[int, int]]) -> "Arrival | None":
        """With what `earlier` had of these times, even if it has been dropped. None if that is of another trace."""
        if not extents:
            return self
        held = self.held.keeping(earlier.held, extents) if self.format is earlier.format else None
        return None if held is None else self._replace(held=held)

    def save(self, path: Path) -> list[str]:
        """As a file of its own format. Returns warnings."""
        with atomic_write(path) as out:
            return self.held.write(out)


class Follower:
    """Its own thread receives. Any other may look at `latest`, `problem` and `is_finished`."""

    def __init__(self, origin: Server | Path, keep: int = DEFAULT_KEEP) -> None:
        self.origin, self.keep = origin, keep
        self.latest: Arrival | None = None
        self.problem = ""  # why nothing arrives now
        self.is_finished = False  # Nothing more will.
        self.stopped = threading.Event()
        self.on_change: Callable[[], object] = lambda: None  # of any of those three; called on its own thread
        self._changed = threading.Condition()
        self._format: Format | None = None
        self._held: Held | None = None
        self._head: bytes | None = b""  # until it tells the format
        self._beginning = b""
        self._notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        if isinstance(self.origin, Server):
            return self.origin.name
        return "standard input" if str(self.origin) == "-" else printable(self.origin.name)

    @property
    def path(self) -> Path:
        """To name a document by."""
        return Path(self.name) if isinstance(self.origin, Server) else self.origin

    @property
    def has_ended(self) -> bool:
        return self.is_finished or bool(self.latest and self.latest.held.has_ended)

    @property
    def has_data(self) -> bool:
        return self.latest is not None

    @property
    def advice(self) -> str:
        """On why data may be slow to come. A file or pipe that has given nothing yet may be of any format."""
        kinds = [self._format] if self._format else [] if isinstance(self.origin, Server) else FORMATS.values()
        return " ".join(kind.why_late for kind in kinds if kind.why_late)

    def start(self) -> "Follower":
        threading.Thread(target=self._run, name="follower", daemon=True).start()
        return self

    def stop(self) -> None:
        self.stopped.set()

    def wait(self, after: Arrival | None, timeout: float) -> Arrival | None:
        """A later arrival, if there is one in time. Raises `TraceError` if there can never be a first."""
        with self._changed:
            self._changed.wait_for(lambda: self.latest is not after or (self.is_finished and not after), timeout)
        if self.is_finished and not self.latest:
            raise TraceError(f"{self.name}: {self.problem or 'It ended before any events came.'}")
        return None if self.latest is after else self.latest

    def _run(self) -> None:
        try:
            if isinstance(self.origin, Server):
                feed_from_server(self.origin, self)
            else:
                feed_from_path(self.origin, self)
                if self._head is not None and not self.latest:
                    format_of(self._head)  # It says what came instead.
            self.interrupt("")
        except (TraceError, MemoryError) as error:
            self.problem = str(error) or "There is not enough memory."
        finally:
            with self._changed:
                self.is_finished = True
                self._changed.notify_all()
            self.on_change()

    def receive(self, data: bytes) -> None:
        if len(self._beginning) < _BYTES_EXAMINED:
            self._beginning += data[:_BYTES_EXAMINED]
            refuse_spoiled(self._beginning, HEAD_SIZE)
        if self._head is not None:
            self._head += data
            is_known = any(re.match(each.magic, self._head) for each in FORMATS.values())
            may_be_text = b"\0" not in self._head  # A program may print some before its trace.
            if not is_known and len(self._head) < (HEAD_SIZE if may_be_text else _LONGEST_MAGIC):
                return
            data, self._head = self._head, None
            self._begin(data[:HEAD_SIZE])
        if self._held and self._held.add(data):
            self.problem = ""
            self._publish()

    def _begin(self, head: bytes) -> None:
        kind = None if _COMPRESSED.match(head) else format_of(head)
        if not kind or not kind.follow:
            raise TraceError("Only a plain Go trace or eventlog can be followed. Open this without `live`.")
        if not (self._held and self._held.can_resume and kind is self._format):
            if self.latest:
                self.note("The program started again, and what came before was dropped.")
            most_bytes = memory_budget() // _SHARE_OF_MEMORY
            self._format, self._held = kind, kind.follow(self.keep, most_bytes)

    def interrupt(self, cause: str) -> None:
        self._head = self._beginning = b""
        earlier, self.problem = self.problem, cause
        if self._held and self._held.interrupt():
            self._publish()
        elif cause != earlier:
            self.on_change()

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes = (*self._notes, text)[-_MAX_NOTES:]

    def _publish(self) -> None:
        assert self._format and self._held
        if self._held.is_squeezed:
            self.note("There is not enough memory for all of --keep, so less is held.")
        with self._changed:
            number = self.latest.number + 1 if self.latest else 0
            self.latest = Arrival(number, time.monotonic(), self._format, copy.copy(self._held), self._notes)
            self._changed.notify_all()
        self.on_change()
