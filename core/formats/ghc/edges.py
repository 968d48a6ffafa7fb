"""What the blocks say beyond their events: where the log begins and ends, and its flush pauses."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.framing import LOOSE, NEVER
from glviewer.core.formats.ghc.index import Events, LogIndex, events_in, joined
from glviewer.core.formats.ghc.tracking import FLUSH_BEGIN, FLUSH_END, FOUND, LOST, STILL_COLLECTING, STILL_RUNNING

_LONGEST_STARTUP = 100 * 10**6  # A log whose first event is later was begun in mid-run.
_LONGEST_SHUTDOWN = 10 * 10**9  # A block opened later than this after the last event has a damaged time.


def extent_of(index: LogIndex) -> tuple[int, int]:
    """From 0, unless the log was cut or begun late: then the definitions around it do not count."""
    runs = index.runs
    blocks = _capability_blocks(index)
    latest = int(runs["latest"].max(initial=0))
    blocks = blocks[blocks["opened"] <= latest + _LONGEST_SHUTDOWN]
    start = min(int(blocks["opened"].min(initial=NEVER)), int(runs["began"].min(initial=NEVER)))
    defined_before = start > runs["earliest"][runs["marker"] != LOOSE].min(initial=NEVER)
    closed = blocks["closed"][blocks["closed"] <= latest + _LONGEST_SHUTDOWN]
    end = max(int(runs["ended"].max(initial=0)), int(closed.max(initial=0)), int(blocks["opened"].max(initial=0)))
    if start == NEVER:
        return 0, latest
    # A block's times cover its definitions, unless `cut` has moved them out of the range.
    shared = index.blocks[(index.blocks["capability"] == spec.NO_CAPABILITY) & (index.blocks["opened"] <= end)]
    end = max(end, min(latest, int(shared["closed"].max(initial=0)))) if len(index.blocks) else latest
    return (start if defined_before or start > _LONGEST_STARTUP else 0), end


def _capability_blocks(index: LogIndex) -> Array:
    return index.blocks[index.blocks["trusted"] & (index.blocks["capability"] != spec.NO_CAPABILITY)]


def _added(kind: int, time: Array, capability: Array, offset: int = -1) -> Events:
    count = len(time)
    return Events(
        time.astype(np.int64), np.full(count, offset), np.full(count, kind, np.int32), capability.astype("i4")
    )


def _under_way(index: LogIndex, start: int) -> list[Events]:
    """In a log that starts late, a first stop or GC end shows what its capability was doing until then."""
    runs = index.runs[(index.runs["capability"] != spec.NO_CAPABILITY) & (index.runs["events"] > 0)]
    found = []
    for first in np.unique(runs["capability"], return_index=True)[1] if start else ():
        run = runs[first : first + 1]
        events = events_in(index.data, index.header, run).by_time()
        telling = np.flatnonzero(np.isin(events.kind, (spec.RUN_THREAD, spec.STOP_THREAD, spec.GC_START, spec.GC_END)))
        if len(telling) and events.kind[telling[0]] in (spec.STOP_THREAD, spec.GC_END):
            kind = STILL_RUNNING if events.kind[telling[0]] == spec.STOP_THREAD else STILL_COLLECTING
            time = np.minimum(run["opened"], run["earliest"]).clip(start)
            found.append(_added(kind, time, run["capability"], events.offset[telling[0]]))
    return found


def implied_events(index: LogIndex, holes: Array, start: int) -> Events:
    """In time order. Each goes before the log's own events of the same time."""
    paused = index.blocks[index.blocks["flush"] > 0]
    return joined(
        *_under_way(index, start),
        _added(FLUSH_BEGIN, paused["closed"], paused["capability"]),
        _added(FLUSH_END, paused["closed"] + paused["flush"], paused["capability"]),
        _added(LOST, holes["since"] + 1, holes["capability"]),
        _added(FOUND, np.maximum(holes["until"], holes["since"] + 1), holes["capability"]),
    ).by_time()
