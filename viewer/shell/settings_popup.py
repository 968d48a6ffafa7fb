"""The settings popup."""

from itertools import groupby
from typing import Any

from glviewer.core.base.text import printable
from glviewer.core.base.units import format_bytes
from glviewer.core.model.storage import folder
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.settings import LARGE_TRACES, OPTIONS, Option
from glviewer.viewer.shell.window import Window
from glviewer.viewer.widgets.controls import option_width
from glviewer.viewer.widgets.layout import align_right, button_width, flow
from glviewer.viewer.widgets.popups import Popup
from glviewer.viewer.widgets.text import heading, text
from glviewer.viewer.widgets.tooltips import hint

_CHOICE_TITLES = {"si": "SI", "origin": "From origin", "zero": "From zero", "utc": "UTC"}
_HINTS = {
    "magnifier": "Follow: the lens moves with the pointer. Roam: the pointer moves inside it. Auto: roam when latched.",
    "memory_mb": "A trace that needs more is kept in files, and reopens at once. GLVIEWER_MEMORY_MB overrides this.",
    "index_gb": "Past this, the indexes that were opened longest ago are removed.",
    "editor": "A command such as code or nvim. For one that is not known, add its arguments with {file} and {line}.",
}


class SettingsPopup(Popup):
    name, width = "settings", 620

    def __init__(self, window: Window) -> None:
        super().__init__(window.popups)
        self.window = window
        self._dragged: dict[str, Any] = {}  # A slider is applied on release: the scale would move it under the pointer.
        self._indexed = folder.indexed_bytes()

    def draw(self) -> None:
        window, file = self.window, self.window.session.settings_file
        heading(window.style, "Settings", 18)
        reset = "Replace the broken file with defaults" if file.problem else "Reset to defaults"
        align_right(button_width(reset))
        if imgui.small_button(reset):
            window.attempt("settings reset")
        for section, options in groupby(OPTIONS.items(), lambda item: item[1].section):
            imgui.separator_text(section)
            for position, (name, option) in enumerate(options):
                self._draw_option(name, option, position)
            if section == LARGE_TRACES:
                self._draw_indexes()
        imgui.separator()
        text(
            file.problem or f"Kept in {file.path}",
            window.style.theme.warning if file.problem else window.style.theme.muted,
            True,
        )

    def _draw_indexes(self) -> None:
        imgui.begin_disabled(not self._indexed)
        if imgui.button("Clear the indexes"):
            self.window.attempt("index clear")
            self._indexed = folder.indexed_bytes()
        imgui.end_disabled()
        imgui.same_line()
        text(
            f"{format_bytes(self._indexed)} in use" if self._indexed else "None is kept", self.window.style.theme.muted
        )
        hint(f"In {printable(str(folder.index_folder()))}. Those of open traces stay.")

    def _draw_option(self, name: str, option: Option, position: int) -> None:
        window, value = self.window, getattr(self.window.settings, name)
        column = min(170 * window.style.scale, imgui.get_window_width() / 3)
        if isinstance(value, bool):
            if position % 3:
                imgui.same_line(column * (position % 3))
            if imgui.checkbox(option.label, value)[0]:
                window.attempt(f"set {name} {not value}")
            return
        imgui.align_text_to_frame_padding()
        text(option.label)
        if name in _HINTS:
            hint(_HINTS[name])
        imgui.same_line(column)
        for number, choice in enumerate(option.choices):
            title = _CHOICE_TITLES.get(choice, choice.capitalize())
            if number:
                flow(option_width(title) - 2 * imgui.get_style().item_spacing.x)
                imgui.set_cursor_pos_x(max(imgui.get_cursor_pos_x(), column))
            if imgui.radio_button(f"{title}##{name}", value == choice):
                window.attempt(f"set {name} {choice}")
        if isinstance(value, str) and not option.choices:
            self._draw_field(name, value)
        elif not option.choices:
            self._draw_slider(name, option, self._dragged.get(name, value))

    def _draw_field(self, name: str, value: str) -> None:
        imgui.set_next_item_width(-1)
        changed, typed = imgui.input_text_with_hint(f"##{name}", "$VISUAL or $EDITOR", value)
        if changed:  # At once, as the popup may close while the field has the keyboard.
            self.window.attempt(f"set {name}", value=typed)

    def _draw_slider(self, name: str, option: Option, value: Any) -> None:
        low, high = option.limits
        flags = imgui.SliderFlags_.always_clamp | (
            imgui.SliderFlags_.logarithmic if high > 100 * low > 0 or high > 1000 else 0
        )
        imgui.set_next_item_width(-1)
        if isinstance(value, int):
            value = imgui.slider_int(f"##{name}", value, int(low), int(high), "%d" if value else option.zero, flags)[1]
        else:
            value = round(imgui.slider_float(f"##{name}", value, low, high, "%.1f×", flags)[1], 1)
        self._dragged.pop(name, None)
        if imgui.is_item_active():
            self._dragged[name] = value
        elif imgui.is_item_deactivated_after_edit():
            self.window.attempt(f"set {name} {value}")
