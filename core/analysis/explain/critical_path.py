"""The critical path of an interval: for each nanosecond, the one actor whose progress it was waiting for."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from glviewer.core.analysis.explain.locks_and_timers import LocksAndTimers, locks_and_timers
from glviewer.core.analysis.explain.wake_walk import NO_SPAN, OUT_OF_ROOM, STEP, TALLY, VISIT, Walk, walk_back
from glviewer.core.base.arrays import Array
from glviewer.core.base.indexing import runs
from glviewer.core.index.pauses import Pauses, flushes_by_processor, world_stops
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, NO_ROW, Category, Role

_STEP_BYTES = np.dtype((np.void, STEP.itemsize))  # As plain bytes, records copy many times faster.
_FIRST_ROOM, _GROWTH = 4096, 512  # Room that a walk does not reach is never touched, and so costs nothing.
_WORTH_TWO_CORES = 5000  # spans of the subject


@dataclass(frozen=True, eq=False)
class CriticalPath:
    """Segments in time order. None is empty, and each ends where the next one starts."""

    steps: Array  # STEP
    end: Array

    @staticmethod
    def of(steps: Array, end: int) -> "CriticalPath":
        ends = np.empty(len(steps), np.int64)
        ends[:-1], ends[-1:] = steps["start"][1:], end
        return CriticalPath(steps, ends)

    @property
    def start(self) -> Array:
        return self.steps["start"]

    @property
    def row(self) -> Array:
        return self.steps["row"]

    @property
    def span(self) -> Array:
        """NO_SPAN where the actor did not exist."""
        return self.steps["span"]

    @property
    def category(self) -> Array:
        """The span's, unless a timer or a pause tells better."""
        return self.steps["category"]

    @property
    def origin(self) -> Array:
        """The subject's own wait that the segment explains, or NO_SPAN."""
        return self.steps["origin"]

    def __len__(self) -> int:
        return len(self.start)

    def ends_in_wakeup(self, trace: Trace, segments: Array) -> Array:
        """Whether each ends as its actor wakes or creates another. Else the path moves on because one began to wait."""
        wake = self.steps["wake"][segments]
        return (wake != NO_SPAN) & (trace.spans.start[wake] == self.end[segments])


def critical_path(trace: Trace, row: int, start: int, end: int) -> CriticalPath:
    """The path that leads to where the actor `row` is at `end`."""
    middle = _halfway(trace, row, start, end)
    clues, world, flushes = (
        trace.derived(locks_and_timers),
        trace.derived(world_stops),
        trace.derived(flushes_by_processor),
    )

    def between(since: int, until: int) -> CriticalPath:
        path = CriticalPath.of(_walk(trace, clues, row, since, until), until)
        for processor, pauses in ((NO_ROW, world), *flushes.items()):
            path = _with_pauses(trace, path, pauses, processor)
        return path

    if middle is None:
        return between(start, end)
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(between, middle, end)
        earlier, later = between(start, middle), pending.result()
    steps = np.concatenate([earlier.steps.view(_STEP_BYTES), later.steps.view(_STEP_BYTES)])
    return CriticalPath(steps.view(STEP), np.append(earlier.end, later.end))


def _halfway(trace: Trace, row: int, start: int, end: int) -> int | None:
    """A time at which a long path can be cut, so that each core walks one half.

    The path returns to its subject at each of the subject's changes of state, unless a gap led it off to a creator.
    """
    lane = trace.rows.first_lane[row]
    own = slice(trace.lanes.first[lane], trace.lanes.stop[lane])
    times = trace.spans.start[own]
    first, stop = np.searchsorted(times, (start + 1, end))
    if stop - first < _WORTH_TWO_CORES or (trace.spans.state[own][first:stop] == GAP).any():
        return None
    return int(times[(first + stop) // 2])


def _walk(trace: Trace, clues: LocksAndTimers, row: int, start: int, end: int) -> Array:
    spans, actors = trace.spans, trace.rows_of(Role.ACTOR)
    known = (
        *(spans.start, spans.state, spans.flags, spans.stack, spans.link),
        *(trace.rows.first_lane, trace.lanes.first, trace.lanes.stop),
        *(trace.category_of_state, trace.activity_of_state, actors.start, actors.stop),
        *(trace.stacks.offsets, trace.stacks.frames, trace.frames.function, trace.frames.line),
        *(clues.by_stack, clues.handoffs, clues.first_handoff),
    )
    room = _FIRST_ROOM
    while True:
        last_seen = np.zeros(len(trace.rows.id), np.int32)
        walk = Walk._make((*known, last_seen, np.empty(room, VISIT), np.empty(room, STEP), np.zeros(1, TALLY)))
        count = walk_back(walk, int(row), int(start), int(end))
        if count != OUT_OF_ROOM:
            return walk.steps[room - count :]
        room = max(2 * room, min(room * _GROWTH, len(spans.start)))


def _with_pauses(trace: Trace, path: CriticalPath, pauses: Pauses, processor: int) -> CriticalPath:
    """Give the time that a pause took to the pause. It is the whole world's, or a flush on one `processor`."""
    if not len(path):
        return path
    first, stop = np.searchsorted(pauses.end, path.start[0], "right"), np.searchsorted(pauses.start, path.end[-1])
    if first >= stop:
        return path
    edges = np.union1d(pauses.start[first:stop], pauses.end[first:stop])
    edges = edges[(edges > path.start[0]) & (edges < path.end[-1])]
    cut = np.searchsorted(path.end, edges, "right")
    splits = (edges > path.start[cut]) & _halted(trace, path, cut, pauses, edges, processor)
    if splits.any():
        pieces = path.steps[cut[splits]]
        pieces["start"] = edges[splits]
        steps = np.insert(path.steps.view(_STEP_BYTES), cut[splits] + 1, pieces.view(_STEP_BYTES))
        path = CriticalPath.of(steps.view(STEP), path.end[-1])
    # For each pause, the segments that start in it. `end` is searched, as numpy would first copy the strided `start`.
    extents = np.array([pauses.start[first:stop], pauses.end[first:stop]])
    low, high = np.searchsorted(path.end[:-1], extents) + (extents > path.start[0])
    paused = runs(low, high - low)
    paused = paused[_halted(trace, path, paused, pauses, path.start[paused], processor)]
    path.category[paused] = Category.STOP_THE_WORLD if processor == NO_ROW else Category.FLUSH
    return path


def _halted(trace: Trace, path: CriticalPath, segments: Array, pauses: Pauses, time: Array, processor: int) -> Array:
    """Whether the pause that is on, or just ending, at each time holds up the segment."""
    category, span = path.category[segments], path.span[segments]
    if processor != NO_ROW:
        return (category == Category.RUNNING) & (trace.spans.link[span] == processor)
    # An actor that is still running has not been stopped yet, unless it is the one that is stopping the others.
    stopper = trace.spans.link[pauses.spans[np.searchsorted(pauses.start, time, "right") - 1]]
    stops_others = (category == Category.RUNNING) & (path.row[segments] == stopper)
    return (category == Category.RUNNABLE) | (category == Category.GC) | stops_others
