"""Asks for the text of a new note, or changes one."""

from dataclasses import replace
from typing import TYPE_CHECKING

from glviewer.viewer.gui import imgui
from glviewer.viewer.notes import Note, Notebook
from glviewer.viewer.ui.popups import Popup
from glviewer.viewer.ui.widgets import heading, text

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


class NotePopup(Popup):
    name = "note"

    def __init__(self, window: "Window", note: Note) -> None:
        """A new note has no text yet."""
        super().__init__(window)
        self._note, self.text = note, note.text

    def draw(self) -> None:
        window, note, notebook = self.window, self._note, self.window.document.shared(Notebook)
        heading(window, "Edit the note" if note.text else "Add a note")
        imgui.same_line()
        text(note.place(window.trace), window.theme.muted)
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
        self.window.app.redraw()
