"""The dialog that gives log categories a type."""

from glviewer.core.base.arrays import Array
from glviewer.core.filters.syntax import field_text
from glviewer.core.tables.metadata import TYPES, Mapping, log_categories
from glviewer.viewer.features.metadata.mappings import LogMetadata
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.captions import pending
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.controls import lit_button
from glviewer.viewer.widgets.layout import fitted_text, item_box
from glviewer.viewer.widgets.popups import Popup
from glviewer.viewer.widgets.text import heading, text

_MOST_CATEGORIES = 12
_TYPE_TITLES = {"": "Off", "id": "ID", "number": "Number", "duration": "Duration", "text": "Text"}


class MetadataPopup(Popup):
    name, width = "metadata", 720

    def __init__(self, context: Context) -> None:
        super().__init__(context.popups)
        self.context = context
        self.buttons: dict[str, Box] = {}  # By command, as last drawn.
        self._metadata = context.extension(LogMetadata)
        self._categories: Background[dict[str, Array]] = context.background()

    def draw(self) -> None:
        trace, theme = self.context.trace, self.context.theme
        heading(self.context.style, "Log metadata")
        purpose = "Give a log category a type, and its messages become a value of the task or region around them: "
        text(purpose + "in tooltips, as a column, and as a field for filters.", theme.muted, wrap=True)
        categories = self._categories.get(trace, lambda _: log_categories(trace))
        if categories is None:
            pending(self.context, self._categories)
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
        if fields := [field_text(mapping.field) for mapping in self.context.timeline.mappings.chosen]:
            text(f"Fields for filters: {', '.join(fields)}", theme.muted, wrap=True)

    def _draw_line(self, category: str, logs: Array) -> None:
        trace, muted = self.context.trace, self.context.theme.muted
        imgui.table_next_column()
        imgui.align_text_to_frame_padding()
        fitted_text(category or "(none)")
        imgui.table_next_column()
        text(f"{len(logs):,}", muted)
        imgui.table_next_column()
        fitted_text(trace.strings[trace.instants.text[logs[0]]], muted)
        imgui.table_next_column()
        current = next((each.type for each in self.context.timeline.mappings.chosen if each.category == category), "")
        for type in ("", *TYPES):
            clicked = lit_button(self.context.style, _TYPE_TITLES[type], type == current)
            self.buttons[f"map {category}={type}" if type else f"unmap {category}"] = item_box()
            imgui.same_line(0, 2)
            # Not through a command's line, which would lose the spaces around a category.
            if clicked and type:
                self._metadata.set(Mapping(category, type))
            elif clicked and current:
                self._metadata.remove(category)
