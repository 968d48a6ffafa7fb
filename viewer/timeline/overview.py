"""The load on the processors over the whole trace, with the view marked on it."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.overview import processor_load
from glviewer.viewer.gui import imgui
from glviewer.viewer.render.layers import Layer
from glviewer.viewer.theme import blend

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline

_IN_VIEW, _OUTSIDE = range(2)


def draw_overview(timeline: "Timeline", draw: imgui.ImDrawList) -> Layer:
    window, box, whole, view = timeline.window, timeline.areas.overview, timeline.camera.whole, timeline.camera.view
    theme, pad, density = window.theme, round(3 * window.scale), window.surface.density
    lead = view.lead_over(whole)
    start, end = (min(max(time / whole.span, 0), 1) * box.width for time in (lead, lead + view.span))
    start, end = round(min(start, box.width - 3)), round(min(max(end, start + 3), box.width))
    draw.add_rect((box.left + start, box.top + pad - 1), (box.left + end, box.bottom - pad + 1), theme.accent, 2.0)
    y = round(box.top + (box.height - imgui.get_text_line_height()) / 2)
    draw.add_text((timeline.areas.whole.left + 10 * window.scale, y), theme.text, "CPU load")

    layer = Layer.within((box.left, box.top + pad, box.right, box.bottom - pad), density)
    texels = timeline.reuse.get(("overview", layer.width), partial(_strips, timeline, layer.width))
    start, end = round(start * density), round(end * density)
    layer.add_strips(texels, [(_OUTSIDE, 0, start), (_IN_VIEW, start, end), (_OUTSIDE, end, layer.width)])
    return layer


def _strips(timeline: "Timeline", width: int) -> Array:
    window, theme = timeline.window, timeline.window.theme
    load = processor_load(timeline.trace, window.document.index, timeline.camera.whole.columns(width), theme.palette)
    load[:, -1] = theme.surface  # Opaque, so it reads as a band that reaches the top.
    faded = load.copy()
    for colour in set((load & 0xFFFFFF).ravel().tolist()) - {0}:
        faded[load & 0xFFFFFF == colour] ^= colour ^ blend(colour, theme.background, 0.6) & 0xFFFFFF
    return np.array([load, faded])
