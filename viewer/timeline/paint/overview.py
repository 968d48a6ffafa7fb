"""The load on the processors over the whole trace, with the view marked on it."""

from functools import partial

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.overview import processor_load
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.layers import Layer
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.widgets.theme import blend

_IN_VIEW, _OUTSIDE = range(2)


def draw_overview(painter: Painter) -> Layer:
    box, whole, view = painter.areas.overview, painter.timeline.camera.whole, painter.timeline.camera.view
    theme, pad, density = painter.theme, round(3 * painter.scale), painter.density
    lead = view.lead_over(whole)
    start, end = (min(max(time / whole.span, 0), 1) * box.width for time in (lead, lead + view.span))
    start, end = round(min(start, box.width - 3)), round(min(max(end, start + 3), box.width))
    painter.draw.add_rect(
        (box.left + start, box.top + pad - 1), (box.left + end, box.bottom - pad + 1), theme.accent, 2.0
    )
    y = round(box.top + (box.height - imgui.get_text_line_height()) / 2)
    painter.draw.add_text((painter.areas.whole.left + 10 * painter.scale, y), theme.text, "CPU load")

    layer = Layer.within((box.left, box.top + pad, box.right, box.bottom - pad), density)
    texels = painter.reuse.get(("overview", layer.width), partial(_strips, painter, layer.width))
    start, end = round(start * density), round(end * density)
    layer.add_strips(texels, [(_OUTSIDE, 0, start), (_IN_VIEW, start, end), (_OUTSIDE, end, layer.width)])
    return layer


def _strips(painter: Painter, width: int) -> Array:
    theme = painter.theme
    load = processor_load(
        painter.trace, painter.timeline.document.index, painter.timeline.camera.whole.columns(width), theme.palette
    )
    load[:, -1] = theme.surface  # Opaque, so it reads as a band that reaches the top.
    faded = load.copy()
    for colour in set((load & 0xFFFFFF).ravel().tolist()) - {0}:
        faded[load & 0xFFFFFF == colour] ^= colour ^ blend(colour, theme.background, 0.6) & 0xFFFFFF
    return np.array([load, faded])
