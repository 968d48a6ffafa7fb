"""The wall clock, which GHC reads once as the program starts."""

import numpy as np

from glviewer.core.base.time_of_day import MOMENTS
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.index import LogIndex, events_in

_RUNS_PER_STEP = 32


def wall_origin(index: LogIndex) -> int | None:
    """The moment of the log's time 0. A merged log has a reading for each program, and the first counts."""
    runs = index.runs[index.runs["capability"] == spec.NO_CAPABILITY]
    for first in range(0, len(runs), _RUNS_PER_STEP):
        events = events_in(index.data, index.header, runs[first : first + _RUNS_PER_STEP])
        for place in np.flatnonzero(events.kind == spec.WALL_CLOCK):
            fields = index.fields_at(int(events.offset[place]))
            seconds = fields.get("seconds")
            nanoseconds = fields.get("nanoseconds")
            if isinstance(seconds, int) and isinstance(nanoseconds, int):
                origin = seconds * 10**9 + nanoseconds - int(events.time[place])
                if origin in MOMENTS:
                    return origin
    return None
