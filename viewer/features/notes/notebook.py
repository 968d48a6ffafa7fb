"""The user's notes on a trace. They belong to the document, so every window on it shows them."""

from typing import Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_time
from glviewer.core.formats.catz.notes import NOTES_KEY, Note
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.session.document import Document
from glviewer.viewer.timeline.state.hit import Hit


def note_on(trace: Trace, hit: Hit) -> Note:
    """On the hit's spans if it has any, else on its time."""
    if not len(hit.spans):
        time = min(max(int(hit.time), trace.start), trace.end)
        return Note(time, time)
    return Note(*hit.extent(trace), int(hit.row), max(0, int(hit.lane) - trace.lanes_of(hit.row).start))


class Notebook:
    def __init__(self, document: Document) -> None:
        self._trace = document.trace
        self.notes: tuple[Note, ...] = ()  # In time order. A new tuple after every change.
        self.deleted: list[Note] = []
        self.unreadable: list[Any] = []  # Entries of the file that are no notes to us. They are saved as they came.
        self._from_file: frozenset[Note] = frozenset()
        self.load(document.stored_work.get(NOTES_KEY, []))
        self._from_file = frozenset(self.notes)

    def add(self, note: Note) -> None:
        if not note.text:
            raise TraceError("A note needs some text.")
        if not self._trace.start <= note.start <= note.end <= self._trace.end:
            extent = f"{format_time(self._trace.start)} to {format_time(self._trace.end)}"
            raise TraceError(f"A note must lie within the trace, which lasts from {extent}.")
        if note not in self.notes:
            self.notes = tuple(sorted((*self.notes, note)))

    def replace(self, old: Note, new: Note) -> None:
        self.add(new)
        if new != old:
            self.notes = tuple(note for note in self.notes if note != old)

    def delete(self, note: Note) -> None:
        self.notes = tuple(each for each in self.notes if each != note)
        self.deleted.append(note)

    def search(self, query: str) -> list[tuple[int, Note]]:
        """The notes that hold every word in their text or their row's title, with their numbers from 1."""
        words = query.casefold().split()

        def matches(note: Note) -> bool:
            content = f"{note.text} {'' if note.row == NO_ROW else self._trace.row_title(note.row)}".casefold()
            return all(word in content for word in words)

        return [(number, note) for number, note in enumerate(self.notes, 1) if not words or matches(note)]

    def to_json(self) -> list[Any]:
        return [note.to_json(self._trace) for note in self.notes] + self.unreadable

    def load(self, entries: Any) -> None:
        """Notes made since opening stay."""
        parsed = [(it, Note.from_json(self._trace, it)) for it in (entries if isinstance(entries, list) else [entries])]
        self.notes = tuple(sorted(set(self.notes) - self._from_file | {note for _, note in parsed if note}))
        self.unreadable = [entry for entry, note in parsed if not note]
