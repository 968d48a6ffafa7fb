"""Lays a trace out as Perfetto's tracks. Each track's slices are in time order; Perfetto sorts the whole."""

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

import numpy as np

from glviewer.core.base.arrays import Array, in_range
from glviewer.core.base.indexing import distinct_values
from glviewer.core.base.progress import Progress
from glviewer.core.export.perfetto.packets import NONE, Packets, label
from glviewer.core.index import scoping
from glviewer.core.index.actors import actor_noun
from glviewer.core.index.requests import requests_of
from glviewer.core.index.span_search import rows_concerned
from glviewer.core.model.scope import Scope
from glviewer.core.model.stack_labels import user_frame
from glviewer.core.model.trace import Regions, Tasks, Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, GAP, WOKEN, Category, LaneKind, Role
from glviewer.core.tables.trace_columns import CUTS, log_instants

_AT_ONCE = 1 << 15
_CUT = CUT_START | CUT_END


def write_perfetto(trace: Trace, scope: Scope, out: BinaryIO, progress: Progress | None = None) -> None:
    """What reaches beyond the scope's range is cut at its edges."""
    sites = ((stack, user_frame(trace, stack)) for stack in range(1, len(trace.stacks)))
    with ThreadPoolExecutor(1) as pool:
        packets = Packets(out, pool, trace.strings, ((stack, frame) for stack, frame in sites if frame))
        writer = _Writer(trace, scope, packets, progress or Progress())
        counters, requests = writer.group("Counters"), writer.group("Requests (inferred)")
        writer.counters(counters)
        writer.instances(writer.group("Tasks"), trace.tasks, trace.tasks.id)
        for kind, rows in zip(trace.row_kinds, trace.rows_by_kind, strict=True):
            if rows and kind.role not in (Role.ACTOR, Role.TASK, Role.OS_THREAD):
                writer.machinery(kind.title, rows)
        writer.actors()
        writer.logs()
        # Last, so that the disk catches up while they are inferred.
        writer.instances(requests, found := requests_of(trace), np.arange(len(found.row)) + 1)
        packets.finish()


def _in_parts(values: Array) -> Iterator[Array]:
    return (values[first : first + _AT_ONCE] for first in range(0, len(values), _AT_ONCE))


class _Writer:
    def __init__(self, trace: Trace, scope: Scope, packets: Packets, progress: Progress) -> None:
        self._trace, self._scope, self._progress, self._passed = trace, scope, progress, 0
        self._packets, self._label = packets, functools.lru_cache(4096)(label)
        self._is_whole = (scope.start, scope.end) == (trace.start, trace.end)
        self._track_of_row = np.zeros(len(trace.rows.id) + 1, np.int32)  # 0 where there is none, and for NO_ROW
        self._tracks = 0
        self._root = self._track(f"{trace.version} trace", parent=0)

    def _new_tracks(self, count: int) -> Array:
        self._tracks += count
        return np.arange(self._tracks - count, self._tracks, dtype=np.int32) + 1

    def _track(self, title: str, parent: int, unit: str | None = None) -> int:
        self._packets.track(uuid := int(self._new_tracks(1)[0]), title, parent, unit)
        return uuid

    def group(self, title: str) -> Callable[[], int]:
        """It takes its place in the order now, but is written only if it is asked for."""
        uuid = int(self._new_tracks(1)[0])

        def written() -> int:
            self._packets.track(uuid, title, self._root)
            return uuid

        return functools.cache(written)

    def _meets(self, start: Array, end: Array) -> Array:
        return scoping.meets(start, end, self._scope)

    def _slices(
        self,
        track: Array | int,
        times: tuple[Array, Array, Array],
        names: Array,
        name_of: Callable[[int], str],
        **more: Array,
    ) -> None:
        """`times` are starts, ends and flags."""
        scope, (start, end, flags) = self._scope, times
        cut = flags & _CUT
        if not self._is_whole:
            cut |= (start < scope.start) * np.uint8(CUT_START) | (end > scope.end) * np.uint8(CUT_END)
            start, end = np.maximum(start, scope.start), np.minimum(end, scope.end)
        keys, which = distinct_values(names.astype(np.int64) << 2 | cut)
        labels = [self._label(name_of(key >> 2), cut=CUTS[key & _CUT]) for key in keys.tolist()]
        self._packets.slices(track, start, end, labels, which, **more)

    def _times(self, spans: Array) -> tuple[Array, Array, Array]:
        start = self._trace.spans.start
        return start.take(spans), start.take(spans + 1), self._trace.spans.flags.take(spans)

    def _shown(self, spans: Array) -> Array:
        self._passed += len(spans)
        self._progress.report(self._passed / max(self._trace.spans.slots, 1))
        spans = spans[self._trace.spans.state.take(spans) != GAP]
        return spans if self._is_whole else spans[self._meets(*self._times(spans)[:2])]

    def counters(self, group: Callable[[], int]) -> None:
        scope = self._scope
        for counter in (each for each in self._trace.counters if len(each.time)):
            track = self._track(f"{counter.plot}: {counter.name}".removeprefix(": "), group(), counter.unit)
            # The first value is the one in force when the range starts.
            first = max(int(np.searchsorted(counter.time, scope.start)) - 1, 0)
            inside = slice(first, int(np.searchsorted(counter.time, scope.end, "right")))
            for time, value in zip(_in_parts(counter.time[inside]), _in_parts(counter.value[inside]), strict=True):
                self._packets.values(track, np.maximum(time, scope.start), value)

    def instances(self, group: Callable[[], int], table: Tasks | Regions, ids: Array) -> None:
        """They overlap, so each has a track. Perfetto packs the tracks of one name into as few lines as it can."""
        strings, shown = self._trace.strings, np.flatnonzero(self._meets(table.start, table.end))
        for part in _in_parts(shown):
            tracks, (names, which) = self._new_tracks(len(part)), distinct_values(table.name[part])
            self._packets.tracks(tracks, group(), [strings[name] or "unnamed" for name in names], which)
            times = table.start[part], table.end[part], table.flags[part]
            self._slices(tracks, times, table.name[part], strings.__getitem__, id=ids[part], location=table.stack[part])

    def machinery(self, title: str, rows: range) -> None:
        """Processors, the collector and the like. What a processor runs is named by its function."""
        trace, actors = self._trace, self._trace.rows_of(Role.ACTOR)
        numbered = trace.kind_of(rows.start).numbered
        group = self._track(title, self._root) if numbered else self._root

        def name_of(name: int) -> str:
            return trace.states[-name].name if name < 0 else trace.strings[name] or actor_noun(trace)

        for row, lane in ((each, lane) for each in rows for lane in trace.lanes_of(each)):
            kind, name = trace.lanes.kind[lane], trace.row_name(row) if numbered else title
            if kind == LaneKind.REGIONS:
                continue
            track = self._track(name if kind == LaneKind.MAIN else f"{name} status", group)
            if kind == LaneKind.MAIN:
                self._track_of_row[row] = track
            slots = trace.slots_in(lane)
            for first in slots[::_AT_ONCE]:
                part = self._shown(trace.spans.in_slot[first : min(first + _AT_ONCE, slots.stop)])
                state, actor = trace.spans.state.take(part), rows_concerned(trace, part)
                known = in_range(actor, actors)
                actor = np.where(known, actor, 0)
                running = known & (trace.category_of_state.take(state) == Category.RUNNING)
                names = np.where(running, trace.rows.name.take(actor), -state.astype(np.int32))
                self._slices(track, self._times(part), names, name_of, id=np.where(known, trace.rows.id[actor], NONE))

    def actors(self) -> None:
        """In a group for each function."""
        trace, kind = self._trace, self._trace.kind_with(Role.ACTOR)
        rows = scoping.actors_in(trace, self._scope)
        if kind is None:
            return
        group, (functions, which) = self._track(kind.title, self._root), distinct_values(trace.rows.name[rows])
        names = [trace.strings[function] for function in functions]
        groups = self._new_tracks(len(names))
        self._packets.tracks(groups, group, [name or "unnamed" for name in names], np.arange(len(names)), rank=groups)
        self._track_of_row[rows] = self._new_tracks(len(rows))
        titles = [name and f" {name}" for name in names]
        for part, own in zip(_in_parts(rows), _in_parts(which), strict=True):
            tracks, ids = self._track_of_row[part], trace.rows.id[part]
            self._packets.tracks(tracks, groups[own], titles, own, rank=2 * part, prefix=kind.prefix, number=ids)
        self._actor_spans(trace.rows_of(Role.ACTOR))
        self._regions(rows, groups[which], kind.prefix)

    def _actor_spans(self, actors: range) -> None:
        trace, spans = self._trace, self._trace.spans
        main_lane_stop = trace.lanes.stop[trace.rows.first_lane[:-1]]
        first, stop = trace.rows.first_span[[actors.start, actors.stop]].tolist()
        for low in range(first, stop, _AT_ONCE):
            whole = slice(low, min(low + _AT_ONCE, stop))
            part = np.arange(whole.start, whole.stop)
            tracks = scoping.spread(trace, self._track_of_row, whole)
            part = self._shown(part[(part < scoping.spread(trace, main_lane_stop, whole)) & (tracks != 0)])
            times = self._times(part)
            woken = times[2] & WOKEN != 0  # Its stack is the waker's.
            wakers = np.where(woken & (times[0] >= self._scope.start), spans.link.take(part), -1)
            self._slices(
                tracks.take(part - low),
                times,
                spans.state.take(part),
                lambda state: trace.states[state].name,
                location=np.where(woken, 0, spans.stack.take(part)),
                waker=self._track_of_row.take(wakers),
            )

    def _regions(self, actors: Array, parents: Array, prefix: str) -> None:
        """A track for each depth, beside its actor's. Those of any other row go under that row's track."""
        trace, regions = self._trace, self._trace.regions
        shown = np.flatnonzero(self._meets(regions.start, regions.end) & (self._track_of_row[regions.row] != 0))
        lanes, lane = np.unique(regions.row[shown].astype(np.int64) << 32 | regions.depth[shown], return_inverse=True)
        rows, tracks = lanes >> 32, self._new_tracks(len(lanes))
        parent_of_row = self._track_of_row.copy()
        parent_of_row[actors] = parents
        own = in_range(rows, trace.rows_of(Role.ACTOR))
        ids, parent = trace.rows.id[rows[own]], parent_of_row[rows]
        self._packets.tracks(
            tracks[own], parent[own], [" regions"], 0, rank=2 * rows[own] + 1, prefix=prefix, number=ids
        )
        self._packets.tracks(tracks[~own], parent[~own], ["regions"], 0)
        for part, track in zip(_in_parts(shown), _in_parts(tracks[lane]), strict=True):
            times = regions.start[part], regions.end[part], regions.flags[part]
            self._slices(track, times, regions.name[part], trace.strings.__getitem__, location=regions.stack[part])

    def logs(self) -> None:
        trace, instants = self._trace, self._trace.instants
        for part in _in_parts(log_instants(trace)):
            part = part[self._meets(instants.time[part], instants.time[part])]
            tracks = self._track_of_row[instants.row[part]]
            names, which = distinct_values(instants.name[part])
            self._packets.slices(
                np.where(tracks, tracks, self._root),
                instants.time[part],
                NONE,
                [label(trace.strings[name] or "log") for name in names],
                which,
                location=instants.stack[part],
                message=instants.text[part],
            )
