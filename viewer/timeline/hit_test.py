"""From a place on a sheet to what is drawn there."""

from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.draw.marks import visible_marks
from glviewer.core.draw.picking import pick
from glviewer.viewer.timeline.flame_boxes import flames_in
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.timeline.layout import Sheet
from glviewer.viewer.timeline.mark_boxes import MARK_SIZE

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline


def hit_at(timeline: "Timeline", sheet: Sheet, x: float, y: float) -> Hit | None:
    placed = sheet.at(y)
    if placed is None or placed.entry < 0:
        return None
    row, shape, trace, time = placed.entry, placed.shape, timeline.trace, sheet.time_at(x + 0.5)
    if x < sheet.box.left:
        return Hit(row, sheet.view.start)
    x, y, mark_size = x - sheet.box.left, y - placed.top, round(MARK_SIZE * timeline.window.scale)
    if y < mark_size:
        marks = visible_marks(trace, np.array([row], np.int32), sheet.view.columns(int(sheet.box.width)), 2 * mark_size)
        if len(near := marks[abs(marks["x"] - x) <= mark_size / 2]):
            return Hit(row, int(trace.instants.time[near["instant"][0]]), instant=int(near["instant"][0]))
    if shape.flames is not None and y >= shape.flames_top:
        found, depth = flames_in(timeline, sheet, placed), (y - shape.flames_top) // (timeline.layout.sizes.nested + 1)
        found = found[(found["depth"] == depth) & (found["left"] <= x) & (x < found["right"])]
        return Hit(row, time, flame=found[0] if len(found) else None)
    lane = next(lane for lane in reversed(shape.lanes) if lane.top <= y)
    spans = pick(trace, lane.number, time, sheet.view.span / sheet.box.width, timeline.index.state)
    return Hit(row, time, lane.number, spans)
