"""The thin lane under an OS thread, in the colour of the processor that it holds."""

import numpy as np

from glviewer.core.draw.holdings import COLOURS
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.render.layers import Layer
from glviewer.viewer.timeline.paint.group_boxes import add_intervals, lane_box_of
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.geometry import Viewport


def colour_of_processor(painter: Painter, row: int) -> int:
    return painter.theme.distinct[(row - painter.trace.rows_of(Role.PROCESSOR).start) % COLOURS]


def add_holdings(painter: Painter, viewport: Viewport, layer: Layer) -> None:
    threads = [each for each in viewport.placed if each.shape.role == Role.OS_THREAD]
    if threads and (holdings := painter.timeline.holdings):
        first, palette = painter.trace.rows_of(Role.OS_THREAD).start, painter.theme.palette.copy()
        palette[1 : 1 + COLOURS] = np.array(painter.theme.distinct) & 0xFFFFFF
        boxes = {each.entry - first: lane_box_of(viewport, each, -1) for each in threads}
        add_intervals(painter, viewport, layer, holdings.lanes, boxes, palette)
