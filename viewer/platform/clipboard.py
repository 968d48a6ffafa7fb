"""The desktop's clipboard."""

import os
import shutil
import sys
import threading
from collections.abc import Callable

from glviewer.viewer.platform.surface import Surface

_one_at_a_time = threading.Lock()
_newest: object = None


class Copying:
    """One text on its way to the clipboard. A slow one never replaces a later one."""

    def __init__(self, surface: Surface, content: str | Callable[[], str]) -> None:
        global _newest
        _newest = self._ticket = object()
        self._surface, self._content = surface, content

    def attempt(self) -> str | None:
        """For a job, as pyperclip may start another program. Returns the text if it is still to be copied."""
        text = self._content if isinstance(self._content, str) else self._content()
        with _one_at_a_time:
            done = self._ticket is not _newest or (self._surface.has_display and _copy_to_desktop(text))
        return None if done else text

    def fall_back(self, text: str | None) -> None:
        if text is not None and self._ticket is _newest:
            self._surface.set_clipboard(text)


def _copy_to_desktop(text: str) -> bool:
    import pyperclip

    if sys.platform not in ("win32", "darwin"):  # Left to choose, pyperclip may start Qt, which crashes in a job.
        programs = ["wl-copy"] * bool(os.environ.get("WAYLAND_DISPLAY")) + ["xclip", "xsel"]
        if not (program := next(filter(shutil.which, programs), None)):
            return False
        pyperclip.set_clipboard("wl-clipboard" if program == "wl-copy" else program)
    try:
        pyperclip.copy(text)
    except (pyperclip.PyperclipException, OSError):
        return False
    return True
