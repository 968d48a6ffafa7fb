"""Lists the mouse gestures, and every action's keys."""

from collections.abc import Sequence

from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.commands import Action
from glviewer.viewer.shell.window import Window
from glviewer.viewer.widgets.keys import display_name
from glviewer.viewer.widgets.popups import Popup
from glviewer.viewer.widgets.text import heading, text

_MOUSE = (
    ("Drag", "Pan; also middle drag, or Space"),
    ("Wheel", "Scroll the rows"),
    ("Shift+wheel", "Pan in time"),
    ("Ctrl+wheel", "Zoom at the pointer"),
    ("Ctrl+drag", "Zoom to a range"),
    ("Ctrl+click", "Zoom to a span or row"),
    ("Shift+drag", "Select a time range of some rows"),
    ("Drag on the axis", "Select it for all rows"),
    ("Click", "Show details"),
    ("Double click", "Zoom until no longer merged"),
    ("Right click", "Context menu"),
    ("Drag a row's name", "Reorder"),
    ("Hold M", "Magnifier; a tap keeps it open"),
    ("Click the legend", "Find that state"),
)
_SECTION_OF_MENU = {
    "Analyze": "Analyze",
    "View": "View",
    "Rows": "Rows",
    "Go": "Go and select",
    "": "Move",
}
_OTHER = "Files and windows"
_COLUMN_WIDTH = 350

Lines = list[tuple[str, str]]


def key_sections(actions: Sequence[Action]) -> dict[str, Lines]:
    sections: dict[str, Lines] = {title: [] for title in (*_SECTION_OF_MENU.values(), _OTHER)}
    for action in sorted((action for action in actions if action.keys), key=lambda each: (each.menu, each.group)):
        section = _SECTION_OF_MENU.get(action.menu.split("/")[0], _OTHER)
        sections[section].append(("  or  ".join(action.keys), action.title.rstrip("…")))
    return sections


def _in_columns(sections: dict[str, Lines], count: int) -> list[dict[str, Lines]]:
    """Each section goes whole to the column that is shortest so far: the first, and then the longest that is left."""
    columns: list[dict[str, Lines]] = [{} for _ in range(count)]
    first, *others = sections.items()
    for title, lines in (first, *sorted(others, key=lambda section: -len(section[1]))):
        min(columns, key=lambda column: sum(len(each) + 2 for each in column.values()))[title] = lines
    return columns


class HelpPopup(Popup):
    name, width = "help", 1140

    def __init__(self, window: Window) -> None:
        super().__init__(window.popups)
        self._actions = window.session.commands.actions

    def draw(self) -> None:
        heading(self.style, "Mouse and keys", 18)
        count = max(1, min(3, int(imgui.get_window_width() / (_COLUMN_WIDTH * self.style.scale))))
        if imgui.begin_table("columns", count, imgui.TableFlags_.sizing_stretch_same):
            for column in _in_columns({"Mouse": list(_MOUSE), **key_sections(self._actions)}, count):
                imgui.table_next_column()
                for title, lines in column.items():
                    self._draw_section(title, lines)
            imgui.end_table()

    def _draw_section(self, title: str, lines: Lines) -> None:
        imgui.separator_text(title)
        if imgui.begin_table(title, 2):
            imgui.table_setup_column("", imgui.TableColumnFlags_.width_fixed, 135 * self.style.scale)
            imgui.table_setup_column("", imgui.TableColumnFlags_.width_stretch)
            for keys, meaning in lines:
                imgui.table_next_column()
                text("Comma" if keys == "," else display_name(keys), self.style.theme.accent, wrap=True)
                imgui.table_next_column()
                text(meaning, wrap=True)
            imgui.end_table()
