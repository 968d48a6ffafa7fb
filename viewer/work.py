"""The work done on a document: whether it is saved, where it goes, and the jobs that write it."""

import os
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import refuse_overwriting
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted
from glviewer.core.formats.catz.origin import Copy, copy_of, work_of
from glviewer.viewer.notes import Note, Notebook
from glviewer.viewer.recent import remember_file
from glviewer.viewer.recovery import Leftover, Recovery

if TYPE_CHECKING:
    from glviewer.viewer.document import Document
    from glviewer.viewer.window import Window

NOTES_KEY = "annotations"


@dataclass(frozen=True, eq=False)
class Arrangement:
    """What counts as work in a window, cheap enough to take in every frame. The view is saved, but is no work."""

    order: Array
    rest: object

    @staticmethod
    def of(window: "Window") -> "Arrangement":
        rows = window.timeline.rows
        states = [feature.saved_state() for feature in window.features if feature.state_key]
        return Arrangement(rows.order, (tuple(rows.pinned), window.timeline.zero, repr(states)))

    def equals(self, other: "Arrangement") -> bool:
        return self.rest == other.rest and (self.order is other.order or np.array_equal(self.order, other.order))


def _stamp(path: Path | None) -> object:
    try:
        return path and (path.stat().st_mtime_ns, path.stat().st_size)
    except OSError:
        return None


def _overlaid(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Keys that only a later release knows are kept, also those within a part."""
    shared = [key for key in new if isinstance(new[key], dict) and isinstance(old.get(key), dict)]
    return old | new | {key: old[key] | new[key] for key in shared}


class Work:
    def __init__(self, document: "Document") -> None:
        self._document, self.notebook = document, document.shared(Notebook)
        self._stored = work_of(document.trace)
        self._copy = copy_of(document.trace, document.path)
        is_catz = self._copy and document.path.suffix.lower() == ".catz"
        self.target = document.path if is_catz else None  # Where a plain `save` writes.
        self._target_stamp = _stamp(self.target)
        self._original = None if self._copy else document.path
        self.notebook.load(self._stored.get(NOTES_KEY, []))
        self.is_unsaved = False
        self.leftovers: list[Leftover] = []
        self._notes = self._saved_notes = self.notebook.notes
        self._arrangement: Arrangement | None = None  # of the window that changed last
        self._arranger: Window | None = None
        self._saved_arrangement: Arrangement | None = None
        self._recovery: Recovery | None = None
        self._is_flushing = False
        self._saves: deque[Callable[[], None]] = deque()  # The first is running.

    @property
    def is_saving(self) -> bool:
        return bool(self._saves)

    def windows_beside(self, window: "Window") -> list["Window"]:
        others = (each for each in window.app.open_windows if each is not window and each.has_trace)
        return [each for each in others if each.document is self._document]

    def is_lost_with(self, window: "Window") -> bool:
        """Whether closing the window takes unsaved work with it. Notes last as long as any window does."""
        if not self.windows_beside(window):
            return self.is_unsaved
        return window is self._arranger and self._is_rearranged

    @property
    def _is_rearranged(self) -> bool:
        now, saved = self._arrangement, self._saved_arrangement
        return bool(now and saved and not now.equals(saved))

    def begin_in(self, window: "Window") -> None:
        """The first window takes up the work that came with the file; a further one takes up the first's."""
        if self._arrangement:
            for other in self.windows_beside(window)[:1]:  # Else saving from here would drop its filters.
                window.restore_state({it.state_key: it.saved_state() for it in other.features if it.state_key})
            return
        window.restore_state(self._stored)
        self._arrangement = self._saved_arrangement = Arrangement.of(window)
        if unreadable := len(self.notebook.unreadable):
            window.report_error(f"{counted(unreadable, 'note')} in this file cannot be shown. Saving keeps them.")
        if window.app.settings_file.writable:
            self._recovery = Recovery(window.trace)
            self.leftovers = self._recovery.leftovers()
            remember_file(self._document.path)

    def update(self, window: "Window", changed: Arrangement | None = None) -> None:
        """Take note of new notes, or of the window's `changed` arrangement."""
        if changed:
            self._arrangement, self._arranger = changed, window
        if changed or self._notes is not self.notebook.notes:
            self._reconsider(window)

    def _reconsider(self, window: "Window") -> None:
        self._notes = self.notebook.notes
        self.is_unsaved = self._notes != self._saved_notes or self._is_rearranged
        window.app.redraw()
        if self._recovery:
            self._recovery.keep(self._as_json(window) if self.is_unsaved else None)
            self._flush(window, self._recovery)

    def _flush(self, window: "Window", recovery: Recovery) -> None:
        def finish(failure: str | None) -> None:
            self._is_flushing = False
            if failure:
                window.report_error(failure)
            else:
                self._flush(window, recovery)

        if recovery.is_behind and not self._is_flushing:
            self._is_flushing = True
            window.app.jobs.start("", lambda _: recovery.flush(), finish, finish)

    def _as_json(self, window: "Window") -> dict[str, Any]:
        return _overlaid(self._stored, window.saved_state() | {NOTES_KEY: self.notebook.to_json()})

    def recover(self, window: "Window") -> None:
        """Take up the newest leftover. Notes made since opening stay."""
        leftover = self.leftovers.pop(0)
        self.notebook.load(leftover.work.get(NOTES_KEY, []), frozenset(self.notebook.notes) - set(self._saved_notes))
        window.run("unpin")
        window.restore_state(leftover.work)
        self.update(window, Arrangement.of(window))
        if self._recovery:
            self._recovery.flush()  # The old file goes only once the new one holds its work.
        leftover.discard()

    def discard(self, window: "Window") -> None:
        """Give up what `is_lost_with` the window."""
        if others := self.windows_beside(window):
            self.update(others[0], Arrangement.of(others[0]))
            return
        if self._recovery:
            self._recovery.keep(None)
        self.close()

    def close(self) -> None:
        recovery, self._recovery = self._recovery, None
        if recovery:
            recovery.release()

    def save(self, window: "Window", path: Path | None, then: Callable[[], object] = lambda: None) -> None:
        """Write what `window` shows now, to `path` or else the target. `then` is called if that succeeds."""
        if path is None:
            if not self.is_saving and _stamp(self.target) not in (None, self._target_stamp):
                raise TraceError(f"{self.target} has changed since it was opened. Use Save As, also to replace it.")
            path = self.target
        assert path is not None
        if self._original:
            refuse_overwriting(self._original, path)
        if path.suffix.lower() != ".catz" and os.path.isfile(path) and path != self.target and path.stat().st_size:
            raise TraceError(f"{path} exists and is no .catz file. Choose a name that ends in .catz.")
        self._queue_save(window, path.absolute(), then)

    def _queue_save(self, window: "Window", path: Path, then: Callable[[], object]) -> None:
        work, notes, arrangement = self._as_json(window), self.notebook.notes, Arrangement.of(window)
        latest = self._arrangement

        def write(progress: Progress) -> Copy:
            from glviewer.core.formats.catz.writer import save

            return save(path, self._document.trace, work, self._copy, progress)

        def succeed(copy: Copy) -> None:
            if self._arrangement is latest:
                self._arrangement = arrangement
            self._record(window, copy, notes, arrangement)
            go_on()
            then()

        def fail(message: str) -> None:
            go_on()
            for each in (window, *self.windows_beside(window)):
                each.report_error(f"Not saved. {message}")

        def go_on() -> None:
            if self._saves and self._saves[0] is start:
                self._saves.popleft()
                if self._saves:
                    self._saves[0]()

        def start() -> None:
            window.app.jobs.start(f"Saving {path.name}", write, succeed, fail)

        self._saves.append(start)
        if len(self._saves) == 1:
            start()

    def _record(self, window: "Window", copy: Copy, notes: tuple[Note, ...], arrangement: Arrangement) -> None:
        self._copy, self._saved_notes, self._saved_arrangement = copy, notes, arrangement
        self.target = self._document.path = copy.path
        self._target_stamp = _stamp(copy.path)
        for each in (window, *self.windows_beside(window)):
            each.path = copy.path
        if window.app.settings_file.writable:
            remember_file(copy.path)
        self._reconsider(window)
