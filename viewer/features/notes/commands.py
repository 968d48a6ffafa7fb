"""Commands that add, find, change and delete notes. A note's number is its place in time order, from 1."""

from dataclasses import replace
from typing import Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time
from glviewer.core.formats.catz.notes import Note
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.features.notes.notebook import Notebook, note_on
from glviewer.viewer.features.notes.popup import NotePopup
from glviewer.viewer.session.arguments import time_range
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.arguments import span_of_row
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


def _notebook(context: Context) -> Notebook:
    context.redraw_all()  # Every window on the trace shows the notes.
    return context.document.shared(Notebook)


def _numbered(context: Context, number: str) -> Note:
    notes = _notebook(context).notes
    if not (number.isdecimal() and len(number) < 10 and 1 <= int(number) <= len(notes)):
        raise TraceError(f"There is no note {number!r}. The command `notes` lists them.")
    return notes[int(number) - 1]


def _on_the_selection(context: Context) -> Note:
    timeline, trace = context.timeline, context.trace
    if timeline.range:
        return Note(*timeline.range)
    if timeline.selection and (len(timeline.selection.spans) or timeline.selection.instant is not None):
        return note_on(trace, timeline.selection)
    pointer, viewport = timeline.pointer, timeline.viewport
    if pointer and viewport and viewport.box.left <= pointer[0] < viewport.box.right:
        return note_on(trace, Hit(NO_ROW, viewport.time_at(pointer[0])))
    return note_on(trace, Hit(NO_ROW, timeline.camera.target.time_at(0.5)))


@commands.add("annotate [TIME TEXT]")
def annotate(context: Context, time: str = "", text: str = "") -> None:
    """Put a note on a time. Alone, ask for one on the selected range or span, or else at the pointer."""
    if time:
        _notebook(context).add(Note(parse_time(time), parse_time(time), text=text))
    else:
        NotePopup(context, _on_the_selection(context)).open()


@commands.add("annotate range START END TEXT")
def annotate_range(context: Context, start: str, end: str, text: str) -> None:
    """Put a note on a range of time."""
    _notebook(context).add(Note(*time_range(start, end), text=text))


@commands.add("annotate span ROW TIME TEXT")
def annotate_span(context: Context, name: str, time: str, text: str) -> None:
    """Put a note on the span that a row has at a time."""
    _notebook(context).add(replace(note_on(context.trace, span_of_row(context, name, time)), text=text))


@commands.add("notes [WORDS]")
def list_notes(context: Context, words: str = "") -> list[dict[str, Any]]:
    """List the notes, or those that hold all the words."""
    return [note.to_json(context.trace) | {"number": number} for number, note in _notebook(context).search(words)]


@commands.add("note show NUMBER")
def show_note(context: Context, number: str) -> None:
    """Go to a note."""
    note, timeline = _numbered(context, number), context.timeline
    if note.row != NO_ROW:
        room = 2 * max(note.end - note.start, 50)
        timeline.show_row(note.row, note.start, (note.start - room, note.end + room))
    elif note.end > note.start:
        timeline.show_range(note.start, note.end, 0.25)
    else:
        timeline.show_time(note.start)


@commands.add("note edit NUMBER [TEXT]")
def edit_note(context: Context, number: str, text: str = "") -> None:
    """Change a note's text."""
    note = _numbered(context, number)
    if text:
        _notebook(context).replace(note, replace(note, text=text))
    else:
        NotePopup(context, note).open()


@commands.add("note delete NUMBER")
def delete_note(context: Context, number: str) -> None:
    """Delete a note."""
    _notebook(context).delete(_numbered(context, number))


@commands.add("note undelete")
def undelete_note(context: Context) -> None:
    """Bring back the note that was deleted last."""
    notebook = _notebook(context)
    if not notebook.deleted:
        raise TraceError("No note has been deleted.")
    notebook.add(notebook.deleted.pop())


commands.action("Add a note…", "annotate", "Analyze", 60, "B")
commands.action("Notes", "panel notes", "Analyze", 61, "Shift+B")
