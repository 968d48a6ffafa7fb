"""The desktop's own dialog for choosing a file."""

import os
import shutil
import sys
import time
from typing import Any

from glviewer.core.base.text import printable


def has_file_dialog() -> bool:
    return sys.platform in ("win32", "darwin") or bool(shutil.which("zenity") or shutil.which("kdialog"))


def run_file_dialog(title: str, start: str, saving: bool) -> str:
    """For a job. Returns the path, or nothing if the user cancels."""
    from imgui_bundle import portable_file_dialogs as native

    # The dialog of macOS starts in a folder, and cannot also take a name.
    place = os.path.dirname(start) if saving and sys.platform == "darwin" else start
    return _answer_of((native.save_file if saving else native.open_file)(title, printable(place)))


def run_folder_dialog(title: str, start: str) -> str:
    from imgui_bundle import portable_file_dialogs as native

    return _answer_of(native.select_folder(title, printable(start)))


def _answer_of(dialog: Any) -> str:
    while not dialog.ready(0):  # Waiting inside `ready` would hold the GIL.
        time.sleep(0.05)
    answer = dialog.result()
    return answer if isinstance(answer, str) else "".join(answer[:1])
