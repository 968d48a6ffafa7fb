"""The program's run, as seen at evenly spaced moments. A share of the time is then the mean of a mask."""

import numpy as np

from glviewer.core.analysis.findings.finding import of_the_program
from glviewer.core.analysis.rts.figures import program_extent
from glviewer.core.base.arrays import Array, in_range
from glviewer.core.formats.ghc import states
from glviewer.core.formats.ghc.tracking import SPARK_EVALUATOR, WORDS
from glviewer.core.index.actors import group_title, of_the_runtime, pools_of
from glviewer.core.index.pauses import world_stops
from glviewer.core.index.span_search import spans_lasting
from glviewer.core.model.processors import processor_counts
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, NO_ROW, WOKEN, Role

MOMENTS = 1 << 14
FOR_A_THREAD = (states.MVAR, states.MVAR_READ, states.STM_RETRY)  # the waits that another thread must end
_CAPABILITIES_EXAMINED = 256


class Run:
    def __init__(self, trace: Trace) -> None:
        self.trace, (self.start, self.end) = trace, program_extent(trace)
        self.duration = max(self.end - self.start, 0)
        self.moments = self.start + ((np.arange(MOMENTS) + 0.5) * (self.duration / MOMENTS)).astype(np.int64)
        self.capabilities = trace.rows_of(Role.PROCESSOR)[:_CAPABILITIES_EXAMINED]
        # These two are [capability, moment].
        self.span = np.array([self._spans_of(row) for row in self.capabilities], np.int32).reshape(-1, MOMENTS)
        state = trace.spans.state[self.span]
        self.thread = np.where(states.mask_of(trace, states.RUNNING)[state], trace.spans.link[self.span], NO_ROW)
        since, counts = processor_counts(trace)
        self.existing = counts[(np.searchsorted(since, self.moments, "right") - 1).clip(0)]
        self.paused = trace.derived(world_stops).at(self.moments) >= 0
        self.running = np.count_nonzero(self.thread != NO_ROW, axis=0)
        self.idle = np.where(self.paused, 0, np.count_nonzero(state == GAP, axis=0))

    def _spans_of(self, row: int) -> Array:
        """Before and after its lane, the closing gap."""
        lane = self.trace.rows.first_lane[row]
        first, stop = int(self.trace.lanes.first[lane]), int(self.trace.lanes.stop[lane])
        passed = np.searchsorted(self.trace.spans.start[first : stop + 1], self.moments, "right")
        return np.where(passed, first + passed - 1, stop)

    def count(self, start: Array, end: Array) -> Array:
        """How many of the intervals hold each moment."""
        opened, closed = (np.bincount(np.searchsorted(self.moments, at), minlength=MOMENTS + 1) for at in (start, end))
        return np.cumsum(opened - closed)[:MOMENTS]

    def count_spans(self, spans: Array) -> Array:
        return self.count(self.trace.spans.start[spans], self.trace.spans.start[spans + 1])

    @property
    def running_time(self) -> float:
        """Summed over the capabilities."""
        return float(self.running.mean()) * self.duration

    def spans_in(self, *wanted: int) -> Array:
        """Those of the program's own threads, sorted by thread, then time."""
        categories = {states.STATES[state].category for state in wanted}
        spans = np.sort(np.concatenate([spans_lasting(self.trace, each) for each in categories]), kind="stable")
        return of_the_program(self.trace, spans[states.mask_of(self.trace, *wanted)[self.trace.spans.state[spans]]])

    def wakers(self, waits: Array) -> Array:
        """The thread of the program that ended each wait, or NO_ROW."""
        spans = self.trace.spans
        rows = spans.link[waits + 1]
        known = (spans.flags[waits + 1] & WOKEN != 0) & in_range(rows, self.trace.rows_of(Role.ACTOR))
        known[known] = ~of_the_runtime(self.trace, rows[known])
        return np.where(known, rows, NO_ROW)

    def label(self, row: int) -> str | None:
        return self.trace.strings[self.trace.rows.name[row]] or None

    def called(self, row: int) -> str:
        label = self.label(row)
        return f"thread “{label}”" if label else f"thread {self.trace.row_name(row)}"

    def pool_note(self, rows: Array) -> str:
        """` (“worker-*”)` if most of these threads have that name."""
        counts = np.bincount(pools_of(self.trace).of_row[rows])
        name = group_title(self.trace, int(counts.argmax())) if len(rows) > 1 else self.label(int(rows[0]))
        return f" (“{name}”)" if name and 2 * counts.max() > len(rows) else ""

    def heaviest(self, rows: Array, weights: Array | None = None) -> tuple[int, float]:
        """The chief thread of the label with the most weight, and the label's share. One without a label is alone."""
        names = self.trace.rows.name[rows]
        keys = np.where(names, names + np.int64(len(self.trace.rows.id)), rows)
        sums = np.bincount(keys, weights)
        own = keys == sums.argmax()
        chief = np.bincount(rows[own], None if weights is None else weights[own]).argmax()
        return int(chief), float(sums.max() / max(sums.sum(), 1))

    @property
    def runs_sparks(self) -> Array:
        """At each moment, whether some capability does."""
        threads = np.unique(self.thread[self.thread != NO_ROW]).tolist()
        return np.asarray(np.isin(self.thread, [row for row in threads if self.is_spark(row)]).any(axis=0))

    def is_spark(self, row: int) -> bool:
        return self.label(row) == WORDS[SPARK_EVALUATOR]


def latest_before(rows: Array, times: Array, asked_rows: Array, asked_times: Array) -> Array:
    """For each row and time asked for, the position of that row's last earlier time, or -1. They come sorted."""
    all_rows, all_times = np.append(rows, asked_rows).astype(np.int64), np.append(times, asked_times)
    if (int(all_times.max(initial=0)) + 1) * (int(all_rows.max(initial=0)) + 1) >> 62:
        all_times = np.unique(all_times, return_inverse=True)[1]  # Their ranks fit in one key with a row.
    keys = all_rows * (all_times.max(initial=0) + 1) + all_times
    found = np.searchsorted(keys[: len(rows)], keys[len(rows) :]) - 1
    return np.where(np.append(rows, NO_ROW)[found] == asked_rows, found, -1)
