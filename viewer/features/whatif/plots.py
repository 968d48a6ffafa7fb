"""The panel's two plots: the result against the amount of a change, and the latencies before and after."""

from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.analysis.replay.words import figure_words
from glviewer.viewer.platform.gui import imgui, implot
from glviewer.viewer.widgets import plots, tooltips
from glviewer.viewer.widgets.histogram import count_axis, drawn_edges
from glviewer.viewer.widgets.style import Style
from glviewer.viewer.widgets.theme import with_opacity

if TYPE_CHECKING:
    from glviewer.viewer.features.whatif.working import Curve, Point

_TICKS = 4  # on an axis of figures
_LABEL_ROOM = 34  # pixels


def draw_curve(
    style: Style, curve: "Curve", metric: str, chosen: tuple[float, float] | None, unit: str
) -> float | None:
    """Marks the recorded amount, and the `chosen` one with its figure. Returns an amount that was clicked."""
    theme, scale, amounts = style.theme, style.scale, curve.amounts
    values, width = [getattr(each, metric) for each in curve.figures], imgui.get_content_region_avail().x
    with plots.plot(style, "curve") as shown:
        if not shown:
            return None
        top = 1.12 * max(*values, chosen[1] if chosen else 0, 1)
        implot.setup_axis(plots.X, None, plots.QUIET_AXIS)
        implot.setup_axis_scale(plots.X, implot.Scale_.log10)
        implot.setup_axis_limits(plots.X, amounts[0] / 1.1, amounts[-1] * 1.1, plots.ALWAYS)
        ticks = _spaced(amounts, (amounts[-1] / amounts[0]) ** (_LABEL_ROOM * scale / max(width - 60 * scale, 1)))
        plots.set_ticks(plots.X, ticks, [f"{tick:g}{unit}" for tick in ticks])
        implot.setup_axis(plots.Y, None, plots.QUIET_AXIS)
        implot.setup_axis_limits(plots.Y, 0, top, plots.ALWAYS)
        levels = range(0, int(top) + 1, plots.tick_step(top / _TICKS))
        plots.set_ticks(
            plots.Y,
            levels,
            [f"{each:,}" if metric == "per_second" or not each else plots.round_duration(each) for each in levels],
        )
        implot.setup_finish()

        draw, points = (
            implot.get_plot_draw_list(),
            [implot.plot_to_pixels(*each) for each in zip(amounts, values, strict=True)],
        )
        x, ceiling = round(implot.plot_to_pixels(curve.recorded, 0).x), implot.get_plot_pos().y
        draw.add_line((x, ceiling), (x, implot.plot_to_pixels(1, 0).y), theme.muted)
        draw.add_text(
            (x + 4 * scale, implot.plot_to_pixels(1, 0).y - imgui.get_font_size() - 3 * scale), theme.muted, "recorded"
        )
        draw.add_polyline([*points], theme.accent, thickness=2 * scale, flags=0)
        for point in points:
            draw.add_circle_filled(point, 2.5 * scale, theme.accent)
        if chosen:
            draw.add_circle_filled(implot.plot_to_pixels(*chosen), 5 * scale, theme.warning)
        if not implot.is_plot_hovered():
            return None
        nearest = int(np.argmin([abs(point.x - imgui.get_mouse_pos().x) for point in points]))
        draw.add_circle(points[nearest], 6 * scale, theme.text)
        tooltips.show_figures(
            style,
            f"{amounts[nearest]:g}{unit}",
            [("Predicted", figure_words(metric, values[nearest]))],
            "Click to choose it",
        )
        return amounts[nearest] if imgui.is_mouse_down(0) else None


def _spaced(amounts: list[float], least_ratio: float) -> list[float]:
    kept = amounts[:1]
    for amount in amounts:
        if amount >= least_ratio * kept[-1] and float(amount).is_integer():
            kept.append(amount)
    return kept


def draw_histograms(style: Style, point: "Point") -> None:
    """The recorded latencies as grey bars, and the predicted ones as an outline over them."""
    theme, edges, room = style.theme, drawn_edges(point.edges), imgui.get_content_region_avail()
    with plots.plot(style, "latencies") as shown:
        if not shown:
            return
        plots.duration_axis(style, edges[0] / 1.05, edges[-1] * 1.05, room.x)
        implot.setup_axis(plots.Y, None, plots.QUIET_AXIS)
        heights = count_axis([*point.recorded.tolist(), *point.predicted.tolist()], _TICKS)
        implot.setup_finish()
        draw, floor = implot.get_plot_draw_list(), implot.plot_to_pixels(1, 0).y
        xs = [round(implot.plot_to_pixels(edge, 0).x) for edge in edges]
        tops = np.reshape([round(implot.plot_to_pixels(1, height).y) for height in heights], (2, -1)).tolist()
        for left, right, recorded, predicted in zip(xs, xs[1:], *tops, strict=False):
            draw.add_rect_filled((left, recorded), (right - 1, floor), with_opacity(theme.muted, 0.5))
            draw.add_rect_filled((left, predicted), (right, floor), with_opacity(theme.accent, 0.35))
        outline = [imgui.ImVec2(x, top) for at, top in enumerate(tops[1]) for x in xs[at : at + 2]]
        draw.add_polyline(
            [imgui.ImVec2(xs[0], floor), *outline, imgui.ImVec2(xs[-1], floor)],
            theme.accent,
            thickness=1.5 * style.scale,
            flags=0,
        )
