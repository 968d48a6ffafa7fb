"""Stores each distinct string, frame and stack once, from inside kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8, grown, offsets_of
from glviewer.core.base.jit import helper, kernel
from glviewer.core.model.symbols import Frames, Stacks, Strings


class Interner(NamedTuple):
    """Distinct runs of bytes. Run 0 is empty."""

    data: UInt8
    offsets: Int64
    slots: Int32  # a run's number, or 0 if free
    used: Int64  # [1]


class Symbols(NamedTuple):
    strings: Interner
    frames: Interner  # each run is four int64: function, file, line, address
    stacks: Interner  # each run is int32 frame numbers
    frame_fields: Int64  # [4] scratch
    frame_bytes: UInt8  # the same memory
    stack_frames: Int32  # scratch: fill it, innermost first, then call `intern_stack`
    stack_bytes: UInt8  # the same memory


MAX_STACK_DEPTH = 16384
_FRAME_BYTES = 32


def _new_interner() -> Interner:
    return Interner(np.zeros(64, np.uint8), np.zeros(16, np.int64), np.zeros(32, np.int32), np.ones(1, np.int64))


def _bytes_of(array: Array) -> Array:
    """Read-only like a file's bytes, so that `intern` is compiled once."""
    view = array.view(np.uint8)
    view.flags.writeable = False
    return view


def new_symbols() -> Symbols:
    fields = np.zeros(4, np.int64)
    frames = np.zeros(MAX_STACK_DEPTH, np.int32)
    interners = _new_interner(), _new_interner(), _new_interner()
    return Symbols(*interners, fields, _bytes_of(fields), frames, _bytes_of(frames))


def _with_room(pool: Interner, runs: int, size: int) -> Interner:
    if not runs and not size:
        return pool
    used = int(pool.used[0])
    pool = pool._replace(data=grown(pool.data, int(pool.offsets[used]) + size))
    if used + runs < len(pool.offsets):
        return pool
    offsets = grown(pool.offsets, used + runs + 1)
    pool = pool._replace(offsets=offsets, slots=np.zeros(1 << (2 * len(offsets) - 1).bit_length(), np.int32))
    _rehash(pool, _bytes_of(pool.data))
    return pool


def with_room_for_symbols(
    symbols: Symbols, strings: int = 0, string_bytes: int = 0, stacks: int = 0, frames: int = 0
) -> Symbols:
    """Make room before each kernel call for all that it may add. `frames` counts every frame of every stack."""
    return symbols._replace(
        strings=_with_room(symbols.strings, strings, string_bytes),
        frames=_with_room(symbols.frames, frames, frames * _FRAME_BYTES),
        stacks=_with_room(symbols.stacks, stacks, frames * 4),
    )


def with_string(symbols: Symbols, text: str) -> tuple[Symbols, int]:
    """Intern a string from Python."""
    data = np.frombuffer(text.encode(), np.uint8)
    symbols = with_room_for_symbols(symbols, 1, len(data))
    return symbols, _intern_all(symbols.strings, data)


def with_stack(symbols: Symbols, frames: Sequence[tuple[str, str, int]]) -> tuple[Symbols, int]:
    """Intern a stack from Python. Each frame is a function, a file and a line, the innermost first."""
    numbers = []
    for function, file, line in frames:
        symbols, name = with_string(symbols, function)
        symbols, path = with_string(symbols, file)
        symbols = with_room_for_symbols(symbols, frames=1)
        numbers.append(_intern_all(symbols.frames, _bytes_of(np.array([name, path, line, 0], np.int64))) - 1)
    symbols = with_room_for_symbols(symbols, stacks=1, frames=len(numbers))
    return symbols, _intern_all(symbols.stacks, _bytes_of(np.array(numbers, np.int32)))


def keeping_strings(symbols: Symbols, fixed: int, users: Sequence[Array]) -> Symbols:
    """With only the first `fixed` strings, those of frames and those in `users`, whose numbers are changed in place."""
    (text, offsets), (fields, _) = map(_contents, symbols[:2])
    users = [*users, *fields.view(np.int64).reshape(-1, 4).T[:2]]
    is_kept = np.arange(len(offsets) - 1) < fixed
    for each in users:
        is_kept[each] = True
    new_number = np.cumsum(is_kept) - 1
    for each in users:
        each[:] = new_number[each]
    sizes = np.diff(offsets)
    strings = _interner_of(text[np.repeat(is_kept, sizes)], offsets_of(sizes[is_kept], np.int64))
    return symbols._replace(strings=strings, frames=_interner_of(fields, _contents(symbols.frames)[1]))


def _interner_of(data: Array, offsets: Array) -> Interner:
    slots = np.zeros(1 << (2 * len(offsets)).bit_length(), np.int32)
    pool = Interner(data, offsets, slots, np.array([len(offsets) - 1]))
    _rehash(pool, _bytes_of(data))
    return pool


def finished_symbols(symbols: Symbols) -> tuple[Strings, Frames, Stacks]:
    """The model's tables. No stack is marked incomplete yet."""
    (text, text_offsets), (fields, _), (frames, frame_offsets) = map(_contents, symbols[:3])
    function, file, line, address = fields.view(np.int64).reshape(-1, 4).T
    return (
        Strings(text, text_offsets),
        Frames(function.astype(np.int32), file.astype(np.int32), line.astype(np.int32), address.copy()),
        Stacks(frames.view(np.int32), frame_offsets // 4, np.zeros(len(frame_offsets) - 1, np.bool_)),
    )


def _contents(pool: Interner) -> tuple[Array, Array]:
    offsets = pool.offsets[: pool.used[0] + 1].copy()
    return pool.data[: offsets[-1]].copy(), offsets


@helper
def _slot_of(pool: Interner, data: UInt8, at: int, size: int) -> int:
    digest = size
    for index in range(at, at + size):
        digest = (digest ^ data[index]) * 0x100000001B3
    mask = len(pool.slots) - 1
    slot = (digest ^ (digest >> 29)) & mask
    while pool.slots[slot]:
        stored = pool.offsets[pool.slots[slot]]
        if pool.offsets[pool.slots[slot] + 1] - stored == size:
            same = 0
            while same < size and pool.data[stored + same] == data[at + same]:
                same += 1
            if same == size:
                break
        slot = (slot + 1) & mask
    return slot


@helper
def intern(pool: Interner, data: UInt8, at: int, size: int) -> int:
    """The number of the run `data[at : at + size]`."""
    if size == 0:
        return 0
    slot = _slot_of(pool, data, at, size)
    if not pool.slots[slot]:
        number = pool.used[0]
        stored = pool.offsets[number]
        for index in range(size):
            pool.data[stored + index] = data[at + index]
        pool.offsets[number + 1] = stored + size
        pool.slots[slot] = number
        pool.used[0] += 1
    return pool.slots[slot]


@helper
def intern_frame(symbols: Symbols, function: int, file: int, line: int, address: int) -> int:
    fields = symbols.frame_fields
    fields[0], fields[1], fields[2], fields[3] = function, file, line, address
    return intern(symbols.frames, symbols.frame_bytes, 0, _FRAME_BYTES) - 1


@helper
def intern_stack(symbols: Symbols, depth: int) -> int:
    """The number of the stack in `symbols.stack_frames[:depth]`."""
    return intern(symbols.stacks, symbols.stack_bytes, 0, 4 * depth)


@kernel
def _intern_all(pool: Interner, data: UInt8) -> int:
    return intern(pool, data, 0, len(data))


@kernel
def _rehash(pool: Interner, data: UInt8) -> None:
    for number in range(1, pool.used[0]):
        at = pool.offsets[number]
        pool.slots[_slot_of(pool, data, at, pool.offsets[number + 1] - at)] = number
