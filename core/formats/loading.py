"""The readers, chosen by a file's content."""

import contextlib
import dataclasses
import os
import re
from collections.abc import Iterator
from typing import IO

from glviewer.core.base.errors import TraceError
from glviewer.core.base.heap import give_back_freed_memory
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import printable
from glviewer.core.formats import bundles, catz, ghc, go
from glviewer.core.formats.format import Format
from glviewer.core.formats.mistakes import diagnose
from glviewer.core.formats.previews import Previews, Show
from glviewer.core.formats.reading import Request, read_all
from glviewer.core.formats.reopening import Reopening
from glviewer.core.formats.source import Pieces
from glviewer.core.formats.streams import HEAD_SIZE, Place, Stream, errors_named, open_stream
from glviewer.core.model.trace import Damage, Trace

FORMATS = {each.name: each for each in (ghc.FORMAT, catz.FORMAT, go.FORMAT)}


def format_of(head: bytes) -> Format:
    """From a file's first bytes. Raises `TraceError` to say what else it is."""
    for each in FORMATS.values():
        if re.match(each.magic, head):
            return each
    raise TraceError(diagnose(head))


def traces_at(path: str | os.PathLike[str], progress: Progress | None = None) -> bundles.Found:
    """The traces in a folder or an archive. Any other file stands for itself."""
    with errors_named(path):
        return bundles.search(path, format_of, progress or Progress())


def trace_at(path: str | os.PathLike[str], progress: Progress | None = None) -> Place:
    """As `traces_at`, where one trace is wanted. Raises `SeveralTraces` if there are more."""
    return traces_at(path, progress).only()


def load(
    path: str | os.PathLike[str], *, start: int | None = None, end: int | None = None, progress: Progress | None = None
) -> Trace:
    """Read a trace, plain or compressed, or the only one in a folder or an archive; "-" is standard input.

    `start` and `end` are nanoseconds from the trace's start. With them, only as much as covers that range is loaded,
    and it keeps its times. Raises `TraceError`, naming the file and the cause, if nothing can be saved.
    """
    return load_showing(path, start, end, progress or Progress(), None)


def load_showing(
    path: str | os.PathLike[str], start: int | None, end: int | None, progress: Progress, show: Show | None
) -> Trace:
    """`load`, which calls `show` a few times with what it has of a large trace."""
    path = trace_at(path, progress)
    with errors_named(path), _regular_file(path) as file:
        if end is not None and end <= max(start or 0, 0):
            raise TraceError("The range to load must end after it starts.")
        reopening = Reopening(file, start, end)
        if trace := reopening.find():
            return _with_warnings_of(path, trace)
        with open_stream(path) as stream, reopening.store.errors_explained():
            request = Request(start, end, progress, reopening.store)
            trace = _read(stream, os.fstat(file.fileno()).st_size if file else 0, request, show)
            if trace.saved_in and (renew := _recorded_in(trace).renew):
                trace = renew(trace, progress)
            trace = dataclasses.replace(trace, warnings=(*map(Damage, stream.warnings), *trace.warnings))
            give_back_freed_memory()
            return _with_warnings_of(path, reopening.keep(trace, progress))


def _read(stream: Stream, stored_size: int, request: Request, show: Show | None) -> Trace:
    head = stream.peek()[:HEAD_SIZE]
    open_reader = format_of(head).reader
    pieces = Pieces(stream, stored_size)
    request.size, request.tail = pieces.size, pieces.tail
    reader = open_reader(head, request)

    def sized() -> Iterator[bytes | memoryview]:
        for piece in pieces:
            request.size = pieces.size
            yield piece

    try:
        request.on_pause = Previews(reader, show).on_pause if show and request.is_whole else None
        return read_all(reader, sized())
    finally:
        request.on_pause = None  # It refers back to the reader.


def _with_warnings_of(place: Place, trace: Trace) -> Trace:
    """They are about other files, so no index keeps them."""
    beside = [Damage(text, is_harmless=True) for text in place.warnings]
    return dataclasses.replace(trace, warnings=(*trace.warnings, *beside)) if beside else trace


def _recorded_in(saved: Trace) -> Format:
    """The format of the recording that a .catz file was made from."""
    if saved.format not in FORMATS or saved.format == catz.FORMAT.name:
        name = printable(saved.format[:40])
        raise TraceError(f'This .catz file holds a trace of an unknown format, "{name}". Upgrade glviewer to open it.')
    return FORMATS[saved.format]


def _regular_file(path: str | os.PathLike[str]) -> contextlib.AbstractContextManager[IO[bytes] | None]:
    """`Source` says what is wrong with one that does not open."""
    with contextlib.suppress(OSError):
        if os.fspath(path) != "-" and os.path.isfile(path):
            return open(path, "rb")
    return contextlib.nullcontext()
