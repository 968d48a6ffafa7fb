"""Makes room for each chunk of events, hands it to the kernels, and describes the result."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, grown
from glviewer.core.formats.ghc import counters, edges, spec, states
from glviewer.core.formats.ghc.fields import decode, place_in_source
from glviewer.core.formats.ghc.framing import NEVER
from glviewer.core.formats.ghc.index import Events, LogIndex
from glviewer.core.formats.ghc.main_thread import find_startup
from glviewer.core.formats.ghc.marks import ROOT_CENTRE, WITH_TEXT, find_open_regions, finish_regions, settle_regions
from glviewer.core.formats.ghc.spans import (
    MAX_CHANGES_PER_EVENT,
    MAX_INSTANTS_PER_EVENT,
    begin_showing,
    build_spans,
    finish_spans,
)
from glviewer.core.formats.ghc.survey import survey
from glviewer.core.formats.ghc.tracking import IO_MANAGER, LOST, MAIN, TOTALS, TRACKED, WORDS, Build
from glviewer.core.formats.ghc.wire import numbers_in, payloads_of
from glviewer.core.model.assemble import Description
from glviewer.core.model.draft import Draft
from glviewer.core.model.forgetting import sweep, swept_strings
from glviewer.core.model.id_table import new_id_table, number_of, with_room_for_ids
from glviewer.core.model.interner import finished_symbols, new_symbols, with_room_for_symbols, with_string
from glviewer.core.model.storage.store import Store
from glviewer.core.model.symbols import Frames, Stacks, Strings
from glviewer.core.model.vocabulary import GAP

_DEFAULT_SAMPLE_PERIOD = 10**6  # GHC's tick in a profiled program
_DEEPEST_STACK = 255  # The depth is one byte.
_BUILT_IN = "<built-in>"
_MOST_HELD = 256  # Further capabilities show a collection only through their own events.
_REQUESTS = (spec.REQUEST_SEQUENTIAL_GC, spec.REQUEST_PARALLEL_GC)
_NOTED = 1
_INTERNED = 2
_INTEREST = np.zeros(1 << 16, np.uint8)  # by type
_INTEREST[[*counters.KINDS, *_REQUESTS, spec.COST_CENTRE, spec.RUNTIME_NAME, spec.TIME_SAMPLE, spec.GC_STATISTICS]] = (
    _NOTED
)
_INTEREST[[*WITH_TEXT, spec.THREAD_LABEL]] = _INTERNED


class Step(NamedTuple):
    """Events, and the most that they can add."""

    events: Events
    noted: Events  # those of them that numpy looks at
    texts: int
    text_bytes: int
    stacks: int
    frames: int
    instants: int
    requests: int  # for a collection


class Builder:
    def __init__(self, index: LogIndex, start: int, store: Store) -> None:
        self._index = index
        self._start = start
        self._survey = survey(index)
        self.draft = Draft(0, store)
        self.reached = start  # the time of the last event added
        self._counters = counters.Counters(index.data, index.header)
        self._cost_centres: dict[int, bytes] = {}  # the payload that defines each
        self._epoch = 0  # the number of the newest
        self._versions: list[str] = []
        self._is_threaded: bool | None = None
        symbols = new_symbols()
        rows = new_id_table()
        totals = np.zeros(1, TOTALS)
        for word in WORDS:
            symbols, _ = with_string(symbols, word)
        for kind in (states.GC_ROW, states.CONCURRENT_ROW, states.RUNTIME_ROW):
            number_of(rows, kind, 0)
        for capability in self._survey.capabilities.tolist():
            rows = with_room_for_ids(rows, 1)
            number_of(rows, states.CAPABILITY, capability)
        totals["start"], totals["sample_period"] = start, _DEFAULT_SAMPLE_PERIOD
        totals["capabilities_stop"] = min(rows.used[0], _MOST_HELD)
        totals["first_time"] = edges.extent_of(index)[0]
        totals["has_runs"] = self._survey.logs_scheduler
        totals["state_at_rest"] = (
            GAP if self._survey.logs_scheduler and self._survey.logs_collector else states.NOT_LOGGED
        )
        tracked = np.zeros(rows.used[0], TRACKED)
        capabilities = tracked[states.CAPABILITY :]
        capabilities["unused"] = np.isin(self._survey.capabilities, self._survey.late)
        capabilities["state"] = np.where(capabilities["unused"], states.UNUSED, totals["state_at_rest"])
        self._build = Build(
            index.data,
            index.header.sizes,
            states.states_after_stop(index.header),
            self.draft.sink,
            rows,
            tracked,
            totals,
            symbols,
            new_id_table(),
            np.zeros(0, np.int32),
            np.zeros(0, np.int32),
            np.zeros(spec.NO_CAPABILITY + 1, np.int32),
        )

    def go_on_in(self, index: LogIndex) -> None:
        """Later events are those of this index, which has more of the same log."""
        self._index, self._counters.data = index, index.data
        self._build = self._build._replace(data=index.data)

    def prepare(self, events: Events, epoch: int) -> Iterator[tuple[int, Step]]:
        """Take what numpy can from the next events in time order. `add` does the rest, on any one thread.

        Each step comes with the start of the `epoch` that it begins, or else 0.
        """
        early = int(np.searchsorted(events.time, self._start))
        if early:
            yield 0, self._prepare(events.take(slice(early)))
        while early < len(events.time):
            number = (int(events.time[early]) - self._start) // (epoch or NEVER)
            stop = int(np.searchsorted(events.time, self._start + (number + 1) * (epoch or NEVER)))
            begins = number > self._epoch
            self._epoch = number
            yield (self._start + number * epoch) * begins, self._prepare(events.take(slice(early, stop)))
            early = stop

    def sweep(self) -> None:
        """After the draft has dropped some epochs."""
        build = self._with_room(0, 0)
        draft = self.draft
        count = int(build.rows.used[0])
        is_thread = build.rows.keys["kind"][:count] == states.THREAD
        settle_regions(build.sink, draft.extents[-1][0], is_thread, np.zeros(build.symbols.strings.used[0], np.int32))
        build.tracked[sweep(draft, build.rows, is_thread & (build.tracked["state"][:count] == GAP)).rows] = 0
        symbols = swept_strings(draft, build.symbols, len(WORDS), [draft.regions["stack"]]) or build.symbols
        nests = with_room_for_ids(new_id_table(), len(draft.regions))
        self._build = build._replace(symbols=symbols, nests=nests, innermost=np.zeros(len(nests.keys), np.int32))
        build.tracked["last_region"] = 0
        find_open_regions(self._build)
        self._counters.forget(draft.extents)

    def _prepare(self, events: Events) -> Step:
        data, sizes = self._index.data, self._index.header.sizes
        interest = _INTEREST.take(events.kind, mode="clip")
        texts = payloads_of(data, sizes, events.offset[interest == _INTERNED])[1]
        noted = events.take(np.flatnonzero(interest == _NOTED))
        samples = payloads_of(data, sizes, noted.offset[noted.kind == spec.TIME_SAMPLE])[1]
        self.define_cost_centres(noted)
        for offset in noted.offset[noted.kind == spec.RUNTIME_NAME].tolist():
            runtime = str(self._index.fields_at(offset).get("text"))  # GHC-9.0.2 rts_thr_l
            self._versions += re.findall(r"^GHC-(\d[\d.]*)", runtime)
            if self._is_threaded is None and "rts" in runtime:
                self._is_threaded = "_thr" in runtime
        instants = len(texts) + MAX_INSTANTS_PER_EVENT * len(noted.time)
        requests = int(np.isin(noted.kind, _REQUESTS).sum())
        return Step(
            events, noted, len(texts), int(texts.sum()), len(samples), int(samples.sum()) // 4, instants, requests
        )

    def add(self, step: Step) -> None:
        if step.events.time[0] >= self._start:
            self._show()
        self._counters.add(step.noted)  # Here, because the thread that prepares has more to do.
        self._build.totals["measures_live"] |= spec.HEAP_LIVE in step.noted.kind
        texts = 2 * step.texts  # A region has its own name and its instance's.
        text_bytes = 2 * step.text_bytes
        symbols = with_room_for_symbols(self._build.symbols, texts, text_bytes, step.stacks, step.frames)
        self._build = self._build._replace(symbols=symbols)
        count = len(step.events.time)
        # A leader of GC may change every capability and a thread on each, three times. A hole changes all threads.
        leaders = int(self._build.totals["leaders"][0]) + step.requests
        changes = MAX_CHANGES_PER_EVENT * count + 6 * leaders * int(self._build.totals["capabilities_stop"][0])
        changes += int(self._build.rows.used[0]) if LOST in step.events.kind else 0
        build_spans(*step.events, self._with_room(3 * count, changes, step.texts, step.instants))
        self.reached = max(self.reached, int(step.events.time[-1]))

    def _show(self) -> None:
        if not self._build.totals["showing"][0]:
            begin_showing(self._with_room(0, changes=int(self._build.rows.used[0])))

    def _with_room(self, ids: int, changes: int, regions: int = 0, instants: int = 0) -> Build:
        build = self._build
        rows = with_room_for_ids(build.rows, ids)
        nests = with_room_for_ids(build.nests, regions)
        sink = self.draft.reserve(rows=len(rows.keys), changes=changes, regions=regions, instants=instants)
        self._build = build._replace(
            sink=sink,
            rows=rows,
            tracked=grown(build.tracked, len(rows.keys)),
            nests=nests,
            innermost=grown(build.innermost, len(nests.keys)),
            earlier_region=grown(build.earlier_region, len(sink.regions)),
        )
        return self._build

    def define_cost_centres(self, events: Events) -> None:
        offsets = events.offset[events.kind == spec.COST_CENTRE]
        payload, size = payloads_of(self._index.data, self._index.header.sizes, offsets)
        numbers = numbers_in(self._index.data, 4)[payload[size >= 4]]
        for number, at, length in zip(
            numbers.tolist(), payload[size >= 4].tolist(), size[size >= 4].tolist(), strict=True
        ):
            self._cost_centres[number] = self._index.data[at : at + length].tobytes()

    def describe(self, end: int, is_last: bool) -> tuple[Draft, Description]:
        """Of a log that stops at `end`. Unless it `is_last`, more may be added afterwards."""
        self._show()
        count = int(self._build.rows.used[0])
        draft = self.draft if is_last else self.draft.copy(count)
        sink = draft.reserve(rows=count, changes=count + 4)
        keys = self._build.rows.keys[:count]
        build = self._build._replace(sink=sink, totals=self._build.totals.copy())
        scratch = np.zeros(build.symbols.strings.used[0], np.int32)
        finish_regions(sink, self._start, keys["kind"] == states.THREAD, scratch)
        # A capability keeps its row though it did nothing, and region lanes need a main lane above them.
        needs_lane = keys["kind"] == states.CAPABILITY
        needs_lane[draft.regions["row"]] = True
        finish_spans(build, end, needs_lane)
        symbols = self._named_symbols()
        instants = _without_idle_samples(draft.instants, *symbols)
        facts = {"gc_cycles": int(build.totals["cycles_shown"][0])} if self._survey.logs_collector else {}
        main, managers = find_startup(build, symbols[0], self._is_threaded, end)
        for manager in managers:
            sink.rows["name"][manager] = sink.rows["name"][manager] or IO_MANAGER
        if main:
            sink.rows["name"][main] = sink.rows["name"][main] or MAIN
            facts["main_thread"] = int(keys["id"][main])
        is_used = np.ones(len(states.ROW_KINDS), np.bool_)
        is_used[states.CONCURRENT_ROW] = sink.rows["has_changed"][states.CONCURRENT_ROW]
        is_used[states.RUNTIME_ROW] = (
            states.RUNTIME_ROW in instants["row"] or states.RUNTIME_ROW in draft.regions["row"]
        )
        final_kind = np.where(is_used, np.cumsum(is_used) - 1, len(is_used))
        return draft, Description(
            format="ghc",
            version=f"GHC {', '.join(sorted(set(self._versions)))}".rstrip(),
            start=self._start,
            end=end,
            states=states.STATES,
            row_kinds=[kind for kind, used in zip(states.ROW_KINDS, is_used, strict=True) if used],
            row_kind=final_kind[keys["kind"]].astype(np.uint8),
            row_id=keys["id"].copy(),
            row_name=sink.rows["name"][:count].copy(),
            task_id=np.zeros(0, np.int64),
            symbols=symbols,
            counters=[
                *self._counters.finished(self._start, end),
                counters.within(self._survey.in_use, self._start, end),
            ],
            facts=facts,
            instants=instants,
        )

    def _named_symbols(self) -> tuple[Strings, Frames, Stacks]:
        """Give the frames, which are cost centres, their names and places."""
        symbols = self._build.symbols
        centres = symbols.frames.data[: symbols.frames.offsets[symbols.frames.used[0]]].view(np.int64)[3::4]
        function, file, line = np.zeros((3, len(centres)), np.int32)
        for frame, centre in enumerate(centres.tolist()):
            payload = self._cost_centres.get(centre)
            defined = decode(self._index.header, spec.COST_CENTRE, payload) if payload else {}
            name = f"{defined['module']!s}.{defined['label']!s}" if "module" in defined else f"cost centre {centre}"
            location = str(defined.get("location", ""))
            if centre == ROOT_CENTRE:
                name, location = "MAIN", _BUILT_IN
            elif location == _BUILT_IN and defined["module"] == defined["label"]:
                name = str(defined["label"])  # GC, SYSTEM and the like
            path, line[frame] = place_in_source(location)
            symbols, function[frame] = with_string(symbols, name)
            symbols, file[frame] = with_string(symbols, path)
        self._build = self._build._replace(symbols=symbols)
        strings, frames, stacks = finished_symbols(symbols)
        stacks.incomplete[:] = np.diff(stacks.offsets) == _DEEPEST_STACK
        return strings, replace(frames, function=function, file=file, line=line), stacks


def _without_idle_samples(instants: Array, strings: Strings, frames: Frames, stacks: Stacks) -> Array:
    """The profiler samples every capability at every tick, but one that is idle uses no CPU."""
    places = zip(frames.function.tolist(), frames.file.tolist(), strict=True)
    is_idle = np.array([(strings[function], strings[file]) == ("IDLE", _BUILT_IN) for function, file in places], bool)
    if not is_idle.any():
        return instants
    idle_stacks = (np.diff(stacks.offsets) > 0) & is_idle[stacks.frames.take(stacks.offsets[:-1], mode="clip")]
    return instants[~idle_stacks[instants["stack"]]]
