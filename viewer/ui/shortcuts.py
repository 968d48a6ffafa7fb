"""The one place where keys become commands."""

import functools
import sys
from typing import TYPE_CHECKING

from glviewer.viewer.commands.registry import ACTIONS, Action, find_command
from glviewer.viewer.gui import imgui

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_KEY_NAMES = {"Left": "left_arrow", "Right": "right_arrow", "Up": "up_arrow", "Down": "down_arrow"}
_KEY_NAMES |= {"PageUp": "page_up", "PageDown": "page_down"}
_MODIFIERS = {"Ctrl": imgui.Key.mod_ctrl, "Shift": imgui.Key.mod_shift, "Alt": imgui.Key.mod_alt}
_HELD_KEYS = ("M",)  # The timeline tells a tap from a hold.


def display_name(keys: str) -> str:
    """On macOS ImGui reports the Command key as Ctrl."""
    return keys.replace("Ctrl", "Cmd") if sys.platform == "darwin" else keys


@functools.cache
def _chord(keys: str) -> tuple[int, imgui.Key]:
    *modifiers, name = keys.split("+")
    return sum(int(_MODIFIERS[each]) for each in modifiers), getattr(imgui.Key, _KEY_NAMES.get(name, name.lower()))


def keys_are_free(window: "Window") -> bool:
    """False while the user types in a field or has a popup or menu open."""
    any_popup = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
    return not (imgui.get_io().want_text_input or window.popup or any_popup)


def typed_characters() -> str:
    queue = imgui.get_io().input_queue_characters
    return "".join(chr(queue[index]) for index in range(queue.size()))


def is_available(window: "Window", action: Action) -> bool:
    return window.has_trace or not find_command(action.line)[0].needs_trace


def dispatch(window: "Window") -> None:
    if not keys_are_free(window):
        # ImGui closes menus on Escape only with its keyboard navigation, which is off.
        if imgui.is_key_pressed(imgui.Key.escape) and imgui.is_popup_open("", imgui.PopupFlags_.any_popup):
            imgui.internal.close_popup_to_level(0, True)
            window.redraw()
        return
    typed, held = typed_characters(), imgui.get_io().key_mods
    for action in list(ACTIONS):
        for keys in action.keys:
            if len(keys) == 1 and not keys.isalpha():
                pressed = keys in typed  # Punctuation sits on different keys in each layout.
            else:
                modifiers, key = _chord(keys)
                pressed = held == modifiers and keys not in _HELD_KEYS and imgui.is_key_pressed(key, action.repeats)
            if pressed and is_available(window, action):
                _fire(window, action, awaits_character=not typed and len(keys) == 1)
                return


def _fire(window: "Window", action: Action, awaits_character: bool) -> None:
    # A letter's character can come a frame after its key, and would then land in the field that the key opened.
    if awaits_character and imgui.get_current_context().input_events_queue.size():
        window.before_next_frame(lambda: window.attempt(action.line))
    else:
        window.attempt(action.line)
