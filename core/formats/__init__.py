"""The readers, chosen by a file's content."""

import contextlib
import dataclasses
import os
import re
from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from glviewer.core.errors import TraceError
from glviewer.core.formats.mistakes import diagnose
from glviewer.core.formats.source import Source
from glviewer.core.progress import Progress
from glviewer.core.text import printable

if TYPE_CHECKING:
    from glviewer.core.model.trace import Trace

# How each kind of file starts, and the package whose `reader.read` reads it. Only the one needed gets imported.
_FORMATS = {
    rb"hdrb": "ghc",
    rb"PK\x03\x04": "catz",
    rb"[^\0]*go 1\.\d{1,4} trace\0": "go",  # A program that traces to its standard output may print text first.
}


def format_of(head: bytes) -> str:
    """The name of the format, from a file's first bytes. Raises `TraceError` to say what else it is."""
    for pattern, name in _FORMATS.items():
        if re.match(pattern, head):
            return name
    raise TraceError(diagnose(head))


@contextlib.contextmanager
def errors_named(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's name before the message of a `TraceError`."""
    try:
        yield
    except TraceError as error:
        name = "standard input" if os.fspath(path) == "-" else printable(os.fspath(path))
        raise TraceError(f"{name}: {error}") from error


def load(
    path: str | os.PathLike[str], *, start: int | None = None, end: int | None = None, progress: Progress | None = None
) -> "Trace":
    """Read a trace, plain or compressed; "-" is standard input.

    `start` and `end` are nanoseconds from the trace's start. With them, only as much as covers that range is loaded,
    and it keeps its times. Raises `TraceError`, naming the file and the cause, if nothing can be saved.
    """
    progress = progress or Progress()
    with errors_named(path):
        if end is not None and end <= max(start or 0, 0):
            raise TraceError("The range to load must end after it starts.")
        source = Source(path, progress, format_of)
        trace: Trace = import_module(f"{__name__}.{format_of(source.head)}.reader").read(source, start, end, progress)
    if not source.warnings:
        return trace
    from glviewer.core.model.trace import Damage

    return dataclasses.replace(trace, warnings=(*map(Damage, source.warnings), *trace.warnings))
