"""A thing in the timeline that can be hovered, selected or followed."""

from dataclasses import dataclass, field

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.picking import extent_of_row, host_of, span_at
from glviewer.core.index.requests import requests_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Role

RELATIONS = ("processor", "thread", "actor", "waker", "creator")


@dataclass(frozen=True, eq=False)
class Hit:
    """A row, and at most one of: some spans of a lane, an instant, a frame of a stack lane, or a request."""

    row: int  # Where it is shown. The owner of a span on a processor's row is `trace.owner_of(span)`.
    time: int = 0
    lane: int = -1
    spans: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # Several if they are merged.
    instant: int | None = None
    flame: np.void | None = None  # FLAME
    request: int | None = None  # into `requests_of(trace)`
    flame_extent: tuple[int, int] | None = None

    @staticmethod
    def of_span(trace: Trace, span: int, row: int | None = None, time: int | None = None) -> "Hit":
        """On its owner's row, unless a `row` that hosts it is given."""
        row = trace.owner_of(span) if row is None else row
        lanes = trace.lanes_of(row)
        lane = next((lane for lane in lanes if trace.lanes.first[lane] <= span < trace.lanes.stop[lane]), lanes[0])
        return Hit(row, trace.extent_of(span)[0] if time is None else time, lane, np.array([span], np.int64))

    @staticmethod
    def of_request(trace: Trace, request: int) -> "Hit":
        row = int(requests_of(trace).row[request])
        return Hit(row, int(requests_of(trace).start[request]), trace.lanes_of(row)[0], request=request)

    @property
    def span(self) -> int | None:
        return int(self.spans[0]) if len(self.spans) == 1 else None

    @property
    def is_more_than_a_row(self) -> bool:
        return bool(len(self.spans)) or any(each is not None for each in (self.instant, self.flame, self.request))

    def extent(self, trace: Trace) -> tuple[int, int]:
        if len(self.spans):
            return trace.extent_of(self.spans[0])[0], trace.extent_of(self.spans[-1])[1]
        if self.request is not None:
            requests = requests_of(trace)
            return int(requests.start[self.request]), int(requests.end[self.request])
        if self.flame_extent:
            return self.flame_extent
        if self.instant is not None:
            return self.time - 1000, self.time + 1000
        return extent_of_row(trace, self.row)


def related(trace: Trace, hit: Hit, relation: str) -> Hit | None:
    """The matching span on the hit's processor, thread or actor, or what its waker or creator was then doing."""
    span, row, time = hit.span, NO_ROW, hit.time
    owner = hit.row if span is None else trace.owner_of(span)
    if relation == "creator":
        tasks = trace.rows_of(Role.TASK)
        row = int(trace.tasks.row[owner - tasks.start] if owner in tasks else trace.rows.parent[owner])
        time = extent_of_row(trace, owner)[0] - 1
    elif span is None or trace.region_of(span) is not None:
        return None
    elif relation == "waker":
        if (wakeup := trace.wakeup_of(span)) is not None:
            row, time = int(trace.spans.link[wakeup]), trace.extent_of(wakeup)[0] - 1
    else:
        start, end = trace.extent_of(span)
        time = min(max(time, start), end - 1)
        if relation == "actor":
            candidates = owner, int(trace.spans.link[span])
            row = next((each for each in candidates if each in trace.rows_of(Role.ACTOR)), NO_ROW)
        else:
            row = host_of(trace, span, Role.PROCESSOR if relation == "processor" else Role.OS_THREAD)
    if row in (NO_ROW, hit.row):
        return None
    found = span_at(trace, trace.lanes_of(row)[0], time)
    return Hit(row, time) if found is None else Hit.of_span(trace, found, row, time)
