"""Reads a GHC eventlog into the model."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import READING, Progress
from glviewer.core.base.units import format_time
from glviewer.core.formats import previews
from glviewer.core.formats.ghc import edges
from glviewer.core.formats.ghc.build import Builder
from glviewer.core.formats.ghc.framing import NEVER
from glviewer.core.formats.ghc.holes import damage_of, holes_in
from glviewer.core.formats.ghc.index import Events, LogIndex, joined
from glviewer.core.formats.ghc.managers import with_refined_waits
from glviewer.core.formats.ghc.time_split import time_facts
from glviewer.core.formats.ghc.wall_clock import wall_origin
from glviewer.core.formats.previews import Preview, Show, due_fractions, run_with_stops
from glviewer.core.formats.source import Source
from glviewer.core.model.assemble import assemble
from glviewer.core.model.draft import MAX_TIME
from glviewer.core.model.storage.store import IN_MEMORY, Store
from glviewer.core.model.trace import Damage, Trace
from glviewer.core.model.vocabulary import InstantKind

_MEMORY_PER_BYTE = 3
_FIRST_BLOCKS_BYTES = 16 << 20  # A capability writes 2 MB at a time.
_STEPS_IN_FLIGHT = 4
_EVENTS_PER_RELEASE = 1 << 20


def read(
    source: Source, start: int | None, end: int | None, progress: Progress, store: Store, show: Show | None
) -> Trace:
    shown = 0.0
    if not start and end is None:
        store.expect(_MEMORY_PER_BYTE * source.size)
        if show and source.size > previews.SLOW_TO_SURVEY:
            shown = _show_first_blocks(source, progress, show)
    progress.report(0, "Finding blocks")
    index = LogIndex(source.data)
    if not len(index.runs):
        cause = " GHC writes them when a buffer fills or the program exits, so it is still running or was killed."
        raise TraceError(f"The eventlog has a header but no events.{'' if index.ended else cause}")
    first, last = edges.extent_of(index)
    if start is not None and start > last:
        raise TraceError(f"The range starts after the eventlog ends, at {format_time(last)}.")
    if end is not None and end <= first:
        raise TraceError(f"The range ends before the eventlog starts, at {format_time(first)}.")
    start, end = max(first, start or 0), last if end is None else min(last, end)
    until, is_whole = end if end < last else NEVER, (start, end) == (first, last)
    size = len(index.data) * (end - start + 1) // (last - first + 1)
    if not store.is_on_disk:
        store.expect(_MEMORY_PER_BYTE * size)

    builder, holes = Builder(index, start, store), holes_in(index, last)
    chunks = _watched(_with_implied_events(index, holes, first, until), index.event_count, source, progress)
    steps = chain.from_iterable(map(builder.prepare, chunks))
    stops = due_fractions(size, shown) if show and is_whole else []
    for loaded in run_with_stops(steps, builder.add, _STEPS_IN_FLIGHT, lambda: progress.fraction, stops):
        if show:
            show(Preview(_so_far(builder, index), loaded, end))
    source.release(len(source.data))
    if until != NEVER and InstantKind.SAMPLE in builder.draft.sink.instants["kind"]:
        for events, _ in index.in_chunks(until):  # The samples' cost centres may be defined after the range.
            builder.define_cost_centres(events)
    draft, about = builder.describe(end)
    del builder
    about.warnings = [*map(Damage, index.warnings), *damage_of(holes, start, end)]
    trace = with_refined_waits(assemble(draft, about, store))

    # The events table decodes from the log.
    if is_whole:
        log = source.data
    else:
        log = _part_of(source, start, until)
        index = LogIndex(log)
    facts = {"blocks": len(index.blocks), "events": index.event_count, **trace.facts}
    facts |= time_facts(trace)
    return replace(trace, facts=facts, eventlog=log, wall_origin=wall_origin(index))


def _show_first_blocks(source: Source, progress: Progress, show: Show) -> float:
    """They are read as a log that was cut. Returns their share of the file."""
    head = source.read(0, min(_FIRST_BLOCKS_BYTES, source.size // 4))
    try:
        trace = read(Source.of_bytes(head), None, None, progress.aside(), IN_MEMORY, None)
    except TraceError:
        return 0.0
    loaded = len(head) / source.size
    show(Preview(replace(trace, warnings=()), loaded, min(trace.start + round(trace.duration / loaded), MAX_TIME)))
    return loaded


def _so_far(builder: Builder, index: LogIndex) -> Trace:
    trace = with_refined_waits(assemble(*builder.describe(builder.reached)))
    return replace(trace, wall_origin=wall_origin(index))


def _watched(chunks: Iterator[Events], total: int, source: Source, progress: Progress) -> Iterator[Events]:
    """Reports progress, and now and then lets the file leave memory. Time order jumps about, so all of it goes."""
    done = 0
    for events in chunks:
        progress.report(min(1, done / max(1, total)), READING)
        yield events
        if (done + len(events.time)) // _EVENTS_PER_RELEASE > done // _EVENTS_PER_RELEASE:
            source.release(len(source.data))
        done += len(events.time)


def _with_implied_events(index: LogIndex, holes: Array, first: int, end: int) -> Iterator[Events]:
    implied = edges.implied_events(index, holes, first)
    implied = implied.take(implied.time < end)
    for events, until in index.in_chunks(0, end):
        due = int(np.searchsorted(implied.time, until))
        yield (joined(implied.take(slice(due)), events) if due else events).by_time()
        implied = implied.take(slice(due, None))
    yield implied


def _part_of(source: Source, start: int, end: int) -> Array:
    from glviewer.core.formats.ghc.blocks import BlockReader
    from glviewer.core.formats.ghc.cut import write_range

    out = io.BytesIO()
    write_range(BlockReader(source.stream()), out, start, end)
    return np.frombuffer(out.getvalue(), np.uint8)
