"""The one place where keys become commands."""

import functools
from collections.abc import Iterator

from glviewer.viewer.platform import internals
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.commands import Action
from glviewer.viewer.shell.window import Window
from glviewer.viewer.widgets.keys import typed_characters
from glviewer.viewer.widgets.popups import is_any_menu_open

_KEY_NAMES = {"Left": "left_arrow", "Right": "right_arrow", "Up": "up_arrow", "Down": "down_arrow"}
_KEY_NAMES |= {"PageUp": "page_up", "PageDown": "page_down"}
_MODIFIERS = {"Ctrl": imgui.Key.mod_ctrl, "Shift": imgui.Key.mod_shift, "Alt": imgui.Key.mod_alt}
_HELD_KEYS = ("M",)  # The timeline tells a tap from a hold.


def _is_punctuation(keys: str) -> bool:
    """It sits on different keys in each layout, so it goes by the character typed."""
    return len(keys) == 1 and not keys.isalpha()


@functools.lru_cache(32)
def _bound_with(held: int, actions: tuple[Action, ...]) -> list[tuple[imgui.Key, Action]]:
    """The keys that act while just these modifiers are held."""
    bound = []
    for action in actions:
        for keys in action.keys:
            *modifiers, name = keys.split("+")
            if sum(_MODIFIERS[each] for each in modifiers) == held and not (
                _is_punctuation(keys) or keys in _HELD_KEYS
            ):
                bound.append((getattr(imgui.Key, _KEY_NAMES.get(name, name.lower())), action))
    return bound


def _pressed_actions(actions: tuple[Action, ...], typed: str) -> Iterator[Action]:
    for character in filter(_is_punctuation, typed):
        yield from (action for action in actions if character in action.keys)
    for key, action in _bound_with(imgui.get_io().key_mods, actions):
        if imgui.is_key_pressed(key, action.repeats):
            yield action


def dispatch(window: Window) -> None:
    if not window.popups.keys_are_free:
        # ImGui closes menus on Escape only with its keyboard navigation, which is off.
        if imgui.is_key_pressed(imgui.Key.escape) and is_any_menu_open():
            internals.close_menus()
            window.redraw()
        return
    typed = typed_characters()
    pressed = _pressed_actions(window.session.commands.actions, typed)
    if action := next((each for each in pressed if each.is_available(window.trace)), None):
        # A letter's character can come a frame after its key, and would then land in the field that the key opened.
        is_letter = any(len(keys) == 1 for keys in action.keys) and not imgui.get_io().key_mods
        if is_letter and not typed and internals.has_queued_input():
            window.before_next_frame(functools.partial(window.attempt, action.line))
        else:
            window.attempt(action.line)
