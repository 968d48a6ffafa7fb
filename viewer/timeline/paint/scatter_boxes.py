"""Turns a group of tasks or requests into the dots of a plot of latency over time."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.units import format_duration
from glviewer.core.draw.packing import SLOW
from glviewer.core.draw.scatter import Scatter
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import RECTANGLE, SHAPE, Layer, Shape
from glviewer.viewer.timeline.paint.band_strips import mark_scale
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.placing import place_dots
from glviewer.viewer.timeline.state.geometry import Viewport

DOT_SIZE = 6
_MARGIN = 0.06  # of the height: room for half a dot
_PIXELS_FOR_A_RUN = 2
_MOST_ROUND_DOTS = 200  # A software renderer draws squares far faster.


def scatter_points(scatter: Scatter, viewport: Viewport, box: Box, scale: float) -> tuple[Array, Array, Array]:
    """Those that are drawn: their places in the scatter's members, their x and their y."""
    view = viewport.view
    points = scatter.points(view.start, view.end, max(int(box.width / _PIXELS_FOR_A_RUN / scale), 1))
    x = box.left + (scatter.start[points] - view.origin - view.offset) * (box.width / view.span)
    bottom, top = y_range(box)
    return points, x, bottom + scatter.height[points] * np.float64(top - bottom)


def y_range(box: Box) -> tuple[float, float]:
    """Where the dots of heights 0 and 1 are."""
    return box.bottom - _MARGIN * box.height, box.top + _MARGIN * box.height


def add_scatter(painter: Painter, viewport: Viewport, layer: Layer, scatter: Scatter, box: Box, is_lens: bool) -> None:
    theme, density = painter.theme, painter.density
    points, x, y = scatter_points(scatter, viewport, box, painter.scale)
    duration, are_round, least_slow = scatter.duration[points], len(points) <= _MOST_ROUND_DOTS, scatter.slow_above + 1
    if not are_round:  # Half of a thinned plot are the slowest of many, and so nearly all slow.
        least_slow = max(least_slow, np.partition(duration, -len(points) // 16).item(-len(points) // 16))
    usual = DOT_SIZE + 1 if are_round else 3 if len(points) < viewport.box.width / 2 else 2
    size, dots = round(usual * painter.scale * density), np.empty(len(points), SHAPE if are_round else RECTANGLE)
    looks = (size, theme.accent), (size + 2 * (not are_round), theme.categories[SLOW])
    place_dots(x, y, density, duration, least_slow, *looks, dots)
    if are_round:
        dots["shape"] = Shape.DOT
    (layer.shapes if are_round else layer.rectangles).append(dots)
    if not is_lens:
        mark_scale(painter, viewport.box, box.top, format_duration(scatter.longest))
        if box.height >= 3.5 * imgui.get_font_size():
            mark_scale(painter, viewport.box, box.bottom - imgui.get_font_size(), format_duration(scatter.floor))
