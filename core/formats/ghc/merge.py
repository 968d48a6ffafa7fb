"""Joins logs. One pass over each finds its clock and the numbers it uses; a second writes it with new ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import BinaryIO

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.blocks import Block, BlockReader, Writer, listed_events
from glviewer.core.formats.ghc.fields import SIZE_OF_SORT, name_of, placed_fields
from glviewer.core.formats.ghc.header import EventType, Header
from glviewer.core.formats.ghc.index import Events
from glviewer.core.formats.ghc.wire import numbers_in, payloads_of
from glviewer.core.formats.source import Source
from glviewer.core.formats.streams import errors_named
from glviewer.core.model.draft import MAX_TIME

# What is numbered, and the first number that is too large.
_LIMITS = {"cap": spec.NO_CAPABILITY, "capset": 1 << 32, "thread": 1 << 32, "centre": 1 << 32}
_PLURALS = {"cap": "capabilities", "capset": "capability sets", "thread": "threads", "centre": "cost centres"}
_TASK_STEP = 1 << 48  # A task's ID is an address, which leaves the top bits free.


@dataclass
class _Log:
    name: str
    source: Source
    header: Header
    warnings: list[str] = field(default_factory=list)
    highest: dict[str, int] = field(default_factory=dict)
    latest: int = 0
    origin: int | None = None  # its time 0 on the wall clock
    added: dict[str, int] = field(default_factory=dict)  # to each sort of number


def merge(inputs: Sequence[tuple[str, Source]], out: BinaryIO, by_wall_clock: bool = True) -> list[str]:
    """The first log keeps its numbers, and each other one continues after those before it. Returns warnings."""
    logs = [_survey(*each) for each in inputs]
    header = _joint_header(logs)
    warnings = [f"{log.name}: {warning}" for log in logs for warning in log.warnings]
    capabilities = _renumber(logs)
    if by_wall_clock:
        warnings += _align(logs)
    with Writer(out, header) as writer:
        for log in logs:
            for block in BlockReader(log.source.stream()):
                writer.write(_moved(block, log.added, capabilities))
    return warnings


def _survey(name: str, source: Source) -> _Log:
    with errors_named(name):
        reader = BlockReader(source.stream())
    log = _Log(name, source, reader.header)
    for block in reader:
        data = np.frombuffer(block.data, np.uint8)
        events = listed_events(block)
        log.latest = max(log.latest, int(events.time.max(initial=0)), block.closed or 0)
        if block.capability is not None:
            log.highest["cap"] = max(log.highest.get("cap", 0), block.capability)
        for sort, size, places in _numbers(data, block.header, events, with_owners=False):
            if sort in _LIMITS and len(places):
                log.highest[sort] = max(log.highest.get(sort, 0), int(numbers_in(data, size)[places].max()))
        for event in block.events() if log.origin is None and spec.WALL_CLOCK in events.kind else ():
            if event.type == spec.WALL_CLOCK and len(clock := event.payload[4:16]) == 12:
                log.origin = int.from_bytes(clock[:8]) * 10**9 + int.from_bytes(clock[8:]) - event.time
                break
    log.warnings = source.warnings + reader.warnings
    return log


def _numbers(data: Array, header: Header, events: Events, with_owners: bool) -> Iterator[tuple[str, int, Array]]:
    """The sort, the size and the offsets of the numbers in the payloads that name something."""
    for kind in np.flatnonzero(np.bincount(events.kind)).tolist():
        placed = [(at, each.sort) for at, each in placed_fields(kind) if not each.sort.isdigit()]
        if not placed:
            continue
        payload, length = payloads_of(data, header.sizes, events.offset[events.kind == kind])
        for at, sort in placed:
            if sort == "stack":
                counts = payload[length > at] + at
                room = (length[length > at] - at - 1) // 4
                depth = np.minimum(data[counts], room)
                frame = np.arange(depth.sum()) - np.repeat(np.cumsum(depth) - depth, depth)
                yield "centre", 4, np.repeat(counts + 1, depth) + 4 * frame
            elif size := SIZE_OF_SORT.get(sort):
                places = payload[length >= at + size] + at
                if sort in ("cap", "cap4"):
                    sort = "cap"
                    places = places[numbers_in(data, size)[places] < spec.NO_CAPABILITY]
                yield sort, size, places
        if kind == spec.STOP_THREAD and with_owners:
            stops = payload[length >= 10]
            on_black_hole = numbers_in(data, 2)[stops + 4] == spec.BLACK_HOLE_STATUS + header.has_shifted_statuses
            yield "thread", 4, stops[on_black_hole & (numbers_in(data, 4)[stops + 6] != 0)] + 6


def _joint_header(logs: list[_Log]) -> Header:
    def size(declared: EventType) -> str:
        return "a variable size" if declared.size is None else f"{declared.size} bytes"

    joint: dict[int, tuple[EventType, _Log]] = {}
    for log in logs:
        for number, declared in log.header.by_number.items():
            earlier, other = joint.setdefault(number, (declared, log))
            if earlier.size != declared.size:
                raise TraceError(
                    f"These logs cannot be merged, because their event sizes conflict: type {number} "
                    f"({printable(name_of(log.header, number))}) has {size(earlier)} in {other.name} and "
                    f"{size(declared)} in {log.name}. Record them with the same GHC version."
                )
    header = Header(tuple(declared for _, (declared, _) in sorted(joint.items())))
    for log in logs:
        if log.header.has_shifted_statuses != header.has_shifted_statuses:
            raise TraceError(f"These logs cannot be merged: {log.name} numbers the reasons to stop differently.")
    return header


def _renumber(logs: list[_Log]) -> int:
    """Returns how many capabilities there are in all."""
    used = dict.fromkeys(_LIMITS, 0)
    for place, log in enumerate(logs):
        log.added |= used | {"task": place * _TASK_STEP, "time": 0}
        for sort, highest in log.highest.items():
            used[sort] += highest + 1
            if used[sort] > _LIMITS[sort]:
                raise TraceError(f"With {log.name}, there are more {_PLURALS[sort]} than an eventlog can number.")
    return used["cap"]


def _align(logs: list[_Log]) -> list[str]:
    first = min((log.origin for log in logs if log.origin is not None), default=0)
    warnings = []
    for log in logs:
        if log.origin is None:
            warnings.append(f"{log.name} has no wall clock, so it starts with the earliest log.")
        elif log.origin - first + log.latest > MAX_TIME and log.origin > first:
            warnings.append(f"{log.name} was recorded over 26 days after the earliest log, so it starts with that one.")
        else:
            log.added["time"] = log.origin - first
    return warnings


def _moved(block: Block, added: dict[str, int], capabilities: int) -> Block:
    data = np.frombuffer(block.data, np.uint8).copy()
    events = listed_events(block)
    numbers_in(data, 8)[events.offset + 2] = events.time + added["time"]
    for sort, size, places in _numbers(data, block.header, events, with_owners=True):
        numbers = numbers_in(data, size)
        numbers[places] = numbers[places].astype(np.uint64) + np.uint64(added[sort] % (1 << 64))
    payload, length = payloads_of(data, block.header.sizes, events.offset[events.kind == spec.STARTUP])
    numbers_in(data, 2)[payload[length >= 2]] = capabilities
    return replace(
        block,
        capability=None if block.capability is None else block.capability + added["cap"],
        opened=None if block.opened is None else block.opened + added["time"],
        closed=None if block.closed is None else block.closed + added["time"],
        data=data.tobytes(),
    )
