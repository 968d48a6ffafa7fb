"""The counter plots, the overview strip, and the bands that lie over all rows."""

from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.model.vocabulary import Category, Role
from glviewer.core.query.detail import STRIP as STRIP_PIECE
from glviewer.core.query.detail import detail
from glviewer.core.query.overview import processor_load
from glviewer.core.query.points import CounterIndex, plot_strip
from glviewer.core.units import format_bytes
from glviewer.viewer.gui import imgui
from glviewer.viewer.render.layers import RECTANGLE, SHAPE, Layer, Shape, instances
from glviewer.viewer.theme import blend, with_opacity
from glviewer.viewer.timeline.scene import new_layer, strip_runs
from glviewer.viewer.ui.widgets import Box, text_width

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline


def format_counter(index: CounterIndex, value: int) -> str:
    return format_bytes(value) if index.counter.unit == "bytes" else f"{value:,}"


def ceiling_of(counters: list[CounterIndex]) -> int:
    """The first counter sets the scale, so that a far-off goal or limit cannot flatten it."""
    return min(max(counter.peak for counter in counters), 3 * counters[0].peak) or max(each.peak for each in counters)


def _whole_strips(layer: Layer, top: Array, bottom: Array, texels: Array) -> None:
    lines = np.arange(len(texels))
    layer.strips.append((strip_runs(layer, lines * 0, top, lines * 0 + texels.shape[1], bottom, lines), texels))


def draw_plots(timeline: "Timeline", draw: imgui.ImDrawList) -> None:
    window, box, height = timeline.window, timeline.areas.plots, timeline.layout.plot_height
    theme, density, margin = window.theme, window.surface.density, 10 * window.scale
    layer = new_layer(box, density)
    columns = timeline.camera.view.columns(max(1, layer.clip[2] - layer.clip[0]))
    hues = theme.accent, theme.muted, theme.categories[Category.RUNNABLE]
    strips, tops = [], []
    for number, (title, counters) in enumerate(list(timeline.plots.items())[: timeline.layout.plot_count]):
        top, ceiling, hue = box.top + number * height, ceiling_of(counters), hues[number % len(hues)]
        for order, counter in enumerate(counters):
            fill = 0 if order else blend(theme.background, hue, 0.22)
            line = (hue, theme.categories[Category.GC], theme.warning, theme.muted)[order % 4]
            extremes = counter.extremes(columns, timeline.trace.end)
            strips.append(plot_strip(extremes, ceiling, 300 // (height - 3), fill & 0xFFFFFF, line & 0xFFFFFF))
            tops.append(top)
        y, left = round(top + (height - imgui.get_text_line_height()) / 2), timeline.areas.whole.left + margin
        draw.add_text((left, y), theme.text, title)
        peak = f"peak {format_counter(counters[0], counters[0].peak)}"
        if (x := round(box.left - margin - text_width(peak))) > left + text_width(title) + margin:
            draw.add_text((x, y), theme.muted, peak)
    if strips:
        _whole_strips(layer, (np.array(tops) + 3) * density, (np.array(tops) + height) * density, np.array(strips))
        window.layers.append(layer)


class Overview:
    """The load on the processors over the whole trace, with the view marked on it."""

    def __init__(self, timeline: "Timeline") -> None:
        self._timeline = timeline
        self._key: object = None
        self._texels = np.zeros(0, np.uint32)

    def draw(self, draw: imgui.ImDrawList) -> None:
        timeline = self._timeline
        window, box, whole, view = timeline.window, timeline.areas.overview, timeline.camera.whole, timeline.camera.view
        theme, pad = window.theme, round(3 * window.scale)
        layer = new_layer(Box(box.left, box.top + pad, box.right, box.bottom - pad), window.surface.density)
        left, top, right, bottom = layer.clip
        if self._key != (right - left, theme):
            self._key, palette = (right - left, theme), np.array(theme.categories, np.uint32) & 0xFFFFFF
            self._texels = processor_load(
                timeline.trace, window.document.index, whole.columns(max(1, right - left)), palette
            )
        layer.rectangles.append(instances(RECTANGLE, left, top, right, bottom, colour=theme.surface))
        _whole_strips(layer, np.array([top]), np.array([bottom]), self._texels[np.newaxis])
        window.layers.append(layer)

        start = box.left + min(max(view.lead_over(whole) / whole.span, 0), 1) * box.width
        end = box.left + min(max((view.lead_over(whole) + view.span) / whole.span, 0), 1) * box.width
        start, end = round(min(start, box.right - 3)), round(min(max(end, start + 3), box.right))
        for outside in ((box.left, start), (end, box.right)):
            draw.add_rect_filled((outside[0], box.top), (outside[1], box.bottom), with_opacity(theme.background, 0.6))
        draw.add_rect((start, box.top + pad - 1), (end, box.bottom - pad + 1), theme.accent, 2.0)
        y = round(box.top + (box.height - imgui.get_text_line_height()) / 2)
        draw.add_text((timeline.areas.whole.left + 10 * window.scale, y), theme.text, "CPU load")


def add_overlays(timeline: "Timeline") -> None:
    """Collections and pauses across all rows, and hatching where the trace cannot be trusted."""
    window, trace, view = timeline.window, timeline.trace, timeline.camera.view
    box, density = timeline.areas.canvas, window.surface.density
    if window.settings.overlays:
        layer = new_layer(box._replace(top=timeline.areas.bands.bottom), density, opacity=0.28)
        left, top, right, bottom = layer.clip
        lanes = [trace.lanes_of(row)[0] for role in (Role.GC, Role.STOP_THE_WORLD) for row in trace.rows_of(role)]
        palette, columns = np.array(window.theme.categories, np.uint32), view.columns(max(1, right - left))
        first, stop = trace.lanes.first[lanes], trace.lanes.stop[lanes]
        pieces, texels = detail(window.document.index, first, stop, columns, palette & 0xFFFFFF)
        texels[..., 0][texels[..., 0] > 0] |= 255 << 24
        runs, wide = pieces[pieces["span"] == STRIP_PIECE], pieces[pieces["span"] != STRIP_PIECE]
        corners = left + wide["left"], top, left + wide["right"], bottom
        layer.rectangles.append(instances(RECTANGLE, *corners, colour=palette[wide["category"]]))
        layer.strips.append((strip_runs(layer, runs["left"], top, runs["right"], bottom, runs["lane"]), texels))
        window.layers.append(layer)
    if damaged := sorted((each.start, each.end) for each in trace.warnings if each.end > each.start):
        layer = new_layer(box, density)
        left, top, right, bottom = layer.clip
        start, end = left + np.clip([[view.fraction_of(time) for time in each] for each in damaged], -1, 2).T * (
            right - left
        )
        end = np.maximum(end, start + 3)
        start[1:] = np.maximum(start[1:], np.maximum.accumulate(end)[:-1])  # Overlaps would hatch twice as dark.
        colour = with_opacity(window.theme.warning, 0.3)
        layer.shapes.append(
            instances(SHAPE, start, top, np.maximum(start, end), bottom, colour=colour, shape=Shape.HATCH)
        )
        window.layers.append(layer)
