"""Lists the mouse gestures, and every key in the registry."""

from glviewer.viewer.commands.registry import ACTIONS
from glviewer.viewer.gui import imgui
from glviewer.viewer.ui.popups import Popup
from glviewer.viewer.ui.shortcuts import display_name
from glviewer.viewer.ui.widgets import heading, text

_MOUSE = (
    ("Drag", "Pan; also with the middle button, or Space"),
    ("Wheel", "Scroll the rows"),
    ("Shift+wheel", "Pan in time"),
    ("Ctrl+wheel", "Zoom at the pointer"),
    ("Ctrl+drag", "Zoom to a range"),
    ("Ctrl+click", "Zoom to a span or row"),
    ("Shift+drag", "Select and measure a range"),
    ("Click", "Show details"),
    ("Double click", "Zoom until no longer merged"),
    ("Right click", "Context menu"),
    ("Drag a row's name", "Reorder"),
    ("Hold M", "Peek through the magnifier; the wheel sets its power"),
)


def key_table() -> list[tuple[str, str]]:
    actions = sorted((action for action in ACTIONS if action.keys), key=lambda each: (each.menu or "~", each.group))
    return [("  or  ".join(action.keys), action.title.rstrip("…")) for action in actions]


class HelpPopup(Popup):
    name, width = "help", 1100

    def draw(self) -> None:
        heading(self.window, "Mouse and keys", 18)
        lines = [*_MOUSE, *key_table()]
        columns = max(1, min(3, int(imgui.get_window_width() / (350 * self.window.scale))))
        height = -(-len(lines) // columns)
        if imgui.begin_table("keys", 2 * columns):
            for column in range(2 * columns):
                sizing = imgui.TableColumnFlags_.width_stretch if column % 2 else imgui.TableColumnFlags_.width_fixed
                imgui.table_setup_column("", sizing)
            for line in range(height):
                imgui.table_next_row()
                for keys, title in lines[line::height]:
                    imgui.table_next_column()
                    text(display_name(keys), self.window.theme.accent)
                    imgui.table_next_column()
                    text(title, wrap=True)
            imgui.end_table()
