"""Reads several runs of generations at once, each on two cores, and joins them.

A generation restates every goroutine and processor. So a later part first reads the generation before its own, and
then stands where a reader of the whole file would. That is checked at each seam. If it fails anywhere, or anything is
damaged, the first part reads on alone, so the result never depends on the number of cores.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import wait
from itertools import pairwise

import numpy as np

from glviewer.core.base.arrays import Array, grown
from glviewer.core.base.parallel import cores, thread_pool
from glviewer.core.base.progress import Progress
from glviewer.core.formats.go import spec, states
from glviewer.core.formats.go.builder import Builder
from glviewer.core.formats.go.decode import Decoder
from glviewer.core.formats.go.events import EVENT, STW_ROW, Chunk
from glviewer.core.formats.go.generations import Generation
from glviewer.core.formats.go.spans import MARKING_KINDS, build_marks
from glviewer.core.model.id_table import numbers_of
from glviewer.core.model.vocabulary import GAP

SMALLEST_PART = 8 << 20  # bytes
_MARKS = np.isin(np.arange(256), MARKING_KINDS)
_COUNTED = {states.ALIVE_COUNT: "alive", states.RUNNABLE_COUNT: "runnable"}


def read_in_parts(builder: Builder, decoder: Decoder, stops: list[float], progress: Progress) -> Iterator[float]:
    """As `Builder.read`. The `stops` beyond the first part are left out."""
    first, *others = runs = _runs_of(decoder.generations)
    if others and decoder.read_tables_ahead():
        parts, known, beside = [_Part(decoder.twin(), run) for run in others], len(decoder.warnings), Progress()
        decoder.due = first
        with thread_pool(len(parts)) as pool:
            try:
                futures = [pool.submit(part.read_all, beside) for part in parts]
                yield from builder.read(decoder, stops, progress, len(runs))
                while wait(futures, 0.05).not_done:
                    progress.report(1)
            finally:
                beside.cancel()
        ends = [_standing(builder, decoder), *(future.result() for future in futures)]
        if len(decoder.warnings) == known and all(map(_Part.follows, parts, ends)) and _states_fit(builder, parts):
            while parts:
                parts.pop(0).join(builder, decoder)
            return
        del parts
        decoder.due = range(first.stop, len(decoder.generations))
    yield from builder.read(decoder, stops, progress)


def _runs_of(generations: list[Generation]) -> list[range]:
    """Of about equal work, counting the generation that each later one reads first."""
    ends = np.cumsum([each.size for each in generations])
    count = min(cores() // 2, len(generations) - 1, int(ends[-1]) // SMALLEST_PART)
    if count < 2 or any(each.flaws or each.follows_gap or not each.by_runtime for each in generations):
        return [range(len(generations))]
    middles, extra = ends - np.diff(ends, prepend=0) / 2, ends[-1] / len(generations)
    seams = np.searchsorted(middles, np.linspace(extra, ends[-1], count + 1)[1:-1]).clip(1, None)
    return [range(*pair) for pair in pairwise(sorted({0, *seams.tolist(), len(generations)}))]


def _standing(builder: Builder, decoder: Decoder) -> tuple[int, Array]:
    """All that later spans depend on, in the file's own IDs: the time, and a line for each row that is in any state."""
    now, parties = decoder.standing()
    build, keys, count = builder.build, decoder.rows.keys, len(parties)
    tracked, is_open = grown(build.tracked, count)[:count], grown(build.sink.rows, count)["state"][:count] != GAP
    status = parties["status"].copy()
    # These only say that the collector or a processor has been mentioned.
    status[: STW_ROW + 1] = status[(keys["kind"][:count] == spec.PROCESSOR) & (status == spec.PROC_IDLE)] = 0
    bound = parties["goroutine"], parties["processor"], tracked["processor"], tracked["thread"], tracked["guest"]
    label = np.append(np.zeros(len(states.FIXED_STATES), np.int32), build.state_names[:, 1])[tracked["label"]]
    assist = (tracked["assist_stack"] + 1) * tracked["assisting"]
    facts = status, is_open, tracked["status"], label, assist
    rows = np.flatnonzero(np.any([*facts, *bound], axis=0))
    rows = rows[np.lexsort((keys["id"][rows], keys["kind"][rows]))]
    named = (keys[field][each] for each in (rows, *(row[rows] for row in bound)) for field in ("kind", "id"))
    return now, np.array([*named, *(each[rows] for each in facts)])


def _named_states(builder: Builder) -> list[tuple[int, int]]:
    return [(use, text) for use, text in builder.build.state_names[: builder.build.totals["named_states"][0]].tolist()]


def _states_fit(first: Builder, parts: "list[_Part]") -> bool:
    return len({name for each in (first, *parts) for name in _named_states(each)}) < states.MAX_NAMED_STATES


class _Part(Builder):
    """A region or task may have begun in any earlier part, so their events are kept for the first one to build."""

    def __init__(self, decoder: Decoder, run: range) -> None:
        super().__init__(decoder)
        self._decoder, self._run = decoder, run
        self._marks: deque[Array] = deque()

    def add(self, chunk: Chunk) -> None:
        super().add(chunk)
        self._marks.append(chunk.events.take(np.flatnonzero(_MARKS.take(chunk.events["kind"]))))

    def read_all(self, progress: Progress) -> tuple[int, Array]:
        """Returns its standing at the end."""
        self._read(range(self._run.start - 1, self._run.start), progress)
        self._began, self._totals_before = _standing(self, self._decoder), self.build.totals[0].copy()
        self.draft.forget_output()
        self._marks.clear()
        self.build.tracked["entry_stack"] = self.build.tracked["last_stack"] = 0
        self._read(self._run, progress)
        return _standing(self, self._decoder)

    def _read(self, generations: range, progress: Progress) -> None:
        self._decoder.due = generations
        deque(self.read(self._decoder, [], progress), maxlen=0)

    def follows(self, standing: tuple[int, Array]) -> bool:
        has_met_strangers = self.build.totals["alive_at_start"][0] != self._totals_before["alive_at_start"]
        is_same = standing[0] == self._began[0] and np.array_equal(standing[1], self._began[1])
        return is_same and not (self._decoder.warnings or has_met_strangers)

    def join(self, whole: Builder, decoder: Decoder) -> None:
        keys = self._decoder.rows.keys[: self._decoder.rows.used[0]]
        rows = np.empty(len(keys), np.int32)
        for kind in np.flatnonzero(np.bincount(keys["kind"])).tolist():
            of_kind = keys["kind"] == kind
            decoder.rows, rows[of_kind] = numbers_of(decoder.rows, kind, keys["id"][of_kind])
        self._decoder.close()
        room = Chunk(np.zeros(0, EVENT), len(decoder.rows.keys), int(decoder.symbols.strings.used[0]), 1)
        whole.with_room_for(room)
        self._join_goroutines(whole, rows)
        totals, own, before = whole.build.totals[0], self.build.totals[0], self._totals_before
        offsets = np.zeros(len(states.COUNTERS), np.int64)
        offsets[list(_COUNTED)] = [totals[name] - before[name] for name in _COUNTED.values()]
        for name in (*_COUNTED.values(), "gc_cycles"):
            totals[name] += own[name] - before[name]
        totals["end"] = own["end"]
        whole.draft.extend(self.draft, rows, self._join_states(whole), offsets)
        while self._marks:
            events = self._marks.popleft()
            for field in ("thread", "processor", "goroutine"):
                events[field] = rows[events[field]]
            build_marks(events, whole.with_room_for(room._replace(events=events)))
        whole.with_room_for(room)

    def _join_goroutines(self, whole: Builder, rows: Array) -> None:
        tracked, drafted = (grown(each, len(rows))[: len(rows)] for each in (self.build.tracked, self.draft.sink.rows))
        for name in ("entry_stack", "last_stack"):
            which = np.flatnonzero(tracked[name])
            whole.build.tracked[name][rows[which]] = tracked[name][which]
        new = np.flatnonzero(whole.draft.sink.rows["changes"][rows] == 0)
        whole.build.tracked["born"][rows[new]] = tracked["born"][new]
        whole.draft.sink.rows["stack"][rows[new]] = drafted["stack"][new]
        whole.draft.sink.rows["creator"][rows[new]] = np.append(0, rows + 1)[drafted["creator"][new]]

    def _join_states(self, whole: Builder) -> Array:
        """Returns the whole trace's number for each of its own."""
        own, fixed = _named_states(self), len(states.FIXED_STATES)
        names = list(dict.fromkeys([*_named_states(whole), *own]))
        whole.build.state_names[: len(names)], whole.build.totals["named_states"] = (
            np.reshape(names, (-1, 2)),
            len(names),
        )
        return np.array([*range(fixed), *(fixed + names.index(name) for name in own)], np.uint8)
