"""Turns the words of a command into the rows, spans and functions that they name."""

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time
from glviewer.core.draw.picking import span_at
from glviewer.core.index.requests import find_function, function_strings
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context


def row_named(context: Context, name: str) -> int:
    row = context.trace.find_row(name)
    if row == NO_ROW:
        example = context.trace.row_name(len(context.trace.rows.id) // 2)
        raise TraceError(f"This trace has no row {name!r}. Rows have names like {example}.")
    return row


def wall_origin_of(context: Context) -> int:
    if context.trace.wall_origin is None:
        raise TraceError("This trace has no wall clock. Go records one from 1.25 on, and GHC once it flushes its log.")
    return context.trace.wall_origin


def selected(context: Context) -> Hit:
    if not (hit := context.timeline.subject):
        raise TraceError("Nothing is selected.")
    return hit


def span_of_row(context: Context, name: str, time: str) -> Hit:
    trace, row = context.trace, row_named(context, name)
    span = span_at(trace, trace.lanes_of(row)[0], parse_time(time))
    if span is None:
        raise TraceError(f"{trace.row_name(row)} has no span at {time}.")
    return Hit.of_span(trace, span, row, parse_time(time))


def function_named(trace: Trace, name: str) -> int:
    """Its string. The path of its package may be left out."""
    return function_strings(trace)[find_function(trace, name)]
