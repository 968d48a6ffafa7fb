"""A user's note, as a .catz file holds it."""

from dataclasses import dataclass, field
from typing import Any

from glviewer.core.base.units import format_duration, format_time
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW

NOTES_KEY = "annotations"
_KNOWN_KEYS = ("start_ns", "end_ns", "row", "lane", "text")


@dataclass(frozen=True, order=True)
class Note:
    """On a time if `start` equals `end`, else on a range; with a `row`, on a span of that row."""

    start: int
    end: int
    row: int = NO_ROW
    lane: int = 0  # among the row's lanes
    text: str = ""
    unknown: dict[str, Any] = field(default_factory=dict, compare=False)  # a later release's keys

    @staticmethod
    def from_json(trace: Trace, entry: Any) -> "Note | None":
        """None if it is no note on this trace."""
        if not isinstance(entry, dict):
            return None
        start = entry.get("start_ns")
        name = entry.get("row", "")
        text = entry.get("text")
        end = entry.get("end_ns", start)
        lane = entry.get("lane", 0)
        if not (type(start) is int and type(end) is int and type(lane) is int and type(name) is type(text) is str):
            return None
        row = trace.find_row(name) if name else NO_ROW
        lanes = len(trace.lanes_of(row)) if row != NO_ROW else 0 if name else 1
        if not (trace.start <= start <= end <= trace.end and 0 <= lane < lanes):
            return None
        return Note(start, end, row, lane, str(text), {key: entry[key] for key in entry if key not in _KNOWN_KEYS})

    def to_json(self, trace: Trace) -> dict[str, Any]:
        on_span = {} if self.row == NO_ROW else {"row": trace.row_name(self.row), "lane": self.lane}
        return {**self.unknown, "start_ns": self.start, "end_ns": self.end, **on_span, "text": self.text}

    def place(self, trace: Trace) -> str:
        """`g17 at 1.250 ms, for 30 µs`."""
        when = format_time(self.start, 1000 if self.start >= 10**6 else 1)
        lasting = f", for {format_duration(self.end - self.start)}" if self.end > self.start else ""
        return f"{when}{lasting}" if self.row == NO_ROW else f"{trace.row_name(self.row)} at {when}{lasting}"


def notes_in(trace: Trace, entries: Any) -> list[Note]:
    """Those that are notes on this trace, in time order."""
    parsed = (Note.from_json(trace, entry) for entry in (entries if isinstance(entries, list) else ()))
    return sorted(filter(None, parsed))


def extents_of(entries: Any) -> list[tuple[int, int]]:
    """The times that notes are about, whichever trace they are on."""
    known = [entry for entry in (entries if isinstance(entries, list) else ()) if isinstance(entry, dict)]
    extents = [(entry.get("start_ns"), entry.get("end_ns", entry.get("start_ns"))) for entry in known]
    return [(start, end) for start, end in extents if type(start) is int and type(end) is int]
