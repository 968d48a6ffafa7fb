"""Who woke a span, and whom it woke."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.index.wakeups import woken_by
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Activity, Role
from glviewer.viewer.session.jobs import Background, Jobs
from glviewer.viewer.timeline.state.hit import Hit

_MOST_ARROWS = 24


class Wakeups:
    """The arrows of one hit. Finding whom it woke reads every span, so that part comes from a job."""

    def __init__(self, jobs: Jobs) -> None:
        self._woken: Background[tuple[Array, Array]] = Background(jobs)

    def of(self, trace: Trace, hit: Hit | None, start: int, end: int) -> list[tuple[int, int, int]]:
        """Those between `start` and `end`, as (time, waker, woken)."""
        if hit is None or (span := hit.span) is None or trace.region_of(span) is not None:
            return []
        owner, arrows = trace.owner_of(span), []
        if owner not in trace.rows_of(Role.ACTOR):
            return []
        if (wakeup := trace.wakeup_of(span)) is not None and trace.spans.link[wakeup] != NO_ROW:
            arrows.append((trace.extent_of(wakeup)[0], int(trace.spans.link[wakeup]), hit.row))

        def find(_: object) -> tuple[Array, Array]:
            woken = woken_by(trace, owner)
            return woken, trace.spans.start[woken]

        if trace.state_of(span).activity == Activity.RUNNING and (found := self._woken.get(owner, find)):
            (woken, times), (began, ended) = found, trace.extent_of(span)
            first, stop = np.searchsorted(times, max(began, start)), np.searchsorted(times, min(ended, end), "right")
            for index in range(first, stop, 1 + max(int(stop - first), 0) // _MOST_ARROWS):
                arrows.append((int(times[index]), hit.row, trace.owner_of(woken[index])))
        return arrows
