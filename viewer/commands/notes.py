"""Commands that add, find, change and delete notes. A note's number is its place in time order, from 1."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.commands.arguments import span_of_row, time_range
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.notes import Note, Notebook
from glviewer.viewer.timeline import note_marks  # noqa: F401 (registers the feature that draws notes)
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.ui.note_popup import NotePopup

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


def _notebook(window: "Window") -> Notebook:
    window.app.redraw()  # Every window on the trace shows the notes.
    return window.document.shared(Notebook)


def _numbered(window: "Window", number: str) -> Note:
    notes = _notebook(window).notes
    if not (number.isdecimal() and len(number) < 10 and 1 <= int(number) <= len(notes)):
        raise TraceError(f"There is no note {number!r}. The command `notes` lists them.")
    return notes[int(number) - 1]


def _on_the_selection(window: "Window") -> Note:
    timeline, trace = window.timeline, window.trace
    if timeline.range:
        return Note(*timeline.range)
    if timeline.selection and (len(timeline.selection.spans) or timeline.selection.instant is not None):
        return Note.on(trace, timeline.selection)
    pointer, sheet = timeline.pointer, timeline.sheet
    if pointer and sheet and sheet.box.left <= pointer[0] < sheet.box.right:
        return Note.on(trace, Hit(NO_ROW, sheet.time_at(pointer[0])))
    return Note.on(trace, Hit(NO_ROW, timeline.camera.target.time_at(0.5)))


@command("annotate [TIME TEXT]")
def annotate(window: "Window", time: str = "", text: str = "") -> None:
    """Put a note on a time. Alone, ask for one on the selected range or span, or else at the pointer."""
    if time:
        _notebook(window).add(Note(parse_time(time), parse_time(time), text=text))
    else:
        window.popup = NotePopup(window, _on_the_selection(window))


@command("annotate range START END TEXT")
def annotate_range(window: "Window", start: str, end: str, text: str) -> None:
    """Put a note on a range of time."""
    _notebook(window).add(Note(*time_range(start, end), text=text))


@command("annotate span ROW TIME TEXT")
def annotate_span(window: "Window", name: str, time: str, text: str) -> None:
    """Put a note on the span that a row has at a time."""
    _notebook(window).add(replace(Note.on(window.trace, span_of_row(window, name, time)), text=text))


@command("notes [WORDS]")
def list_notes(window: "Window", words: str = "") -> list[dict[str, Any]]:
    """List the notes, or those that hold all the words."""
    return [note.to_json(window.trace) | {"number": number} for number, note in _notebook(window).search(words)]


@command("note show NUMBER")
def show_note(window: "Window", number: str) -> None:
    """Go to a note."""
    note, timeline = _numbered(window, number), window.timeline
    if note.row != NO_ROW:
        room = 2 * max(note.end - note.start, 50)
        timeline.show_row(note.row, note.start, (note.start - room, note.end + room))
    elif note.end > note.start:
        timeline.show_range(note.start, note.end, 0.25)
    else:
        timeline.show_time(note.start)


@command("note edit NUMBER [TEXT]")
def edit_note(window: "Window", number: str, text: str = "") -> None:
    """Change a note's text."""
    note = _numbered(window, number)
    if text:
        _notebook(window).replace(note, replace(note, text=text))
    else:
        window.popup = NotePopup(window, note)


@command("note delete NUMBER")
def delete_note(window: "Window", number: str) -> None:
    """Delete a note."""
    _notebook(window).delete(_numbered(window, number))


@command("note undelete")
def undelete_note(window: "Window") -> None:
    """Bring back the note that was deleted last."""
    notebook = _notebook(window)
    if not notebook.deleted:
        raise TraceError("No note has been deleted.")
    notebook.add(notebook.deleted.pop())


action("Add a note…", "annotate", "Analyze", 50, "B")
