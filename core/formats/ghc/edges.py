"""What the blocks say beyond their events: where the log begins and ends, its flush pauses and its holes."""

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.framing import LOOSE, NEVER
from glviewer.core.formats.ghc.index import Events, LogIndex, events_in
from glviewer.core.formats.ghc.tracking import FLUSH_BEGIN, FLUSH_END, LOST, STILL_COLLECTING, STILL_RUNNING
from glviewer.core.model.trace import Damage
from glviewer.core.units import format_time

_LONGEST_STARTUP = 100 * 10**6
_LONGEST_SHUTDOWN = 10 * 10**9
_MAX_HATCHES = 8


def extent_of(index: LogIndex) -> tuple[int, int]:
    """From 0, unless the log was cut or begun late: then the definitions around it do not count."""
    runs, blocks = index.runs, _capability_blocks(index)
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


def joined(*parts: Events) -> Events:
    return Events._make(map(np.concatenate, zip(*parts, strict=True)))


def _holes(index: LogIndex) -> tuple[Array, Array, Array]:
    """The capability, start and end of each stretch whose events are known to be missing."""
    runs, holes = index.runs, []
    known_until: dict[int, int] = {}
    suspects: set[int] = set()
    for place, run in enumerate(runs if index.warnings else ()):
        capability = int(run["capability"])
        if run["after_loss"]:
            suspects.update(known_until)
        if run["opens"] and capability in suspects:
            suspects.discard(capability)
            holes.append((capability, known_until[capability], run["opened"]))
        last = run["latest"] if run["events"] else known_until.get(capability, 0)
        known_until[capability] = max(int(last), 0 if run["events"] or not run["opens"] else int(run["opened"]))
        if run["broken"]:
            resumes = place + 1 < len(runs) and not runs[place + 1]["opens"] and runs[place + 1]["events"]
            holes.append(
                (capability, known_until[capability], runs[place + 1]["earliest"] if resumes else run["closed"])
            )
    holes += [(capability, time, NEVER) for capability, time in known_until.items() if not index.ended]
    found = np.array([hole for hole in holes if hole[0] != spec.NO_CAPABILITY], np.int64).reshape(-1, 3)
    return found[:, 0], found[:, 1], found[:, 2]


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


def implied_events(index: LogIndex, start: int) -> Events:
    """In time order. Each goes before the log's own events of the same time."""
    paused = index.blocks[index.blocks["flush"] > 0]
    capability, known_until, _ = _holes(index)
    return joined(
        *_under_way(index, start),
        _added(FLUSH_BEGIN, paused["closed"], paused["capability"]),
        _added(FLUSH_END, paused["closed"] + paused["flush"], paused["capability"]),
        _added(LOST, known_until + 1, capability),
    ).by_time()


def damage_in(index: LogIndex, start: int, end: int) -> list[Damage]:
    capability, first, last = _holes(index)
    hatches: dict[tuple[int, int], int] = {}
    for owner, since, until in zip(capability.tolist(), *np.clip([first, last], start, end).tolist(), strict=True):
        if since < until:
            hatches[owner, since] = max(until, hatches.get((owner, since), 0))
    found = [Damage(text) for text in index.warnings]
    for owner, since in sorted(sorted(hatches, key=lambda key: key[1] - hatches[key])[:_MAX_HATCHES]):
        until = hatches[owner, since]
        when = f"from {format_time(since, 1000)} to {format_time(until, 1000)}"
        found.append(Damage(f"Events of capability {owner} may be missing {when}.", since, until))
    return found
