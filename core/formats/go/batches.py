"""Finds a trace's batches and groups them into generations, without reading any event."""

from typing import NamedTuple

import numpy as np

from glviewer.core.arrays import Array, grown, record_type
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.varint import read_varint
from glviewer.core.jit import kernel
from glviewer.core.model.trace import Damage

# `begin` is the header's offset; the events lie from `at` to `end`. `kind` is EVENT_BATCH or the table it holds.
BATCH = record_type(generation="i8", thread="i8", ticks="i8", begin="i8", at="i8", end="i8", kind="u1")
_USUAL_FREQUENCY = 15_625_000  # Linux and macOS count nanoseconds in units of 64.


class Generation(NamedTuple):
    batches: Array
    first_tick: int
    start: int  # the time of `first_tick`
    tick: float  # nanoseconds


def find_generations(data: Array, warnings: list[Damage]) -> list[Generation]:
    batches, count, at = np.zeros(0, BATCH), 0, spec.HEADER_SIZE
    while count == len(batches):
        batches = grown(batches, count + 4096)
        count, at = _scan(data, at, batches, count)
    if at < len(data):
        warnings.append(Damage(f"The trace is cut or damaged at byte {at:,}; the rest was not read."))
    batches = batches[:count]
    generations: list[Generation] = []
    for group in np.split(batches, np.flatnonzero(np.diff(batches["generation"])) + 1) if count else ():
        generations.append(_generation(data, group, generations[-1] if generations else None, warnings))
    return generations


def _generation(data: Array, batches: Array, previous: Generation | None, warnings: list[Damage]) -> Generation:
    first_tick = int(batches["ticks"].min())
    start = previous.start + round((first_tick - previous.first_tick) * previous.tick) if previous else 0
    clocks = batches[np.isin(batches["kind"], (spec.FREQUENCY, spec.SYNC))]
    frequency = _read_frequency(data, clocks["at"][0], clocks["end"][0]) if len(clocks) else 0
    if frequency <= 0:
        warnings.append(Damage(f"Generation {batches['generation'][0]} lacks its clock rate; times are estimated."))
    tick = 1e9 / frequency if frequency > 0 else previous.tick if previous else 1e9 / _USUAL_FREQUENCY
    return Generation(batches, first_tick, start, tick)


@kernel
def _scan(data: Array, at: int, batches: Array, count: int) -> tuple[int, int]:
    """Fill `batches` from `count` on. Returns the new count, and where the scan stopped."""
    size = len(data)
    while at < size and count < len(batches):
        if data[at] == spec.END_OF_GENERATION:
            at += 1
            continue
        experimental = data[at] == spec.EXPERIMENTAL_BATCH
        if data[at] != spec.EVENT_BATCH and not experimental:
            break
        batch = batches[count]
        batch["generation"], after = read_varint(data, at + 1 + experimental, size)
        batch["thread"], after = read_varint(data, after, size)
        batch["ticks"], after = read_varint(data, after, size)
        length, after = read_varint(data, after, size)
        if not 0 <= length <= spec.MAX_BATCH_SIZE or after + length > size:
            break
        kind = data[after] if length else spec.EVENT_BATCH
        holds_events = spec.ARGUMENT_COUNT[kind] >= 0
        batch["kind"] = spec.EXPERIMENTAL_BATCH if experimental else spec.EVENT_BATCH if holds_events else kind
        batch["begin"], batch["at"], batch["end"] = at, after, after + length
        at = after + length
        count += 1
    return count, at


@kernel
def _read_frequency(data: Array, at: int, end: int) -> int:
    """Ticks in a second, or 0. Since Go 1.25 it shares its batch with a clock snapshot."""
    while at < end:
        kind = data[at]
        at += 1
        if kind == spec.FREQUENCY:
            return read_varint(data, at, end)[0]
        for _ in range(4 if kind == spec.CLOCK_SNAPSHOT else 0):
            at = read_varint(data, at, end)[1]
    return 0
