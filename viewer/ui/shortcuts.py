"""The one place where keys become commands."""

import functools
import sys
from collections.abc import Iterator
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


def _is_punctuation(keys: str) -> bool:
    """It sits on different keys in each layout, so it goes by the character typed."""
    return len(keys) == 1 and not keys.isalpha()


@functools.cache
def _bound_with(held: int, action_count: int) -> list[tuple[imgui.Key, Action]]:
    """The keys that act while just these modifiers are held. Actions are added as their modules are imported."""
    bound = []
    for action in ACTIONS[:action_count]:
        for keys in action.keys:
            *modifiers, name = keys.split("+")
            if sum(_MODIFIERS[each] for each in modifiers) == held and not (
                _is_punctuation(keys) or keys in _HELD_KEYS
            ):
                bound.append((getattr(imgui.Key, _KEY_NAMES.get(name, name.lower())), action))
    return bound


def _pressed_actions(typed: str) -> Iterator[Action]:
    for character in filter(_is_punctuation, typed):
        yield from (action for action in ACTIONS if character in action.keys)
    for key, action in _bound_with(imgui.get_io().key_mods, len(ACTIONS)):
        if imgui.is_key_pressed(key, action.repeats):
            yield action


def keys_are_free(window: "Window") -> bool:
    """False while the user types in a field or has a popup or menu open."""
    any_popup = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
    return not (imgui.get_io().want_text_input or window.popup or any_popup)


def typed_characters() -> str:
    queue = imgui.get_io().input_queue_characters
    return "".join(chr(queue[index]) for index in range(queue.size()))


def is_available(window: "Window", action: Action) -> bool:
    if window.has_trace:
        return action.needs is None or action.needs(window.trace)
    return not find_command(action.line)[0].needs_trace


def dispatch(window: "Window") -> None:
    if not keys_are_free(window):
        # ImGui closes menus on Escape only with its keyboard navigation, which is off.
        if imgui.is_key_pressed(imgui.Key.escape) and imgui.is_popup_open("", imgui.PopupFlags_.any_popup):
            imgui.internal.close_popup_to_level(0, True)
            window.redraw()
        return
    typed = typed_characters()
    if action := next((each for each in _pressed_actions(typed) if is_available(window, each)), None):
        # A letter's character can come a frame after its key, and would then land in the field that the key opened.
        is_letter = any(len(keys) == 1 for keys in action.keys) and not imgui.get_io().key_mods
        if is_letter and not typed and imgui.get_current_context().input_events_queue.size():
            window.before_next_frame(functools.partial(window.attempt, action.line))
        else:
            window.attempt(action.line)
