"""Unsaved work, kept in the state folder until it is saved or discarded.

recovery/IDENTITY.PID.TOKEN.json    the work on one document, and which trace that is
unsaved/TOKEN/NAME.catz             a copy of the trace, if it has notes and no file holds it
"""

import contextlib
import json
import os
import re
import secrets
import shutil
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.model.identity import identity_of
from glviewer.viewer.platform.folders import state_folder
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.recent import recent_files, remember_file, set_recent_files

if TYPE_CHECKING:
    from glviewer.core.model.trace import Trace

_ABOUT = "recovery"  # the key in the file that is no part of the work
_in_use: set[Path] = set()  # by this process's open documents
chosen: set[Path] = set()  # Leftovers that the user has asked for, and whose traces are being opened.


class Leftover(NamedTuple):
    path: Path
    written: float
    work: dict[str, Any]
    about: dict[str, Any]  # Empty if the first release wrote it.

    @property
    def trace_path(self) -> Path | None:
        """Where its trace is, if that file is still the same."""
        path = Path(str(self.about.get("path", "")))
        return path if path.is_file() and (is_copy(path) or _digest(path) == self.about.get("file")) else None

    @property
    def note_count(self) -> int:
        return len(notes) if isinstance(notes := self.work.get("annotations"), list) else 0

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self.path.unlink()
        _remove_unless_needed(Path(str(self.about.get("path", ""))))


def _folder() -> Path:
    return state_folder().absolute() / "recovery"


def _folder_of_copies() -> Path:
    return state_folder().absolute() / "unsaved"


def is_copy(path: Path) -> bool:
    """Whether a trace is one that is kept only for unsaved work."""
    return path.parent.parent == _folder_of_copies() and bool(re.fullmatch("[0-9a-f]{8}", path.parent.name))


def _remove_unless_needed(path: Path) -> None:
    if is_copy(path) and path not in traces_with_work():
        shutil.rmtree(path.parent, ignore_errors=True)
        if path in recent_files():
            set_recent_files([each for each in recent_files() if each != path])


def _digest(path: Path) -> str | None:
    """Of a regular file. It is the same whichever part of the trace is loaded."""
    from glviewer.core.model.storage.column_file import sampled_digest

    with contextlib.suppress(OSError):
        if str(path) != "-" and path.is_file():
            with open(path, "rb") as file:
                return f"{path.stat().st_size} {sampled_digest(file)}"
    return None


def _is_another_viewer(pid: int) -> bool:
    from glviewer.viewer.platform.channel import is_running

    return pid != os.getpid() and is_running(pid)


def _all_work() -> list[Leftover]:
    """Newest first, with that of viewers which still run."""
    found = []
    for path in _folder().glob("*.*.*.json") if os.path.isdir(_folder()) else ():
        with contextlib.suppress(OSError, ValueError, RecursionError):
            if isinstance(work := json.loads(path.read_bytes()), dict) and path.name.split(".")[1].isdecimal():
                about = work.pop(_ABOUT, {})
                found.append(Leftover(path, path.stat().st_mtime, work, about if isinstance(about, dict) else {}))
    return sorted(found, key=lambda each: -each.written)


def leftovers() -> list[Leftover]:
    """What earlier viewers left of their work, newest first."""
    left = (each for each in _all_work() if each.path not in _in_use)
    return [each for each in left if not _is_another_viewer(int(each.path.name.split(".")[1]))]


def version() -> object:
    """Changes when a file comes or goes. Cheap enough for every frame."""
    with contextlib.suppress(OSError):
        return _folder(), _folder().stat().st_mtime_ns
    return None


def traces_with_work() -> set[Path]:
    return {Path(str(each.about["path"])) for each in _all_work() if "path" in each.about}


class _Wanted(NamedTuple):
    work: dict[str, Any]
    trace: "Trace"
    path: Path
    is_live: bool


class Recovery:
    """The file of one document and those that replace it. New work never replaces what an earlier crash left."""

    def __init__(self, document: Document) -> None:
        self._path = _folder() / f"{identity_of(document.trace)}.{os.getpid()}.{secrets.token_hex(4)}.json"
        self._source = document.path
        self._digest = None if document.live else _digest(document.path)
        self._lock = threading.Lock()
        self._wanted: _Wanted | None = None
        self._is_behind = False
        self._about: dict[str, Any] = {}  # as last written
        self._copied_notes: object = None
        _in_use.add(self._path)

    @property
    def is_behind(self) -> bool:
        return self._is_behind

    def keep(self, document: Document, work: dict[str, Any] | None) -> None:
        """Say what the file should hold; None for no file. `flush` makes it so."""
        if work is None or (document.live and not work.get("annotations")):  # No later run has that trace.
            wanted = None
        else:
            wanted = _Wanted(work, document.trace, document.path, bool(document.live))
        self._wanted, self._is_behind = wanted, self._is_behind or wanted is not self._wanted

    def flush(self) -> None:
        """From any thread."""
        with self._lock:
            if not self._is_behind:
                return
            self._is_behind, earlier = False, Path(self._about.get("path", ""))
            try:
                self._write(self._wanted)
            except (OSError, TraceError) as error:
                self._is_behind = True
                raise TraceError(f"Unsaved work would not survive a crash. {error}") from error
            _remove_unless_needed(earlier)

    def _write(self, wanted: _Wanted | None) -> None:
        if wanted is None:
            self._path.unlink(missing_ok=True)
            self._about, self._copied_notes = {}, None
            return
        _folder().mkdir(0o700, parents=True, exist_ok=True)
        about = self._placed(wanted)
        with atomic_write(self._path) as file:
            file.write(json.dumps(wanted.work | {_ABOUT: about}).encode())
        self._about = about

    def _placed(self, wanted: _Wanted) -> dict[str, Any]:
        """Says where the trace is, after copying it if need be. A live one is copied only when its notes change."""
        if wanted.path != self._source and not wanted.is_live:  # It has been saved under a name.
            self._source, self._digest = wanted.path, None
        identity, notes = identity_of(wanted.trace), wanted.work.get("annotations")
        digest = None if wanted.is_live else _digest(wanted.path)
        is_in_file = digest and (digest == self._digest or wanted.path.suffix.lower() == ".catz" or not self._digest)
        if is_in_file or not notes:
            return {"trace": identity, "file": digest if is_in_file else self._digest, "path": str(wanted.path)}
        is_copied = wanted.is_live and notes == self._copied_notes
        if self._copied_notes and (is_copied or identity == self._about.get("trace")):
            return self._about
        from glviewer.core.formats.catz.writer import save

        name = re.sub(r"[^\w.]+", "-", self._source.stem if self._source.is_file() else self._source.name).strip("-.")
        copy = _folder_of_copies() / secrets.token_hex(4) / f"{name[:100] or 'standard-input'}.catz"
        copy.parent.mkdir(0o700, parents=True)
        try:
            save(copy, wanted.trace, {})
        except BaseException:
            shutil.rmtree(copy.parent, ignore_errors=True)
            raise
        remember_file(copy)
        self._copied_notes = notes
        live = {"live": str(self._source)} if wanted.is_live else {}
        return {"trace": identity, "file": self._digest, "path": str(copy), **live}

    def release(self) -> None:
        """The document is closing. Its file, if it has one, is offered the next time."""
        _in_use.discard(self._path)
        self.flush()

    def leftovers(self, document: Document) -> list[Leftover]:
        """Those on this trace or on another part of its file; for a live one, those on what its source gave before."""
        if document.live:
            return [each for each in leftovers() if each.about.get("live") == str(self._source) and each.trace_path]
        identity = identity_of(document.trace)
        return [
            each
            for each in leftovers()
            if identity == each.about.get("trace", each.path.name.partition(".")[0])
            or (self._digest and self._digest == each.about.get("file"))
            or (each.path in chosen and each.trace_path == document.path)
        ]
