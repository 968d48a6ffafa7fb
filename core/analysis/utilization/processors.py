"""How busy each processor is over time."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int8, Int64
from glviewer.core.base.jit import kernel
from glviewer.core.index import scoping
from glviewer.core.model.cursor import Cursor, read_slot
from glviewer.core.model.processors import existing_time
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category, Role, State

_NEITHER = -1
_PROGRAM = 0
_COLLECTOR = 1


@dataclass(frozen=True, eq=False)
class Utilization:
    rows: range
    edges: Int64  # bin `i` lasts from `edges[i]` to `edges[i + 1]`
    program: Int64  # nanoseconds [processor, bin]
    collector: Array
    existing: float  # how many processors there were, on average

    @property
    def busy(self) -> Array:
        return self.program + self.collector

    def share(self, time: Array) -> Array:
        return time / np.diff(self.edges)


def _use_of(state: State) -> int:
    if state.category == Category.GC and state.activity != Activity.WAITING:
        return _COLLECTOR
    return _PROGRAM if state.activity == Activity.RUNNING and state.category != Category.FLUSH else _NEITHER


def _wanted_spans(trace: Trace, scope: Scope) -> Array:
    """A row filter chooses whose running counts. Empty for every span."""
    if scope.rows is None:
        return np.zeros(0, np.bool_) if scope.spans is None else scope.spans
    rows = np.ones(len(scope.rows), np.bool_)
    actors = trace.rows_of(Role.ACTOR)
    rows[actors.start : actors.stop] = scope.rows[actors.start : actors.stop]
    wanted = trace.spans.new_mask()
    processors = trace.spans_of(trace.rows_of(Role.PROCESSOR))
    for part in trace.spans.parts():
        wanted[part] = scoping.spread(trace, rows, part)
    for part in trace.spans.parts(processors):  # A processor may own the spans of its actors, and link to them.
        wanted[part] = np.append(rows, True)[trace.spans.link[part]]
    if scope.spans is not None:
        wanted &= scope.spans
    return wanted


def utilization(trace: Trace, scope: Scope, bins: int) -> Utilization:
    """In equal bins, or in fewer if they would be shorter than a nanosecond."""
    rows = trace.rows_of(Role.PROCESSOR)
    duration = max(scope.end - scope.start, 0)
    bins = min(bins, duration)
    edges = np.array([scope.start + duration * edge // max(bins, 1) for edge in range(bins + 1)], np.int64)
    time = np.zeros((len(rows), 2, bins), np.int64)
    use = np.array(list(map(_use_of, trace.states)), np.int8)[trace.spans.kinds["state"]]
    wanted = _wanted_spans(trace, scope)
    for number, row in enumerate(rows if bins else ()):
        slots = trace.slots_in(trace.lanes_of(row).start)
        _fill_bins(trace.spans.cursor(), slots.start, slots.stop, use, wanted, edges, time[number])
    existing = int(existing_time(trace, scope.start, scope.end).sum()) / max(duration, 1)
    return Utilization(rows, edges, time[:, _PROGRAM], time[:, _COLLECTOR], existing)


@kernel
def _fill_bins(
    spans: Cursor, first: int, stop: int, use: Int8, wanted: Bools, edges: Int64, out: Annotated[Int64, "2D"]
) -> None:
    at = 0
    for slot in range(first, stop):
        span, start, end, kind = read_slot(spans, slot)
        if use[kind] == _NEITHER or (len(wanted) and not wanted[span]):
            continue
        start = max(start, edges[at])
        end = min(end, edges[-1])
        while start < end:
            while edges[at + 1] <= start:
                at += 1
            reach = min(end, edges[at + 1])
            out[use[kind], at] += reach - start
            start = reach
