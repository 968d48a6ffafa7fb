"""The minimum mutator utilization curve, and its worst windows."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glviewer.core.analysis.availability import offered_costs
from glviewer.core.analysis.options import COSTS, PERCENTILES, Options
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import format_time
from glviewer.core.model.vocabulary import Category
from glviewer.viewer.platform.gui import imgui, implot
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.toolkit import links
from glviewer.viewer.toolkit.captions import pending, scope_words, unfiltered_note
from glviewer.viewer.toolkit.context import Context, Extension, Panel
from glviewer.viewer.widgets import plots, tooltips
from glviewer.viewer.widgets.controls import option, option_width
from glviewer.viewer.widgets.layout import folded, two_panes
from glviewer.viewer.widgets.table_cells import Link
from glviewer.viewer.widgets.text import heading, text, text_width
from glviewer.viewer.widgets.theme import with_opacity

if TYPE_CHECKING:
    from glviewer.core.analysis.utilization.mutator import Curve
    from glviewer.core.analysis.utilization.mutator import Window as WorstWindow
    from glviewer.core.analysis.utilization.windows import Steps

_LIST_WIDTH = 230
_OTHER_OPTIONS = {
    "per-processor": ("Per processor", "Judge each processor alone, as the goroutine or thread on it would."),
    "percentiles": ("Percentiles", "Also show what 99.9%, 99% and 95% of the windows reach."),
    "like-go": (
        "As go tool trace",
        "go tool trace goes on counting a background worker after it has stopped, so its curve is too low. "
        "Repeat that, to compare the two.",
    ),
}


class Found(NamedTuple):
    series: "list[Steps]"
    curve: "Curve"


def _telling_length(curve: "Curve") -> int:
    """The power of ten below where the curve first reaches a quarter."""
    rise = np.searchsorted(np.maximum.accumulate(curve.minimum), 0.25)
    return int(10 ** int(np.log10(curve.window[min(int(rise), len(curve.window) - 1)])))


class MmuPanel(Panel):
    of_the_trace = ("marked",)
    name, title = "mmu", "Mutator utilization"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.options, self.percentiles = Options(), False
        self.chosen_window: int | None = None
        self.marked: WorstWindow | None = None
        self.found: Background[Found] = context.background("Finding the mutator utilization")
        self.worst: Background[list[WorstWindow]] = context.background()
        costs = offered_costs(context.trace)
        self.offered = {cost: (COSTS[cost], "Count this as the collector's time.") for cost in costs} | _OTHER_OPTIONS
        if "background" not in costs:
            del self.offered["like-go"]

    def switches(self) -> dict[str, bool]:
        costs = {cost: cost in self.options.costs for cost in COSTS}
        others = self.options.per_processor, self.percentiles, self.options.like_go
        return costs | dict(zip(_OTHER_OPTIONS, others, strict=True))

    def set_switch(self, name: str, on: bool) -> None:
        chosen = self.switches() | {name: on}
        costs = frozenset(cost for cost in COSTS if chosen[cost])
        self.options = replace(
            self.options, costs=costs, per_processor=chosen["per-processor"], like_go=chosen["like-go"]
        )
        self.percentiles, self.marked = chosen["percentiles"], None

    def draw(self) -> None:
        context, options, percentiles = self.context, self.options, self.percentiles
        trace, scope = context.trace, context.timeline.scope
        folded("Options", sum(option_width(title) for title, _ in self.offered.values()), self._draw_options)
        unfiltered_note(context)

        def work(progress: Progress) -> Found:
            from glviewer.core.analysis.utilization import mutator

            series = mutator.utilization(trace, scope, options)
            windows = mutator.default_windows(series)
            return Found(series, mutator.curve(series, windows, percentiles=percentiles, progress=progress))

        found = self.found.get((scope.start, scope.end, options, percentiles), work) or self.found.latest
        if found is None:
            pending(context, self.found)
        elif not found.series:
            text("There is no processor in this part of the trace.", context.theme.muted)
        else:
            length = self.chosen_window or _telling_length(found.curve)
            share = max(1 - _LIST_WIDTH * context.scale / max(imgui.get_content_region_avail().x, 1), 0.6)
            two_panes(share, lambda: self._draw_curve(found.curve, length), lambda: self._draw_worst(found, length))

    def _draw_options(self, listed: bool) -> None:
        checked = self.switches()
        for number, (name, (title, explanation)) in enumerate(self.offered.items()):
            if option(title, checked[name], explanation, number > 0 and not listed):
                self.context.attempt(f"mmu option {name}")

    def _draw_curve(self, curve: "Curve", length: int) -> None:
        context, theme, windows = self.context, self.context.theme, curve.window.astype(np.float64)
        lines, width = {"minimum": curve.minimum}, imgui.get_content_region_avail().x
        if curve.percentiles is not None:
            lines |= {f"{share:g}% reach": line for share, line in zip(PERCENTILES, curve.percentiles, strict=True)}
        with plots.plot(context.style, "curve", legend=len(lines) > 1) as shown:
            if not shown:
                return
            meaning = "The lowest share left to the program in any window of this length"
            titles = f"{meaning}, over {scope_words(context, filtered=False)}", meaning, "Window length"
            title = next((each for each in titles if text_width(each) < width - 40 * context.scale), None)
            plots.duration_axis(context.style, windows[0], max(windows[-1], windows[0] * 2), width, title)
            implot.setup_axis(plots.Y, None, plots.QUIET_AXIS)
            implot.setup_axis_limits(plots.Y, -0.03, 1.06, plots.ALWAYS)
            plots.set_ticks(plots.Y, [0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"])
            implot.setup_legend(implot.Location_.south_east, implot.LegendFlags_.no_menus)
            shade = implot.Spec(fill_color=plots.rgba(theme.accent), fill_alpha=0.14)
            implot.plot_shaded("##area", windows, curve.minimum, np.zeros_like(windows), shade)
            colours = theme.accent, theme.categories[Category.RUNNING], theme.categories[Category.GC], theme.warning
            for (name, line), colour in reversed(list(zip(lines.items(), colours, strict=False))):
                spec = implot.Spec(line_color=plots.rgba(colour), line_weight=2 * context.scale)
                implot.plot_line(name, windows, np.ascontiguousarray(line), spec)
            implot.plot_inf_lines("##chosen", np.array([float(length)]), implot.Spec(line_color=plots.rgba(theme.text)))
            if implot.is_plot_hovered():
                at = int(np.abs(np.log(windows / max(implot.get_plot_mouse_pos().x, 1))).argmin())
                centre = implot.plot_to_pixels(windows[at], curve.minimum[at])
                implot.get_plot_draw_list().add_circle_filled(centre, 4 * context.scale, theme.accent)
                figures = [(name, f"{line[at]:.1%}") for name, line in lines.items()]
                tooltips.show_figures(
                    context.style,
                    f"Windows of {context.style.duration(windows[at])}",
                    figures,
                    "Click to list the worst",
                )
                if imgui.is_mouse_clicked(0):
                    context.attempt(f"mmu window {curve.window[at]}")

    def _draw_worst(self, found: Found, length: int) -> None:
        def work(_: Progress) -> "list[WorstWindow]":
            from glviewer.core.analysis.utilization.mutator import worst_windows

            return worst_windows(found.series, length)

        context = self.context
        heading(context.style, f"Worst windows of {context.style.duration(length)}")
        worst = self.worst.get((found.curve, length), work)
        if worst is None:
            pending(context, self.worst)
        elif not worst:
            text("The collector takes no time here.", context.theme.muted, wrap=True)
        for number, each in enumerate(worst or (), 1):
            if imgui.selectable(f"{each.utilization:.1%}##{number}", each == self.marked)[0]:
                context.attempt(f"mmu worst {number}")
            if imgui.is_item_hovered() and imgui.is_mouse_released(1):
                context.popups.open_menu(partial(self._draw_menu, each.start))
            imgui.same_line(64 * context.scale)
            text(f"at {format_time(each.start, max(length // 100, 1))}", context.theme.accent)

    def _draw_menu(self, time: int) -> None:
        links.menu_entries(self.context, Link(None, time))
        imgui.separator()
        links.copy_entries(self.context, format_time(time), time)


class MarkedWindow(Extension):
    def overlay(self, painter: Painter, viewport: Viewport) -> None:
        panels, accent = self.context.panels, self.context.theme.accent
        if MmuPanel.name in panels.shown and (marked := panels.get(MmuPanel).marked):
            box = viewport.box
            left, right = (min(max(viewport.x_of(time), box.left - 2), box.right + 2) for time in marked[:2])
            painter.draw.add_rect_filled((left, box.top), (right, box.bottom), with_opacity(accent, 0.1))
            for x in (left, right):
                painter.draw.add_line((x, box.top), (x, box.bottom), accent)
