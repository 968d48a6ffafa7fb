"""Asks for a file: with the desktop's dialog where there is one, else with our own."""

import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from glviewer.core.base.text import printable
from glviewer.core.base.units import format_bytes
from glviewer.viewer.ui import icons
from glviewer.viewer.ui.popups import ChoicePopup
from glviewer.viewer.ui.widgets import heading

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


def ask_path(window: "Window", title: str, chosen: Callable[[Path], object], save_as: Path | None = None) -> None:
    """Calls `chosen` unless the user cancels. With `save_as` it asks where to write, and confirms a replacement."""
    start = str(save_as.absolute()) if save_as else os.path.join(window.path.parent if window.path else Path.cwd(), "")
    has_native = sys.platform in ("win32", "darwin") or shutil.which("zenity") or shutil.which("kdialog")
    if not (has_native and window.surface.has_display):
        window.popup = FileBrowser(window, title, start, chosen, save_as is not None)
        return

    def ask(_: object) -> str:
        from imgui_bundle import portable_file_dialogs as native

        # The dialog of macOS starts in a folder, and cannot also take a name.
        place = str(save_as.absolute().parent) if save_as and sys.platform == "darwin" else start
        dialog = (native.save_file if save_as else native.open_file)(title, printable(place))
        while not dialog.ready(0):  # Waiting inside `ready` would hold the GIL.
            time.sleep(0.05)
        answer = dialog.result()
        return answer if isinstance(answer, str) else "".join(answer[:1])

    def answered(path: str) -> None:
        if path:
            chosen(Path(path))

    window.app.jobs.start("", ask, answered, window.report_error, awaited=False)


def _is_trace(name: str) -> bool:
    """Only a guess, to list these first. The reader goes by a file's content."""
    return bool({"trace", "out", "eventlog", "catz"} & set(name.lower().split(".")))


class FileBrowser(ChoicePopup):
    name, hint, width = "file", "Path", 680

    def __init__(
        self, window: "Window", title: str, start: str, chosen: Callable[[Path], object], saving: bool
    ) -> None:
        super().__init__(window)
        self.text = printable(start)
        self._title, self._chosen, self._saving = title, chosen, saving
        self._entries: list[Path] = []
        self._message = ""
        self._to_replace: Path | None = None

    def draw(self) -> None:
        heading(self.window, self._title)
        super().draw()

    def search(self, query: str) -> int:
        folder, begun = os.path.split(os.path.expanduser(query))
        self._entries, self._message, self._to_replace = [], "", None
        try:
            with os.scandir(folder or ".") as listing:
                found = [each for each in listing if each.name.lower().startswith(begun.lower())]
            found = [each for each in found if begun or not each.name.startswith(".")]
            found.sort(
                key=lambda each: (each.name != begun, not each.is_dir(), not _is_trace(each.name), each.name.lower())
            )
            self._entries = [Path(each.path) for each in found]
        except (OSError, ValueError) as error:
            self._message = f"Cannot list this folder: {getattr(error, 'strerror', error)}."
        if not begun:
            self._entries.insert(0, Path(folder, ".."))
        elif self._saving and Path(folder, begun) not in self._entries:
            self._entries.insert(0, Path(folder, begun))
        return len(self._entries)

    def describe(self, choice: int) -> tuple[str, str, set[int]]:
        path = self._entries[choice]
        if os.path.isdir(path):
            return f"{icons.FOLDER}  {printable(path.name)}", "", set()
        size = format_bytes(os.path.getsize(path)) if os.path.exists(path) else "new file"
        return f"{icons.FILE}  {printable(path.name)}", size, set()

    def footer(self) -> str:
        return self._message or "Type a path or pick from the list. Enter accepts; Escape cancels."

    def choose(self, choice: int | None) -> None:
        path = Path(os.path.expanduser(self.text)) if choice is None else self._entries[choice]
        if os.path.isdir(path):
            self.set_text(printable(os.path.join(os.path.abspath(path), "")))
        elif self._saving and os.path.exists(path) and path != self._to_replace:
            self._to_replace, self._message = path, f"{path.name} exists. Choose it again to replace it."
        else:
            self.close()
            self._chosen(path)
