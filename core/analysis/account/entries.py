"""Sums the steps of critical paths into entries. Steps that differ only in their time and their rows are one entry."""

from functools import reduce

import numpy as np

from glviewer.core.base.arrays import Array, grown, record_type
from glviewer.core.graph.edges import NO_SPAN
from glviewer.core.graph.processors import occupancy_of
from glviewer.core.graph.walk import STEP
from glviewer.core.index.actors import pools_of
from glviewer.core.index.span_search import durations_of, rows_concerned
from glviewer.core.model.id_table import new_id_table, numbers_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, NO_ROW, WOKEN, Activity, Category

# What tells entries apart, besides the fields of STEP in _OF_THE_STEP. A run has no stack of its own, so its `stack`
# is where it ended or woke another, and `before` is where it began.
_TRAITS = record_type(
    cell="i4",  # the set of intervals that it belongs to
    name="i4",  # of the actor, as `pools_of` groups them
    stack="i4",
    before="i4",
    origin_stack="i4",
    caller_stack="i4",
    run_name="i4",  # These four describe the span that had the processor: the step's own, or the one it is behind.
    run_stack="i4",
    run_state="u1",
    run_length="u1",
    state="u1",
    origin_state="u1",
    wakes="?",
    is_own="?",  # It is the subject's own span.
    is_unfinished="?",
    stops_world="?",  # Its own actor asked for the pause.
)
_OF_THE_STEP = ("category", "marks", "resource", "outer", "release")
# `votes` sums the shares that it has of each interval. `idle` is its time, weighed by the share of idle processors.
_SUMS = record_type(time="f8", votes="f8", idle="f8", count="f8")
# How often the trace showed an actor running at `run_stack`. With neither, it is only where the run ended.
_EVIDENCE = record_type(samples="f4", interruptions="f4")
# The fields of STEP are those of its longest step.
ENTRY = record_type(**{name: part[name].str for part in (STEP, _TRAITS, _SUMS, _EVIDENCE) for name in part.names or ()})
_SCATTER = np.int64(0x1E3779B97F4A7C15)


class Summing:
    """Takes steps a part at a time. The arrays that it is given have an element for each interval."""

    def __init__(self, trace: Trace, intervals: Array, cell: Array, outer_stack: Array) -> None:
        """`outer_stack` is where a task or region began, or 0. What its actor did outside says nothing about it."""
        self._trace, self._intervals, self._cell, self._outer_stack = trace, intervals, cell, outer_stack
        self._table = new_id_table()
        self._entries = np.zeros(0, ENTRY)

    @property
    def entries(self) -> Array:
        return self._entries[: self._table.used[0]]

    def add(self, steps: Array, time_weight: Array | float = 1, count_weight: Array | float = 1) -> Array:
        """Returns each step's entry. With weights, an interval stands for others too."""
        traits = self._traits(steps)
        columns = (*traits.values(), *(steps[name] for name in _OF_THE_STEP))
        keys = reduce(lambda key, column: (key ^ key >> 29) * _SCATTER + column, columns, np.zeros(len(steps), "i8"))
        self._table, entry = numbers_of(self._table, 0, keys ^ keys >> 32)
        self._entries = entries = grown(self._entries, int(self._table.used[0]))

        time = steps["end"] - steps["start"]
        interval = self._intervals[steps["interval"]]
        idle = occupancy_of(self._trace).idle_share(steps["start"], steps["end"])
        votes = count_weight * time / (interval["end"] - interval["start"])
        sums = time * time_weight, votes, idle * time * time_weight, np.broadcast_to(count_weight, len(steps))
        for name, values in zip(_SUMS.names or (), sums, strict=True):
            entries[name] += np.bincount(entry, values, len(entries))

        longest = entries["end"] - entries["start"]
        np.maximum.at(longest, entry, time)
        best = np.flatnonzero(time == longest[entry])
        for name, column in (*((name, steps[name]) for name in STEP.names or ()), *traits.items()):
            entries[name][entry[best]] = column[best]
        return entry

    def _traits(self, steps: Array) -> dict[str, Array]:
        trace = self._trace
        spans = self._trace.spans
        names = pools_of(self._trace).of_row
        span, origin, wake, behind = (steps[name].astype(np.intp) for name in ("span", "origin", "wake", "behind"))
        state = np.where(span == NO_SPAN, 0, spans.state[span])
        runs = trace.category_of_state[state] == Category.RUNNING
        wakes = runs & (wake != NO_SPAN) & (spans.start[wake] <= spans.start[span + 1])
        stack = np.where(runs, spans.stack[np.where(wakes, wake, span + 1)], own_stacks(trace, span))
        before = np.where(runs, own_stacks(trace, span - 1), 0)

        interval, outer = self._intervals[steps["interval"]], self._outer_stack[steps["interval"]]
        at_home = runs & (outer != 0) & (origin == NO_SPAN) & (steps["row"] == interval["row"])
        before = np.where(at_home & (spans.start[span] < interval["start"]), outer, before)
        stack = np.where(at_home & (spans.start[span + 1] > interval["end"]), outer, stack)

        is_own = (origin == NO_SPAN) | (origin == span)
        traits = {
            "cell": self._cell[steps["interval"]],
            "name": names[steps["row"]],
            "state": state,
            "stack": np.where(span == NO_SPAN, 0, stack),
            "before": before,
            "wakes": wakes,
            "is_own": is_own,
            "origin_state": np.where(is_own, 0, spans.state[origin]),
            "origin_stack": np.where(is_own, 0, spans.stack[origin]),
            "caller_stack": np.where(steps["caller"] == NO_SPAN, 0, spans.stack[steps["caller"]]),
            "is_unfinished": (spans.flags[span] & CUT_END != 0) & (span != NO_SPAN),
        }
        run = np.where(behind != NO_SPAN, behind, np.where(runs, span, NO_SPAN))
        run_row = steps["row"].copy()
        run_row[behind != NO_SPAN] = rows_concerned(trace, behind[behind != NO_SPAN])
        traits["stops_world"] = (steps["category"] == Category.STOP_THE_WORLD) & (run_row == steps["row"])
        return traits | describe_runs(trace, run, run_row)


def own_stacks(trace: Trace, spans: Array) -> Array:
    """An actor that was just woken, or came back from a system call, is still where it was before."""
    stack = trace.spans.stack[spans]
    is_runnable = trace.activity_of_state[trace.spans.state[spans]] == Activity.RUNNABLE
    resumes = is_runnable & ((trace.spans.flags[spans] & WOKEN != 0) | (stack == 0))
    return np.where(resumes, trace.spans.stack[spans - 1], stack)


def describe_runs(trace: Trace, runs: Array, rows: Array) -> dict[str, Array]:
    """The traits of spans that had a processor. Runs that are alike in them most likely ran the same code."""
    is_known = runs != NO_SPAN
    state = np.where(is_known, trace.spans.state[runs], 0)
    is_running = trace.category_of_state[state] == Category.RUNNING
    return {
        "run_name": np.where(is_known & (rows != NO_ROW), pools_of(trace).of_row[rows], 0),
        "run_state": state,
        "run_stack": trace.spans.stack[runs + is_running] * is_known,
        "run_length": np.frexp(durations_of(trace, runs) * is_running)[1] // 2,
    }


def run_time(entries: Array) -> Array:
    """About how long each entry's runs were."""
    return 4.0 ** entries["run_length"]
