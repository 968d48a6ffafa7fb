"""Paints bands of counts by state, for groups and for the plots."""

import math

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.draw.detail import BANDS, Columns
from glviewer.core.draw.state_counts import Tile, mean_counts, stack_counts
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import STRIP, Layer
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.bands import Band
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.widgets.text import text_width

_ROUND = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)


def _rounded_up(count: float) -> int:
    """So that the scale holds still while the view moves a little."""
    unit = 10 ** math.floor(math.log10(max(count, 1)))
    return math.ceil(unit * next(each for each in _ROUND if each * unit >= count - 1e-3))


def add_bands(painter: Painter, view: View, layer: Layer, bands: list[tuple[Band, Box]], is_lens: bool) -> list[int]:
    """Returns the count at the top of each, or 0 while it is pending."""
    timeline, columns, ceilings = painter.timeline, view.columns(layer.width), []
    texels, runs = np.zeros((len(bands), layer.width, BANDS), np.uint32), []
    for line, (band, box) in enumerate(bands):
        # During a move, tiles are made for where it ends, and only if that holds still.
        wanted, holds_still = (view, True) if is_lens else (timeline.camera.target, timeline.has_same_target)
        tiles = band.tiles(wanted, layer.width, holds_still, is_lens)
        ceilings.append(_stack(painter, band, tiles, columns, box.height, texels[line]) if tiles else 0)
        if len(painted := texels[line, :, 0].nonzero()[0]):
            first, stop, left = int(painted[0]), int(painted[-1]) + 1, layer.clip[0]
            top, bottom = round(box.top * painter.density), round(box.bottom * painter.density)
            runs.append(((left + first, top, left + stop, bottom), (first, line, 0, 255)))
    layer.strips.append((np.array(runs, STRIP), texels))
    return ceilings


def _stack(painter: Painter, band: Band, tiles: list[Tile], columns: Columns, height: float, texels: Array) -> int:
    counts = mean_counts(tiles, columns)
    ceiling = min(_rounded_up(counts.sum(axis=0).max()), len(band))
    thinnest = min(255 / height, 60.0)  # one pixel
    stack_counts(counts, tiles[0].categories, float(ceiling), painter.theme.band_palette, thinnest, texels)
    return ceiling


def mark_scale(painter: Painter, clip: Box, y: float, words: str) -> None:
    """In the gutter, beside the height that it stands for."""
    if clip.top <= y <= clip.bottom - imgui.get_font_size() and painter.settings.labels:
        painter.write((round(clip.left - 6 * painter.scale - text_width(words)), y), painter.theme.muted, words)
