"""One chunk of a column, to and from a zstd frame."""

import struct
import threading

import numpy as np
import zstandard

from glviewer.core.base.arrays import Array
from glviewer.core.formats.catz import planes
from glviewer.core.formats.catz.planes import FROM_BASE, FROM_EARLIER, FROM_PREVIOUS

_HEADER = struct.Struct("<BBB5xq")  # method, width, shift, base
_LONGEST_TRIAL = 1 << 16  # values: enough to choose a method, at a small share of the work
_WORTH_A_SLOWER_METHOD = 0.9  # of the size so far
# In a plane of noisy bytes, a short match costs more than the literals that it replaces.
_FOR_PLANES = zstandard.ZstdCompressionParameters.from_level(7, min_match=7, write_checksum=True, write_content_size=1)
_FOR_BYTES = zstandard.ZstdCompressionParameters.from_level(3, write_checksum=True, write_content_size=1)


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.for_planes = zstandard.ZstdCompressor(compression_params=_FOR_PLANES)
        self.for_bytes = zstandard.ZstdCompressor(compression_params=_FOR_BYTES)
        self.decompressor = zstandard.ZstdDecompressor()
        self.scratch = np.empty(1024, np.int64)


_contexts = _Contexts()


def _as_integers(values: Array) -> Array:
    return values.view(np.uint8 if values.itemsize == 1 else f"i{values.itemsize}")


def best_method(values: Array) -> int:
    """Found by trying each on a piece from the middle of the column."""
    first = max(0, len(values) - _LONGEST_TRIAL) // 2
    piece = values[first : first + _LONGEST_TRIAL]
    best = FROM_BASE
    least = float("inf")
    for method in (FROM_BASE, FROM_PREVIOUS, FROM_EARLIER) if len(piece) and piece.itemsize > 1 else ():
        if (size := len(encode(piece, method))) < least * _WORTH_A_SLOWER_METHOD:
            best, least = method, size
    return best


def encode(values: Array, method: int) -> bytes:
    """`values` is not empty. Differences may wrap around, as they do again in decoding."""
    if values.itemsize == 1:
        return _contexts.for_bytes.compress(_HEADER.pack(FROM_BASE, 1, 0, 0) + values.tobytes())
    wide = _as_integers(values).astype(np.int64)
    count = len(wide)
    base = int(wide.min() if method == FROM_BASE else wide[0])
    distances = []
    if method == FROM_BASE:
        residuals = wide - base
    elif method == FROM_PREVIOUS:
        residuals = np.diff(wide, prepend=base)
    else:
        residuals = np.zeros(count, np.int64)
        both = np.zeros(2 * count, np.uint8)
        planes.find_earlier(wide, np.zeros(2 * planes.RECENT_SLOTS, np.int64), both, residuals)
        distances = [both[:count], both[count:]]
    used_bits = int(np.bitwise_or.reduce(residuals))
    shift = max(0, (used_bits & -used_bits).bit_length() - 1)  # Go's clock ticks in steps of 64 ns.
    residuals >>= shift
    if method != FROM_BASE:
        residuals = (residuals << 1) ^ (residuals >> 63)
    width = (int(residuals.view(np.uint64).max()).bit_length() + 7) // 8
    as_bytes = residuals.astype("<i8", copy=False).view(np.uint8)
    parts = [np.ascontiguousarray(as_bytes[plane::8]) for plane in range(width)] + distances

    packer = _contexts.for_planes.compressobj(_HEADER.size + count * len(parts))
    packed = [packer.compress(_HEADER.pack(method, width, shift, base))]
    for part in parts:  # A block to each plane gives each its own entropy tables.
        packed += [packer.compress(part.data), packer.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)]
    return b"".join([*packed, packer.flush()])


def decode(frame: bytes | memoryview, out: Array) -> bool:
    """Fill `out`, or return False if the frame is damaged or holds another number of values."""
    count = len(out)
    out = _as_integers(out)
    try:
        declared = zstandard.get_frame_parameters(frame)
        if not declared.has_checksum or not _HEADER.size <= declared.content_size <= _HEADER.size + 10 * count:
            return False
        content = _contexts.decompressor.decompress(frame)
    except zstandard.ZstdError:
        return False
    method, width, shift, base = _HEADER.unpack_from(content)
    body = np.frombuffer(content, np.uint8)[_HEADER.size :]
    if method > FROM_EARLIER or width > 8 or shift > 63 or len(body) != count * (width + 2 * (method == FROM_EARLIER)):
        return False
    if out.itemsize > 1:
        return planes.restore(body, method, width, shift, base, _contexts.scratch, out)
    if (method, width, shift, base) != (FROM_BASE, 1, 0, 0):
        return False
    out[:] = body
    return True
