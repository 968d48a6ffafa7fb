"""A stretch: the spans that ended in one stretch of time, packed once and never changed.

Its records are sorted by row. Those of one row are a piece of that row's lane:

              stretch 0         stretch 1        stretch 2
    g1      ├─a─┼──b──┼─c─┼────────d────┼─e─┤
    g2          ├──f──┼────g────┼─h─┼──────────i──────┤

    records   a b c | f         d e | g h        i

A record is a time, a kind and a link, each in as few bits as the stretch needs: usually 4 to 8 bytes together. A span
ends where the next of its lane begins. Processors and threads do not copy the spans that they ran, but have records
that name one by its piece and its place in that.
"""

from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, UInt8, offsets_of, record_type
from glviewer.core.base.jit import helper, kernel, widened
from glviewer.core.base.jit.memory import load, store
from glviewer.core.model.storage.checksums import CHECKED_FIELDS
from glviewer.core.model.storage.store import Store

MAX_KINDS = 1 << 27  # With a link's 30 bits, a kind must fit in a word that may begin 7 bits early.

# A record before it is packed. `place` counts within its piece, and `link` is a row or region + 1, or 0. For a hosted
# span, `link` and `kind` are the piece and the place of that span.
ENTRY = record_type(time="i8", piece="u4", place="u4", kind="u4", link="u4")

# How to unpack the records at `address`. The last five belong to the trace that shows them.
PACKING = record_type(
    **CHECKED_FIELDS,
    stride="i8",
    time_base="i8",
    time_shift="i8",
    time_mask="i8",
    kind_byte="i8",  # where the word with the kind and the link begins
    kind_shift="i8",
    kind_mask="i8",
    link_shift="i8",
    link_mask="i8",
    floor="i8",  # A span that begins earlier is cut here.
    ceiling="i8",
    cut_kinds="i8",  # what to add to the kind of such a span
    first_piece="i8",  # Pieces are counted from here, among those of all stretches.
    maps_links="i8",  # Links are the reader's numbers of rows, and not the trace's.
)

_WORD = 8  # A record is read in whole words, so one more follows the last.
_NARROWEST = 2  # bytes: the least that `_put` writes


class Records(NamedTuple):
    data: UInt8
    packing: Annotated[Array, PACKING]  # one
    row: Int32  # of each piece
    offsets: Int32  # each piece's first record, and then the number of all


class Stretch(NamedTuple):
    owned: Records
    hosted: Records


def packed(entries: Array, row: Array, sizes: Array, into: Store) -> Records:
    """`row` and `sizes` are those of each piece."""
    packing = np.zeros(1, PACKING)
    offsets = offsets_of(sizes)
    stride = _choose_packing(entries, packing)
    data = into.room(len(entries) * stride + _WORD)
    data[-_WORD:] = 0
    _pack(entries, packing, offsets, data)
    data = into.put(data)
    packing["address"] = data.ctypes.data
    packing["size"] = len(data)
    return Records(data, packing, row.astype(np.int32), offsets)


def rows_named(stretch: Stretch, rows: int) -> Array:
    """Those that own or host its spans, and those that they link to."""
    is_named = np.zeros(rows + 1, np.bool_)
    _mark_links(stretch.owned.packing, stretch.owned.offsets[-1], is_named)
    is_named[stretch.owned.row + 1] = is_named[stretch.hosted.row + 1] = True
    return np.flatnonzero(is_named[1:]).astype(np.int32)


@kernel
def _mark_links(packings: Annotated[Array, PACKING], count: int, is_linked: Bools) -> None:
    packing = packings[0]
    for index in range(count):
        word = load(packing["address"] + index * packing["stride"] + packing["kind_byte"], np.int64)
        is_linked[word >> packing["link_shift"] & packing["link_mask"]] = True


@helper
def _bit_length(value: int) -> int:
    bits = 0
    while value >> bits:
        bits += 1
    return bits


@kernel
def _choose_packing(entries: Annotated[Array, ENTRY], packings: Annotated[Array, PACKING]) -> int:
    earliest = latest = first = entries[0]["time"] if len(entries) else 0
    differences = kinds = links = 0
    for entry in entries:
        # It never is. The test keeps the compiler from gather instructions, which take thrice as long.
        if entry["time"] < 0:
            break
        earliest = min(earliest, entry["time"])
        latest = max(latest, entry["time"])
        differences |= entry["time"] ^ first
        kinds |= widened(entry["kind"])
        links |= widened(entry["link"])
    shift = max(_bit_length(differences & -differences) - 1, 0)  # Go's clock ticks in steps of 64 ns.
    time_bits = _bit_length(latest - earliest >> shift)
    kind_bits = _bit_length(kinds)
    link_bits = _bit_length(links)

    packing = packings[0]
    packing["stride"] = max(time_bits + kind_bits + link_bits + 7 >> 3, _NARROWEST)
    packing["time_base"] = earliest
    packing["time_shift"] = shift
    packing["time_mask"] = (1 << time_bits) - 1
    packing["kind_byte"] = time_bits >> 3
    packing["kind_shift"] = time_bits & 7
    packing["kind_mask"] = (1 << kind_bits) - 1
    packing["link_mask"] = (1 << link_bits) - 1
    packing["link_shift"] = packing["kind_shift"] + kind_bits
    return packing["stride"]


@helper
def _put(address: int, stride: int, low: int, high: int) -> None:
    """Writes exactly `stride` bytes of a number of two words, with two stores that may overlap."""
    if stride > 8:
        store(address + stride - 8, np.int64, high << 8 * (16 - stride))
        store(address, np.int64, low)
    elif stride >= 4:
        store(address, np.int32, low)
        store(address + stride - 4, np.int32, low >> 8 * (stride - 4))
    else:
        store(address, np.int16, low)
        store(address + stride - 2, np.int16, low >> 8 * (stride - 2))


@kernel
def _pack(entries: Annotated[Array, ENTRY], packings: Annotated[Array, PACKING], offsets: Int32, out: UInt8) -> None:
    packing = packings[0]
    address = np.int64(out.ctypes.data)
    stride, base, shift = packing["stride"], packing["time_base"], packing["time_shift"]
    time_bits = 8 * packing["kind_byte"] + packing["kind_shift"]
    kind_bits = packing["link_shift"] - packing["kind_shift"]
    for entry in entries:
        place = np.int64(offsets[entry["piece"]]) + np.int64(entry["place"])
        rest = np.int64(entry["kind"]) | np.int64(entry["link"]) << kind_bits
        low = entry["time"] - base >> shift | rest << time_bits
        _put(address + place * stride, stride, low, rest >> 1 >> 63 - time_bits)
