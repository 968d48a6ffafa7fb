"""Finds the traces in a zip or tar archive, and in the archives inside it.

A zip's members are read where they lie. A tar is read through once, and its traces go to a `Spool`. A member's name is
only ever a label.
"""

import contextlib
import copy
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self

from glviewer.core.base.errors import Cancelled, TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import format_bytes
from glviewer.core.formats import streams
from glviewer.core.formats.catz.spec import VERSION_MEMBER
from glviewer.core.formats.source import MAX_SPOOLED_BYTES
from glviewer.core.formats.spool import Extent, NoRoom, Spool
from glviewer.core.formats.streams import HEAD_SIZE, MAX_RATIO, Place, Stream, decompressed, is_tar

MAX_MEMBERS = 50_000  # Listing so many takes a second or two.
MAX_DEPTH = 3  # A ticket's attachment, a debug bundle in it, and a profiler's download in that.
_ZIP = re.compile(rb"PK\x03\x04.{26}(?!%b)|PK\x05\x06" % VERSION_MEMBER.encode(), re.DOTALL)
_PIECE_SIZE = 1 << 18  # It stays in the cache, and Python is called seldom.
_ZIP_STEP = 1 << 14  # zipfile cannot bound what LZMA makes of so much, which is at most 7,000 times more.
_SELF_DESCRIBING = (zipfile.ZIP_BZIP2, 93)  # bzip2 and zstd: `streams` unpacks them within bounds.
_MOST_EMPTY_BLOCKS = 1 << 14  # in a row. A tar's end is padded to its record, which is seldom over 1 MB.


class PastLimit(TraceError):
    """It refuses the whole archive, while any other failure costs one member."""


def is_archive(head: bytes) -> bool:
    return is_tar(head) or bool(_ZIP.match(head))


class Archive:
    """`size` is its file's, or 0 for a pipe. Members are named from its root, which is ""."""

    def __init__(self, is_trace: Callable[[bytes], bool], spool: Spool, progress: Progress, size: int) -> None:
        self.traces: dict[str, Place] = {}
        self.failures: list[tuple[str, str]] = []  # a member, and what is wrong with it
        self._is_trace, self._spool, self._progress = is_trace, spool, progress
        self._most_bytes = MAX_SPOOLED_BYTES
        if size:
            self._most_bytes = min(streams.ALWAYS_UNPACKED_OF_ARCHIVE + MAX_RATIO * size, MAX_SPOOLED_BYTES)
        self._members = self._bytes = 0
        self._uses: dict[str, int] = {}  # of each name

    def read(self, stream: Stream, path: str | None, name: str = "", depth: int = 1) -> None:
        """`path` is the file that has the stream's very bytes, if there is one."""
        if depth > MAX_DEPTH:
            raise PastLimit(f"It has archives within archives over {MAX_DEPTH} deep, which is the limit.")
        if is_tar(stream.peek()):
            self._read_tar(stream, name, depth)
        else:
            self._read_zip(Extent.of_file(path) if path else self._kept(stream), stream.warnings, name, depth)

    def _count(self, members: int, size: int) -> None:
        self._progress.report(-1, f"Looking for traces: {len(self.traces):,} so far")
        self._members += members
        self._bytes += size
        if self._members > MAX_MEMBERS:
            raise PastLimit(f"It has over {MAX_MEMBERS:,} members, which is the limit. Unpack the part that you need.")
        if self._bytes > self._most_bytes:
            raise PastLimit(
                f"It unpacks to over {format_bytes(self._most_bytes)}, which is the limit for an archive of its size. "
                "If you trust it, unpack it first."
            )

    def _kept(self, stream: Stream, counted: int = 0) -> Extent:
        """So many of its bytes are `counted` already."""

        def pieces() -> Iterator[bytes]:
            while piece := stream.read(_PIECE_SIZE):
                self._count(0, min(len(piece), max(stream.tell() - counted, 0)))
                yield piece

        return self._spool.add(pieces())

    def _unique(self, folder: str, member: str) -> str:
        """An archive may hold a name twice. The second becomes NAME#2."""
        name = wanted = _joined(folder, member)
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}#{self._uses[wanted]}"
        self._uses[name] = 1
        return name

    def _look_at(self, name: str, size: int, stored: Callable[[], Stream], depth: int, can_reopen: bool) -> None:
        try:
            stream = decompressed(stored())
            if is_archive(head := stream.peek()[:HEAD_SIZE]):
                self.read(stream, None, name, depth + 1)
            elif self._is_trace(head) and can_reopen:
                self.traces[name] = Place(name, size, lambda: decompressed(stored()))
            elif self._is_trace(head):
                self.traces[name] = _place_of(name, self._kept(stream, size), stream.warnings)
            elif stream.warnings and not head:
                raise TraceError(stream.warnings[0])
        except (PastLimit, NoRoom):
            raise
        except TraceError as error:
            self.failures.append((name, str(error)))

    def _read_zip(self, file: Extent, warnings: list[str], folder: str, depth: int) -> None:
        library: Any = zipfile
        with _library_errors("This is a damaged or incomplete zip archive. Copy the file again."):
            # Only this private function tells the count before the whole directory is read.
            stated = end[library._ECD_ENTRIES_TOTAL] if (end := library._EndRecData(file)) else 0
            self._count(stated, 0)
            archive = library.ZipFile(file)
        if VERSION_MEMBER in archive.namelist():  # a .catz file that another program has packed again
            self.traces[folder] = _place_of(folder, file, warnings)
            return
        members = archive.infolist()
        self._count(max(len(members) - stated, 0), sum(member.file_size for member in members))
        for member in members:
            if member.file_size:
                self._count(0, 0)
                name = self._unique(folder, member.filename)
                self._look_at(name, member.file_size, partial(_zip_member, archive, member), depth, can_reopen=True)

    def _read_tar(self, stream: Stream, folder: str, depth: int) -> None:
        headers = _tar_headers()
        try:
            with (
                _library_errors("It is cut short or damaged; what came after that is lost."),
                tarfile.open(fileobj=stream, mode="r|", tarinfo=headers, ignore_zeros=True) as archive,
            ):
                for member in archive:
                    self._count(1, max(member.size, 0))
                    name = self._unique(folder, member.name)
                    if member.islnk() and (linked := self.traces.get(_joined(folder, member.linkname))):
                        self.traces[name] = replace(linked, name=name)
                    elif member.isreg() and member.size:
                        stored = partial(_tar_member, archive, member)
                        self._look_at(name, member.size, stored, depth, can_reopen=False)
        except _Unreadable as error:
            stream.warnings[:] = stream.warnings or [str(error)]
        if headers.damaged:
            self.failures.append((folder, "A member's header is damaged, so that member is lost."))
        self.failures += ((folder, text) for text in stream.warnings)


def _joined(folder: str, member: str) -> str:
    parts = re.split(r"[/\\]", f"{folder}/{member}")
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"


def _place_of(name: str, extent: Extent, warnings: list[str]) -> Place:
    size = extent.size

    def stream() -> Stream:
        pieces = (extent.read_at(at, min(_PIECE_SIZE, size - at)) for at in range(0, size, _PIECE_SIZE))
        return Stream(pieces, list(warnings), None)

    return Place(name, size, stream)


class _Unreadable(TraceError):
    pass


@contextlib.contextmanager
def _library_errors(message: str) -> Iterator[None]:
    """zipfile, tarfile and their decompressors raise a dozen kinds of exception for a damaged archive."""
    try:
        yield
    except (TraceError, Cancelled):
        raise
    except Exception as error:
        raise _Unreadable(message) from error


def _zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Stream:
    if member.flag_bits & 1:
        raise TraceError("It is encrypted. Unpack it with its password first.")
    is_outsized = member.file_size > streams.ALWAYS_UNPACKED + MAX_RATIO * member.compress_size
    if member.compress_type in _SELF_DESCRIBING:
        member = copy.copy(member)
        member.compress_type, member.file_size = zipfile.ZIP_STORED, member.compress_size
        del member.CRC  # It is of the unpacked bytes.
    warnings: list[str] = []

    def pieces() -> Iterator[bytes]:
        with _library_errors("It is damaged, or compressed in a way that only `unzip` reads."):
            file: Any = archive.open(member)
        size = 0
        try:
            with file, _library_errors("It is damaged in the zip archive; what came after that is lost."):
                while piece := file.read1(_ZIP_STEP):
                    size += len(piece)
                    if is_outsized and size > streams.ALWAYS_UNPACKED:  # So much is enough to tell what it is.
                        raise TraceError(streams.OUT_OF_PROPORTION)
                    yield piece
        except _Unreadable as error:
            warnings.append(str(error))

    return Stream(pieces(), warnings, None)


def _tar_member(archive: tarfile.TarFile, member: tarfile.TarInfo) -> Stream:
    """Its bytes are read past tarfile, which would drop the last ones of an archive that is cut short."""
    file: Any = archive.extractfile(member) if member.issparse() else archive.fileobj
    warnings: list[str] = []

    def pieces() -> Iterator[bytes]:
        left = member.size
        while left > 0 and (piece := file.read(min(left, _PIECE_SIZE))):
            left -= len(piece)
            yield piece
        if left:
            warnings.append("The archive ends within it; the rest is lost.")

    return Stream(pieces(), warnings, None)


def _tar_headers() -> Any:
    """A class of header for one archive. tarfile steps over those that are damaged, but does not say so."""

    class Header(tarfile.TarInfo):
        damaged = False
        empty_blocks = 0

        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
            library: Any = tarfile
            try:
                header = super().fromtarfile(archive)
            except library.InvalidHeaderError:
                cls.damaged, cls.empty_blocks = True, 0
                raise
            except library.EOFHeaderError:
                cls.empty_blocks += 1
                if cls.empty_blocks > _MOST_EMPTY_BLOCKS:
                    raise library.EmptyHeaderError from None
                raise
            cls.empty_blocks = 0
            return header

    return Header
