"""Finds the batches of a Go 1.22+ trace without reading any event, and finds the way again after damage."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from glviewer.core.formats.go import spec
from glviewer.core.formats.go.flaws import TEXT, Flaw, foreign_text, second_trace, too_many_batches
from glviewer.core.formats.go.header import HEADER

# Gives the bytes from a position on, as many as asked unless the file ends. Positions never go back.
Look = Callable[[int, int], memoryview]

_VARINT = rb"([\x80-\xff]{0,9}[\0-\x7f])"
_HEADER = re.compile(rb"(?:\x01|(\x31.))" + _VARINT * 4, re.DOTALL)
# The runtime pads a batch's size, which is at most 64 kB, to ten bytes. Nothing else in a trace looks like that.
RUNTIME_HEADER = re.compile(rb"\x01" + _VARINT * 3 + rb"(?:[\x80-\xff]{2}[\x80-\x83]|\x80\x80\x84)\x80{6}\0")
_CLOCK_RATE = re.compile(rb"(?:\x32(?:\x33" + _VARINT * 4 + rb")?)?\x08" + _VARINT)
LONGEST_HEADER = 42
_VIEW_SIZE = spec.MAX_BATCH_SIZE + 3 * LONGEST_HEADER
# Each costs time whatever its size. On average, what the runtime writes is well above these.
_LEAST_BYTES_OF_BATCH, _LEAST_BYTES_OF_SCRAP, _LEAST_BYTES_OF_GENERATION = 32, 128, 256
_BYTES_FORGIVEN = 10**6
_TABLES = (spec.STACKS, spec.STRINGS, spec.CPU_SAMPLES, spec.FREQUENCY, spec.SYNC)


class Batch(NamedTuple):
    generation: int
    thread: int
    ticks: int
    at: int  # its contents lie from here to `end`
    end: int
    kind: int  # EVENT_BATCH, EXPERIMENTAL_BATCH, or the table that it holds
    is_short: bool  # it ends before its header says
    by_runtime: bool  # and so not by a test or tool, which may time and arrange batches as it likes


def unsigned(varint: bytes) -> int:
    value = 0
    for byte in reversed(varint):
        value = value << 7 | byte & 0x7F
    return value & (2**64 - 1)


def clock_rate(contents: memoryview) -> int:
    """Ticks in a second, from a FREQUENCY or SYNC batch, or 0."""
    found = _CLOCK_RATE.match(contents)
    return unsigned(found[5]) if found else 0


def header_at(view: memoryview, at: int, by_runtime: bool) -> Batch | None:
    """With positions in `view`."""
    found = _HEADER.match(view, at)
    if not found or (by_runtime and len(found[5]) < 10):
        return None
    generation, thread, ticks, size = map(unsigned, found.groups()[1:])
    if size > spec.MAX_BATCH_SIZE:
        return None
    at = found.end()
    first = view[at] if size and at < len(view) else 0
    kind = spec.EXPERIMENTAL_BATCH if found[1] else first if first in _TABLES else spec.EVENT_BATCH
    thread, ticks = thread - (thread >> 63 << 64), min(ticks, spec.MAX_TICKS)
    return Batch(min(generation, 2**62), thread, ticks, at, at + size, kind, False, len(found[5]) == 10)


def latest_ticks(tail: bytes) -> int:
    """A quick estimate of when a trace ends, from its last few batches."""
    return max((unsigned(header[3]) for header in RUNTIME_HEADER.finditer(tail)), default=0)


def scan(look: Look, at: int) -> Iterator[tuple[Batch, memoryview] | Flaw]:
    """Each batch with its bytes, header included, and what is wrong between them."""
    cost, generation, reached = 0, -1, at
    for item in _scan(look, at):
        if isinstance(item, Flaw):
            cost += _LEAST_BYTES_OF_SCRAP
        else:
            cost += _LEAST_BYTES_OF_BATCH if item[0].end > item[0].at else _LEAST_BYTES_OF_SCRAP
            cost += _LEAST_BYTES_OF_GENERATION * (item[0].generation != generation)
            generation, reached = item[0].generation, item[0].end
        if cost > reached - at + _BYTES_FORGIVEN:
            raise too_many_batches(reached)
        yield item


def _scan(look: Look, at: int) -> Iterator[tuple[Batch, memoryview] | Flaw]:
    by_runtime, generation = bool(RUNTIME_HEADER.search(look(at, _VIEW_SIZE))), -1
    while view := look(at, _VIEW_SIZE):
        batch = header_at(view, 0, by_runtime)
        if not batch:
            if view[0] == spec.END_OF_GENERATION and (len(view) == 1 or header_at(view, 1, by_runtime)):
                at += 1
                continue
            flaw, at = _skip_to_batch(look, at)
            yield flaw
            if at < 0:
                return
            continue
        by_runtime, end = batch.by_runtime, batch.end
        after = end + (end < len(view) and view[end] == spec.END_OF_GENERATION)
        following = header_at(view, after, by_runtime)
        if not following and after != len(view):
            inside = RUNTIME_HEADER.search(view, batch.at) or HEADER.search(view, batch.at)
            if (stop := inside.start() if inside else len(view)) < end:
                end = after = stop
        if by_runtime and following and batch.generation not in (generation, following.generation):
            # A generation has several batches, so this number is garbled.
            is_first = batch.kind == spec.SYNC or generation < 0
            batch = batch._replace(generation=following.generation if is_first else generation)
        generation, is_short = batch.generation, end < batch.end
        if is_short:
            where = "the file is cut" if end == len(view) else "a batch breaks off"
            yield Flaw(f"{where} at byte {at + end:,}", generation=generation)
        yield Batch(*batch[:3], at + batch.at, at + end, batch.kind, is_short, by_runtime), view[:end]
        at += after


def _skip_to_batch(look: Look, begin: int) -> tuple[Flaw, int]:
    """What lies from `begin` to the next batch, and where that is, or -1 if there is none."""
    at, is_text, excerpt = begin, True, bytes(look(begin, 256))
    while True:
        view = look(at, _VIEW_SIZE)
        found = RUNTIME_HEADER.search(view)
        is_last = len(view) < _VIEW_SIZE
        size = found.start() if found else len(view) if is_last else len(view) - LONGEST_HEADER
        if other := HEADER.search(view, 0, size + (0 if found else spec.HEADER_SIZE)):
            return second_trace(at + other.start()), -1
        is_text = is_text and bool(TEXT.fullmatch(view, 0, size))
        at += size
        if found or is_last:
            break
    if is_text:
        flaw = foreign_text(begin, at, excerpt)
    elif not found and at - begin < LONGEST_HEADER:
        flaw = Flaw(f"the file is cut at byte {at:,}")
    else:
        flaw = Flaw(f"bytes {begin:,} to {at:,} are unreadable")
    return flaw, at if found else -1
