"""The keyboard, as text."""

import sys

from glviewer.viewer.platform.gui import imgui


def display_name(keys: str) -> str:
    """On macOS ImGui reports the Command key as Ctrl."""
    return keys.replace("Ctrl", "Cmd") if sys.platform == "darwin" else keys


def typed_characters() -> str:
    queue = imgui.get_io().input_queue_characters
    return "".join(chr(queue[index]) for index in range(queue.size()))
