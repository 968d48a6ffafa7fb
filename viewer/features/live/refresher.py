"""Reads what a follower holds into one document after another, for all the windows that show it.

Each has all that is held. It also keeps what notes are about, and what a paused window has in view. Once no window
follows, the picture stays.
"""

import time
from functools import partial

from glviewer.core.capture.following import Arrival
from glviewer.core.formats.catz.notes import NOTES_KEY, extents_of
from glviewer.viewer.session.document import Document, Live
from glviewer.viewer.session.jobs import Job, Jobs
from glviewer.viewer.timeline.opening import live_document
from glviewer.viewer.toolkit.context import Context

_AROUND_A_NOTE = 250 * 10**6  # What led to it is part of what a note is about.
_LONGEST_WAIT_FOR_PANELS = 30.0  # seconds
_FRAMES_TO_START_PANELS = 3


class Refresher:
    def __init__(self, jobs: Jobs, document: Document, live: Live) -> None:
        self.follower, self.document = live.follower, document
        self.windows: dict[Context, bool] = {}  # whether each follows
        self.problem = ""  # why newer data cannot be shown
        self._jobs, self._arrival, self._pictures = jobs, live.arrival, live.pictures
        self._job: Job | None = None
        self._awaits_panels = False  # those of the present document
        self._shown_at = 0.0
        self._frames, self._earlier_jobs = 0, list[Job]()
        self._status: object = None
        self.follower.on_change = partial(jobs.post, self._notice, redraws=False)

    @property
    def is_behind(self) -> bool:
        """Whether data has arrived since the picture."""
        return bool(self.follower.latest and self.follower.latest.number > self._arrival.number)

    def leave(self, context: Context) -> None:
        self.windows.pop(context, None)
        if not self.windows:
            self.follower.stop()
            self.follower.on_change = lambda: None
            if self._job:
                self._job.cancel()

    def _notice(self) -> None:
        self.advance()
        before, self._status = self._status, (self.follower.problem, self.problem, self.follower.has_ended)
        for context in self.windows if before != self._status else ():
            context.redraw()

    def frame(self, context: Context) -> None:
        is_waiting = context.document is not self.document and context.document.live
        if is_waiting and not self._may_replace(context.document, self.document):
            context.replace_trace(None)  # It had been waiting for the very click that paused, or began a note.
            if all(each.document is context.document for each in self.windows):
                self._take(context.document)
        self._frames += context.document is self.document
        self.advance()

    @property
    def _is_studied(self) -> bool:
        """What is explained, listed by a finding or about to get a note would be lost with its document."""
        timelines = [context.timeline for context in self.windows]
        has_subject = any(each.selection or each.range or each.rows.focus is not None for each in timelines)
        has_dialog = any(hasattr(context.popups.dialog, "context") for context in self.windows)
        return has_dialog or (has_subject and not any(self.windows.values()))

    def _may_replace(self, shown: Document, document: Document) -> bool:
        assert shown.live and document.live
        is_newer = document.live.arrival.number > shown.live.arrival.number
        return not self._is_studied and (any(self.windows.values()) or not is_newer)

    def _noted(self) -> set[tuple[int, int]]:
        notebooks = (each for context in self.windows for each in context.extensions if each.state_key == NOTES_KEY)
        return {extent for each in notebooks for extent in extents_of(each.saved_state())}

    def advance(self) -> None:
        is_followed = any(self.windows.values())
        if self._job in self._jobs.running:
            if self._job and (not is_followed or self._is_studied):
                self._job.cancel()
            return
        if not self.windows or self._is_studied or self._panels_are_busy():
            return
        if is_followed and self.is_behind:
            self._read_latest()

    def _read_latest(self) -> None:
        assert self.follower.latest
        noted = [(start - _AROUND_A_NOTE, end + _AROUND_A_NOTE) for start, end in self._noted()]
        paused = [context.timeline.camera.target for context, follows in self.windows.items() if not follows]
        extents = [*noted, *((int(view.start), int(view.end)) for view in paused)]
        arrival = self.follower.latest.keeping(self._arrival, extents)
        self.problem = "" if arrival else "The program started again. This picture stays for its notes or a pause."
        if arrival:
            self._read(arrival, extents)

    def _panels_are_busy(self) -> bool:
        """Another document would only throw their work away."""
        if not self._awaits_panels:
            return False
        have_work = any(job.awaited and job not in self._earlier_jobs for job in self._jobs.running)
        is_patient = time.monotonic() - self._shown_at < _LONGEST_WAIT_FOR_PANELS
        if (have_work or self._frames < _FRAMES_TO_START_PANELS) and is_patient:
            return True
        self._awaits_panels, self._earlier_jobs = False, []
        return False

    def _read(self, arrival: Arrival, kept: list[tuple[int, int]]) -> None:
        live = Live(self.follower, arrival, self._pictures)

        def fail(message: str) -> None:
            self._arrival = arrival
            for context in self.windows:
                context.report_error(message)

        work = partial(live_document, self.follower.path, live, noted=kept)
        self._job = self._jobs.start("", work, partial(self._show, self._noted()), fail, awaited=False)

    def _take(self, document: Document) -> None:
        assert document.live
        self.document, self._arrival = document, document.live.arrival

    def _show(self, noted: set[tuple[int, int]], document: Document) -> None:
        if not (self._noted() <= noted and self._may_replace(self.document, document)):
            self.advance()  # The user has noted or paused something meanwhile.
            return
        self._take(document)
        self._awaits_panels, self._shown_at = True, time.monotonic()
        self._frames, self._earlier_jobs = 0, list(self._jobs.running)
        for context in self.windows:
            context.replace_trace(document)
