"""The actors' spans in a window of time, as columns. A replay is built from these.

A place is one actor at one time, as one integer. Places sort by actor and then time, and on one actor the
difference of two is a duration.
"""

import numpy as np

from glviewer.core.analysis.account.entries import own_stacks
from glviewer.core.base.arrays import Array, Bools, in_range
from glviewer.core.base.indexing import runs
from glviewer.core.graph.edges import NO_SPAN, spans_before, waiting_states
from glviewer.core.graph.uses import REMOTE
from glviewer.core.index.intervals import actor_rows
from glviewer.core.index.marks import has, marks_at, row_marks, stack_marks
from glviewer.core.index.requests.signs import lives_of
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, NO_ROW, WOKEN, Activity, Category, Role

NOWHERE = -1
_WINDOWS = 3  # for the beginning, the middle and the end
_FOR_THE_TAIL = 2  # times the spans that are wanted in all. A tail cannot be replayed in less than it lasts.
_TIME_BITS = 42
LONGEST = (1 << _TIME_BITS) - 1  # of a window: over an hour


class Excerpt:
    def __init__(self, trace: Trace, start: int, end: int, needed: Array) -> None:
        """Actors that only wait from `start` to `end` are left out, but for the `needed` rows."""
        self.trace, self.start, self.end = trace, start, end
        self.rows, first, count = _spans_within(trace, start, end, needed)
        self._number_of_row = np.full(len(trace.rows.id) + 1, NOWHERE)  # NO_ROW finds the last.
        self._number_of_row[self.rows] = np.arange(len(self.rows))
        self.last = np.cumsum(count) - 1  # For each of `rows`, its last span here,
        self.first = self.last - count + 1  # and its first.

        spans = trace.spans
        self.span, self.row = runs(first, count), np.repeat(self.rows, count)
        base = (self._number_of_row[self.row] << _TIME_BITS) - start
        self.begin = base + spans.start[self.span].clip(start, end)
        self.finish = base + spans.start[self.span + 1].clip(start, end)
        self.state, self.stack = spans.state[self.span], own_stacks(trace, self.span)
        self.category, self.activity = trace.category_of_state[self.state], trace.activity_of_state[self.state]
        self.marks = marks_at(trace, self.state, self.stack)
        self.is_cut = (spans.flags[self.span] & CUT_END != 0) | (spans.start[self.span + 1] > end)
        self.waits = self.activity == Activity.WAITING
        self.blocks = self.waits | (self.activity == Activity.SYSCALL)
        self.is_remote = has(self.marks, REMOTE) & ~has(self.marks, Mark.MUTEX)
        self.may_be_handed = waiting_states(trace)[self.state] & ~self.is_remote

        # Where another actor ended each wait, and where each of `rows` was created.
        self.waker_row, self.waker = self._causes(self.span + 1)
        is_the_runtimes = has(row_marks(trace, self.waker_row), Mark.RUNTIME)
        self.waker[~self.waits | (self.category == Category.SLEEP) | is_the_runtimes] = NOWHERE
        self.waker_stack = spans.stack[self.span + 1]
        self.creator = np.where(spans.start[first] > start, self._causes(first)[1], NOWHERE)
        sends = has(self.marks, Mark.SEND) | has(stack_marks(trace)[self.waker_stack], Mark.RECEIVE)
        self.sends = sends & self.may_be_handed & (self.waker != NOWHERE)

    def _causes(self, spans: Array) -> tuple[Array, Array]:
        trace, link = self.trace, self.trace.spans.link[spans]
        is_caused = (trace.spans.flags[spans] & WOKEN != 0) & in_range(link, trace.rows_of(Role.ACTOR))
        rows = np.where(is_caused & ~has(stack_marks(trace)[trace.spans.stack[spans]], Mark.TIMER), link, NO_ROW)
        return rows, self.place(rows, trace.spans.start[spans])

    def place(self, rows: Array, times: Array) -> Array:
        """The nearest within each actor's life here, or NOWHERE if it is left out."""
        number = self._number_of_row[rows]
        if not len(self.rows):
            return number
        places = (number << _TIME_BITS) + times.clip(self.start, self.end) - self.start
        places = places.clip(self.begin[self.first[number]], self.finish[self.last[number]])
        return np.where(number == NOWHERE, NOWHERE, places)

    def time_of(self, places: Array) -> Array:
        return (places & LONGEST) + self.start

    def number_of(self, places: Array) -> Array:
        """Each one's actor, as a position in `rows`."""
        return places >> _TIME_BITS

    def is_first(self, places: Array) -> Bools:
        """Whether each is where its actor's life here begins."""
        return places == self.begin[self.first[self.number_of(places)]]

    def is_last(self, places: Array) -> Bools:
        return places == self.finish[self.last[self.number_of(places)]]

    def at(self, places: Array) -> Array:
        """The position of the last span that begins by each."""
        return self.begin.searchsorted(places, "right") - 1

    def find(self, spans: Array) -> Array:
        """The position of each of the trace's spans, or NOWHERE."""
        found = self.span.searchsorted(spans)
        return np.where(np.append(self.span, NO_SPAN)[found] == spans, found, NOWHERE)


class Stretches:
    """Of actors' lives, from one place up to another."""

    def __init__(self, begin: Array, finish: Array) -> None:
        self._begin = np.sort(begin)
        self._finish = np.sort(finish)

    def hold(self, places: Array) -> Bools:
        return self._begin.searchsorted(places, "right") > self._finish.searchsorted(places, "right")


def _spans_within(trace: Trace, start: int, end: int, needed: Array) -> tuple[Array, Array, Array]:
    """Rows, the first span of each, and how many it has."""
    lives = trace.derived(_lives)
    lives = lives[(lives["arrived"] < end) & (lives["end"] > start) & (lives["end"] > lives["arrived"])]
    first = spans_before(trace, lives["row"], np.maximum(lives["arrived"], start) + 1)
    first = np.where(lives["arrived"] > start, trace.rows.first_span[lives["row"]], first)
    count = spans_before(trace, lives["row"], np.minimum(lives["end"], end)) + 1 - first
    only_waits = (count == 1) & (trace.activity_of_state[trace.spans.state[first]] == Activity.WAITING)
    kept = ~only_waits | np.isin(lives["row"], needed)
    return lives["row"][kept], first[kept], count[kept]


def _lives(trace: Trace) -> Array:
    rows = actor_rows(trace)
    lanes = trace.rows.first_lane[rows]
    return lives_of(trace, rows[trace.lanes.stop[lanes] > trace.lanes.first[lanes]])


def windows(trace: Trace, most_spans: int, slow: tuple[int, int] | None) -> list[tuple[int, int]]:
    """The whole trace or, if it is too large, evenly spaced parts of it. The nearest moves to hold a `slow` time."""
    actors = trace.rows_of(Role.ACTOR)
    spans = int(trace.rows.first_span[actors.stop]) - int(trace.rows.first_span[actors.start])
    affordable = trace.duration * most_spans // max(spans, 1)
    lengths = np.full(_WINDOWS, max(affordable // _WINDOWS, 1))
    middles = trace.start + (2 * np.arange(_WINDOWS) + 1) * (trace.duration // (2 * _WINDOWS))
    if slow:
        nearest = np.abs(middles - sum(slow) // 2).argmin()
        middles[nearest] = sum(slow) // 2
        lengths[nearest] = np.clip(2 * (slow[1] - slow[0]), lengths[nearest], _FOR_THE_TAIL * affordable + 1)
    if lengths.sum() >= trace.duration / 2 and trace.duration <= LONGEST:
        return [(trace.start, trace.end)]
    lengths = lengths.clip(max=min(LONGEST, trace.duration))
    starts = (middles - lengths // 2).clip(trace.start, trace.end - lengths)
    return list(zip(starts.tolist(), (starts + lengths).tolist(), strict=True))
