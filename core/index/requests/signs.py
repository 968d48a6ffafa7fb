"""The moments at which a trace shows an actor's stack, and the requests that a row of such signs makes."""

from enum import IntEnum

import numpy as np

from glviewer.core.base.arrays import Array, Bools, in_range, record_type
from glviewer.core.index.span_search import owners_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, WOKEN, Activity, Role

NO_SPAN = -1
# `span` is the actor's own, or NO_SPAN where it woke another. `ready` is when it last became runnable, if known.
SIGN = record_type(time="i8", until="i8", ready="i8", span="i8", row="i4", stack="i4", phase="u1")
EXTENT = record_type(start="i8", end="i8", arrived="i8", row="i4", name="i4", flags="u1")


class Phase(IntEnum):
    """Where an actor is in serving a request."""

    UNKNOWN = 0
    BETWEEN = 1  # waiting for the next one, or reading it
    BEGINNING = 2
    INSIDE = 3
    AFTER = 4  # The handler has returned.


def shown_at(trace: Trace, stacks: Bools) -> tuple[Array, Array]:
    """The spans with one of these stacks, and whose stack it is: their own actor's, or their waker's."""
    spans = trace.spans
    actors = trace.rows_of(Role.ACTOR)
    at = spans.where(stacks[spans.kinds["stack"]] & (trace.activity_of_state[spans.kinds["state"]] != Activity.NONE))
    rows = np.where(spans.flags.take(at) & WOKEN, spans.link.take(at), owners_of(trace, at))
    return at[in_range(rows, actors)], rows[in_range(rows, actors)]


def sort_keys(trace: Trace, rows: Array, times: Array) -> Array:
    """They order by row and then time. A trace too long for that many rows loses the time's last bits."""
    bits = 62 - len(trace.rows.id).bit_length()
    dropped = max(trace.duration.bit_length() - bits, 0)
    return rows.astype(np.int64) << bits | (times.clip(trace.start, trace.end) - trace.start) >> dropped


def signs_at(trace: Trace, stacks: Bools) -> Array:
    """Each wait, system call, preemption and waking of another with one of these stacks, by row and time."""
    spans = trace.spans
    at, rows = shown_at(trace, stacks)
    signs = np.zeros(len(at), SIGN)  # They are sorted last, as spans are quickest to read in their own order.
    wakes = spans.flags.take(at) & WOKEN != 0
    signs["row"] = rows
    signs["span"] = np.where(wakes, NO_SPAN, at)
    signs["stack"] = spans.stack.take(at)
    signs["time"] = spans.start.take(at)
    waits = trace.activity_of_state.take(spans.state.take(at)) == Activity.WAITING
    resumes = waits & (trace.activity_of_state.take(spans.state.take(at + 1)) == Activity.RUNNABLE)
    signs["until"] = spans.start.take(np.where(wakes, at, at + 1 + resumes))
    signs["ready"] = np.where(resumes, spans.start.take(at + 1), -1)
    del at, rows
    return in_order(trace, signs)


def in_order(trace: Trace, signs: Array) -> Array:
    return signs.take(np.argsort(sort_keys(trace, signs["row"], signs["time"]), kind="stable"))


def lives_of(trace: Trace, rows: Array) -> Array:
    """Each actor's life as an EXTENT, which starts when it first runs."""
    spans = trace.spans
    lanes = trace.rows.first_lane[rows]
    lives = np.zeros(len(rows), EXTENT)
    first, stop = trace.lanes.first[lanes], trace.lanes.stop[lanes]
    lives["row"], lives["name"], lives["arrived"] = rows, trace.rows.name[rows], spans.start[first]
    lives["start"] = spans.start[first + (spans.flags[first] & WOKEN != 0)]
    lives["end"] = spans.start[stop]
    lives["flags"] = spans.flags[first] & CUT_START | spans.flags[stop - 1] & CUT_END
    return lives


def actors_named(trace: Trace, names: list[int]) -> Array:
    """Those that have any spans."""
    actors = trace.rows_of(Role.ACTOR)
    rows = actors.start + np.flatnonzero(np.isin(trace.rows.name[actors.start : actors.stop], names))
    lanes = trace.rows.first_lane[rows]
    return rows[trace.lanes.stop[lanes] > trace.lanes.first[lanes]].astype(np.int32)


def births(trace: Trace, rows: Array) -> Array:
    """Signs that these actors are inside a request from their first moment."""
    signs = np.zeros(len(rows), SIGN)
    signs["row"], signs["span"], signs["phase"], signs["ready"] = rows, NO_SPAN, Phase.INSIDE, -1
    signs["time"] = signs["until"] = lives_of(trace, rows)["arrived"]
    return signs


def extents_of(trace: Trace, signs: Array) -> Array:
    """A request runs from the last sign of being between two, to the first that it is over.

    signs:    BETWEEN   BETWEEN  BEGINNING  INSIDE  INSIDE  AFTER  BETWEEN
    request:       arrived ┄┄┄┄┄┄┄├──────────────────────────┤
    """
    if not len(signs):
        return np.zeros(0, EXTENT)
    phase = signs["phase"].copy()
    row = signs["row"].copy()
    before = np.roll(phase, 1)
    is_first = np.append(True, row[1:] != row[:-1])
    restarts = (phase == Phase.BEGINNING) | ((phase == Phase.INSIDE) & (before == Phase.AFTER))
    opens = np.flatnonzero((phase != Phase.BETWEEN) & (is_first | restarts | (before == Phase.BETWEEN)))
    found = lives_of(trace, row[opens])
    own = signs.take(opens)

    # It arrived with the actor's last wake-up, unless the actor has served another since.
    stretch = np.cumsum(is_first | ((phase == Phase.BETWEEN) & (before != Phase.BETWEEN)))
    woken = np.maximum.accumulate(np.where((signs["ready"] >= 0) & (phase == Phase.BETWEEN), np.arange(len(row)), 0))
    follows = ~is_first[opens] & (before[opens] == Phase.BETWEEN)
    was_woken = follows & (stretch[woken[opens]] == stretch[opens]) & (signs["ready"][woken[opens]] >= 0)
    is_new = np.append(True, found["row"][1:] != found["row"][:-1]) & (found["flags"] & CUT_START == 0)
    start = np.where(is_first[opens], found["start"], np.minimum(signs["until"][opens - 1], own["time"]))
    found["start"] = np.where(own["phase"] == Phase.BEGINNING, own["time"], start)
    ready = np.where(was_woken, signs["ready"][woken[opens]], np.where(is_new, found["arrived"], found["start"]))
    found["arrived"] = np.minimum(ready, found["start"])
    cut_start = found["flags"] & CUT_START * (is_first[opens] & (own["phase"] != Phase.BEGINNING))

    closes = np.append(np.flatnonzero(is_first | (phase != Phase.INSIDE)), len(row))
    close = closes[np.searchsorted(closes, opens + (own["phase"] != Phase.AFTER))]
    ends = (close < len(row)) & (row.take(close, mode="clip") == found["row"])
    found["end"] = np.maximum(np.where(ends, signs["time"].take(close, mode="clip"), found["end"]), found["start"])
    found["flags"] = cut_start | found["flags"] & CUT_END * ~ends
    return found[(cut_start == 0) | (own["phase"] != Phase.AFTER)]
