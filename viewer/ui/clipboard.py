"""Copies text. pyperclip may start another program, so it runs in a job."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from glviewer.core.base.progress import Progress
from glviewer.viewer.gui import imgui

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_one_at_a_time = threading.Lock()
_newest: object = None  # A slow copy must not replace a later one.


def copy(window: "Window", content: str | Callable[[], str]) -> None:
    """Pass a function if the text takes long to make."""
    global _newest
    _newest = ticket = object()

    def work(_: Progress) -> str | None:
        """Returns the text if it is still to be copied."""
        text = content if isinstance(content, str) else content()
        with _one_at_a_time:
            done = ticket is not _newest or (window.surface.has_display and _copy_to_desktop(text))
        return None if done else text

    def fall_back(text: str | None) -> None:
        if text is not None and ticket is _newest and window in window.app.windows:
            window.surface.activate()
            imgui.set_clipboard_text(text)  # It is glfw's clipboard where there is a display.

    window.app.jobs.start("" if isinstance(content, str) else "Copying", work, fall_back, window.report_error)


def _copy_to_desktop(text: str) -> bool:
    import pyperclip

    try:
        pyperclip.copy(text)
    except (pyperclip.PyperclipException, OSError):
        return False
    return True


def copy_item(window: "Window", title: str, content: str | Callable[[], str]) -> None:
    """A menu entry that copies."""
    if imgui.menu_item(title, "", False)[0]:
        copy(window, content)
