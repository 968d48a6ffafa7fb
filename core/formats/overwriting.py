"""Keeps an output from replacing what cannot be made again: a trace, or somebody's notes."""

import os
from collections.abc import Sequence
from typing import Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.base.units import counted
from glviewer.core.formats.catz.notes import NOTES_KEY
from glviewer.core.formats.catz.spec import WORK_MEMBER, Corrupt
from glviewer.core.formats.loading import format_of
from glviewer.core.formats.streams import HEAD_SIZE, open_stream

_ANY_ROWS = 1 << 22  # The limit on the size of the work grows with the rows of its trace.


def _format_at(path: str | os.PathLike[str]) -> str | None:
    if os.fspath(path) == "-" or not os.path.isfile(path):
        return None
    try:
        with open_stream(path) as stream:
            return format_of(stream.peek()[:HEAD_SIZE]).name
    except (TraceError, OSError):
        return None


def refuse_replacing_trace(path: str | os.PathLike[str]) -> None:
    """For an output that is no trace, such as a picture."""
    if _format_at(path):
        raise TraceError(f"{printable(os.fspath(path))} is a trace, which would be lost. Choose another name.")


def refuse_losing_notes(path: str | os.PathLike[str], way_out: str, kept: Sequence[Any] = ()) -> None:
    """`kept` are the notes that the new file has, as JSON data."""
    if _format_at(path) != "catz":
        return
    from glviewer.core.formats.catz.container import Archive, parse_object

    name = printable(os.fspath(path))
    try:
        with open(path, "rb") as file:
            archive = Archive(file)
            has_work = WORK_MEMBER in archive.names
            work = parse_object(WORK_MEMBER, archive.read_json(WORK_MEMBER, _ANY_ROWS)) if has_work else {}
    except (Corrupt, TraceError, OSError):
        raise TraceError(f"{name} cannot be read, and may hold notes. {way_out}") from None
    notes = work.get(NOTES_KEY)
    if lost := [note for note in (notes if isinstance(notes, list) else ()) if note not in kept]:
        raise TraceError(f"{name} has {counted(len(lost), 'note')}, which would be lost. {way_out}")
