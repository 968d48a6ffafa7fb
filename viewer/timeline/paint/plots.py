"""The plots: counters, and how many actors and threads are in each state."""

import math

import numpy as np

from glviewer.core.base.text import printable
from glviewer.core.draw.counters import CounterIndex, plot_strip
from glviewer.core.draw.detail import BANDS
from glviewer.core.model.vocabulary import Category
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import RECTANGLE, STRIP, Layer
from glviewer.viewer.timeline.paint.band_strips import add_bands, mark_scale
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.bands import Band
from glviewer.viewer.timeline.state.tips import format_counter
from glviewer.viewer.widgets.text import ellipsized, text_width
from glviewer.viewer.widgets.theme import blend


def _ceiling_of(counters: list[CounterIndex]) -> int:
    """The first counter sets the scale, so that a far-off goal or limit cannot flatten it."""
    highest = max(counter.peak for counter in counters)
    return min(highest, 3 * counters[0].peak) or highest


def draw_plots(painter: Painter) -> Layer:
    areas = painter.areas
    key = "plot titles", areas.whole.left, areas.plots, areas.plot_count
    for text in painter.reuse.get(key, lambda: _titles(painter)):
        painter.draw.add_text(*text)
    return painter.kept(key, lambda: _plots(painter))


def _plots(painter: Painter) -> Layer:
    areas, theme, density = painter.areas, painter.theme, painter.density
    layer, plots = Layer.within(areas.plots, density), list(painter.timeline.plots.values())[: areas.plot_count]
    columns, height = painter.timeline.camera.view.columns(layer.width), round((areas.plot_height - 3) * density)
    hues, thickness = (theme.accent, theme.muted, theme.categories[Category.RUNNABLE]), 300 // (areas.plot_height - 3)
    texels = np.zeros((sum(len(each) for each in plots if isinstance(each, list)), layer.width, BANDS), np.uint32)
    fills: list[object] = []
    runs: list[object] = []
    bands: list[tuple[Band, Box]] = []
    for number, counters in enumerate(plots):
        if isinstance(counters, Band):
            top = areas.plots.top + number * areas.plot_height
            bands.append((counters, areas.plots._replace(top=top + 3, bottom=top + areas.plot_height)))
            continue
        bottom, hue = round((areas.plots.top + (number + 1) * areas.plot_height) * density), hues[number % len(hues)]
        lines, ceiling = (hue, theme.categories[Category.GC], theme.warning, theme.muted), _ceiling_of(counters)
        for order, counter in enumerate(counters):
            fill = 0 if order else blend(theme.background, hue, 0.22)
            extremes = counter.extremes(columns, painter.trace.end)
            first, stop, low, high = plot_strip(extremes, ceiling, thickness, fill, lines[order % 4], texels[len(runs)])
            # A strip costs several times a flat rectangle, so it covers only the heights that the line passes through.
            low, high = math.floor(low * height / 255), math.ceil(high * height / 255)
            left, right = layer.clip[0] + first, layer.clip[0] + stop
            texel = first, len(runs), low * 255 / height, high * 255 / height
            runs.append(((left, bottom - high, right, bottom - low), texel))
            if fill:
                fills.append(((left, bottom - low, right, bottom), fill))
    layer.rectangles.append(np.array(fills, RECTANGLE))
    layer.strips.append((np.array(runs, STRIP), texels))
    ceilings = add_bands(painter, painter.timeline.camera.view, layer, bands, is_lens=False)
    for (_, box), ceiling in zip(bands, ceilings, strict=True):
        if ceiling and box.left - areas.whole.left > 170 * painter.scale:
            y = round(box.bottom - (areas.plot_height + imgui.get_text_line_height()) / 2)
            mark_scale(painter, areas.plots, y, f"up to {ceiling:,}")
    return layer


def _titles(painter: Painter) -> list[tuple[tuple[float, float], int, str]]:
    box, height = painter.areas.plots, painter.areas.plot_height
    margin, texts = 10 * painter.scale, []
    left = painter.areas.whole.left + margin
    for number, (name, counters) in enumerate(list(painter.timeline.plots.items())[: painter.areas.plot_count]):
        y = float(round(box.top + number * height + (height - imgui.get_text_line_height()) / 2))
        title = ellipsized(printable(name), box.left - left)
        texts.append(((left, y), painter.theme.text, title))
        if isinstance(counters, Band):
            continue
        peak = f"peak {format_counter(counters[0].counter, counters[0].peak)}"
        if (x := round(box.left - 6 * painter.scale - text_width(peak))) > left + text_width(title) + margin:
            texts.append(((x, y), painter.theme.muted, peak))
    return texts
