"""The list of notes."""

from glviewer.core.base.units import counted
from glviewer.core.formats.catz.notes import Note
from glviewer.viewer.features.notes.notebook import Notebook
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.controls import search_field
from glviewer.viewer.widgets.layout import align_right, button_width
from glviewer.viewer.widgets.text import label, text
from glviewer.viewer.widgets.tooltips import hint

_MOST_LISTED = 200
_HOW = "No notes yet. Press B to add one at the pointer, or on the selected range or span; or right-click the timeline."


class NotesPanel(Panel):
    of_the_trace = ("_searched",)
    name, title, side = "notes", "Notes", "right"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.query = ""
        self._searched: object = None
        self.found: list[tuple[int, Note]] = []

    def draw(self) -> None:
        context, notebook = self.context, self.context.document.shared(Notebook)
        if imgui.button("Add…"):
            context.attempt("annotate")
        imgui.same_line()
        self.query = search_field("search", self.query, imgui.get_content_region_avail().x, "Search the notes")
        if self._searched != (self.query, notebook.notes):
            self._searched, self.found = (self.query, notebook.notes), notebook.search(self.query)
        if notebook.deleted and imgui.text_link("Bring back the deleted note"):
            context.attempt("note undelete")
        if not self.found:
            text("No note holds all these words." if notebook.notes else _HOW, context.theme.muted, wrap=True)
        imgui.begin_child("list")
        for number, note in self.found[:_MOST_LISTED]:
            imgui.push_id(number)
            self._draw_note(number, note)
            imgui.pop_id()
        if (further := len(self.found) - _MOST_LISTED) > 0:
            text(f"Search to find the other {counted(further, 'note')}.", context.theme.muted, wrap=True)
        imgui.end_child()

    def _draw_note(self, number: int, note: Note) -> None:
        context, style = self.context, imgui.get_style()
        imgui.separator()
        if imgui.text_link(label(note.place(context.trace))):
            context.attempt(f"note show {number}")
        align_right(button_width(icons.EDIT) + style.item_spacing.x + button_width(icons.DELETE))
        for icon, verb in ((icons.EDIT, "edit"), (icons.DELETE, "delete")):
            if imgui.small_button(icon):
                context.attempt(f"note {verb} {number}")
            hint(verb.capitalize())
            imgui.same_line()
        imgui.new_line()
        text(note.text, wrap=True)
        imgui.spacing()
