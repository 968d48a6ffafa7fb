"""Records a Go server's trace to a file."""

import os
import time
from collections.abc import Callable
from typing import BinaryIO

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.units import format_bytes
from glviewer.core.capture.server import Server
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.header import read_header
from glviewer.core.formats.go.splitting import Splitter


class Recording:
    """One thread runs it. Any other may watch it and `stop` it."""

    def __init__(self, server: Server, seconds: float) -> None:
        self.server, self.seconds = server, seconds
        self.size = 0
        self._began: float | None = None
        self._splitter: Splitter | None = None
        self._is_stopped = False

    @property
    def elapsed(self) -> float:
        return 0.0 if self._began is None else min(time.monotonic() - self._began, self.seconds)

    def describe(self) -> str:
        done = "Stopping" if self._is_stopped else f"{self.elapsed:.1f} of {self.seconds:g} s"
        return f"{done}, {format_bytes(self.size)}"

    def stop(self) -> None:
        """End early, and keep what there is."""
        self._is_stopped = True

    def save(self, path: str | os.PathLike[str], tick: Callable[[], object] = lambda: None) -> list[str]:
        """Returns warnings. Raises `TraceError`, and leaves `path` alone, only if none of the trace arrived."""
        with atomic_write(path) as out:
            return self.write(out, tick)

    def write(self, out: BinaryIO, tick: Callable[[], object] = lambda: None) -> list[str]:
        """As `save`. `tick` is called many times a second."""
        from glviewer.core.capture.download import Download, dropped

        def should_stop() -> bool:
            tick()
            return self._is_stopped

        warnings: list[str] = []
        failure, self._began = "", time.monotonic()
        try:
            Download(self.server, self.seconds, lambda data: self._take(data, out), warnings.append).run(should_stop)
        except TraceError as error:
            failure = str(error)
        is_cut = bool(self._splitter and self._splitter.is_midway)
        if self._is_stopped:
            failure = f"The recording was stopped early{', in the middle of a generation' * is_cut}."
        elif is_cut and not failure:  # An answer that states no length looks complete wherever it ends.
            failure = dropped(time.monotonic() - self._began)
        if self.size <= spec.HEADER_SIZE:
            raise TraceError(f"{self.server.name}: {failure or 'The trace is empty.'}")
        kept = [f"{failure} The {format_bytes(self.size)} that arrived were kept."] if failure else []
        return [f"{self.server.name}: {text}" for text in (*kept, *warnings)]

    def _take(self, data: bytes, out: BinaryIO) -> None:
        out.write(data)
        if not self.size and not read_header(data).is_legacy:
            self._splitter = Splitter()
        if self._splitter:
            list(self._splitter.feed(data if self.size else data[spec.HEADER_SIZE :]))
        self.size += len(data)
