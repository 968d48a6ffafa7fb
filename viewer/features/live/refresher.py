"""Reads what a follower holds into one document after another, for all the windows that show it.

While a window follows, each document has as much of the newest data as can be read and analysed in a moment: with a
slow stream, all of it. Once none follows, it has all that is held, and stays while something is selected, or when
another would take long or drop what is in view.
"""

import time
from functools import partial

from glviewer.core.base.progress import Progress
from glviewer.core.capture.following import Arrival
from glviewer.viewer.session.document import Document, Live
from glviewer.viewer.session.jobs import Job, Jobs
from glviewer.viewer.timeline.opening import FEWEST_LIVE_BYTES, live_document
from glviewer.viewer.toolkit.context import Context

_SECONDS_FOR_A_PICTURE = 0.5
_SLOWEST_WHOLE_SECONDS = 1.5
_LONGEST_WAIT_FOR_PANELS, _LONGEST_WAIT_FOR_OTHERS = 30.0, 1.5
_FRAMES_TO_START_PANELS = 3


class Refresher:
    def __init__(self, jobs: Jobs, document: Document, live: Live) -> None:
        self.follower, self.document = live.follower, document
        self.windows: dict[Context, bool] = {}  # whether each follows
        self.is_frozen = False
        self._jobs, self._arrival, self._is_all = jobs, live.arrival, live.is_all
        self._job: Job | None = None
        self._reads_all = False
        self._most_bytes = FEWEST_LIVE_BYTES
        self._began: float | None = None  # reading the present document, until its panels are done too
        self._shown_at = self._seconds = 0.0
        self._frames, self._earlier_jobs = 0, list[Job]()
        self._own_jobs: list[Job] = []
        self._was_overtaken = False  # The document before went before its background jobs were done.
        self._status: object = None
        self.follower.on_change = partial(jobs.post, self._notice, redraws=False)

    def leave(self, context: Context) -> None:
        self.windows.pop(context, None)
        if not self.windows:
            self.follower.stop()
            self.follower.on_change = lambda: None
            if self._job:
                self._job.cancel()

    def _notice(self) -> None:
        self.advance()
        before, self._status = self._status, (self.follower.problem, self.follower.has_ended, self.is_frozen)
        for context in self.windows if before != self._status else ():
            context.redraw()

    def frame(self, context: Context) -> None:
        if self._is_studied and context.document is not self.document and context.document.live:
            context.replace_trace(None)  # It had been waiting for the very click that selected something.
            if all(each.document is context.document for each in self.windows):
                self._take(context.document)
        self._frames += context.document is self.document
        self.advance()

    @property
    def _is_studied(self) -> bool:
        """What is explained, or listed by a finding, would be lost with its document."""
        timelines = [context.timeline for context in self.windows]
        has_subject = any(each.selection or each.range or each.rows.focus is not None for each in timelines)
        return has_subject and not any(self.windows.values())

    def advance(self) -> None:
        is_followed = any(self.windows.values())
        if self._job in self._jobs.running:
            if self._job and ((self._reads_all and is_followed) or self._is_studied):
                self._job.cancel()
            return
        if self._is_studied:
            self.is_frozen = self.follower.latest is not self._arrival
            return
        if not self.windows or self._panels_are_busy():
            return
        arrival = self.follower.latest or self._arrival
        is_new = arrival is not self._arrival
        self.is_frozen = is_new and not is_followed and self._is_all and self._should_stay(arrival)
        wants_all = not is_followed or self.follower.is_finished
        if (is_new and not self.is_frozen) or (wants_all and not self._is_all):
            self._read(arrival, wants_all)

    def _panels_are_busy(self) -> bool:
        """Another document would only throw their work away. The time that they take counts as the picture's."""
        if self._began is None:
            return False
        now = time.monotonic()
        jobs = [job for job in self._jobs.running if job not in self._earlier_jobs]
        is_new = self.follower.latest is not self._arrival
        patience = _LONGEST_WAIT_FOR_PANELS if any(job.awaited for job in jobs) else _LONGEST_WAIT_FOR_OTHERS
        must_finish = self._was_overtaken or not is_new or any(job.awaited for job in jobs)
        if ((jobs and must_finish) or self._frames < _FRAMES_TO_START_PANELS) and now - self._shown_at < patience:
            return True
        self._seconds, self._began, self._earlier_jobs = now - self._began, None, []
        self._own_jobs = jobs
        if not self._reads_all:
            scaled = min(self._most_bytes, self._arrival.held.size) * min(_SECONDS_FOR_A_PICTURE / self._seconds, 2)
            self._most_bytes = max(round(scaled), FEWEST_LIVE_BYTES)
        return False

    def _should_stay(self, arrival: Arrival) -> bool:
        trace, first = self.document.trace, arrival.held.extent[0]
        views = [context.timeline.camera.target for context in self.windows]
        close = [view for view in views if view.start >= trace.start and view.span < trace.duration / 2]
        is_slow = self._seconds > _SLOWEST_WHOLE_SECONDS and self._arrival.held.size > FEWEST_LIVE_BYTES
        return is_slow or any(view.start < first for view in close)

    def _read(self, arrival: Arrival, wants_all: bool) -> None:
        self._reads_all = wants_all and not self.follower.is_finished
        most_bytes = arrival.held.size if wants_all else self._most_bytes
        path = self.follower.path

        def work(progress: Progress) -> Document:
            return live_document(path, self.follower, arrival, most_bytes, progress)

        def fail(message: str) -> None:
            self._arrival, self._is_all = arrival, True
            for context in self.windows:
                context.report_error(message)

        title = "Reading all that is held" if wants_all and not self._is_all else ""
        self._job = self._jobs.start(title, work, partial(self._show, time.monotonic()), fail, awaited=bool(title))

    def _take(self, document: Document) -> None:
        assert document.live
        self.document, self._arrival, self._is_all = document, document.live.arrival, document.live.is_all

    def _show(self, began: float, document: Document) -> None:
        self._take(document)
        self._began, self._shown_at = began, time.monotonic()
        self._was_overtaken = any(job in self._jobs.running for job in self._own_jobs)
        self._frames, self._earlier_jobs = 0, list(self._jobs.running)
        for context in self.windows:
            context.replace_trace(document)
