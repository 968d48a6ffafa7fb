"""Makes a trace of the ordered events of any Go format. It builds spans on one core, while the decoder works ahead."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.arrays import Array, grown
from glviewer.core.base.parallel import Worker
from glviewer.core.formats.go import states
from glviewer.core.formats.go.events import CHUNKS_IN_FLIGHT, EVENT, UNKNOWN, Chunk
from glviewer.core.formats.go.flaws import condensed
from glviewer.core.formats.go.merge import Merger
from glviewer.core.formats.go.naming import with_better_names
from glviewer.core.formats.go.patterns import refine
from glviewer.core.formats.go.regions import without_stray_ends
from glviewer.core.formats.go.samples import weigh_samples
from glviewer.core.formats.go.span_ids import with_decimal_span_ids
from glviewer.core.formats.go.spans import MAX_CHANGES_PER_EVENT, TOTALS, TRACKED, Build, build_spans
from glviewer.core.formats.go.tables import FIXED_STRINGS
from glviewer.core.formats.reading import Extent
from glviewer.core.model.assemble import Description, assemble
from glviewer.core.model.draft import MAX_TIME, Draft
from glviewer.core.model.forgetting import sweep, swept_strings
from glviewer.core.model.id_table import is_free, new_id_table, with_room_for_ids
from glviewer.core.model.interner import Symbols, finished_symbols, with_string
from glviewer.core.model.storage.store import Store
from glviewer.core.model.symbols import Frames, Stacks
from glviewer.core.model.trace import Counter, Damage, Trace

if TYPE_CHECKING:
    from glviewer.core.formats.go.decode import Decoder

_EXACT_COUNTER_BYTES = 16 << 20  # Up to here, every point of a counter costs little.
_COUNTER_BUCKETS = 200_000  # a hundred for each pixel of the whole trace
# CPU samples keep 64 frames and other stacks 128, some of which the runtime then drops as its own.
_SHALLOWEST_CUT_STACK = 56


class Builder:
    def __init__(self, decoder: Merger, start: int, store: Store) -> None:
        self.draft = Draft(len(states.COUNTERS), store)
        totals = np.zeros(1, TOTALS)
        totals["start"] = totals["end"] = min(start, MAX_TIME)
        decoder.symbols, totals["swept_name"] = with_string(decoder.symbols, "bytes swept")
        decoder.symbols, totals["reclaimed_name"] = with_string(decoder.symbols, "bytes reclaimed")
        state_of = np.zeros((0, len(states.PLAIN_STATE)), np.uint8)
        state_names = np.zeros((states.MAX_NAMED_STATES, 2), np.int32)
        self.build = Build(self.draft.sink, np.zeros(0, TRACKED), new_id_table(), state_of, state_names, totals)
        self._worker = Worker(CHUNKS_IN_FLIGHT)

    @property
    def start(self) -> int:
        """Of the newest time that it has without a gap."""
        return max(int(self.build.totals["start"][0]), self.draft.extents[-1][0])

    def close(self) -> None:
        self._worker.close()

    def expect(self, size: int, duration: int) -> None:
        """Counts change with nearly every event, so a trace of many bytes keeps only their peaks."""
        self._worker.submit(
            self.draft.thin_counters, 0 if size <= _EXACT_COUNTER_BYTES else duration // _COUNTER_BUCKETS
        )

    def add(self, chunk: Chunk) -> None:
        self._worker.submit(lambda: build_spans(chunk.events, self._with_room_for(chunk)))

    def skip_to(self, resumed: int) -> None:
        """Past a gap. An open task ends where that begins, unless a later event names it."""
        self._worker.wait()
        tasks = self.draft.sink.tasks[: self.build.tasks.used[0]]
        is_open = tasks["is_known"] & ~tasks["ended"] & ~tasks["is_lost"]
        tasks["end"][is_open] = self.build.totals["end"][0]
        tasks["is_lost"] |= is_open
        self.build.totals["gaps"] += 1
        self.build.totals["resumed"] = min(resumed, MAX_TIME)

    def begin_epoch(self, start: int) -> None:
        self._worker.wait()
        self.draft.begin_epoch(int(self.build.totals["end"][0]), min(start, MAX_TIME))

    def forget(self, wanted: Sequence[Extent], decoder: "Decoder") -> None:
        """As `Reader.forget`."""
        self._worker.wait()
        if not self.draft.drop_epochs(wanted):
            return
        has_ended = decoder.ended_goroutines()
        build = self._with_room_for(Chunk(np.zeros(0, EVENT), len(has_ended), 0, 0))
        tracked = build.tracked[: len(has_ended)]
        freed = sweep(self.draft, decoder.rows, has_ended & (tracked["status"] == 0), build.tasks)
        decoder.forget(freed.rows)
        tracked[freed.rows] = 0
        tracked["region"] = freed.new_region[tracked["region"]]

        named = build.state_names[: build.totals["named_states"][0]]
        own_strings = [named[:, 1], build.totals["swept_name"], build.totals["reclaimed_name"]]
        if symbols := swept_strings(self.draft, decoder.symbols, FIXED_STRINGS, own_strings):
            decoder.symbols = symbols
            build.state_of[:] = 0
            build.state_of[named[:, 1], named[:, 0]] = len(states.FIXED_STATES) + np.arange(len(named))

    def _with_room_for(self, chunk: Chunk) -> Build:
        count = len(chunk.events)
        build = self.build
        tasks = with_room_for_ids(build.tasks, 2 * count)
        sink = self.draft.reserve(
            rows=chunk.rows,
            tasks=int(tasks.used[0]) + 2 * count,
            changes=MAX_CHANGES_PER_EVENT * count,
            regions=count,
            instants=2 * count,
            points=count,
        )
        tracked = grown(build.tracked, chunk.rows)
        state_of = grown(build.state_of, chunk.strings)
        self.build = build._replace(sink=sink, tracked=tracked, tasks=tasks, state_of=state_of)
        return self.build

    def trace(
        self, keys: Array, symbols: Symbols, version: str, warnings: list[Damage], origin: int | None, is_last: bool
    ) -> Trace:
        """`keys` has each row's kind and ID."""
        self._worker.wait()
        about = self._describe(keys, symbols, version, warnings)
        if is_last:
            del self.build  # The load's memory peaks after this.
        trace = with_better_names(assemble(self.draft, about, is_last))
        return replace(with_decimal_span_ids(weigh_samples(refine(trace))), wall_origin=origin)

    def _describe(self, keys: Array, symbols: Symbols, version: str, warnings: list[Damage]) -> Description:
        build, totals = self.build, self.build.totals[0]
        strings, frames, stacks = finished_symbols(symbols)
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
            free_tasks=is_free(build.tasks),
            facts={"gc_cycles": int(totals["gc_cycles"])},
        )

    def _counter(self, number: int) -> Counter:
        time, value = self.draft.points_of(number)
        totals = self.build.totals[0]
        at_start = {states.ALIVE_COUNT: "alive_at_start", states.RUNNABLE_COUNT: "runnable_at_start"}.get(number)
        if at_start:
            # Goroutines older than the trace may be first mentioned at any time, so they are added afterwards.
            time = np.append(totals["start"], time)
            value = np.append(0, value) + totals[at_start]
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
