"""A heatmap of how busy each processor is over time."""

from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import format_time
from glviewer.core.model.vocabulary import Category, Role
from glviewer.viewer.platform.gui import imgui, implot
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.captions import pending, scope_words
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.widgets import plots, tooltips
from glviewer.viewer.widgets.controls import segments
from glviewer.viewer.widgets.layout import flow, item_box
from glviewer.viewer.widgets.plots import tick_label, tick_step
from glviewer.viewer.widgets.text import text, text_width
from glviewer.viewer.widgets.theme import blend

if TYPE_CHECKING:
    from glviewer.core.analysis.utilization.processors import Utilization

MEASURES = {"busy": "All work", "program": "Program", "collector": "GC"}
_CELL_WIDTH = 6
_MOST_CELLS = 8000
_BINS_STEP = 20  # so that resizing the panel seldom starts a new job


class UtilizationPanel(Panel):
    name, title = "utilization", "Processor utilization"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.measure = "busy"
        self.found: Background[Utilization] = context.background("Finding the utilization")

    def draw(self) -> None:
        context = self.context
        trace, scope, width = context.trace, context.timeline.scope, imgui.get_content_region_avail().x
        bins = min(int(width / _CELL_WIDTH / context.scale), _MOST_CELLS // max(len(trace.rows_of(Role.PROCESSOR)), 1))
        bins = max(bins // _BINS_STEP, 1) * _BINS_STEP

        def work(_: Progress) -> "Utilization":
            from glviewer.core.analysis.utilization.processors import utilization

            return utilization(trace, scope, bins)

        if clicked := segments(context.style, MEASURES, self.measure):
            context.attempt(f"utilization {clicked}")
        found = self.found.get((scope, bins), work) or self.found.latest
        if found is None:
            pending(context, self.found)
        elif not found.program.size:
            text("There is no processor in this part of the trace.", context.theme.muted)
        else:
            time: Array = getattr(found, self.measure)
            used = time.sum() / (found.edges[-1] - found.edges[0])
            summary = f"{used:.2f} of {round(found.existing, 1):g} in use on average, over {scope_words(context)}"
            flow(text_width(summary), 12 * context.scale)
            imgui.align_text_to_frame_padding()
            text(summary, context.theme.muted)
            self._draw_key()
            self._draw_heatmap(found, found.share(time), width)

    def _colours(self) -> tuple[int, int]:
        theme = self.context.theme
        return theme.background, theme.categories[Category.GC if self.measure == "collector" else Category.RUNNING]

    def _draw_key(self) -> None:
        context, (idle, full), width = self.context, self._colours(), 90 * self.context.scale
        flow(width + text_width("0%  100%") + 16 * context.scale, 24 * context.scale)
        imgui.align_text_to_frame_padding()
        text("0%", context.theme.muted)
        imgui.same_line()
        imgui.dummy((width, imgui.get_frame_height()))
        box, inset, draw = item_box(), 6 * context.scale, imgui.get_window_draw_list()
        corners = (box.left, box.top + inset), (box.right, box.bottom - inset)
        draw.add_rect_filled_multi_color(*corners, idle, full, full, idle)
        draw.add_rect(*corners, context.theme.line)
        imgui.same_line()
        text("100%", context.theme.muted)

    def _colormap(self) -> int:
        idle, full = self._colours()
        name = f"{idle:x} to {full:x}"
        if implot.get_colormap_index(name) < 0:
            keys = np.array([tuple(plots.rgba(blend(idle, full, share))) for share in (0, 1)], np.float32)
            implot.add_colormap(name, keys, False)
        return implot.get_colormap_index(name)

    def _draw_heatmap(self, found: "Utilization", shares: Array, width: float) -> None:
        context, count, height = self.context, len(found.rows), imgui.get_content_region_avail().y
        start, end = int(found.edges[0]), int(found.edges[-1])
        with plots.plot(context.style, "heatmap") as shown:
            if not shown:
                return
            for axis, limit in ((plots.X, end - start), (plots.Y, count)):
                implot.setup_axis(axis, None, plots.QUIET_AXIS | implot.AxisFlags_.no_grid_lines)
                implot.setup_axis_limits(axis, 0, limit, plots.ALWAYS)
            step = tick_step((end - start) * 130 * context.scale / max(width, 1))
            times = range(start + -start % step, end - step // 3, step)
            labels = [tick_label(time, step, False) for time in times]
            plots.set_ticks(plots.X, [time - start for time in times], labels)
            named = range(0, count, int(count * 16 * context.scale / max(height, 1)) + 1)
            names = [context.trace.row_name(found.rows[number]) for number in named]
            plots.set_ticks(plots.Y, [count - number - 0.5 for number in named], names)
            implot.push_colormap(self._colormap())
            implot.plot_heatmap("##cells", shares, 0, 1, "", implot.Point(0, 0), implot.Point(end - start, count))
            implot.pop_colormap()
            view = context.timeline.camera.view
            if view.start > start or view.end < end:
                self._outline(
                    max(view.start, start) - start, min(view.end, end) - start, 0, count, context.theme.accent
                )
            if implot.is_plot_hovered():
                self._hover(found)

    def _outline(self, left: int, right: int, bottom: int, top: int, colour: int) -> None:
        if left <= right:
            low, high = implot.plot_to_pixels(left, top), implot.plot_to_pixels(right, bottom)
            implot.get_plot_draw_list().add_rect(low, (max(high.x, low.x + 2), high.y), colour)

    def _hover(self, found: "Utilization") -> None:
        context, pointer, count, edges = self.context, implot.get_plot_mouse_pos(), len(found.rows), found.edges
        number = min(max(int(count - pointer.y), 0), count - 1)
        at = int(np.clip(np.searchsorted(edges, edges[0] + pointer.x, "right") - 1, 0, len(edges) - 2))
        start, end, row = int(edges[at]), int(edges[at + 1]), found.rows[number]
        length = end - start
        self._outline(start - edges[0], end - edges[0], count - number - 1, count - number, context.theme.text)
        lines = [(title, f"{getattr(found, key)[number, at] / length:.0%}") for key, title in MEASURES.items()]
        title = f"{context.trace.row_name(row)}, {context.style.duration(length)} from {format_time(start, length)}"
        tooltips.show_figures(context.style, title, lines, "Click to zoom the timeline here")
        if imgui.is_mouse_clicked(0):
            context.timeline.show_row(row, extent=(start, end))
