"""Closes all windows, but none while a question about another's work is open."""

from glviewer.viewer.session.jobs import Job
from glviewer.viewer.shell.window import Window, Windows


class Quitting:
    """It goes on after each step of the main loop, until all windows close or the user cancels."""

    def __init__(self, app: Windows) -> None:
        self._app = app
        self._asked: Window | None = None
        self._other_jobs: set[Job] = set()  # Those that cannot be the saving that an answer starts.

    def begin(self) -> None:
        self._app.after_step.append(self._advance)
        self._ask_next()

    def _ask_next(self) -> None:
        """A window that agreed no longer counts as open, so the last one on a trace answers for the trace's notes."""
        for window in self._app.open_windows:
            if not window.may_close():
                self._asked = window
                self._other_jobs = set(self._app.jobs.running if window.popups.dialog else ())
                self._app.focus(window)
                window.surface.bring_to_front()
                return
            window.is_leaving = True
        self._end(closes=True)

    def _advance(self) -> None:
        if self._asked is None:
            return
        is_saving = not self._other_jobs.issuperset(self._app.jobs.running)
        if self._asked.closing:
            self._ask_next()
        elif not (self._asked.popups.dialog or self._asked.wants_frame or is_saving):
            self._end(closes=False)

    def _end(self, closes: bool) -> None:
        self._app.after_step.remove(self._advance)
        for window in self._app.windows:
            if closes:
                window.close(force=True)
            window.is_leaving = False
