"""A whole log's blocks, and its events in time order. Only the runs that overlap in time are sorted together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, record_type
from glviewer.core.base.units import counted
from glviewer.core.formats.ghc import fields, spec
from glviewer.core.formats.ghc.framing import (
    CURSOR,
    IS_DEFINITION,
    LOOKAHEAD,
    LOOSE,
    NEVER,
    NO_TIME,
    RUN,
    Window,
    find_runs,
    list_events,
)
from glviewer.core.formats.ghc.header import Header
from glviewer.core.formats.ghc.read_header import MAX_HEADER_SIZE, read_header
from glviewer.core.formats.ghc.wire import payload_of, u16

# `flush` is how long the pause after the block took, or NO_TIME. `trusted`: its times agree with its events.
BLOCK = record_type(
    offset="i8", size="i8", opened="i8", closed="i8", flush="i8", events="i8", capability="i8", trusted="?"
)
_RUNS_PER_CALL = 256
_RUNS_PER_STEP = 32


class Events(NamedTuple):
    time: Int64
    offset: Int64
    kind: Int32
    capability: Int32

    def take(self, which: Array | slice) -> "Events":
        return Events._make(column[which] for column in self)

    def by_time(self) -> "Events":
        return self.take(np.argsort(self.time, kind="stable"))


def joined(*parts: Events) -> Events:
    return Events._make(map(np.concatenate, zip(*parts, strict=True)))


def events_in(data: Array, header: Header, runs: Array, start: int = 0, end: int = NEVER) -> Events:
    """In the order of `runs`."""
    room = int(runs["events"].sum())
    out = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room, np.int32)
    count = list_events(data, header.sizes, runs, start, end, out)
    return Events._make(column[:count] for column in out)


class Framer:
    """Finds the runs of a log that may arrive piece by piece."""

    def __init__(self, header: Header, at: int) -> None:
        self._header = header
        self._cursors = np.zeros(1, CURSOR)
        self._cursors["at"] = at

    def runs_in(self, data: Array, is_all: bool) -> Iterator[Array]:
        horizon = len(data) if is_all else len(data) - LOOKAHEAD
        window = Window(data, horizon, self._header.sizes, self._header.marker_size, IS_DEFINITION)
        while self._cursors["at"][0] < horizon and not self._cursors["next_log"][0]:
            runs = np.zeros(_RUNS_PER_CALL, RUN)
            yield runs[: find_runs(window, self._cursors, runs)]
        if self._cursors["next_log"][0]:
            self._cursors["at"] = len(data)

    def slide(self) -> int:
        """Returns how many bytes are done with. The next data must begin after them."""
        done = int(self._cursors["at"][0])
        self._cursors["at"] -= done
        self._cursors["limit"] -= done
        self._cursors["passed"] += done
        return done

    @property
    def ended(self) -> bool:
        """Whether the log had its end marker."""
        return bool(self._cursors["ended"][0] or self._cursors["past_end"][0])

    @property
    def ended_in_block(self) -> bool:
        return bool(self._cursors["end_in_block"][0])

    @property
    def stopped_in_block(self) -> bool:
        cursor = self._cursors[0]
        at = cursor["next_log"] - cursor["passed"] if cursor["next_log"] else cursor["at"]
        return bool(cursor["in_block"] and at != cursor["limit"])

    def warnings(self) -> list[str]:
        cursor, found = self._cursors[0], []
        if cursor["gaps"]:
            where = f"{counted(int(cursor['skipped']), 'byte')} in {counted(int(cursor['gaps']), 'place')}"
            found.append(f"The eventlog is garbled: {where} could not be read. The events around them were kept.")
        if cursor["bad_markers"]:
            markers = counted(int(cursor["bad_markers"]), "block marker")
            found.append(f"The size or time in {markers} is wrong. The events were trusted instead.")
        if cursor["next_log"]:
            found.append(
                f"Another eventlog begins at byte {int(cursor['next_log']):,}, and only the first was read. "
                f"`tail -c +{int(cursor['next_log']) + 1}` gives the rest."
            )
        if cursor["past_end"] and not cursor["next_log"]:
            found.append(f"The eventlog's end is followed by {counted(int(cursor['skipping']) - 2, 'byte')} more.")
        elif not self.ended:
            tail = f", and its last {counted(int(cursor['skipping']), 'byte')} could not be read"
            found.append(
                f"The eventlog has no end{tail if cursor['skipping'] else ''}: the program was killed or is still "
                "running, or the file was cut. Events that had not been flushed are missing."
            )
        return found


class LogIndex:
    def __init__(self, data: Array) -> None:
        self.data = data
        self.header, first, warnings = read_header(data[:MAX_HEADER_SIZE].tobytes())
        framer = Framer(self.header, first)
        self.runs = np.concatenate([np.zeros(0, RUN), *framer.runs_in(data, True)], dtype=RUN)
        if framer.stopped_in_block:
            self.runs["broken"][-1] = True
        self.ended = framer.ended
        self.warnings = warnings + framer.warnings()
        self.event_count = int(self.runs["events"].sum())
        self.blocks = _blocks_of(self.runs[self.runs["marker"] != LOOSE])
        self.blocks["size"][-1:] += spec.END_SIZE * framer.ended_in_block

    def fields_at(self, offset: int) -> dict[str, fields.Value]:
        """Decodes the event at an offset that `events_in` gave."""
        at, size = payload_of(self.data, self.header.sizes, offset)
        return fields.decode(self.header, u16(self.data, offset), self.data[at : at + size].tobytes())

    def in_steps(self, runs: Array) -> Iterator[Events]:
        """The events of some runs, in their order, a bounded number at a time."""
        for first in range(0, len(runs), _RUNS_PER_STEP):
            yield events_in(self.data, self.header, runs[first : first + _RUNS_PER_STEP])

    def of_kinds(self, kinds: Sequence[int], runs: Array) -> Events:
        """In time order."""
        wanted = np.zeros(1 << 16, np.bool_)
        wanted[list(kinds)] = True
        found = (events.take(np.flatnonzero(wanted[events.kind])) for events in self.in_steps(runs))
        return joined(events_in(self.data, self.header, runs[:0]), *found).by_time()

    def in_time_order(self) -> Iterator[Events]:
        """Ties keep the file's order."""
        return (events.by_time() for events, _ in self.in_chunks())

    def in_chunks(self, start: int = 0, end: int = NEVER) -> Iterator[tuple[Events, int]]:
        """The events of one stretch of time after another, each in file order and with the stretch's end."""
        runs = self.runs
        waiting = np.flatnonzero((runs["earliest"] < end) & (runs["latest"] >= start))
        waiting = waiting[np.argsort(runs["earliest"][waiting], kind="stable")]
        active = waiting[:0]
        while len(waiting):
            step = max(_RUNS_PER_STEP, 4 * len(active))  # Active runs are read again, so add more than there are.
            active = np.sort(np.append(active, waiting[:step]))
            waiting = waiting[step:]
            until = max(start, int(runs["earliest"][waiting[0]])) if len(waiting) else end
            yield events_in(self.data, self.header, runs[active], start, until), until
            start = until
            active = active[runs["latest"][active] >= until]


def _blocks_of(runs: Array) -> Array:
    firsts = np.flatnonzero(runs["opens"])
    blocks = np.zeros(len(firsts), BLOCK)
    if not len(blocks):
        return blocks
    heads = runs[firsts]
    latest = np.maximum.reduceat(runs["latest"], firsts)
    blocks["offset"], blocks["capability"] = heads["marker"], heads["capability"]
    blocks["size"] = np.maximum.reduceat(runs["stop"], firsts) - heads["marker"]
    blocks["events"] = np.add.reduceat(runs["events"].astype(np.int64), firsts)
    opened, closed = heads["opened"], heads["closed"]
    blocks["opened"], blocks["closed"] = opened, closed
    blocks["trusted"] = (opened != NO_TIME) & (opened <= closed) & (latest <= closed)

    order = np.argsort(heads["capability"], kind="stable")
    before, after = order[:-1], order[1:]
    losses = np.cumsum(heads["after_loss"])
    measured = (
        (heads["capability"][before] == heads["capability"][after])
        & (heads["capability"][before] != spec.NO_CAPABILITY)
        & (blocks["trusted"][before] & blocks["trusted"][after])
        & (opened[after] >= closed[before])
        & (losses[before] == losses[after])  # A lost block would pass for a long pause.
    )
    blocks["flush"] = NO_TIME
    blocks["flush"][before[measured]] = (opened[after] - closed[before])[measured]
    return blocks
