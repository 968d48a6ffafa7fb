"""Our own dialog for choosing a file, for a desktop that has none."""

import os
from collections.abc import Callable
from pathlib import Path

from glviewer.core.base.text import printable
from glviewer.core.base.units import format_bytes
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.popups import ChoicePopup, Popups
from glviewer.viewer.widgets.text import heading


def _is_trace(name: str) -> bool:
    """Only a guess, to list these first. The reader goes by a file's content."""
    return bool({"trace", "out", "eventlog", "catz", "zip", "tar", "tgz"} & set(name.lower().split(".")))


class FileBrowser(ChoicePopup):
    name, hint, width = "file", "Path", 680

    def __init__(
        self, popups: Popups, title: str, start: str, chosen: Callable[[Path], object], saving: bool, is_folder: bool
    ) -> None:
        super().__init__(popups)
        self.text = printable(start)
        self._title, self._chosen, self._saving = title, chosen, saving
        self._is_folder = is_folder
        self._whole_folder: Path | None = None  # the entry that chooses the folder which is listed
        self._entries: list[Path] = []
        self._message = ""
        self._to_replace: Path | None = None

    def draw(self) -> None:
        heading(self.style, self._title)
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
            if self._is_folder:
                self._whole_folder = Path(folder)
                self._entries.insert(0, self._whole_folder)
        elif self._saving and Path(folder, begun) not in self._entries:
            self._entries.insert(0, Path(folder, begun))
        return len(self._entries)

    def describe(self, choice: int) -> tuple[str, str, set[int]]:
        path = self._entries[choice]
        if path is self._whole_folder:
            return f"{icons.CHECK}  This folder", "", set()
        if os.path.isdir(path):
            return f"{icons.FOLDER}  {printable(path.name)}", "", set()
        size = format_bytes(os.path.getsize(path)) if os.path.exists(path) else "new file"
        return f"{icons.FILE}  {printable(path.name)}", size, set()

    def footer(self) -> str:
        return self._message or "Type a path or pick from the list. Enter accepts; Escape cancels."

    def choose(self, choice: int | None) -> None:
        path = Path(os.path.expanduser(self.text)) if choice is None else self._entries[choice]
        if os.path.isdir(path) and path is not self._whole_folder:
            self.set_text(printable(os.path.join(os.path.abspath(path), "")))
        elif self._saving and os.path.exists(path) and path != self._to_replace:
            self._to_replace, self._message = path, f"{path.name} exists. Choose it again to replace it."
        else:
            self.close()
            self._chosen(path)
