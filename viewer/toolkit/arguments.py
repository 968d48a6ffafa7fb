"""Turns the words of a command into the rows, spans and functions that they name."""

import numpy as np

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import parse_time
from glviewer.core.draw.picking import span_at
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, Role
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
    actors = trace.rows_of(Role.ACTOR)
    known = np.flatnonzero(np.bincount(np.append(trace.frames.function, trace.rows.name[actors.start : actors.stop])))
    names = {trace.strings[string]: string for string in known.tolist()}
    found = [name] if name in names else [each for each in names if without_package_path(each) == name]
    if len(found) != 1:
        raise TraceError(f"{name!r} may be {' or '.join(found)}." if found else f"This trace has no function {name!r}.")
    return names[found[0]]
