"""Turns the pieces of the level of detail into instances for the GPU, and finds what each label is about."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Int32, Int64, Record, UInt8, UInt32, record_type
from glviewer.core.base.gallop import count_up_to
from glviewer.core.base.jit import helper, kernel
from glviewer.core.draw.detail import PIECE
from glviewer.core.draw.detail import STRIP as STRIP_PIECE
from glviewer.core.model.cursor import Cursor, flags_of, link_of, read_span, stack_of, state_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, WOKEN, Activity, Category, LaneKind, Role
from glviewer.viewer.render.layers import RECTANGLE, STRIP

# A lane on screen. Its edges are in framebuffer pixels.
LANE = record_type(top="f4", bottom="f4", row="i4", kind="u1", role="u1", legible="?")
# A label's subject is `number << 10 | state << 2 | kind`: a string, a row, a state and its stack, or a stack frame.
NAME, ROW, STATE, FRAME = range(4)
DURATION = 1 << 2 | NAME  # The number is nanoseconds. A ROW may have a state too.
ROW_BITS = 31  # Above them, a ROW's number may hold the processor that it ran on.
NO_LABEL = -1


class SpanBoxes(NamedTuple):
    rectangles: Annotated[Array, RECTANGLE]
    subjects: Int64  # of each rectangle's label
    cuts: UInt8  # each rectangle's CUT_START and CUT_END
    runs: Annotated[Array, STRIP]


class _Sources(NamedTuple):
    spans: Cursor
    activity: UInt8
    first_span: Int64
    row_name: Int32
    region_name: Int32


def _sources_of(trace: Trace) -> _Sources:
    rows = trace.rows
    return _Sources(trace.spans.cursor(), trace.activity_of_state, rows.first_span, rows.name, trace.regions.name)


def span_boxes(
    trace: Trace, pieces: Array, lanes: Array, left: int, palette: Array, named: Array, intervals: Array | None = None
) -> SpanBoxes:
    """`left` is where column 0 is. Spans take their category's colour, and regions and tasks one of `named`.

    Those of `interval_lanes` come with the cursor of their `intervals`, and are labelled with their duration.
    """
    most = len(pieces)
    made = SpanBoxes(
        np.empty(most, RECTANGLE), np.empty(most, np.int64), np.empty(most, np.uint8), np.empty(most, STRIP)
    )
    sources = trace.derived(_sources_of)
    sources = sources if intervals is None else sources._replace(spans=intervals)
    wide = _place(sources, intervals is not None, pieces, lanes, left, palette, named, made)
    return SpanBoxes(made.rectangles[:wide], made.subjects[:wide], made.cuts[:wide], made.runs[: most - wide])


@helper
def colour_for(name: Array | int, colours: UInt32) -> Any:
    """One of `colours` for a string's number, or for each of an int64 array of them."""
    return colours[(name * 2654435761 >> 11) % len(colours)]


@helper
def _subject_of(sources: _Sources, lane: Record, span: int) -> int:
    row, state, link = lane["row"], state_of(sources.spans, span) + 0, link_of(sources.spans, span) + 0
    if lane["kind"] == LaneKind.REGIONS:
        return (sources.region_name[link] + 0) << 10 | NAME
    if lane["role"] == Role.TASK:
        return (sources.row_name[row] + 0) << 10 | NAME
    if row == NO_ROW or not sources.first_span[row] <= span < sources.first_span[row + 1]:
        owner = count_up_to(sources.first_span, 0, len(sources.first_span), span) - 1
        if lane["role"] == Role.OS_THREAD and sources.activity[state] == Activity.RUNNING:
            owner |= max(link, 0) << ROW_BITS
        return owner << 10 | (int(state) if lane["role"] == Role.ACTOR else 0) << 2 | ROW
    if sources.activity[state] == Activity.RUNNING and lane["role"] != Role.ACTOR and link >= 0:
        return link << 10 | ROW
    shows_site = sources.activity[state] > Activity.RUNNING and not flags_of(sources.spans, span) & WOKEN
    return (stack_of(sources.spans, span) + 0 if shows_site else 0) << 10 | int(state) << 2 | STATE


@kernel
def _place(
    sources: _Sources,
    are_intervals: bool,
    pieces: Annotated[Array, PIECE],
    lanes: Annotated[Array, LANE],
    left: int,
    palette: UInt32,
    named: UInt32,
    made: SpanBoxes,
) -> int:
    wide = 0
    for number in range(len(pieces)):
        piece = pieces[number]
        lane, span, category = lanes[piece["lane"]], piece["span"] + 0, piece["category"]
        if span == STRIP_PIECE:
            run = made.runs[number - wide]
            box, gap, texel = run["box"], 0, run["texel"]
            texel[0], texel[1], texel[2], texel[3] = piece["left"], piece["lane"], 0, 255
        else:
            rectangle, colour = made.rectangles[wide], palette[category]
            box, gap = rectangle["box"], 1
            if are_intervals:
                start, end, _ = read_span(sources.spans, span)
                subject, made.cuts[wide] = end - start << 10 | DURATION, 0
            else:
                subject, made.cuts[wide] = (
                    _subject_of(sources, lane, span),
                    flags_of(sources.spans, span) & (CUT_START | CUT_END),
                )
                colour = colour_for(subject >> 10, named) if category == Category.REGION else colour
            rectangle["colour"] = colour | 255 << 24
            made.subjects[wide] = subject if lane["legible"] and category != Category.DIMMED else NO_LABEL
            wide += 1
        box[0], box[2] = left + np.rint(piece["left"]), left + np.rint(piece["right"]) - gap
        box[1], box[3] = lane["top"], lane["bottom"]
    return wide
