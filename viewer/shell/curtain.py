"""Keeps a live window's last picture up while the panels work out the next, so that they do not blink."""

import threading
from collections.abc import Callable

from glviewer.viewer.session.jobs import Jobs

_LONGEST_SECONDS = 0.3


class Curtain:
    def __init__(self, jobs: Jobs, redraw: Callable[[], None]) -> None:
        self._jobs, self._redraw = jobs, redraw
        self._timer: threading.Timer | None = None

    def drop(self) -> None:
        if not self._timer:
            self._timer = threading.Timer(_LONGEST_SECONDS, self._jobs.post, [self.lift])
            self._timer.start()

    def lift(self) -> None:
        self._end()
        self._redraw()

    def _end(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def hides_frame(self, frames_owed: int) -> bool:
        """Only the frame in which the window settles is painted."""
        if not frames_owed and not self._jobs.awaited:
            self._end()
        return self._timer is not None
