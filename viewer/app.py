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


class App:
    def __init__(self, make_surface: Callable[[], Surface], settings_file: SettingsFile) -> None:
        self.jobs = Jobs()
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
        self._is_stepping = False

    @property
    def open_windows(self) -> list[Window]:
        return [window for window in self.windows if not window.closing]

    def new_window(self) -> Window:
        try:
            window = Window(self, next(self._ids), self._make_surface())
        finally:
            if self._drawing:  # Its frame goes on, and the new surface has taken the current context.
                self._drawing.surface.activate()
        window.surface.on_blocked = lambda: self._draw_out_of_turn(window)
        self.windows.append(window)
        self.focus(window)
        return window

    def open(
        self, path: Path, window: Window | None = None, start: int | None = None, end: int | None = None
    ) -> Window:
        """Load a trace in `window` if that is still open and empty, else in a new one."""
        if window is None or window not in self.open_windows or window.has_trace or window.loading:
            window = self.new_window()
        window.load(path, start, end)
        return window

    def resolve(self, path: str) -> Path:
        """A command's path. It may be quoted, but has no escapes, as a backslash separates folders on Windows."""
        if len(path) > 1 and path[0] == path[-1] and path[0] in "'\"":
            path = path[1:-1]
        return Path(path).expanduser() if Path(path).parts[:1] == ("~",) else self.folder / path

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
        self._is_stepping = True
        try:
            if self.jobs.deliver():
                self.redraw()
            for window in list(self.windows):
                if window.closing:
                    self._remove(window)
                elif window.wants_frame:
                    self._draw(window, paint)
            for call in list(self.after_step):
                call()
        finally:
            self._is_stepping = False

    def _draw(self, window: Window, paint: bool) -> None:
        self._drawing = window
        try:
            window.frame(paint)
        finally:
            self._drawing = None

    def _draw_out_of_turn(self, window: Window) -> None:
        """The desktop can ask at any time, also from within a call that a frame or command makes."""
        if not (self._is_stepping or self._drawing):
            self._draw(window, paint=True)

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
        # A window is full of reference cycles, and may be all that holds gigabytes of trace.
        self.jobs.post(gc.collect)
