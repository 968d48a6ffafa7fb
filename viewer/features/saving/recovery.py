"""Unsaved work, kept in the state folder until it is saved or discarded."""

import contextlib
import hashlib
import json
import os
import secrets
import threading
from pathlib import Path
from typing import Any, NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.model.trace import Trace
from glviewer.viewer.platform.folders import state_folder

_SAMPLED_SPANS = 4096
_in_use: set[Path] = set()  # by this process's open documents


class Leftover(NamedTuple):
    path: Path
    written: float
    work: dict[str, Any]

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self.path.unlink()


def _identity(trace: Trace) -> str:
    """By content: the next run of a program overwrites trace.out, and a trace may be moved or piped in."""
    times = trace.spans.start
    shape = f"{trace.format} {trace.start} {trace.end} {len(trace.rows.id)} {len(times)}".encode()
    return hashlib.sha256(shape + times[:: 1 + len(times) // _SAMPLED_SPANS].tobytes()).hexdigest()[:24]


def _is_another_viewer(pid: int) -> bool:
    from glviewer.viewer.platform.channel import is_running

    return pid != os.getpid() and is_running(pid)


class Recovery:
    """One document's file. Each has its own, so that new work never replaces what an earlier crash left."""

    def __init__(self, trace: Trace) -> None:
        self._folder, self._identity = state_folder() / "recovery", _identity(trace)
        self._path = self._folder / f"{self._identity}.{os.getpid()}.{secrets.token_hex(4)}.json"
        self._lock = threading.Lock()
        self._wanted: dict[str, Any] | None = None
        self._written: dict[str, Any] | None = None
        _in_use.add(self._path)

    @property
    def is_behind(self) -> bool:
        return self._wanted is not self._written

    def keep(self, work: dict[str, Any] | None) -> None:
        """Say what the file should hold; None for no file. `flush` makes it so."""
        self._wanted = work

    def flush(self) -> None:
        """From any thread."""
        with self._lock:
            if (work := self._wanted) is self._written:
                return
            try:
                if work is None:
                    self._path.unlink(missing_ok=True)
                else:
                    self._folder.mkdir(0o700, parents=True, exist_ok=True)
                    with atomic_write(self._path) as file:
                        file.write(json.dumps(work).encode())
            except (OSError, TraceError) as error:
                raise TraceError(f"Unsaved work would not survive a crash. {error}") from error
            self._written = work

    def release(self) -> None:
        """The document is closing. Its file, if it has one, is offered the next time."""
        _in_use.discard(self._path)
        self.flush()

    def leftovers(self) -> list[Leftover]:
        """What earlier viewers left of their work on this trace, newest first."""
        found = []
        for path in self._folder.glob(f"{self._identity}.*.*.json") if os.path.isdir(self._folder) else ():
            with contextlib.suppress(OSError, ValueError, RecursionError):
                is_left = path not in _in_use and not _is_another_viewer(int(path.name.split(".")[1]))
                if is_left and isinstance(work := json.loads(path.read_bytes()), dict):
                    found.append(Leftover(path, path.stat().st_mtime, work))
        return sorted(found, key=lambda each: -each.written)
