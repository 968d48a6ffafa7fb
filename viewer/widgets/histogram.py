"""A histogram of durations, in which a click or a drag chooses bins."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.units import counted
from glviewer.viewer.platform.gui import imgui, implot
from glviewer.viewer.render.box import Box
from glviewer.viewer.widgets import plots, tooltips
from glviewer.viewer.widgets.plots import tick_step
from glviewer.viewer.widgets.style import Style
from glviewer.viewer.widgets.text import text_width
from glviewer.viewer.widgets.theme import blend, with_opacity

if TYPE_CHECKING:
    from glviewer.core.analysis.latency.groups import Histogram

_NEAR_ZERO = 0.7  # nanoseconds: where the logarithmic axis shows a duration of 0
_LOWEST_BAR = 3  # pixels, so that a lone outlier shows beside thousands
_TICK_SPACING = 28  # pixels
_HEADROOM = 1.2  # times the tallest bar, for the names of the marks
_HEIGHT_OF_ONE = 0.4  # in decades


def count_axis(counts: list[int], most_ticks: float) -> list[float]:
    """Logarithmic, as the tail is what matters and has the fewest. Returns the heights of the bars."""

    def height_of(count: int) -> float:
        return math.log10(count) + _HEIGHT_OF_ONE if count else 0.0

    tallest = height_of(max(counts))
    implot.setup_axis_limits(plots.Y, 0, tallest * _HEADROOM, plots.ALWAYS)
    powers = range(0, len(str(max(counts))), max(math.ceil(tallest / most_ticks), 1))
    digits = (1, 2, 5) if most_ticks >= 3.3 * tallest else (1, 3) if most_ticks >= 2 * tallest else (1,)
    ticks = [digit * 10**power for power in powers for digit in digits]
    plots.set_ticks(plots.Y, list(map(height_of, ticks)), [f"{tick:,}" for tick in ticks])
    return list(map(height_of, counts))


def drawn_edges(edges: Array) -> Array:
    """For a logarithmic axis. The first bin may reach far down, so it is drawn no wider than the next."""
    edges = np.maximum(edges, _NEAR_ZERO)
    edges[0] = max(edges[0], edges[1] / 10 if len(edges) < 3 else edges[1] ** 2 / edges[2])
    return edges


def _time_axis(times: list[float], most_ticks: float) -> list[float]:
    tallest = max(int(max(times)), 1)
    implot.setup_axis_limits(plots.Y, 0, tallest * _HEADROOM, plots.ALWAYS)
    ticks = range(0, tallest + 1, tick_step(tallest * _HEADROOM / most_ticks))
    plots.set_ticks(plots.Y, ticks, [plots.round_duration(tick) if tick else "0" for tick in ticks])
    return times


class HistogramView:
    def __init__(self, style: Style) -> None:
        self.style = style
        self.bars: list[Box] = []  # of the latest frame
        self.selected_x = 0
        self._pressed: int | None = None

    def draw(
        self,
        histogram: "Histogram",
        chosen: tuple[int, int] | None,
        marks: Mapping[str, int],
        noun: str,
        *,
        times: Array | None = None,
        selected: int | None = None,
    ) -> tuple[int, int] | None:
        """Fills the room left. Returns the chosen range of durations, which the user may have changed.

        Bars show counts, or else the total `times` of the bins. `selected` is the duration of the selected thing.
        """
        style, theme, counts = self.style, self.style.theme, histogram.counts.tolist()
        edges, room = drawn_edges(histogram.edges), imgui.get_content_region_avail()
        with plots.plot(style, "histogram") as shown:
            if not shown:
                return chosen
            plots.duration_axis(style, edges[0] / 1.05, edges[-1] * 1.05, room.x)
            implot.setup_axis(plots.Y, None, plots.QUIET_AXIS)
            most_ticks = max(room.y / (_TICK_SPACING * style.scale), 1)
            heights = count_axis(counts, most_ticks) if times is None else _time_axis(times.tolist(), most_ticks)
            implot.setup_finish()
            xs, floor = [round(implot.plot_to_pixels(edge, 0).x) for edge in edges], implot.plot_to_pixels(1, 0).y
            tops = [min(implot.plot_to_pixels(1, height).y, floor - _LOWEST_BAR * style.scale) for height in heights]
            self.bars = [Box(xs[at], top, max(xs[at + 1] - 1, xs[at] + 1), floor) for at, top in enumerate(tops)]
            under = int(np.clip(np.searchsorted(xs, imgui.get_mouse_pos().x, "right") - 1, 0, len(counts) - 1))
            hovered = implot.is_plot_hovered()
            chosen, lit = self._read_mouse(histogram, under, hovered, chosen)
            draw, ceiling = implot.get_plot_draw_list(), implot.get_plot_pos().y
            if hovered:
                draw.add_rect_filled((xs[under], ceiling), (xs[under + 1], floor), with_opacity(theme.text, 0.08))
            for at, bar in enumerate(self.bars):
                inside = lit is None or (histogram.edges[at] < lit[1] and histogram.edges[at + 1] > lit[0])
                if counts[at]:
                    fade = 0.1 if inside else 0.68
                    draw.add_rect_filled(bar[:2], bar[2:], blend(theme.accent, theme.background, fade))
            self._draw_marks(marks, ceiling, floor)
            if selected is not None:
                self._draw_selected(min(max(selected, edges[0]), edges[-1]), ceiling, floor)
            if hovered:
                span = " to ".join(style.duration(edge) for edge in histogram.edges[under : under + 2])
                lines = [("Count", counted(counts[under], noun)), ("Share", f"{counts[under] / sum(counts):.1%}")]
                if times is not None:
                    lines[1] = "Time", f"{style.duration(times[under])}, {times[under] / max(times.sum(), 1):.1%}"
                tooltips.show_figures(style, span, lines, "Click to list them")
        return chosen

    def _read_mouse(
        self, histogram: "Histogram", under: int, hovered: bool, chosen: tuple[int, int] | None
    ) -> tuple[tuple[int, int] | None, tuple[int, int] | None]:
        """The chosen range, and the one to light up, which follows a drag."""
        if hovered and imgui.is_mouse_clicked(0):
            self._pressed = under
        if self._pressed is None or self._pressed >= len(histogram.counts):
            return chosen, chosen
        dragged = int(histogram.edges[min(self._pressed, under)]), int(histogram.edges[max(self._pressed, under) + 1])
        if imgui.is_mouse_down(0):
            return chosen, dragged
        self._pressed = None
        return (None, None) if dragged == chosen else (dragged, dragged)

    def _draw_selected(self, duration: float, top: float, bottom: float) -> None:
        draw, colour, scale = implot.get_plot_draw_list(), self.style.theme.warning, self.style.scale
        x = self.selected_x = round(implot.plot_to_pixels(duration, 0).x)
        top, size = top + imgui.get_text_line_height() + 4 * scale, 5 * scale
        draw.add_rect_filled((x - scale, top), (x + scale, bottom), colour)
        draw.add_triangle_filled((x - size, top), (x + size, top), (x, top + 1.6 * size), colour)

    def _draw_marks(self, marks: Mapping[str, int], top: float, bottom: float) -> None:
        draw, muted, free_from = implot.get_plot_draw_list(), self.style.theme.muted, 0.0
        last = implot.get_plot_pos().x + implot.get_plot_size().x
        for name, value in marks.items():
            x = round(implot.plot_to_pixels(max(value, _NEAR_ZERO), 0).x)
            below_label = imgui.get_text_line_height() + 4 if x < free_from else 0
            draw.add_line((x, top + below_label), (x, bottom), muted)
            left = x + 4 if x + 4 + text_width(name) < last else x - 4 - text_width(name)
            if left >= free_from:
                draw.add_text((left, top + 2), muted, name)
                free_from = left + text_width(name) + 4 * self.style.scale
