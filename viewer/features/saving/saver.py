"""The work done on a document: whether it is saved, where it goes, and the jobs that write it."""

import os
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import archive_around, refuse_overwriting
from glviewer.core.base.progress import Progress
from glviewer.core.formats.catz.notes import NOTES_KEY
from glviewer.core.formats.catz.origin import Copy, copy_of, edition_at
from glviewer.core.formats.overwriting import refuse_losing_notes
from glviewer.viewer.session import recovery
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.recent import remember_file
from glviewer.viewer.session.recovery import Leftover, Recovery
from glviewer.viewer.toolkit.context import Context

if TYPE_CHECKING:
    from glviewer.core.capture.following import Arrival


def _fingerprints(context: Context, per_document: bool) -> list[object]:
    return [
        each.fingerprint() for each in context.extensions if each.state_key and each.is_per_document == per_document
    ]


@dataclass(frozen=True, eq=False)
class Arrangement:
    """What counts as work in a window, cheap enough to take in every frame. The view is saved, but is no work."""

    order: Array
    rest: object

    @staticmethod
    def of(context: Context) -> "Arrangement":
        rows = context.timeline.rows
        moved = rows.section_order, {section: ranks.tobytes() for section, ranks in rows.grouping.ranks.items()}
        return Arrangement(
            rows.order, (tuple(rows.pinned), moved, context.timeline.zero, _fingerprints(context, False))
        )

    def equals(self, other: "Arrangement") -> bool:
        return self.rest == other.rest and (self.order is other.order or np.array_equal(self.order, other.order))


def _overlaid(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Keys that only a later release knows are kept, also those within a part."""
    shared = [key for key in new if isinstance(new[key], dict) and isinstance(old.get(key), dict)]
    return old | new | {key: old[key] | new[key] for key in shared}


class Saver:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._copy = copy_of(document.trace, document.path)
        is_catz = self._copy and document.path.suffix.lower() == ".catz" and not recovery.is_copy(document.path)
        # Where a plain `save` writes.
        self.target = document.path if is_catz and not archive_around(document.path) else None
        self._refused_edition: object = None
        self._written: set[object] = set()  # the editions that it saved itself, which it may replace
        self._original = None if self._copy else document.path
        self.is_unsaved = False
        self.leftovers: list[Leftover] = []
        self._shared: object = None  # The fingerprints of what all its windows share, such as notes.
        self._saved_shared: object = None
        self._arrangement: Arrangement | None = None  # of the window that changed last
        self._arranger: Context | None = None
        self._saved_arrangement: Arrangement | None = None
        self._recovery: Recovery | None = None
        self._is_flushing = False
        self._saves: deque[Callable[[], None]] = deque()  # The first is running.

    @property
    def is_saving(self) -> bool:
        return bool(self._saves)

    def windows_beside(self, context: Context) -> list[Context]:
        return [each for each in context.others() if each.document is self._document]

    def is_lost_with(self, context: Context) -> bool:
        """Whether closing the window takes unsaved work with it. Notes last as long as any window does."""
        if not self.windows_beside(context):
            return self.is_unsaved
        return context is self._arranger and self._is_rearranged

    @property
    def _is_rearranged(self) -> bool:
        now, saved = self._arrangement, self._saved_arrangement
        return bool(now and saved and not now.equals(saved))

    def begin_in(self, context: Context) -> None:
        """The first window takes up the work that came with the file; a further one takes up the first's."""
        if self._arrangement:
            for other in self.windows_beside(context)[:1]:  # Else saving from here would drop its filters.
                own = (each for each in other.extensions if each.state_key and not each.is_per_document)
                context.restore_state({each.state_key: each.saved_state() for each in own})
            return
        context.restore_state(self._document.stored_work)
        self._arrangement = self._saved_arrangement = Arrangement.of(context)
        self._shared = self._saved_shared = _fingerprints(context, True)
        if context.may_store:
            self._recovery = Recovery(self._document)
            self._find_leftovers(context)
            remember_file(self._document.path)

    def _find_leftovers(self, context: Context) -> None:
        """Once the trace is as whole as it will be. One that the user has already asked for is restored."""
        if not self._recovery or self._document.is_growing:
            return
        self.leftovers = sorted(self._recovery.leftovers(self._document), key=lambda it: it.path not in recovery.chosen)
        if self.leftovers and self.leftovers[0].path in recovery.chosen and not self._document.live:
            recovery.chosen.discard(self.leftovers[0].path)
            context.jobs.post(lambda: context.attempt("recover"))

    def go_on_from(self, earlier: "Saver", context: Context) -> None:
        """The document replaces an earlier one. Work that was unsaved there stays so until it is saved."""
        if self._arrangement:
            return
        self._arrangement = self._saved_arrangement = Arrangement.of(context)
        self._saved_shared = object() if earlier.is_unsaved else _fingerprints(context, True)
        self._saves, self._written = earlier._saves, earlier._written
        self._recovery, earlier._recovery = earlier._recovery, None
        if self._document.live:
            self.leftovers = earlier.leftovers
        else:
            self._find_leftovers(context)
        self._reconsider(context, is_changed=not self._document.live)

    def update(self, context: Context, changed: Arrangement | None = None) -> None:
        """Take note of a change in what the windows share, or of the window's `changed` arrangement."""
        if changed:
            self._arrangement, self._arranger = changed, context
        if changed or self._shared != _fingerprints(context, True):
            self._reconsider(context)

    def _reconsider(self, context: Context, is_changed: bool = True) -> None:
        self._shared = _fingerprints(context, True)
        self.is_unsaved = self._shared != self._saved_shared or self._is_rearranged
        context.redraw_all()
        if self._recovery and is_changed:
            self._recovery.keep(self._document, self._as_json(context) if self.is_unsaved else None)
            self._flush(context, self._recovery)

    def _flush(self, context: Context, file: Recovery) -> None:
        def finish(failure: str | None) -> None:
            self._is_flushing = False
            if failure:
                context.report_error(failure)
            else:
                self._flush(context, file)

        if file.is_behind and not self._is_flushing:
            self._is_flushing = True
            context.jobs.start("", lambda _: file.flush(), finish, finish)

    def _as_json(self, context: Context) -> dict[str, Any]:
        return _overlaid(self._document.stored_work, context.saved_state())

    def recover(self, context: Context) -> None:
        """Take up the newest leftover."""
        leftover = self.leftovers.pop(0)
        if self._document.live:  # It is about an earlier trace, which gets a window of its own.
            context.run("file recover", leftover=leftover)
            return
        context.restore_state(leftover.work)
        self.update(context, Arrangement.of(context))
        if self._recovery:
            self._recovery.flush()  # The old file goes only once the new one holds its work.
        leftover.discard()

    def discard(self, context: Context) -> None:
        """Give up what `is_lost_with` the window."""
        if others := self.windows_beside(context):
            self.update(others[0], Arrangement.of(others[0]))
            return
        if self._recovery:
            self._recovery.keep(self._document, None)
        self.close()

    def close(self) -> None:
        file, self._recovery = self._recovery, None
        if file:
            file.release()

    def save(self, context: Context, path: Path | None, then: Callable[[], object], replaces: bool = False) -> None:
        """Write what `window` shows now, to `path` or else the target. `then` is called if that succeeds.

        What someone else has saved to the target, and the notes in another file, are only given up if the user says
        so (`replaces`). For the target, naming it after being told also does.
        """
        replaces = replaces or bool(path and self._refused_edition and edition_at(path) == self._refused_edition)
        path = path or self.target
        assert path is not None
        if not (self.is_saving or replaces):
            self._refuse_if_changed(path, self._known_edition(path))
        if not (replaces or self._is_target(path) or edition_at(path.absolute()) in self._written):
            self._refuse_losing_notes(context, path)
        if self._original:
            refuse_overwriting(self._original, path)
        if path.suffix.lower() != ".catz" and (live := self._document.live):
            self._save_as_recorded(context, live.arrival, path.absolute())
            return
        if path.suffix.lower() != ".catz" and os.path.isfile(path) and path != self.target and path.stat().st_size:
            raise TraceError(f"{path} exists and is no .catz file. Choose a name that ends in .catz.")
        self._queue_save(context, path.absolute(), then, replaces)

    def _save_as_recorded(self, context: Context, arrival: "Arrival", path: Path) -> None:
        """A live trace's own bytes, for any tool. They have no room for the user's work."""

        def succeed(warnings: list[str]) -> None:
            if context.may_store:
                remember_file(path)
            for warning in warnings:
                print(f"glviewer: warning: {warning}", file=sys.stderr)

        context.jobs.start(
            f"Saving {path.name}",
            lambda _: arrival.save(path),
            succeed,
            lambda why: context.report_error(f"Not saved. {why}"),
        )

    def _refuse_if_changed(self, path: Path, known: object) -> None:
        if (edition := edition_at(path)) not in (None, known):
            self._refused_edition = edition
            raise TraceError(
                f"{path} has changed since it was opened, perhaps by another viewer. "
                "Save under another name, or now give this one to replace it."
            )

    def _refuse_losing_notes(self, context: Context, path: Path) -> None:
        way_out = "Save under another name, or replace it with `save --force PATH`."
        refuse_losing_notes(path, way_out, self._as_json(context).get(NOTES_KEY) or ())

    def _is_target(self, path: Path) -> bool:
        return bool(self.target and os.path.realpath(path) == os.path.realpath(self.target))

    def _known_edition(self, path: Path) -> object:
        if self._copy and self._is_target(path):
            return self._copy._replace(path=path)
        return edition_at(path)

    def _queue_save(self, context: Context, path: Path, then: Callable[[], object], replaces: bool) -> None:
        work, shared, arrangement = self._as_json(context), _fingerprints(context, True), Arrangement.of(context)
        latest = self._arrangement

        def write(progress: Progress) -> Copy:
            known = edition_at(path) if replaces else self._known_edition(path)
            from glviewer.core.formats.catz.writer import save

            return save(
                path, self._document.trace, work, self._copy, progress, lambda: self._refuse_if_changed(path, known)
            )

        def succeed(copy: Copy) -> None:
            if self._arrangement is latest:
                self._arrangement = arrangement
            self._record(context, copy, shared, arrangement)
            go_on()
            then()

        def fail(message: str) -> None:
            go_on()
            for each in (context, *self.windows_beside(context)):
                each.report_error(f"Not saved. {message}")

        def go_on() -> None:
            if self._saves and self._saves[0] is start:
                self._saves.popleft()
                if self._saves:
                    self._saves[0]()

        def start() -> None:
            context.jobs.start(f"Saving {path.name}", write, succeed, fail)

        self._saves.append(start)
        if len(self._saves) == 1:
            start()

    def _record(self, context: Context, copy: Copy, shared: object, arrangement: Arrangement) -> None:
        self._copy, self._saved_shared, self._saved_arrangement = copy, shared, arrangement
        self.target = self._document.path = copy.path
        self._written.add(copy)
        if context.may_store:
            remember_file(copy.path)
        self._reconsider(context)
