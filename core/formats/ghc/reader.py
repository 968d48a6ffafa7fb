"""Reads a GHC eventlog into the model."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from glviewer.core.analysis.totals import time_by_group
from glviewer.core.arrays import Array, side_by_side
from glviewer.core.errors import TraceError
from glviewer.core.formats.ghc import edges, states
from glviewer.core.formats.ghc.build import Builder
from glviewer.core.formats.ghc.framing import NEVER
from glviewer.core.formats.ghc.index import Events, LogIndex
from glviewer.core.formats.memory import require_memory
from glviewer.core.formats.pipeline import run_pipeline
from glviewer.core.formats.source import Source
from glviewer.core.model.assemble import assemble
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, InstantKind, Role
from glviewer.core.progress import Progress
from glviewer.core.units import format_time

_COPY_STEP = 8 << 20
_EVENT_MANAGERS = (b"IOManager", b"TimerManager")
_STEPS_IN_FLIGHT = 4
_EVENTS_PER_RELEASE = 1 << 20


def read(source: Source, start: int | None, end: int | None, progress: Progress) -> Trace:
    progress.report(0, "Finding blocks")
    index = LogIndex(source.data)
    if not len(index.runs):
        cause = " GHC writes them when a buffer fills or the program exits, so it was killed early."
        raise TraceError(f"The eventlog has a header but no events.{'' if index.ended else cause}")
    first, last = edges.extent_of(index)
    if start is not None and start > last:
        raise TraceError(f"The range starts after the eventlog ends, at {format_time(last)}.")
    if end is not None and end <= first:
        raise TraceError(f"The range ends before the eventlog starts, at {format_time(first)}.")
    start, end = max(first, start or 0), last if end is None else min(last, end)
    until, is_whole = end if end < last else NEVER, (start, end) == (first, last)
    if is_whole:
        require_memory(2 * len(source.data))

    builder = Builder(index, start)
    chunks = _watched(_with_implied_events(index, first, until), index.event_count, source, progress)
    run_pipeline(chain.from_iterable(map(builder.prepare, chunks)), builder.add, _STEPS_IN_FLIGHT)
    source.release(len(source.data))
    if until != NEVER and InstantKind.SAMPLE in builder.draft.sink.instants["kind"]:
        for events, _ in index.in_chunks(until):  # The samples' cost centres may be defined after the range.
            builder.define_cost_centres(events)
    draft, about = builder.draft, builder.describe(end)
    del builder
    about.warnings = edges.damage_in(index, start, end)
    trace = assemble(draft, about, progress)
    _quieten_event_managers(trace)

    # The events table decodes from the log. It takes a copy, because the next run of the program rewrites the file.
    if is_whole:
        log = _copy_of(source)
    else:
        log = _part_of(source, start, until)
        index = LogIndex(log)
    facts = {"blocks": len(index.blocks), "events": index.event_count, **trace.facts, **_time_split(trace)}
    return replace(trace, facts=facts, extras={"eventlog": log})


def _watched(chunks: Iterator[Events], total: int, source: Source, progress: Progress) -> Iterator[Events]:
    """Reports progress, and now and then lets the file leave memory. Time order jumps about, so all of it goes."""
    done = 0
    for events in chunks:
        progress.report(min(1, done / max(1, total)), "Reading events")
        yield events
        if (done + len(events.time)) // _EVENTS_PER_RELEASE > done // _EVENTS_PER_RELEASE:
            source.release(len(source.data))
        done += len(events.time)


def _with_implied_events(index: LogIndex, first: int, end: int) -> Iterator[Events]:
    implied = edges.implied_events(index, first)
    implied = implied.take(implied.time < end)
    for events, until in index.in_chunks(0, end):
        due = int(np.searchsorted(implied.time, until))
        yield (edges.joined(implied.take(slice(due)), events) if due else events).by_time()
        implied = implied.take(slice(due, None))
    yield implied


def _quieten_event_managers(trace: Trace) -> None:
    """The runtime's own threads sit in a foreign call whenever they have nothing to do."""
    text, offsets, first_span = trace.strings.data, trace.strings.offsets, trace.rows.first_span
    for prefix in _EVENT_MANAGERS:
        rows = np.flatnonzero(offsets[trace.rows.name + 1] - offsets[trace.rows.name] >= len(prefix))
        for place, letter in enumerate(prefix):
            rows = rows[text[offsets[trace.rows.name[rows]] + place] == letter]
        for row in rows.tolist():
            state = trace.spans.state[first_span[row] : first_span[row + 1]]
            state[state == states.FOREIGN_CALL] = states.POLLING


def _copy_of(source: Source) -> Array:
    copy = np.empty_like(source.data)
    pieces = iter(range(0, len(copy), _COPY_STEP))

    def copy_pieces() -> None:
        for at in pieces:
            copy[at : at + _COPY_STEP] = source.data[at : at + _COPY_STEP]
            source.release(at)

    side_by_side(copy_pieces, copy_pieces)
    copy.flags.writeable = False
    return copy


def _part_of(source: Source, start: int, end: int) -> Array:
    from glviewer.core.formats.ghc.blocks import BlockReader
    from glviewer.core.formats.ghc.cut import write_range

    out = io.BytesIO()
    write_range(BlockReader(source.stream()), out, start, end)
    return np.frombuffer(out.getvalue(), np.uint8)


def _time_split(trace: Trace) -> dict[str, int]:
    """Over all capabilities. The four add up to their number times the duration."""
    rows = trace.rows_of(Role.PROCESSOR)
    spent = time_by_group(trace, rows, trace.category_of_state, len(Category), trace.start, trace.end)
    total = [sum(row) for row in spent.tolist()]
    busy = {
        "mutator_ns": total[Category.RUNNING],
        "gc_ns": total[Category.GC] + total[Category.STOP_THE_WORLD],
        "flush_ns": total[Category.FLUSH],
    }
    return busy | {"idle_ns": len(rows) * trace.duration - sum(busy.values())}
