"""The dialog that loads, saves and deletes named filters."""

from glviewer.viewer.features.filters.filtering import Filtering
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.layout import fitted_text, item_box
from glviewer.viewer.widgets.popups import Popup
from glviewer.viewer.widgets.text import heading, text


class SavedFiltersPopup(Popup):
    name, width = "filters", 640

    def __init__(self, context: Context) -> None:
        super().__init__(context.popups)
        self.context = context
        self.buttons: dict[str, Box] = {}  # By command, as last drawn.
        self._filtering = context.extension(Filtering)
        self._saved = self._filtering.named()
        self._deleted: dict[str, str] = {}  # They stay listed while the dialog is open, so a slip can be undone.

    def draw(self) -> None:
        theme, source = self.context.theme, self._filtering.source
        heading(self.context.style, "Saved filters")
        if not self._saved:
            text("None yet. Saved filters are offered for every trace.", theme.muted)
        elif imgui.begin_table("saved", 3):
            imgui.table_setup_column("name", imgui.TableColumnFlags_.width_stretch, 1)
            imgui.table_setup_column("filter", imgui.TableColumnFlags_.width_stretch, 2)
            imgui.table_setup_column("delete", imgui.TableColumnFlags_.width_fixed, 52 * self.context.scale)
            for number, name in enumerate(self._saved):
                imgui.push_id(number)
                self._draw_line(name)
                imgui.pop_id()
            imgui.end_table()
        imgui.separator()
        if not source:
            text("Write a filter in the bar, then name it here.", theme.muted)
            return
        fitted_text(f"Save the present filter:  {source}")
        if self.text_field("A name for this filter") and self.text.strip():
            self.close()
            self.context.attempt(f"filter-save {self.text}")
        replaces = self.text.strip() in self._saved
        text("Enter replaces the filter of this name." if replaces else "Enter saves it.", theme.muted)

    def _draw_line(self, name: str) -> None:
        context, deleted = self.context, name in self._deleted
        imgui.table_next_column()
        place, flags = imgui.get_cursor_pos(), imgui.SelectableFlags_
        flags_used = flags.span_all_columns | flags.allow_overlap | (flags.disabled if deleted else flags.none)
        if imgui.selectable("##load", False, flags_used, (0, imgui.get_frame_height()))[0]:
            self.close()
            context.attempt(f"filter-load {name}")
        self.buttons[f"filter-load {name}"] = item_box()
        imgui.set_cursor_pos(place)
        imgui.align_text_to_frame_padding()
        fitted_text(name, context.theme.muted if deleted else None)
        imgui.table_next_column()
        fitted_text("deleted" if deleted else self._saved[name], context.theme.muted)
        imgui.table_next_column()
        if imgui.button(f"{'Undo' if deleted else icons.DELETE}###delete", (-1, 0)):
            if deleted:
                self._filtering.save(name, self._deleted.pop(name))
            else:
                self._filtering.delete(name)
                self._deleted[name] = self._saved[name]
        self.buttons[f"filter-delete {name}"] = item_box()
