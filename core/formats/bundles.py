"""Finds the traces that a path stands for: a file, a folder, an archive, or a part of an archive.

A member is named as if its archive were a folder: `debug.zip/nodes/1/executiontrace.out`.
"""

import contextlib
import os
import weakref
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import archive_around
from glviewer.core.base.progress import Progress
from glviewer.core.base.text import natural_order, printable
from glviewer.core.base.units import counted
from glviewer.core.formats.archives import MAX_MEMBERS, Archive, is_archive
from glviewer.core.formats.spool import Spool
from glviewer.core.formats.streams import HEAD_SIZE, Place, Stream, open_stream

_MOST_WARNINGS = 10  # More would bury the result.
# Archives stay unpacked while a `Found` holds them, so that a list of traces opens each without unpacking again.
_unpacked: weakref.WeakValueDictionary[object, Archive] = weakref.WeakValueDictionary()


class Found(NamedTuple):
    name: str  # the path as given
    places: list[Place]  # at least one
    warnings: list[str]  # what could not be looked into, and may be a trace
    archives: list[Archive]

    def only(self) -> Place:
        if len(self.places) > 1:
            raise SeveralTraces(self)
        return replace(self.places[0], warnings=(*self.places[0].warnings, *self.warnings))


class SeveralTraces(TraceError):
    def __init__(self, found: Found) -> None:
        name = "Standard input" if found.name == "-" else found.name
        text = f"{name} holds {len(found.places):,} traces. Name one, such as {found.places[0].name}"
        super().__init__(f"{printable(text)}. `glviewer findings` ranks them all.")
        self.found = found


def search(path: str | os.PathLike[str], check_head: Callable[[bytes], object], progress: Progress) -> Found:
    """`check_head` raises `TraceError` for first bytes that are not a trace's."""
    name = os.fspath(path)
    if isinstance(path, Place):
        return Found(name, [path], [], [])
    looking = _Search(name, check_head, progress)
    if name != "-" and os.path.isdir(name):
        looking.in_folder()
    elif outer := _archive_in(name):
        looking.in_archive(outer)
    else:
        looking.in_named_file()
    found = looking.found
    if (more := len(found.warnings) - _MOST_WARNINGS) > 0:
        found.warnings[_MOST_WARNINGS:] = [f"{counted(more, 'more file')} could not be read."]
    if not found.places:
        cause = f" {found.warnings[0]}" if found.warnings else ""
        raise TraceError(f"There is no Go trace, GHC eventlog or .catz file in it.{printable(cause)}")
    return found


def _archive_in(name: str) -> Path | None:
    """The file, or standard input, that a name treats as a folder."""
    if name.startswith(("-/", f"-{os.sep}")):
        return Path("-")
    return archive_around(Path(name, "any") if name.endswith(("/", os.sep)) else name)


class _Search:
    def __init__(self, name: str, check_head: Callable[[bytes], object], progress: Progress) -> None:
        self.found = Found(name, [], [], [])
        self._check_head = check_head
        self._progress = progress
        self._spool = Spool()

    def _is_trace(self, head: bytes) -> bool:
        try:
            self._check_head(head)
        except TraceError:
            return False
        return True

    def in_named_file(self) -> None:
        """It is taken for a trace unless it is an archive, so that loading it says what else it is."""
        name = self.found.name
        with contextlib.ExitStack() as opened:
            stream = opened.enter_context(open_stream(name))
            if is_archive(stream.peek()):
                self._take(name, self._archive(name, stream))
            elif size := _size_of(name):
                self.found.places.append(Place(name, size))
            else:  # A pipe cannot be opened again.
                rest = _handed_on(stream, opened.pop_all())
                self.found.places.append(Place(name, open=lambda: rest))

    def in_archive(self, outer: Path) -> None:
        name = str(outer)
        if not (archive := _unpacked.get(_edition(name))):
            with open_stream(name) as stream:
                if not is_archive(stream.peek()):
                    raise TraceError(f"{printable(name)} is neither a folder nor an archive.")
                archive = self._archive(name, stream)
        self._take(self.found.name, archive, "/".join(Path(self.found.name).relative_to(outer).parts))
        if archive.traces and not (self.found.places or self.found.warnings):
            example = printable(f"{name}/{min(archive.traces, key=natural_order)}")
            raise TraceError(f"The archive has no trace there. Its traces are named like {example}.")

    def in_folder(self) -> None:
        for name in self._files():
            self._progress.report(-1, f"Looking for traces: {len(self.found.places):,} so far")
            try:
                with open_stream(name) as stream:
                    if is_archive(head := stream.peek()[:HEAD_SIZE]):
                        self._take(name, self._archive(name, stream))
                    elif self._is_trace(head):
                        self.found.places.append(Place(name, _size_of(name)))
            except TraceError as error:
                self.found.warnings.append(f"{name}: {error}")

    def _files(self) -> list[str]:
        """Links to folders are not followed, and pipes and devices are left alone."""

        def warn(error: OSError) -> None:
            self.found.warnings.append(f"{error.filename}: {error.strerror}.")

        names: list[str] = []
        count = 0
        for folder, folders, files in os.walk(self.found.name, onerror=warn):
            self._progress.report(-1, "Looking for traces")
            if (count := count + len(folders) + len(files)) > MAX_MEMBERS:
                raise TraceError(f"It has over {MAX_MEMBERS:,} files, which is the limit. Name a folder inside it.")
            names += (os.path.join(folder, name) for name in files)
        return sorted(filter(_size_of, names), key=natural_order)

    def _archive(self, name: str, stream: Stream) -> Archive:
        size = _size_of(name)
        if not (size and (archive := _unpacked.get(_edition(name)))):
            archive = Archive(self._is_trace, self._spool, self._progress, size)
            archive.read(stream, name if stream.plain_file else None)
            _unpacked[_edition(name)] = archive
        return archive

    def _take(self, name: str, archive: Archive, part: str = "") -> None:
        """The archive's members at or under `part`, which is called `name`."""

        def renamed(member: str) -> str | None:
            if member == part:
                return name
            is_inside = not part or member.startswith(f"{part}/")
            return f"{name.rstrip('/')}/{member[len(part) :].lstrip('/')}" if is_inside else None

        self.found.archives.append(archive)
        for member in sorted(archive.traces, key=natural_order):
            if full := renamed(member):
                self.found.places.append(replace(archive.traces[member], name=full))
        for member, text in archive.failures:
            if full := renamed(member):
                self.found.warnings.append(f"{full}: {text}")


def _size_of(name: str) -> int:
    """0 for anything but a regular file."""
    with contextlib.suppress(OSError):
        if name != "-" and os.path.isfile(name):
            return os.path.getsize(name)
    return 0


def _edition(name: str) -> object:
    """Differs once the file has been written to."""
    if not _size_of(name):
        return name
    status = os.stat(name)
    return os.path.abspath(name), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextlib.contextmanager
def _handed_on(stream: Stream, opened: contextlib.ExitStack) -> Iterator[Stream]:
    with opened:
        yield stream
