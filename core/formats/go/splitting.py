"""Splits a Go 1.22+ trace into generations as its bytes arrive. Loading, cutting, merging and following all use it."""

import io
from array import array
from collections.abc import Iterable, Iterator, MutableSequence
from typing import Generic, TypeVar

import numpy as np

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_duration
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.batches import LONGEST_HEADER, Batch, Found, Scanner, clock_rate
from glviewer.core.formats.go.flaws import Flaw, too_many_batches
from glviewer.core.formats.go.generations import BATCH, Generation, set_clock
from glviewer.core.model.trace import Damage

_MOST_SMALL_BATCHES = 50_000  # in a generation: the runtime fills every batch but each thread's last
_LONGEST_STRING_ENTRY = 1024 + 2 * LONGEST_HEADER
_READ_SIZE = 1 << 20
_FIELDS = BATCH.itemsize // 8

Item = TypeVar("Item")
Split = tuple[Batch, memoryview] | Generation


class Splitter:
    """Gives each batch with its bytes, header included, and after its last batch each generation."""

    def __init__(self, at: int, warnings: MutableSequence[Damage], is_live: bool = False) -> None:
        """It takes the bytes from `at`, after the header. Only one that `is_live` ends a generation unasked."""
        self.scanner = Scanner(at, self._ends_generation if is_live else None)
        self._warnings, self._is_live = warnings, is_live
        self._current: Generation | None = None
        self._previous: Generation | None = None
        self._fields = array("q")  # of the current one's batches
        self._kinds: set[int] = set()  # of those that hold anything
        self._flaws: list[Flaw] = []  # since its last batch

    @property
    def unfinished_size(self) -> int:
        """The bytes that no finished generation holds yet."""
        return self.scanner.pending + (self._fields[-_FIELDS + 3] - self._fields[2] if self._current else 0)

    @property
    def is_midway(self) -> bool:
        """Whether a batch, or a generation with events, lacks its end. An end mark alone is neither."""
        return self.scanner.pending > 1 or spec.EVENT_BATCH in self._kinds

    def push(self, data: bytes | memoryview) -> Iterator[Split]:
        return self._grouped(self.scanner.push(data))

    def flush(self) -> Iterator[Split]:
        """The bytes so far end with a generation. More may follow."""
        yield from self._grouped(self.scanner.finish())
        self.scanner = Scanner(self.scanner.position)
        yield from self._close()

    def finish(self) -> Iterator[Split]:
        yield from self._grouped(self.scanner.finish())
        last = list(self._close())
        self._warnings += (Damage(f"After the last whole generation, {flaw.text}.") for flaw in self._flaws)
        yield from last

    def _ends_generation(self, batch: Batch) -> bool:
        """The runtime ends one with its last strings: the first batch of them that is not full.

        To wait for the end mark would cost a second, as that byte stays in a server's buffer until more is written.
        """
        is_full = batch.end - batch.at > spec.MAX_BATCH_SIZE - 2 * _LONGEST_STRING_ENTRY
        is_current = self._current and self._current.number == batch.generation
        return bool(batch.kind == spec.STRINGS and is_current and spec.STACKS in self._kinds and not is_full)

    def _grouped(self, scanned: Iterable[Found]) -> Iterator[Split]:
        for item in scanned:
            if isinstance(item, Flaw):
                if item.is_harmless:
                    self._warnings.append(Damage(item.text, is_harmless=item.is_text))
                else:
                    self._flaws.append(item)
                continue
            batch, raw = item
            if self._current and batch.generation != self._current.number:
                yield from self._close()
            self._add(batch, raw)
            yield item
            if self._is_live and self._ends_generation(batch):
                yield from self._close()

    def _add(self, batch: Batch, raw: memoryview) -> None:
        current = self._current = self._current or Generation(batch.generation, by_runtime=batch.by_runtime)
        current.flaws += (flaw.text for flaw in self._flaws)
        self._flaws.clear()
        self._fields.extend((batch.thread, batch.ticks, batch.at, batch.end, batch.kind, batch.is_short, 0, 0))
        if len(self._fields) // _FIELDS > _MOST_SMALL_BATCHES + (batch.end - self._fields[2]) // 1000:
            raise too_many_batches(batch.end)
        if batch.end > batch.at:
            self._kinds.add(batch.kind)
        if batch.kind in (spec.FREQUENCY, spec.SYNC):
            current.rate = current.rate or clock_rate(batch.contents_of(raw))

    def _close(self) -> Iterator[Generation]:
        """It takes over those of the flaws after its last batch that seem to have cost it something."""
        generation, previous = self._current, self._previous
        if not generation:
            return
        generation.batches = np.frombuffer(self._fields, BATCH)
        if generation.by_runtime and not {spec.STACKS, spec.STRINGS} <= self._kinds:
            generation.has_tables = False
            generation.flaws += (flaw.text for flaw in self._flaws if flaw.generation is None)
            self._flaws[:] = (flaw for flaw in self._flaws if flaw.generation is not None)
            if generation.has_events:
                generation.flaws.append("its end is missing, and with it the last events of its threads")
        self._current = None
        self._fields = array("q")
        self._kinds = set()
        set_clock(generation, previous)
        if previous and generation.number != previous.number + 1 and generation.has_events:
            text = f"Generation {generation.number} follows generation {previous.number}; what lay between is lost."
            generation.follows_gap = Damage(text, min(previous.end, generation.start), generation.start)
        self._previous = previous if previous and generation.is_stub else generation
        yield generation


def split_stream(stream: io.BufferedReader, at: int, warnings: MutableSequence[Damage]) -> Iterator[Split]:
    """The first trace in a stream, whose header ends `at`."""
    splitter = Splitter(at, warnings)
    stream.read(at)
    while splitter.scanner.next_trace is None and (piece := stream.read(_READ_SIZE)):
        yield from splitter.push(piece)
    yield from splitter.finish()


class Covering(Generic[Item]):
    """Picks the generations that cover a range. Only the next shows whether one is needed, so it may hold one back."""

    def __init__(self, start: int | None, end: int | None) -> None:
        self._start, self._end = start, end
        self.held: tuple[Generation, Item] | None = None
        self.is_past = False  # No later one is needed.

    def take(self, generation: Generation, item: Item) -> Iterator[tuple[Generation, Item]]:
        if self._start and generation.start <= self._start:
            self.held = self.held if self.held and generation.is_stub else (generation, item)
            return
        held, self.held = self.held, None
        if held:
            yield held
        self.is_past |= self._end is not None and generation.start >= self._end
        if not self.is_past:
            yield generation, item

    def finish(self) -> Iterator[tuple[Generation, Item]]:
        if self.held and self._start:
            last = self.held[0]
            if self._start > (last.end if last.has_tables and last.by_runtime else last.time_of(last.last_tick)):
                raise TraceError(f"The range starts after the trace's end, which is at {format_duration(last.end)}.")
            yield self.held
