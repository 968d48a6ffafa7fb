"""Builds a draft from the ordered events of any Go format, while the decoder works ahead on another core."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from glviewer.core.base.arrays import Array, grown
from glviewer.core.base.progress import READING, Progress
from glviewer.core.formats.go import states
from glviewer.core.formats.go.events import CHUNKS_IN_FLIGHT, UNKNOWN, Chunk
from glviewer.core.formats.go.flaws import condensed
from glviewer.core.formats.go.regions import without_stray_ends
from glviewer.core.formats.go.spans import MAX_CHANGES_PER_EVENT, TOTALS, TRACKED, Build, build_spans
from glviewer.core.formats.previews import run_with_stops
from glviewer.core.model.assemble import Description
from glviewer.core.model.draft import MAX_TIME, Draft
from glviewer.core.model.id_table import IdTable, new_id_table, with_room_for_ids
from glviewer.core.model.interner import Symbols, finished_symbols, with_string
from glviewer.core.model.storage.store import Store
from glviewer.core.model.symbols import Frames, Stacks
from glviewer.core.model.trace import Counter, Damage

_EXACT_COUNTER_BYTES = 16 << 20
_COUNTER_BUCKETS = 200_000
# CPU samples keep 64 frames and other stacks 128, some of which the runtime then drops as its own.
_SHALLOWEST_CUT_STACK = 56


class EventSource(Protocol):
    rows: IdTable
    symbols: Symbols
    start: int
    end: int  # as far as is known before decoding
    size: int  # roughly, in bytes of the file

    def chunks(self) -> Iterator[Chunk]: ...

    def close(self) -> None: ...


class Builder:
    def __init__(self, decoder: EventSource, store: Store) -> None:
        # Counts change with nearly every event, so a large trace keeps only their peaks.
        resolution = 0 if decoder.size <= _EXACT_COUNTER_BYTES else (decoder.end - decoder.start) // _COUNTER_BUCKETS
        self.draft = Draft(len(states.COUNTERS), resolution, store)
        totals = np.zeros(1, TOTALS)
        totals["start"] = totals["end"] = min(decoder.start, MAX_TIME)
        decoder.symbols, totals["swept_name"] = with_string(decoder.symbols, "bytes swept")
        decoder.symbols, totals["reclaimed_name"] = with_string(decoder.symbols, "bytes reclaimed")
        state_of = np.zeros((0, len(states.PLAIN_STATE)), np.uint8)
        state_names = np.zeros((states.MAX_NAMED_STATES, 2), np.int32)
        self.build = Build(self.draft.sink, np.zeros(0, TRACKED), new_id_table(), state_of, state_names, totals)
        self._fraction = 0.0

    def read(self, decoder: EventSource, stops: list[float], progress: Progress) -> Iterator[float]:
        """Comes to rest at each of `stops`, and yields how far it is."""

        def watched() -> Iterator[Chunk]:
            for chunk in decoder.chunks():
                self._fraction = chunk.fraction
                progress.report(chunk.fraction, READING)
                yield chunk

        stops = [stop for stop in stops if stop > self._fraction]
        return run_with_stops(watched(), self.add, CHUNKS_IN_FLIGHT, lambda: self._fraction, stops)

    def add(self, chunk: Chunk) -> None:
        build_spans(chunk.events, self.with_room_for(chunk))

    def with_room_for(self, chunk: Chunk) -> Build:
        count, build = len(chunk.events), self.build
        tasks = with_room_for_ids(build.tasks, 2 * count)
        sink = self.draft.reserve(
            rows=chunk.rows,
            tasks=len(tasks.keys),
            changes=MAX_CHANGES_PER_EVENT * count,
            regions=count,
            instants=2 * count,
            points=count,
        )
        tracked, state_of = grown(build.tracked, chunk.rows), grown(build.state_of, chunk.strings)
        self.build = build._replace(sink=sink, tracked=tracked, tasks=tasks, state_of=state_of)
        return self.build

    def describe(self, rows: IdTable, symbols: Symbols, version: str, warnings: list[Damage]) -> Description:
        build, totals = self.build, self.build.totals[0]
        strings, frames, stacks = finished_symbols(symbols)
        keys = rows.keys[: rows.used[0]]
        tracked = grown(build.tracked, len(keys))[: len(keys)]
        self.draft.reserve(rows=len(keys))
        root = _mark_incomplete(frames, stacks)
        names = root[tracked["entry_stack"]]
        np.maximum(names, root[tracked["last_stack"]], out=names, where=names <= UNKNOWN)
        regions, about_strays = without_stray_ends(self.draft, (strings, frames, stacks), warnings)
        named = build.state_names[: totals["named_states"]].tolist()
        return Description(
            format="go",
            version=version,
            start=int(totals["start"]),
            end=int(totals["end"]),
            states=[*states.FIXED_STATES, *(states.named_state(use, strings[text]) for use, text in named)],
            row_kinds=states.ROW_KINDS,
            row_kind=keys["kind"].astype(np.uint8),
            row_id=keys["id"].copy(),
            row_name=names,
            task_id=build.tasks.keys["id"][: build.tasks.used[0]].copy(),
            symbols=(strings, frames, stacks),
            counters=[self._counter(number) for number in range(len(states.COUNTERS))],
            warnings=condensed([*warnings, *about_strays]),
            regions=regions,
            facts={"gc_cycles": int(totals["gc_cycles"])},
        )

    def _counter(self, number: int) -> Counter:
        time, value = self.draft.points_of(number)
        totals = self.build.totals[0]
        at_start = {states.ALIVE_COUNT: "alive_at_start", states.RUNNABLE_COUNT: "runnable_at_start"}.get(number)
        if at_start:
            # Goroutines older than the trace may be first mentioned at any time, so they are added afterwards.
            time, value = np.append(totals["start"], time), np.append(0, value) + totals[at_start]
        return Counter(*states.COUNTERS[number], time, value)


def _mark_incomplete(frames: Frames, stacks: Stacks) -> Array:
    """Flag the stacks that lost their root. Returns the root function of each stack, or 0 if it has none."""
    depth = np.diff(stacks.offsets)
    root = np.zeros(len(stacks), np.int32)
    root[depth > 0] = frames.function[stacks.frames[stacks.offsets[1:][depth > 0] - 1]]
    deep = depth >= _SHALLOWEST_CUT_STACK
    # A deep stack is whole if it ends where a shallow one does, in some goroutine's entry function.
    stacks.incomplete[deep] = ~np.isin(root[deep], root[~deep])
    root[stacks.incomplete] = 0
    return root
