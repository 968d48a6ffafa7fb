"""The zip archive around a trace and its work."""

import hashlib
import io
import json
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.base.units import format_bytes
from glviewer.core.formats.catz import spec
from glviewer.core.formats.catz.spec import Corrupt, PastLimit
from glviewer.core.formats.source import Source

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, RuntimeError, OverflowError, OSError)
_FIRST_NAME_AT = 30  # the size of a zip member's header
_PIECE_SIZE = 4 << 20


class SourceFile(io.BytesIO):
    """A source as the file that `zipfile` wants."""

    def __init__(self, source: Source) -> None:
        self._source, self._at = source, 0

    def tell(self) -> int:
        return self._at

    def seek(self, offset: int, whence: int = 0) -> int:
        if (at := offset + (0, self._at, self._source.size)[whence]) < 0:
            raise OSError("seek before the start")
        self._at = at
        return at

    def read(self, size: int | None = -1) -> bytes:
        piece = self._source.read(self._at, self._source.size if size is None or size < 0 else size)
        self._at += len(piece)
        return piece


class Archive:
    """An open .catz of a version that this release reads. Every fault is a `TraceError`."""

    def __init__(self, file: IO[bytes]) -> None:
        is_ours = file.read(_FIRST_NAME_AT + len(spec.VERSION_MEMBER)).endswith(spec.VERSION_MEMBER.encode())
        try:
            self._zip = zipfile.ZipFile(file)
        except ZIP_ERRORS as error:
            if is_ours:
                raise Corrupt("its end is missing or garbled") from error
            raise TraceError("This is a damaged or incomplete zip archive. Copy the file again.") from error
        self.names = self._zip.namelist()
        if len(self.names) > spec.MAX_PARTS:
            raise PastLimit(f"it has over {spec.MAX_PARTS:,} parts")
        if spec.VERSION_MEMBER not in self.names and not is_ours:
            raise TraceError("This is a zip archive, but no .catz file. Unpack it and open the trace inside.")
        version = self.read(spec.VERSION_MEMBER, 16).strip()
        if not version.isdigit() or not int(version):
            raise Corrupt("it has no version number")
        if int(version) > spec.VERSION:
            raise TraceError(
                f"This is a .catz file of version {int(version)}, and this glviewer reads up to version "
                f"{spec.VERSION}. Upgrade glviewer to open it."
            )
        if len(set(self.names)) < len(self.names):
            raise Corrupt("two of its parts have one name")

    def size_of(self, name: str) -> int:
        try:
            return self._zip.getinfo(name).file_size
        except KeyError:
            raise Corrupt(f"{printable(name)} is missing") from None

    def pieces(self, name: str) -> Iterator[bytes]:
        """The checksum is tested with the last."""
        left = self.size_of(name)
        if self._zip.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Corrupt(f"{printable(name)} is packed in an unknown way")
        try:
            with self._zip.open(name) as member:
                while piece := member.read(_PIECE_SIZE):
                    left -= len(piece)
                    yield piece
        except ZIP_ERRORS as error:
            raise Corrupt(f"{printable(name)} is garbled") from error
        if left:
            raise Corrupt(f"{printable(name)} is cut short")

    def read(self, name: str, most: int) -> bytes:
        if self.size_of(name) > most:
            raise Corrupt(f"{printable(name)} is too long")
        return b"".join(self.pieces(name))

    def read_json(self, name: str, rows: int = 0) -> bytes:
        """Its text, if that is cheap to parse."""
        if not (excess := json_excess(self.size_of(name), b"", rows)):
            text = b"".join(self.pieces(name))
            if not (excess := json_excess(len(text), text, rows)):
                return text
        raise PastLimit(f"{name} has {excess}")

    @property
    def fingerprint(self) -> bytes:
        return fingerprint_of(self._zip)


def fingerprint_of(archive: zipfile.ZipFile) -> bytes:
    """The same for two archives that differ only in their work."""
    members = [(each.filename, each.file_size, each.CRC) for each in archive.infolist()]
    return hashlib.sha256(json.dumps(sorted(each for each in members if each[0] != spec.WORK_MEMBER)).encode()).digest()


def json_excess(size: int, text: bytes, rows: int) -> str:
    """The limit that it passes, if any. Parsed, a value takes up to 30 times the bytes of its text."""
    if size > (most := spec.MAX_JSON_BYTES + spec.JSON_BYTES_PER_ROW * rows):
        return f"over {format_bytes(most)}"
    if sum(map(text.count, (b"[", b"{", b","))) > (most := spec.MAX_JSON_MARKS + rows):
        return f"over {most:,} commas and brackets"
    return ""


def parse_object(name: str, text: bytes) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise Corrupt(f"{name} is no JSON object")
    return found


def new_member(name: str) -> zipfile.ZipInfo:
    """It has no date, so that equal content gives an equal file."""
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o644 << 16
    member.compress_type = zipfile.ZIP_DEFLATED if name.endswith(".json") else zipfile.ZIP_STORED
    return member
