"""When a frame of a stack lane begins and ends, also beyond the view that it was drawn for."""

import numpy as np

from glviewer.core.draw.detail import Columns
from glviewer.core.draw.flames import MERGED, NARROWEST, TRACED, stack_flames
from glviewer.core.draw.picking import span_at
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity

_WINDOW = 256  # pixels that are looked at in one go beyond the view
_WINDOWS_AT_ONE_SCALE = 4  # Later ones are each coarser, so that any length takes few.
_COARSER = 4
_ROUNDING = 0.01  # pixels, well above the error of a flame's float32 edges


def flame_extent(trace: Trace, row: int, flame: np.void, columns: Columns) -> tuple[int, int]:
    """`flame` is one of `stack_flames` for these `columns`."""
    return _edge(trace, row, flame, columns, forward=False), _edge(trace, row, flame, columns, forward=True)


def _edge(trace: Trace, row: int, flame: np.void, columns: Columns, forward: bool) -> int:
    """While the frame reaches the end of the columns, it is looked up again in others that overlap those."""
    lane, depth, windows = trace.lanes_of(row)[0], flame["depth"], 0
    while True:
        x = float(flame["right"] if forward else flame["left"])
        time = columns.origin + round(columns.offset + x * columns.step)
        if 0 < x < columns.width or flame["kind"] == MERGED or not trace.start < time < trace.end:
            return _snapped(trace, lane, time, int(_ROUNDING * columns.step))
        span = span_at(trace, lane, time - forward)
        if span is not None and flame["kind"] == TRACED and trace.state_of(span).activity != Activity.RUNNING:
            time = trace.extent_of(span)[forward]  # Its stack holds all through it.
        windows += 1
        step = columns.step * (_COARSER if windows > _WINDOWS_AT_ONE_SCALE else 1)
        known = NARROWEST if forward else _WINDOW - NARROWEST  # the pixel at `time`
        columns = Columns(time, -known * step, step, _WINDOW)
        found, inside = stack_flames(trace, row, columns), known + (-1 if forward else 1) * NARROWEST / 2
        found = found[(found["depth"] == depth) & (found["left"] <= inside) & (inside < found["right"])]
        if not len(found) or found["kind"][0] != flame["kind"] or not _is_same_function(trace, found[0], flame):
            return time
        flame = found[0]


def _is_same_function(trace: Trace, one: np.void, other: np.void) -> bool:
    return bool(trace.frames.function[one["frame"]] == trace.frames.function[other["frame"]])


def _snapped(trace: Trace, lane: int, time: int, reach: int) -> int:
    """To the edge of a span, if one is within `reach`."""
    near = (span_at(trace, lane, each) for each in (time, time - reach - 1, time + reach))
    edges = [edge for span in near if span is not None for edge in trace.extent_of(span) if abs(edge - time) <= reach]
    return min(edges, key=lambda edge: abs(edge - time), default=time)
