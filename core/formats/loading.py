"""The readers, chosen by a file's content."""

import dataclasses
import os
import re

from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.formats import catz, ghc, go
from glviewer.core.formats.format import Format
from glviewer.core.formats.mistakes import diagnose
from glviewer.core.formats.source import Source
from glviewer.core.formats.streams import errors_named
from glviewer.core.model.trace import Damage, Trace

FORMATS = {each.name: each for each in (ghc.FORMAT, catz.FORMAT, go.FORMAT)}


def format_of(head: bytes) -> Format:
    """From a file's first bytes. Raises `TraceError` to say what else it is."""
    for each in FORMATS.values():
        if re.match(each.magic, head):
            return each
    raise TraceError(diagnose(head))


def load(
    path: str | os.PathLike[str], *, start: int | None = None, end: int | None = None, progress: Progress | None = None
) -> Trace:
    """Read a trace, plain or compressed; "-" is standard input.

    `start` and `end` are nanoseconds from the trace's start. With them, only as much as covers that range is loaded,
    and it keeps its times. Raises `TraceError`, naming the file and the cause, if nothing can be saved.
    """
    progress = progress or Progress()
    with errors_named(path):
        if end is not None and end <= max(start or 0, 0):
            raise TraceError("The range to load must end after it starts.")
        source = Source(path, progress, format_of)
        trace = format_of(source.head).read(source, start, end, progress)
    return dataclasses.replace(trace, warnings=(*map(Damage, source.warnings), *trace.warnings))
