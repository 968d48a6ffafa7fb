"""The readers, chosen by a file's content."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from glviewer.core.errors import TraceError
from glviewer.core.formats.source import Source
from glviewer.core.progress import Progress
from glviewer.core.text import printable

if TYPE_CHECKING:
    from glviewer.core.model.trace import Trace

# How each kind of file starts, and the module with its `read`. Only the one that is needed gets imported.
_READERS = {
    b"go 1.": "go.reader",
    b"hdrb": "ghc.reader",
    b"PK\x03\x04": "catz.reader",
}


def load(
    path: str | os.PathLike[str], *, start: int | None = None, end: int | None = None, progress: Progress | None = None
) -> "Trace":
    """Read a trace. Raises `TraceError`, naming the file and the cause, if nothing can be saved from it."""
    try:
        source = Source(path)
        for magic, module in _READERS.items():
            if source.head.startswith(magic):
                return import_module(f"{__name__}.{module}").read(source, start, end, progress or Progress())
        raise TraceError("This is not a Go trace or a GHC eventlog.")
    except TraceError as error:
        raise TraceError(f"{printable(os.fspath(path))}: {error}") from error
