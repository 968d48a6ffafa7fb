"""Records a Go server's trace to a file."""

import contextlib
import os
import stat
import time
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.units import format_bytes
from glviewer.core.capture.server import MAX_HELD_BACK_SECONDS, Server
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
        """Returns warnings. Raises `TraceError`, and leaves `path` alone, only if none of the trace arrived.

        The file takes its place with the first events, so that it holds what arrived however this process ends.
        """
        with contextlib.ExitStack() as files:
            out = files.enter_context(atomic_write(path))
            is_placed = not stat.S_ISREG(os.fstat(out.fileno()).st_mode)

            def store(data: memoryview) -> int:
                nonlocal out, is_placed
                written = _write_some(out, data)
                if not is_placed and self.size + written > spec.HEADER_SIZE:
                    files.close()
                    out = files.enter_context(open(path, "ab"))
                    is_placed = True
                return written

            return self._record(store, tick)

    def write(self, out: BinaryIO, tick: Callable[[], object] = lambda: None) -> list[str]:
        """As `save`. `tick` is called many times a second."""
        return self._record(partial(_write_some, out), tick)

    def _record(self, store: Callable[[memoryview], int], tick: Callable[[], object]) -> list[str]:
        from glviewer.core.capture import download

        def should_stop() -> bool:
            tick()
            return self._is_stopped

        warnings: list[str] = []
        failure = ""
        self._began = time.monotonic()
        taking = download.Download(self.server, self.seconds, partial(self._take, store), warnings.append)
        try:
            if self.seconds <= MAX_HELD_BACK_SECONDS:
                taking.run(should_stop)
            elif download.probe(self.server, download.PROBE_SECONDS, should_stop):
                failure = (
                    "The server holds its answer back until the end, so a long trace would fill its memory. "
                    f"Ask for at most {MAX_HELD_BACK_SECONDS} --seconds, or use `glviewer live`."
                )
            else:
                self._began = time.monotonic()
                taking.run_after_probe(should_stop)
        except TraceError as error:
            failure = str(error)
        is_cut = bool(self._splitter and self._splitter.is_midway)
        if self._is_stopped:
            failure = f"The recording was stopped early{', in the middle of a generation' * is_cut}."
        elif is_cut and not failure:  # An answer that states no length looks complete wherever it ends.
            failure = download.dropped(time.monotonic() - self._began)
        if self.size <= spec.HEADER_SIZE:
            raise TraceError(f"{self.server.name}: {failure or 'The trace is empty.'}")
        kept = [f"{failure} The {format_bytes(self.size)} that arrived were kept."] if failure else []
        return [f"{self.server.name}: {text}" for text in (*kept, *warnings)]

    def _take(self, store: Callable[[memoryview], int], data: bytes) -> None:
        is_first = not self.size
        rest = memoryview(data)
        try:
            while rest:
                written = store(rest)
                self.size += written
                rest = rest[written:]
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = str(error.strerror or error).rstrip(".")
            raise TraceError(f"Cannot write any more of the trace: {cause}.") from error
        if is_first and not read_header(data).is_legacy:
            self._splitter = Splitter(spec.HEADER_SIZE, [], is_live=True)
        if self._splitter:
            list(self._splitter.push(data[spec.HEADER_SIZE :] if is_first else data))


def _write_some(out: BinaryIO, data: memoryview) -> int:
    """Past any buffer, which would fail again on closing if the disk is full. Returns how many bytes."""
    return getattr(out, "raw", out).write(data) or 0
