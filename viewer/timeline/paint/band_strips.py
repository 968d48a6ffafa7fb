"""Paints bands of counts by state, for groups and for the plots."""

import numpy as np

from glviewer.core.draw.detail import BANDS
from glviewer.core.draw.state_counts import Grid, paint_band
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import STRIP, Layer
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.bands import Band
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.widgets.text import text_width


def add_bands(painter: Painter, view: View, layer: Layer, bands: list[tuple[Band, Box]], is_lens: bool) -> list[int]:
    """Returns the count at the top of each, or 0 while it is pending."""
    timeline, columns, palette = painter.timeline, view.columns(layer.width), painter.theme.band_palette
    # During a move, tiles are made for where it ends, and only if that holds still.
    wanted, holds_still = (view, True) if is_lens else (timeline.camera.target, timeline.has_same_target)
    grid, left, density = Grid.of_view(wanted.start, wanted.end, columns.width), layer.clip[0], painter.density
    texels, runs, ceilings = np.empty((len(bands), columns.width, BANDS), np.uint32), [], [0] * len(bands)
    for line, (band, box) in enumerate(bands):
        if tiles := band.tiles(grid, holds_still, is_lens):
            one_pixel = min(255 / box.height, 60.0)
            ceilings[line], first, stop = paint_band(tiles, columns, len(band), palette, one_pixel, texels[line])
            if stop:
                edges = left + first, round(box.top * density), left + stop, round(box.bottom * density)
                runs.append((edges, (first, line, 0, 255)))
    layer.strips.append((np.array(runs, STRIP), texels))
    return ceilings


def mark_scale(painter: Painter, clip: Box, y: float, words: str) -> None:
    """In the gutter, beside the height that it stands for."""
    if clip.top <= y <= clip.bottom - imgui.get_font_size() and painter.settings.labels:
        painter.write((round(clip.left - 6 * painter.scale - text_width(words)), y), painter.theme.muted, words)
