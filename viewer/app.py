"""Wires the windows, jobs and settings of one process together."""

import gc
import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from glviewer.viewer.commands import application  # noqa: F401 (registers the commands that need no trace)
from glviewer.viewer.jobs import Jobs
from glviewer.viewer.settings import OPTIONS, SettingsFile
from glviewer.viewer.surfaces import Surface
from glviewer.viewer.window import Window


def _free_closed_windows() -> None:
    gc.collect()  # A window is full of reference cycles, and may be all that holds gigabytes of trace.


class App:
    def __init__(
        self, make_surface: Callable[[], Surface], settings_file: SettingsFile, jobs: Jobs | None = None
    ) -> None:
        self.jobs = jobs or Jobs()
        self.settings_file = settings_file
        self.windows: list[Window] = []
        self.focused: Window | None = None
        self.linked = False
        self.animates = True
        self.clock: Callable[[], float] = time.monotonic
        self.folder = Path()  # What a command's relative paths start from.
        self.scripted = False  # The running command came from `ctl`, so nobody is there to answer a question.
        self.after_step: list[Callable[[], None]] = []
        self.on_focus: Callable[[], None] = lambda: None
        self._make_surface = make_surface
        self._ids = itertools.count(1)
        self._drawing: Window | None = None

    @property
    def open_windows(self) -> list[Window]:
        return [window for window in self.windows if not window.closing]

    def new_window(self) -> Window:
        try:
            window = Window(self, next(self._ids), self._make_surface())
        finally:
            if self._drawing:
                self._drawing.surface.activate()
        self.windows.append(window)
        self.focus(window)
        return window

    def open(
        self, path: Path, window: Window | None = None, start: int | None = None, end: int | None = None
    ) -> Window:
        """Load a trace in `window` if that is empty, else in a new one."""
        if window is None or window.has_trace or window.loading:
            window = self.new_window()
        window.load(path, start, end)
        return window

    def resolve(self, path: str) -> Path:
        if len(path) > 1 and path[0] == path[-1] and path[0] in "'\"":
            path = path[1:-1]
        return self.folder / (Path.home() / path[2:] if path.startswith("~/") else path)

    def focus(self, window: Window) -> None:
        self.focused = window
        window.redraw()
        self.on_focus()

    def change_setting(self, window: Window, name: str, value: Any) -> None:
        for each in [window] if OPTIONS[name].per_window else self.windows:
            each.settings = each.settings.having(name, value)
        self.redraw()
        self.settings_file.store(name, value)

    def mirror_move(self, source: Window, shift: float, scale: float, animate: bool) -> None:
        """Repeat a window's pan and zoom in the others, relative to their own views."""
        for window in self.windows if self.linked else ():
            if window is not source and window.has_trace:
                window.timeline.follow_move(shift, scale, animate)
                window.redraw()

    def redraw(self, frames: int = 3) -> None:
        for window in self.windows:
            window.redraw(frames)

    def step(self, paint: bool = True) -> None:
        """Take in the results of jobs, and draw each window that has something new."""
        if self.jobs.deliver():
            self.redraw()
        for window in list(self.windows):
            if window.closing:
                self._remove(window)
                self.jobs.post(_free_closed_windows)
            elif window.wants_frame:
                self._drawing = window
                try:
                    window.frame(paint)
                finally:
                    self._drawing = None
        for call in list(self.after_step):
            call()

    @property
    def is_settled(self) -> bool:
        return not self.jobs.awaited and not any(window.is_changing for window in self.windows)

    def settle(self) -> None:
        """Without an event loop: step until jobs and animations have ended. Only screenshots are painted."""
        self.step(paint=False)
        while not self.is_settled:
            if not any(window.wants_frame for window in self.windows) and self.jobs.deliver(wait=0.05):
                self.redraw()
            self.step(paint=False)

    def _remove(self, window: Window) -> None:
        self.windows.remove(window)
        window.destroy()
        if self.focused is window:
            self.focused = self.windows[-1] if self.windows else None
        self.redraw()
