"""The thin lane under an OS thread, in the colour of the processor that it holds."""

from glviewer.core.draw.holdings import COLOURS
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.render.layers import Layer
from glviewer.viewer.timeline.paint.packed_boxes import add_packed
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.geometry import Viewport


def colour_of_processor(painter: Painter, row: int) -> int:
    return painter.theme.distinct[(row - painter.trace.rows_of(Role.PROCESSOR).start) % COLOURS]


def add_holdings(painter: Painter, viewport: Viewport, layer: Layer) -> None:
    threads = [each for each in viewport.placed if each.shape.role == Role.OS_THREAD]
    if threads and (holdings := painter.timeline.holdings):
        first, palette = painter.trace.rows_of(Role.OS_THREAD).start, painter.theme.palette.copy()
        palette[1 : 1 + COLOURS] = [colour & 0xFFFFFF for colour in painter.theme.distinct]
        lines = {each.entry - first: each for each in threads}
        add_packed(painter, viewport.view, layer, holdings.lanes, lines, palette)
