"""The dialog that gives log categories a type."""

from typing import TYPE_CHECKING

from glviewer.core.base.arrays import Array
from glviewer.core.filters.syntax import field_text
from glviewer.core.tables.metadata import TYPES, Mapping, log_categories
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.log_metadata import LogMetadata
from glviewer.viewer.ui.captions import pending
from glviewer.viewer.ui.controls import lit_button
from glviewer.viewer.ui.layout import fitted_text, item_box
from glviewer.viewer.ui.popups import Popup
from glviewer.viewer.ui.widgets import Box, heading, text

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_MOST_CATEGORIES = 12
_TYPE_TITLES = {"": "Off", "id": "ID", "number": "Number", "duration": "Duration", "text": "Text"}


class MetadataPopup(Popup):
    name, width = "metadata", 720

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.buttons: dict[str, Box] = {}  # By command, as last drawn.
        self._metadata = window.feature(LogMetadata)
        self._categories: Background[dict[str, Array]] = Background(window.app.jobs)

    def draw(self) -> None:
        trace, theme = self.window.trace, self.window.theme
        heading(self.window, "Log metadata")
        purpose = "Give a log category a type, and its messages become a value of the task or region around them: "
        text(purpose + "in tooltips, as a column, and as a field for filters.", theme.muted, wrap=True)
        categories = self._categories.get(trace, lambda _: log_categories(trace))
        if categories is None:
            pending(self.window, self._categories)
            return
        if not categories:
            text("This trace has no log categories.")
            return
        if len(categories) > _MOST_CATEGORIES:
            self.text_field(f"Search {len(categories):,} categories")
        shown = (name for name in categories if self.text.lower() in name.lower())
        if imgui.begin_table("categories", 4, imgui.TableFlags_.row_bg | imgui.TableFlags_.pad_outer_x):
            for title in ("Category", "Logs", "Example", "Type"):
                flags = imgui.TableColumnFlags_
                imgui.table_setup_column(title, flags.width_fixed if title in ("Logs", "Type") else flags.width_stretch)
            imgui.table_headers_row()
            for number, name in zip(range(_MOST_CATEGORIES), shown, strict=False):
                imgui.push_id(number)
                self._draw_line(name, categories[name])
                imgui.pop_id()
            imgui.end_table()
        if fields := [field_text(mapping.field) for mapping in self._metadata.mappings]:
            text(f"Fields for filters: {', '.join(fields)}", theme.muted, wrap=True)

    def _draw_line(self, category: str, logs: Array) -> None:
        trace, muted = self.window.trace, self.window.theme.muted
        imgui.table_next_column()
        imgui.align_text_to_frame_padding()
        fitted_text(category or "(none)")
        imgui.table_next_column()
        text(f"{len(logs):,}", muted)
        imgui.table_next_column()
        fitted_text(trace.strings[trace.instants.text[logs[0]]], muted)
        imgui.table_next_column()
        current = next((each.type for each in self._metadata.mappings if each.category == category), "")
        for type in ("", *TYPES):
            clicked = lit_button(self.window, _TYPE_TITLES[type], type == current)
            self.buttons[f"map {category}={type}" if type else f"unmap {category}"] = item_box()
            imgui.same_line(0, 2)
            # Not through a command's line, which would lose the spaces around a category.
            if clicked and type:
                self._metadata.set(Mapping(category, type))
            elif clicked and current:
                self._metadata.remove(category)
