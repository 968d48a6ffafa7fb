"""Keeps a live window's last picture up while the panels work out the next, so that they do not blink."""

import threading
from collections.abc import Callable

from glviewer.viewer.session.jobs import Job, Jobs

_LONGEST_SECONDS = 0.3
_FRAMES_TO_START_JOBS = 2


class Curtain:
    def __init__(self, jobs: Jobs, redraw: Callable[[], None]) -> None:
        self._jobs, self._redraw = jobs, redraw
        self._timer: threading.Timer | None = None
        self._frames, self._earlier_jobs = 0, list[Job]()

    def drop(self) -> None:
        self.lift()
        self._frames, self._earlier_jobs = 0, list(self._jobs.running)
        self._timer = threading.Timer(_LONGEST_SECONDS, self._jobs.post, [self.lift])
        self._timer.start()

    def lift(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._earlier_jobs = None, []
        self._redraw()

    def hides_frame(self) -> bool:
        self._frames += 1
        has_jobs = any(job not in self._earlier_jobs for job in self._jobs.running)
        if self._timer and self._frames > _FRAMES_TO_START_JOBS and not has_jobs:
            self.lift()
        return self._timer is not None
