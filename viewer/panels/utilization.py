"""A heatmap of how busy each processor is over time."""

from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import format_time
from glviewer.core.model.vocabulary import Category, Role
from glviewer.viewer.extensions import Panel
from glviewer.viewer.gui import imgui, implot
from glviewer.viewer.jobs import Background
from glviewer.viewer.theme import blend
from glviewer.viewer.timeline.axis import tick_label, tick_step
from glviewer.viewer.ui import plots, tooltips
from glviewer.viewer.ui.captions import duration, pending, scope_words
from glviewer.viewer.ui.controls import segments
from glviewer.viewer.ui.layout import flow, item_box
from glviewer.viewer.ui.widgets import text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.utilization.processors import Utilization
    from glviewer.viewer.window import Window

MEASURES = {"busy": "All work", "program": "Program", "collector": "GC"}
_CELL_WIDTH, _MOST_CELLS = 6, 8000
_BINS_STEP = 20  # so that resizing the panel seldom starts a new job


class UtilizationPanel(Panel):
    name, title = "utilization", "Processor utilization"

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.measure = "busy"
        self.found: Background[Utilization] = Background(window.app.jobs, "Finding the utilization")

    def draw(self) -> None:
        window = self.window
        trace, scope, width = window.trace, window.timeline.scope, imgui.get_content_region_avail().x
        bins = min(int(width / _CELL_WIDTH / window.scale), _MOST_CELLS // max(len(trace.rows_of(Role.PROCESSOR)), 1))
        bins = max(bins // _BINS_STEP, 1) * _BINS_STEP

        def work(_: Progress) -> "Utilization":
            from glviewer.core.analysis.utilization.processors import utilization

            return utilization(trace, scope, bins)

        if clicked := segments(window, MEASURES, self.measure):
            window.attempt(f"utilization {clicked}")
        found = self.found.get((scope, bins), work) or self.found.latest
        if found is None:
            pending(window, self.found)
        elif not found.program.size:
            text("There is no processor in this part of the trace.", window.theme.muted)
        else:
            time: Array = getattr(found, self.measure)
            used = time.sum() / (found.edges[-1] - found.edges[0])
            summary = f"{used:.2f} of {len(found.rows)} in use on average, over {scope_words(window)}"
            flow(text_width(summary), 12 * window.scale)
            imgui.align_text_to_frame_padding()
            text(summary, window.theme.muted)
            self._draw_key()
            self._draw_heatmap(found, found.share(time), width)

    def _colours(self) -> tuple[int, int]:
        theme = self.window.theme
        return theme.background, theme.categories[Category.GC if self.measure == "collector" else Category.RUNNING]

    def _draw_key(self) -> None:
        window, (idle, full), width = self.window, self._colours(), 90 * self.window.scale
        flow(width + text_width("0%  100%") + 16 * window.scale, 24 * window.scale)
        imgui.align_text_to_frame_padding()
        text("0%", window.theme.muted)
        imgui.same_line()
        imgui.dummy((width, imgui.get_frame_height()))
        box, inset, draw = item_box(), 6 * window.scale, imgui.get_window_draw_list()
        corners = (box.left, box.top + inset), (box.right, box.bottom - inset)
        draw.add_rect_filled_multi_color(*corners, idle, full, full, idle)
        draw.add_rect(*corners, window.theme.line)
        imgui.same_line()
        text("100%", window.theme.muted)

    def _colormap(self) -> int:
        idle, full = self._colours()
        name = f"{idle:x} to {full:x}"
        if implot.get_colormap_index(name) < 0:
            keys = np.array([tuple(plots.rgba(blend(idle, full, share))) for share in (0, 1)], np.float32)
            implot.add_colormap(name, keys, False)
        return implot.get_colormap_index(name)

    def _draw_heatmap(self, found: "Utilization", shares: Array, width: float) -> None:
        window, count, height = self.window, len(found.rows), imgui.get_content_region_avail().y
        start, end = int(found.edges[0]), int(found.edges[-1])
        with plots.plot(window, "heatmap") as shown:
            if not shown:
                return
            for axis, limit in ((plots.X, end - start), (plots.Y, count)):
                implot.setup_axis(axis, None, plots.QUIET_AXIS | implot.AxisFlags_.no_grid_lines)
                implot.setup_axis_limits(axis, 0, limit, plots.ALWAYS)
            step = tick_step((end - start) * 130 * window.scale / max(width, 1))
            times = range(start + -start % step, end - step // 3, step)
            labels = [tick_label(time, step, False) for time in times]
            plots.set_ticks(plots.X, [time - start for time in times], labels)
            named = range(0, count, int(count * 16 * window.scale / max(height, 1)) + 1)
            names = [window.trace.row_name(found.rows[number]) for number in named]
            plots.set_ticks(plots.Y, [count - number - 0.5 for number in named], names)
            implot.push_colormap(self._colormap())
            implot.plot_heatmap("##cells", shares, 0, 1, "", implot.Point(0, 0), implot.Point(end - start, count))
            implot.pop_colormap()
            view = window.timeline.camera.view
            if view.start > start or view.end < end:
                self._outline(max(view.start, start) - start, min(view.end, end) - start, 0, count, window.theme.accent)
            if implot.is_plot_hovered():
                self._hover(found)

    def _outline(self, left: int, right: int, bottom: int, top: int, colour: int) -> None:
        if left <= right:
            low, high = implot.plot_to_pixels(left, top), implot.plot_to_pixels(right, bottom)
            implot.get_plot_draw_list().add_rect(low, (max(high.x, low.x + 2), high.y), colour)

    def _hover(self, found: "Utilization") -> None:
        window, pointer, count, edges = self.window, implot.get_plot_mouse_pos(), len(found.rows), found.edges
        number = min(max(int(count - pointer.y), 0), count - 1)
        at = int(np.clip(np.searchsorted(edges, edges[0] + pointer.x, "right") - 1, 0, len(edges) - 2))
        start, end, row = int(edges[at]), int(edges[at + 1]), found.rows[number]
        self._outline(start - edges[0], end - edges[0], count - number - 1, count - number, window.theme.text)
        lines = [(title, f"{getattr(found, key)[number, at] / (end - start):.0%}") for key, title in MEASURES.items()]
        title = f"{window.trace.row_name(row)}, {duration(window, end - start)} from {format_time(start, end - start)}"
        tooltips.show_figures(window, title, lines, "Click to zoom the timeline here")
        if imgui.is_mouse_clicked(0):
            window.timeline.show_row(row, extent=(start, end))
