"""A trace as a stream of plain bytes, whether it is a file, a pipe or standard input, and compressed or not."""

import contextlib
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.formats.spoilage import refuse_spoiled

HEAD_SIZE = 4096  # enough to tell any format, or to quote what came instead
MAX_RATIO = 500  # A real trace shrinks to between a half and a twentieth.
ALWAYS_UNPACKED = 2 * 10**6  # bytes, whatever the ratio
ALWAYS_UNPACKED_OF_ARCHIVE = 250 * 10**6  # Logs, and files that resemble each other, shrink much further.
OUT_OF_PROPORTION = (
    f"It unpacks to over {MAX_RATIO} times its size, which is the limit, and far more than a trace does. "
    "If you trust it, unpack it first."
)
_PIECE_SIZE = 1 << 18  # It stays in the cache, and Python is called seldom.
_MAX_LAYERS = 3  # A download may be compressed again on the way.
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # A frame, or a skippable one as pzstd writes first.
_ZSTD_STEP = 1024  # zstandard cannot bound its output, which is at most 32,768 times its input.
_GZIP = re.compile(rb"\x1f\x8b")
_BZIP2 = re.compile(rb"BZh[1-9]")
_XZ = re.compile(rb"\xfd7zX")


class Stream(io.BufferedReader):
    """At the start, `peek()` gives HEAD_SIZE bytes or all there are. `warnings` is complete once the end is read."""

    def __init__(self, pieces: Iterator[bytes], warnings: list[str], plain_file: BinaryIO | None) -> None:
        super().__init__(_Pieces(pieces), _PIECE_SIZE)
        self.warnings = warnings
        self.plain_file = plain_file  # The file itself, if its bytes are the stream's and it can seek.
        self.unpacks: Stream | None = None

    @property
    def stored(self) -> "Stream":
        """The stream of the bytes before they were unpacked."""
        return self.unpacks or self


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._rest = memoryview(b"")
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        filled = 0
        while filled < len(buffer):
            if not self._rest:
                piece = next(self._pieces, None)
                if piece is None:
                    break
                self._rest = memoryview(piece)
            size = min(len(self._rest), len(buffer) - filled)
            buffer[filled : filled + size] = self._rest[:size]
            self._rest = self._rest[size:]
            filled += size
        self._position += filled
        return filled


@dataclass(frozen=True, eq=False)
class Place(os.PathLike[str]):
    """Where one trace was found. It goes wherever a path does, though a member of an archive is no file."""

    name: str
    size: int = 0  # as stored, if that is known
    open: Callable[[], contextlib.AbstractContextManager[Stream]] | None = None  # None for a file
    warnings: tuple[str, ...] = ()  # about what lay beside it

    def __fspath__(self) -> str:
        return self.name


@contextlib.contextmanager
def open_stream(path: str | os.PathLike[str]) -> Iterator[Stream]:
    """Read `path`, or standard input for "-", decompressed and in constant memory."""
    if isinstance(path, Place) and path.open:
        with path.open() as stream:
            yield stream
        return
    with _open(path) as file:
        is_file = os.fspath(path) != "-" and os.path.isfile(path)
        yield decompressed(Stream(_read(file), [], file if is_file else None))


def decompressed(stored: Stream) -> Stream:
    stream, warnings = stored, stored.warnings
    for layer in range(_MAX_LAYERS + 1):
        refuse_spoiled(head := stream.peek(), HEAD_SIZE)
        if layer == _MAX_LAYERS or is_tar(head) or not any(magic.match(head) for magic in _COMPRESSIONS):
            break
        stream = Stream(_in_proportion(_decompress(stream, warnings), stored), warnings, None)
        stream.unpacks = stored
        if not stream.peek() and warnings:
            raise TraceError(f"{warnings[0].partition(';')[0]}, before any data. Copy the file again.")
    return stream


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ")


def _open(path: str | os.PathLike[str]) -> contextlib.AbstractContextManager[BinaryIO]:
    if os.fspath(path) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise TraceError("Nothing is piped to standard input. Pipe a trace in, or name a file.")
        return contextlib.nullcontext(sys.stdin.buffer)
    if os.path.isdir(path):
        raise TraceError("This is a folder. Name a trace file inside it.")
    try:
        return open(path, "rb")
    except (OSError, ValueError) as error:
        raise TraceError(f"{getattr(error, 'strerror', None) or error}.") from error


def _read(file: BinaryIO) -> Iterator[bytes]:
    try:
        while piece := file.read(_PIECE_SIZE):
            yield piece
    except OSError as error:
        raise TraceError(f"Cannot read it: {error.strerror or error}.") from error


def _in_proportion(pieces: Iterator[bytes], stored: Stream) -> Iterator[bytes]:
    size, head = 0, b""
    for piece in pieces:
        size += len(piece)
        head += piece[: HEAD_SIZE - len(head)]
        if size > (ALWAYS_UNPACKED_OF_ARCHIVE if is_tar(head) else ALWAYS_UNPACKED) + MAX_RATIO * stored.tell():
            raise TraceError(OUT_OF_PROPORTION)
        yield piece


class _Broken(Exception):
    """A compressed stream cannot be followed further. The text completes "The gzip stream is ..."."""


def _decompress(packed: Stream, warnings: list[str]) -> Iterator[bytes]:
    magic = next(each for each in _COMPRESSIONS if each.match(packed.peek()))
    name, member = _COMPRESSIONS[magic]
    rest = bytearray()
    try:
        while True:
            rest += packed.read(max(0, 4 - len(rest)))
            if not magic.match(rest):
                break
            yield from member(packed, rest)
    except _Broken as problem:
        warnings.append(f"The {name} stream is {problem}; what came after that is lost.")
        return
    if rest.strip(b"\0"):
        warnings.append(f"The {name} stream is followed by other data; that was left out.")


def _gunzip(packed: Stream, rest: bytearray) -> Iterator[bytes]:
    """One member, which begins with `rest`. What was read beyond it is left there."""
    inflater = zlib.decompressobj(31)
    piece = bytes(rest)
    while not inflater.eof:
        piece = piece or packed.read(_PIECE_SIZE)
        before = inflater.copy()
        try:
            plain = inflater.decompress(piece, 16 * _PIECE_SIZE)
        except zlib.error as error:
            # The failing call keeps its output to itself, so get as near to the fault as possible.
            with contextlib.suppress(zlib.error):
                for at in range(len(piece)):
                    yield before.decompress(piece[at : at + 1])
            raise _Broken("damaged" + ": its checksum is wrong" * ("check" in str(error))) from error
        if not piece and not plain and not inflater.eof:
            raise _Broken(f"cut at byte {packed.tell():,}")
        yield plain
        piece = inflater.unconsumed_tail
    rest[:] = inflater.unused_data


def _unzstd(packed: Stream, rest: bytearray) -> Iterator[bytes]:
    """One frame, as for `_gunzip`."""
    import zstandard

    inflater = zstandard.ZstdDecompressor(max_window_size=1 << 31).decompressobj()
    piece = bytes(rest)
    while not inflater.eof:
        if not (piece := piece or packed.read(_ZSTD_STEP)):
            raise _Broken(f"cut at byte {packed.tell():,}")
        try:
            yield inflater.decompress(piece)
        except zstandard.ZstdError as error:
            raise _Broken(f"damaged near byte {packed.tell():,}") from error
        piece = b""
    rest[:] = inflater.unused_data


def _bunzip2(packed: Stream, rest: bytearray) -> Iterator[bytes]:
    import bz2

    return _inflate(bz2.BZ2Decompressor(), OSError, packed, rest)


def _unxz(packed: Stream, rest: bytearray) -> Iterator[bytes]:
    import lzma

    return _inflate(lzma.LZMADecompressor(memlimit=1 << 31), lzma.LZMAError, packed, rest)


def _inflate(inflater: Any, failure: type[Exception], packed: Stream, rest: bytearray) -> Iterator[bytes]:
    """One stream of bzip2 or xz, as for `_gunzip`."""
    piece = bytes(rest)
    while not inflater.eof:
        if inflater.needs_input and not (piece := piece or packed.read(_PIECE_SIZE)):
            raise _Broken(f"cut at byte {packed.tell():,}")
        try:
            yield inflater.decompress(piece, _PIECE_SIZE)
        except failure as error:
            raise _Broken("damaged") from error
        piece = b""
    rest[:] = inflater.unused_data


_COMPRESSIONS = {_GZIP: ("gzip", _gunzip), _ZSTD: ("zstd", _unzstd), _BZIP2: ("bzip2", _bunzip2), _XZ: ("xz", _unxz)}


def may_be_address(name: str) -> bool:
    """Whether a name that no file has may hold credentials. As a path, `http://` loses a slash, or gains a folder."""
    pattern = r"(^|[/\\])([a-z][a-z\d+.-]+:[/\\]|[^/\\]*:[^/\\]*@|[^/\\]*:\d+([/\\].*)?\?)"
    return bool(re.search(pattern, name, re.IGNORECASE)) and not os.path.lexists(name)


@contextlib.contextmanager
def errors_named(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's name before the message of a `TraceError`. An address is not repeated: it may hold a password."""
    if may_be_address(os.fspath(path)):
        raise TraceError("This takes a file, not an address. Record one first, with `glviewer record URL -o FILE`.")
    try:
        yield
    except TraceError as error:
        name = "standard input" if os.fspath(path) == "-" else printable(os.fspath(path))
        raise TraceError(f"{name}: {error}") from error
