"""Outlines the hovered and selected spans, and draws arrows for who woke them and whom they woke."""

from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.index.wakeups import woken_by
from glviewer.core.model.vocabulary import NO_ROW, Activity, Role
from glviewer.viewer.jobs import Background
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.timeline.layout import Sheet
from glviewer.viewer.timeline.tags import add_tag

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline

_MOST_ARROWS = 24


def outline(sheet: Sheet, timeline: "Timeline", hit: Hit, colour: int, thickness: float) -> None:
    if len(hit.spans) and (lane := sheet.lane_box(hit.row, hit.lane)):
        left, right = (round(sheet.x_of(time)) for time in hit.extent(timeline.trace))
        sheet.draw.add_rect((left - 1, lane.top - 1), (max(right, left + 2), lane.bottom + 1), colour, 0.0, thickness)


def draw_arrow(timeline: "Timeline", sheet: Sheet, time: int, source: int, target: int, colour: int) -> None:
    """From one row to another at a time. An end that is off screen stops at the edge, with its row's name."""
    draw, scale, x = sheet.draw, timeline.window.scale, round(sheet.x_of(time)) + 0.5
    lanes = {row: sheet.lane_box(row) for row in (source, target)}
    if source == target or not any(lanes.values()) or not sheet.box.left <= x <= sheet.box.right:
        return
    ends = []
    for row, other in ((source, target), (target, source)):
        if lane := lanes[row]:
            ends.append((lane.top + lane.bottom) / 2)
            continue
        here, there = timeline.rows.index_of(other), timeline.rows.index_of(row)
        is_above = here is not None and there is not None and there < here
        top = max(sheet.box.top, timeline.areas.rows.top)
        ends.append(top + 10 * scale if is_above else sheet.box.bottom - 10 * scale)
        add_tag(sheet, x, ends[-1], 7 * scale, timeline.trace.row_name(row), colour)
    (start, end), size = ends, 4.5 * scale
    back = end - size * 1.7 if end > start else end + size * 1.7
    for ink, grow in ((timeline.window.theme.background, scale), (colour, 0.0)):
        draw.add_line((x, start), (x, back), ink, 1.5 * scale + 2 * grow)
        draw.add_circle_filled((x, start), 2.5 * scale + grow, ink)
        tip = end + (grow if end > start else -grow) * 2
        corners = (x - size - grow * 1.5, back), (x + size + grow * 1.5, back)
        draw.add_triangle_filled(*(corners if end > start else corners[::-1]), (x, tip), ink)


class Wakeups:
    """The arrows of one hit. Finding whom it woke reads every span, so that part comes from a job."""

    def __init__(self, timeline: "Timeline") -> None:
        self._timeline = timeline
        self._woken: Background[tuple[Array, Array]] = Background(timeline.window.app.jobs)

    def of(self, hit: Hit | None, start: int, end: int) -> list[tuple[int, int, int]]:
        """Those between `start` and `end`, as (time, waker, woken)."""
        trace = self._timeline.trace
        if hit is None or (span := hit.span) is None or trace.region_of(span) is not None:
            return []
        owner, arrows = trace.owner_of(span), []
        if owner not in trace.rows_of(Role.ACTOR):
            return []
        if (wakeup := trace.wakeup_of(span)) is not None and trace.spans.link[wakeup] != NO_ROW:
            arrows.append((trace.extent_of(wakeup)[0], int(trace.spans.link[wakeup]), hit.row))

        def find(_: object) -> tuple[Array, Array]:
            woken = woken_by(trace, owner)
            return woken, trace.spans.start[woken]

        if trace.state_of(span).activity == Activity.RUNNING and (found := self._woken.get(owner, find)):
            (woken, times), (began, ended) = found, trace.extent_of(span)
            first, stop = np.searchsorted(times, max(began, start)), np.searchsorted(times, min(ended, end), "right")
            for index in range(first, stop, 1 + max(int(stop - first), 0) // _MOST_ARROWS):
                arrows.append((int(times[index]), hit.row, trace.owner_of(woken[index])))
        return arrows
