"""An actor's stacks over time, root first, worked out for one view."""

from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, UInt8, record_type
from glviewer.core.base.gallop import count_up_to
from glviewer.core.base.jit import helper, kernel
from glviewer.core.draw.detail import Columns, time_of, x_of
from glviewer.core.model.cursor import Cursor, first_starting_after, flags_of, stack_of, start_of, state_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import GAP, WOKEN, Activity, InstantKind

TRACED, SAMPLED, MERGED, MISSING_ROOT = range(4)
# `frame` is meaningful for TRACED and SAMPLED; `stack` is the first one that the flame stands for.
FLAME = record_type(left="f4", right="f4", depth="i4", frame="i4", stack="i4", kind="i4")
_OPEN = record_type(left="f8", function="i8", frame="i4", stack="i4", kind="i4", last_merged="i4")
_PEN = record_type(right="f8", depth="i8", count="i8")
MAX_DEPTH = 256
_LONGEST_SAMPLE = 100_000_000
NARROWEST = 10  # Pixels. Narrower frames merge with their neighbours.
_PROBE = 4  # Where spans are narrower than this many pixels, one of them stands for that stretch.


class _Sources(NamedTuple):
    spans: Cursor
    activity: UInt8
    offsets: Int64
    frames: Int32
    function: Int32
    incomplete: Bools
    sample_time: Int64
    sample_kind: UInt8
    sample_stack: Int32
    sample_period: Int64


class _Work(NamedTuple):
    open: Annotated[Array, _OPEN]  # by depth
    pen: Annotated[Array, _PEN]  # one
    flames: Annotated[Array, FLAME]


def stack_flames(trace: Trace, row: int, columns: Columns) -> Array:
    """Neighbouring frames of one function are joined if all the frames under them are."""
    spans, stacks, instants = trace.spans, trace.stacks, trace.instants
    sources = _Sources(
        spans.cursor(),
        trace.activity_of_state,
        *(stacks.offsets, stacks.frames, trace.frames.function, stacks.incomplete),
        *(instants.time, instants.kind, instants.stack, instants.value),
    )
    work = _Work(np.zeros(MAX_DEPTH, _OPEN), np.zeros(1, _PEN), np.empty(8 * columns.width + MAX_DEPTH, FLAME))
    lane, samples = trace.slots_in(trace.lanes_of(row)[0]), trace.instants_of(row)
    if lane.start < len(spans):
        _trace_flames(sources, lane.start, lane.stop, samples.start, samples.stop, columns, work)
    return work.flames[: work.pen["count"][0]]


@helper
def _close_from(work: _Work, depth: int) -> None:
    pen = work.pen[0]
    for level in range(depth, pen["depth"]):
        frame = work.open[level]
        narrow = pen["right"] - frame["left"] < NARROWEST
        if (
            narrow
            and frame["last_merged"]
            and frame["left"] - work.flames[frame["last_merged"] - 1]["right"] < NARROWEST
        ):
            work.flames[frame["last_merged"] - 1]["right"] = pen["right"]
        elif pen["count"] < len(work.flames):
            flame = work.flames[pen["count"]]
            pen["count"] += 1
            flame["left"], flame["right"], flame["depth"] = frame["left"], pen["right"], level
            flame["frame"], flame["stack"] = frame["frame"], frame["stack"]
            flame["kind"] = MERGED if narrow else frame["kind"]
            frame["last_merged"] = pen["count"] if narrow else 0
    pen["depth"] = min(depth, pen["depth"])


@helper
def _extend(sources: _Sources, work: _Work, right: float, stack: int, kind: int, most: int) -> None:
    """Draw the `most` outermost frames of `stack` from where the pen is to `right`."""
    pen, cut = work.pen[0], int(sources.incomplete[stack])
    if right <= pen["right"]:
        return
    depth = min(sources.offsets[stack + 1] - sources.offsets[stack] + cut, 0 if cut and most == 1 else most)
    for level in range(depth):
        frame, missing = work.open[level], level < cut
        number = 0 if missing else sources.frames[sources.offsets[stack + 1] - 1 - level + cut]
        # Stacks without a root are not aligned with each other, so each distinct one starts a flame of its own.
        function = -stack if missing else sources.function[number]
        level_kind = MISSING_ROOT if missing else kind
        if level >= pen["depth"] or frame["function"] != function or frame["kind"] != level_kind:
            _close_from(work, level)
            frame["left"], frame["function"], frame["kind"] = pen["right"], function, level_kind
            frame["frame"], frame["stack"] = number, stack
            pen["depth"] = level + 1
    _close_from(work, depth)
    pen["right"] = right


@helper
def _own_stack(sources: _Sources, first: int, span: int) -> int:
    """A runnable actor still stands where it last stopped."""
    runnable = sources.activity[state_of(sources.spans, span)] == Activity.RUNNABLE
    if runnable and (flags_of(sources.spans, span) & WOKEN or not stack_of(sources.spans, span)):
        return (
            stack_of(sources.spans, span - 1) if span > first and not flags_of(sources.spans, span - 1) & WOKEN else 0
        )
    return stack_of(sources.spans, span)


@kernel
def _trace_flames(
    sources: _Sources, first: int, stop: int, sample: int, last_sample: int, columns: Columns, work: _Work
) -> None:
    pen, span = work.pen[0], first
    while pen["right"] < columns.width:
        probe = pen["right"] + _PROBE / 2
        span = max(span, first_starting_after(sources.spans, span, stop + 1, time_of(columns, probe)) - 1)
        if span >= stop:
            break
        start, end = start_of(sources.spans, span), start_of(sources.spans, span + 1)
        right = min(max(x_of(columns, end), pen["right"] + _PROBE), float(columns.width))
        stack, most = _own_stack(sources, first, span), MAX_DEPTH
        if x_of(columns, start) > probe:  # The actor does not exist yet.
            stack, right = 0, min(x_of(columns, start), float(columns.width))
        elif not stack and state_of(sources.spans, span) != GAP:
            # Between events only the root is certain, though too short a stretch may as well join its neighbours.
            most = MAX_DEPTH if end - start < _PROBE * columns.step else 1
            for near in range(max(first, span - 2), min(span + 2, stop)):
                stack = stack or _own_stack(sources, first, near)
        sampled = (
            end - start >= _PROBE * columns.step and sources.activity[state_of(sources.spans, span)] == Activity.RUNNING
        )
        if sampled and sample < last_sample and x_of(columns, start) <= probe:
            # A sample stands for half a period on each side, within its span.
            since = max(start, time_of(columns, pen["right"]) - _LONGEST_SAMPLE)
            sample = count_up_to(sources.sample_time, sample, last_sample, since - 1)
            while sample < last_sample and sources.sample_time[sample] < end and pen["right"] < right:
                if sources.sample_kind[sample] == InstantKind.SAMPLE:
                    time, half = sources.sample_time[sample], sources.sample_period[sample] // 2
                    until = time + half
                    if sample + 1 < last_sample and sources.sample_kind[sample + 1] == InstantKind.SAMPLE:
                        until = min(until, (time + sources.sample_time[sample + 1]) // 2)
                    if x_of(columns, time - half) >= pen["right"] + _PROBE:
                        _extend(sources, work, min(x_of(columns, time - half), right), stack, TRACED, most)
                    edge = min(x_of(columns, until), right)
                    _extend(sources, work, edge, sources.sample_stack[sample], SAMPLED, MAX_DEPTH)
                sample += 1
        _extend(sources, work, right, stack, TRACED, most)
    _close_from(work, 0)
