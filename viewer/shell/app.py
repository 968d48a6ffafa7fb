"""The viewer as a whole: it takes in the results of jobs, and draws the windows that have something new."""

from collections.abc import Callable
from functools import partial

from glviewer.core.base.text import printable
from glviewer.viewer.platform.internals import Containment
from glviewer.viewer.platform.surface import Surface
from glviewer.viewer.session.jobs import Jobs
from glviewer.viewer.session.session import Session
from glviewer.viewer.session.settings import SettingsFile
from glviewer.viewer.shell import bars, shortcuts, trace_list_page, welcome
from glviewer.viewer.shell.commands import commands, trace_commands
from glviewer.viewer.shell.window import Window, Windows
from glviewer.viewer.widgets.popups import Popup


class App(Windows):
    def __init__(
        self, make_surface: Callable[[], Surface], settings_file: SettingsFile, jobs: Jobs | None = None
    ) -> None:
        super().__init__(Session(settings_file, jobs), make_surface, _compose)
        for table in (commands, trace_commands, trace_list_page.commands):
            self.session.commands.include(table)
        self._drawing: Window | None = None
        self._is_stepping = False

    def new_window(self) -> Window:
        try:
            window = super().new_window()
        finally:
            if self._drawing:  # Its frame goes on, and the new surface has taken the current context.
                self._drawing.surface.activate()
        window.surface.on_blocked = lambda: self._draw_out_of_turn(window)
        return window

    def step(self, paint: bool = True) -> None:
        """Take in the results of jobs, and draw each window that has something new."""
        self._is_stepping = True
        try:
            if self.jobs.deliver():
                self.session.redraw()
            for window in list(self.windows):
                if not window.closing:
                    window.catch_up()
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
            self.mirror_scroll(window)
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
                self.session.redraw()
            self.step(paint=False)

    def _remove(self, window: Window) -> None:
        self.windows.remove(window)
        window.destroy()
        if self.focused is window:
            self.focused = self.windows[-1] if self.windows else None
        self.session.redraw()


def _compose(window: Window) -> None:
    """The order in which a frame is drawn."""
    parts = shortcuts.dispatch, bars.draw_menu_bar, bars.draw_banners, bars.draw_status_bar, bars.draw_error_bar
    window.draw_each(parts, lambda part: part(window))
    area, guard = window.panels.dock_space(), Containment(window.report_error)
    with guard:
        if window.timeline:
            window.timeline.frame(area)
        elif window.trace_list:
            trace_list_page.draw(window, window.trace_list, area)
        else:
            welcome.draw(window, area)
    window.panels.draw()
    with guard:
        window.popups.draw_menu()
        window.popups.draw_confirmation()
    window.draw_each(window.having("frame"), lambda each: each.frame())
    if dialog := window.popups.dialog:
        with Containment(partial(_fail_dialog, window, dialog)):
            dialog.frame()
    unsaved = "• " if any(each.has_unsaved_work() for each in window.having("has_unsaved_work")) else ""
    name = f"{unsaved}{printable(window.context.document.name)} — " if window.context else ""
    if window.trace_list:
        name = f"{printable(window.trace_list.path.name)} — "
    window.surface.set_title(f"{name}glviewer")


def _fail_dialog(window: Window, dialog: Popup, message: str) -> None:
    dialog.close()
    window.report_error(message)
