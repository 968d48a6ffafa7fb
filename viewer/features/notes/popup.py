"""Asks for the text of a new note, or changes one."""

from dataclasses import replace

from glviewer.core.formats.catz.notes import Note
from glviewer.viewer.features.notes.notebook import Notebook
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.popups import Popup
from glviewer.viewer.widgets.text import heading, text


class NotePopup(Popup):
    name = "note"

    def __init__(self, context: Context, note: Note) -> None:
        """A new note has no text yet."""
        super().__init__(context.popups)
        self.context = context
        self._note, self.text = note, note.text

    def draw(self) -> None:
        context, note, notebook = self.context, self._note, self.context.document.shared(Notebook)
        heading(context.style, "Edit the note" if note.text else "Add a note")
        imgui.same_line()
        text(note.place(context.trace), context.theme.muted)
        entered = self.text_field("What happens here?")
        if (imgui.button("Change" if note.text else "Add") or entered) and self.text.strip():
            notebook.replace(note, replace(note, text=self.text.strip()))
            self._finish()
        imgui.same_line()
        if note.text and imgui.button("Delete"):
            notebook.delete(note)
            self._finish()
        imgui.same_line()
        if imgui.button("Cancel"):
            self.close()

    def _finish(self) -> None:
        self.close()
        self.context.redraw_all()
