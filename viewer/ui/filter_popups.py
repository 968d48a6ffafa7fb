"""The dialogs for saved filters and for log metadata."""

from typing import TYPE_CHECKING

from glviewer.core.analysis.metadata import TYPES, Mapping, log_categories
from glviewer.core.arrays import Array
from glviewer.core.query.filters.syntax import field_text
from glviewer.core.text import printable
from glviewer.viewer.filtering import Filtering
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.log_metadata import LogMetadata
from glviewer.viewer.ui.popups import Popup
from glviewer.viewer.ui.widgets import Box, ellipsized, heading, text

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_BIN = "\uf2ed"
_MOST_CATEGORIES = 12
_TYPE_TITLES = {"": "Off", "id": "ID", "number": "Number", "duration": "Duration", "text": "Text"}


def _fitted(content: str, colour: int | None = None) -> None:
    imgui.align_text_to_frame_padding()
    text(ellipsized(printable(content[:300]), imgui.get_content_region_avail().x), colour)


class _ButtonPopup(Popup):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.buttons: dict[str, Box] = {}  # By command, as last drawn.

    def _note_button(self, line: str) -> None:
        self.buttons[line] = Box(*imgui.get_item_rect_min(), *imgui.get_item_rect_max())


class SavedFilters(_ButtonPopup):
    name, width = "filters", 640

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._filtering = window.feature(Filtering)
        self._saved = self._filtering.named()
        self._deleted: dict[str, str] = {}  # They stay listed while the dialog is open, so a slip can be undone.

    def draw(self) -> None:
        theme, source = self.window.theme, self._filtering.source
        heading(self.window, "Saved filters")
        if not self._saved:
            text("None yet. Saved filters are offered for every trace.", theme.muted)
        elif imgui.begin_table("saved", 3):
            imgui.table_setup_column("name", imgui.TableColumnFlags_.width_stretch, 1)
            imgui.table_setup_column("filter", imgui.TableColumnFlags_.width_stretch, 2)
            imgui.table_setup_column("delete", imgui.TableColumnFlags_.width_fixed, 52 * self.window.scale)
            for number, name in enumerate(self._saved):
                imgui.push_id(number)
                self._draw_line(name)
                imgui.pop_id()
            imgui.end_table()
        imgui.separator()
        if not source:
            text("Write a filter in the bar, then name it here.", theme.muted)
            return
        _fitted(f"Save the present filter:  {source}")
        if self.text_field("A name for this filter") and self.text.strip():
            self.close()
            self.window.attempt(f"filter-save {self.text}")
        replaces = self.text.strip() in self._saved
        text("Enter replaces the filter of this name." if replaces else "Enter saves it.", theme.muted)

    def _draw_line(self, name: str) -> None:
        window, deleted = self.window, name in self._deleted
        imgui.table_next_column()
        place, flags = imgui.get_cursor_pos(), imgui.SelectableFlags_
        flags_used = flags.span_all_columns | flags.allow_overlap | (flags.disabled if deleted else flags.none)
        if imgui.selectable("##load", False, flags_used, (0, imgui.get_frame_height()))[0]:
            self.close()
            window.attempt(f"filter-load {name}")
        self._note_button(f"filter-load {name}")
        imgui.set_cursor_pos(place)
        _fitted(name, window.theme.muted if deleted else None)
        imgui.table_next_column()
        _fitted("deleted" if deleted else self._saved[name], window.theme.muted)
        imgui.table_next_column()
        if imgui.button(f"{'Undo' if deleted else _BIN}###delete", (-1, 0)):
            if deleted:
                self._filtering.save(name, self._deleted.pop(name))
            else:
                self._filtering.delete(name)
                self._deleted[name] = self._saved[name]
        self._note_button(f"filter-delete {name}")


class MetadataDialog(_ButtonPopup):
    name, width = "metadata", 720

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._metadata = window.feature(LogMetadata)
        self._categories: Background[dict[str, Array]] = Background(window.app.jobs)

    def draw(self) -> None:
        trace, theme = self.window.trace, self.window.theme
        heading(self.window, "Log metadata")
        purpose = "Give a log category a type, and its messages become a value of the task or region around them: "
        text(purpose + "in tooltips, as a column, and as a field for filters.", theme.muted, wrap=True)
        categories = self._categories.get(trace, lambda _: log_categories(trace))
        if not categories:
            text(self._categories.error or ("Reading logs…" if categories is None else "This trace has no logs."))
            return
        if len(categories) > _MOST_CATEGORIES:
            self.text_field(f"Search {len(categories):,} categories")
        shown = (name for name in categories if self.text.lower() in name.lower())
        if imgui.begin_table("categories", 4, imgui.TableFlags_.row_bg | imgui.TableFlags_.pad_outer_x):
            for title in ("Category", "Logs", "Example", "Type"):
                stretches = title in ("Category", "Example")
                imgui.table_setup_column(
                    title, imgui.TableColumnFlags_["width_stretch" if stretches else "width_fixed"]
                )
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
        _fitted(category or "(none)")
        imgui.table_next_column()
        text(f"{len(logs):,}", muted)
        imgui.table_next_column()
        _fitted(trace.strings[trace.instants.text[logs[0]]], muted)
        imgui.table_next_column()
        current = next((each.type for each in self._metadata.mappings if each.category == category), "")
        for type in ("", *TYPES):
            imgui.push_style_color(
                imgui.Col_.button, imgui.get_color_u32(imgui.Col_.header if type == current else imgui.Col_.button)
            )
            clicked = imgui.button(_TYPE_TITLES[type])
            imgui.pop_style_color()
            self._note_button(f"map {category}={type}" if type else f"unmap {category}")
            imgui.same_line(0, 2)
            # Not through a command's line, which would lose the spaces around a category.
            if clicked and type:
                self._metadata.set(Mapping(category, type))
            elif clicked and current:
                self._metadata.remove(category)
