"""What a window has whatever it shows, and what it does for the timeline and the features in it."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import archive_around
from glviewer.core.base.progress import Progress
from glviewer.viewer.platform.clipboard import Copying
from glviewer.viewer.platform.failures import describe_failure
from glviewer.viewer.platform.file_dialog import has_file_dialog, run_file_dialog, run_folder_dialog
from glviewer.viewer.platform.internals import Containment
from glviewer.viewer.platform.surface import Surface
from glviewer.viewer.render.canvas import Canvas
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.session import FRAMES_TO_SETTLE, Session
from glviewer.viewer.widgets.docking import Panels
from glviewer.viewer.widgets.file_browser import FileBrowser
from glviewer.viewer.widgets.popups import Popups
from glviewer.viewer.widgets.style import Style

Item = TypeVar("Item")


class WindowState:
    def __init__(self, session: Session, surface: Surface) -> None:
        self.session, self.surface, self.canvas = session, surface, Canvas(surface)
        self.settings = session.settings_file.settings
        self.error: str | None = session.settings_file.problem
        self._refusal: str | None = None  # The `error`, if it only says why a command could not run.
        self._commands_running = 0
        self.closing = False
        self.frames_owed = FRAMES_TO_SETTLE
        self.style = Style()
        self.popups = Popups(self.style, self.redraw)
        self.panels = Panels(self.style, self.popups, self.redraw)

    @property
    def path(self) -> Path | None:
        """Of the trace that it shows or is loading."""
        raise NotImplementedError

    def receiver(self, needs_trace: bool) -> object:
        """What a command is given; None if it cannot run now."""
        raise NotImplementedError

    def replace_trace(self, document: Document | None) -> None:
        raise NotImplementedError

    def run(self, line: str, /, **values: object) -> Any:
        """Run a command; `values` are arguments that a line cannot spell. Raises `TraceError` if it fails."""
        command, text = self.session.commands.find(line)
        self.redraw()
        self._commands_running += 1
        try:
            return command.run(self.receiver(command.needs_trace), text, values)
        finally:
            self._commands_running -= 1

    def attempt(self, line: str, /, **values: object) -> None:
        """Run a command for the user, and show a failure in the window."""
        if not self._commands_running:
            self.withdraw_refusal()
        try:
            self.run(line, **values)
        except TraceError as error:
            self.refuse(describe_failure(error))
        except Exception as error:
            self.report_error(describe_failure(error))

    def refuse(self, message: str) -> None:
        """Show why the user's last step did nothing, until the next. Other errors stay until they are dismissed."""
        self.report_error(message)
        self._refusal = message

    def withdraw_refusal(self) -> None:
        if self._refusal and self.error == self._refusal:
            self.error = None
            self.redraw()
        self._refusal = None

    def report_error(self, message: str) -> None:
        if message != self.error:
            self.error = message
            self.redraw()

    def redraw(self, frames: int = FRAMES_TO_SETTLE) -> None:
        self.frames_owed = max(self.frames_owed, frames)

    def tell(self, items: Iterable[Item], call: Callable[[Item], object]) -> None:
        """For a call that draws nothing. A failure becomes the window's error, and does not stop the others."""
        for item in items:
            try:
                call(item)
            except Exception as error:
                self.report_error(describe_failure(error))

    def draw_each(self, items: Iterable[Item], draw: Callable[[Item], object]) -> None:
        """Like `tell`, inside a frame, which goes on."""
        guard = Containment(self.report_error)
        for item in items:
            with guard:
                draw(item)

    def copy(self, content: str | Callable[[], str]) -> None:
        """To the clipboard. Pass a function if the text takes long to make."""
        copying, title = Copying(self.surface, content), "" if isinstance(content, str) else "Copying"
        self.session.jobs.start(title, lambda _: copying.attempt(), copying.fall_back, self.report_error)

    def ask_path(
        self, title: str, chosen: Callable[[Path], object], save_as: Path | None = None, is_folder: bool = False
    ) -> None:
        """Calls `chosen` unless the user cancels. With `save_as` it asks where to write, and confirms a replacement."""
        start = str(save_as.absolute()) if save_as else os.path.join(self.path.parent if self.path else Path.cwd(), "")
        if archive := archive_around(os.path.join(start, "" if save_as else "any")):  # Nothing can be chosen in one.
            start = os.path.join(archive.parent, os.path.basename(start))
        if not (has_file_dialog() and self.surface.has_display):
            FileBrowser(self.popups, title, start, chosen, save_as is not None, is_folder).open()
            return

        def ask(_: Progress) -> str:
            return run_folder_dialog(title, start) if is_folder else run_file_dialog(title, start, save_as is not None)

        def answered(path: str) -> None:
            if path:
                chosen(Path(path))

        self.session.jobs.start("", ask, answered, self.report_error, awaited=False)
