"""The order in which the parts of the timeline are drawn."""

from typing import TYPE_CHECKING

from glviewer.viewer.gui import imgui
from glviewer.viewer.theme import FONT_SIZE
from glviewer.viewer.timeline.arrows import Wakeups, draw_arrow, outline
from glviewer.viewer.timeline.axis import draw_axis, draw_range
from glviewer.viewer.timeline.gutter import draw_gutter, fill_headers
from glviewer.viewer.timeline.layout import Sheet
from glviewer.viewer.timeline.overlays import overlays_of
from glviewer.viewer.timeline.overview import draw_overview
from glviewer.viewer.timeline.plots import draw_plots
from glviewer.viewer.timeline.scene import Scene
from glviewer.viewer.timeline.scrollbar import draw_scrollbar
from glviewer.viewer.timeline.tags import draw_tags
from glviewer.viewer.timeline.tip_box import draw_tip
from glviewer.viewer.timeline.tooltip import Tip, describe, describe_plot, describe_row

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline


class Painter:
    def __init__(self, timeline: "Timeline") -> None:
        self._timeline = timeline
        self._hover_wakeups, self._selection_wakeups = Wakeups(timeline), Wakeups(timeline)

    def paint(self, whole: Sheet) -> None:
        timeline, window, draw = self._timeline, self._timeline.window, whole.draw
        strips = (timeline.areas.overview, draw_overview), (timeline.areas.plots, draw_plots)
        window.underlay.draw(*(draw_strip(timeline, draw) for box, draw_strip in strips if box.height))
        scenes = [(part, Scene(timeline, part)) for part in whole.parts if part.placed]
        for part in whole.parts:
            fill_headers(timeline, part)
        window.underlay.draw(*(scene.layer for _, scene in scenes), *overlays_of(timeline))

        band = timeline.mouse.rubber_band or timeline.range
        draw_axis(timeline, whole, band)
        for part, scene in scenes:
            draw.push_clip_rect(part.box[:2], part.box[2:], True)
            scene.draw_labels()
            draw_tags(timeline, part)
            draw.pop_clip_rect()
            draw_gutter(timeline, part)
        self._draw_rules(whole)
        draw.push_clip_rect(whole.box[:2], whole.box[2:], True)
        window.draw_features(lambda feature: feature.overlay(whole))
        self.draw_marked(whole)
        draw.pop_clip_rect()
        if band:
            draw_range(timeline, whole, *band)
        over_scrollbar = bool(timeline.pointer and timeline.areas.scrollbar.holds(*timeline.pointer))
        draw_scrollbar(timeline, draw, over_scrollbar or timeline.mouse.holds_thumb)
        timeline.magnifier.draw(whole)
        self._draw_tooltip(whole)

    def draw_marked(self, sheet: Sheet) -> None:
        timeline, theme = self._timeline, self._timeline.window.theme
        marked = (
            (timeline.hover, self._hover_wakeups, theme.text, 1.0),
            (timeline.selection, self._selection_wakeups, theme.text, 2.0),
        )
        for hit, wakeups, colour, thickness in marked:
            if hit:
                outline(sheet, timeline, hit, colour, thickness)
                for time, waker, woken in wakeups.of(hit, sheet.view.start, sheet.view.end):
                    draw_arrow(timeline, sheet, time, waker, woken, colour)
        draw_tags(timeline, sheet)

    def _draw_rules(self, sheet: Sheet) -> None:
        timeline, areas, theme = self._timeline, self._timeline.areas, self._timeline.window.theme
        lines = [(areas.axis.bottom, theme.line), (areas.focus.top - 1, theme.line)]
        if areas.pinned.height:
            lines.append((areas.pinned.top - 2, theme.line))
        if timeline.mouse.drop_line is not None:
            lines += [(timeline.mouse.drop_line - offset, theme.accent) for offset in (1, 2)]
        for y, colour in lines:
            sheet.draw.add_rect_filled((areas.whole.left, y), (areas.whole.right, y + 1), colour)
        x = round(sheet.x_of(timeline.zero))
        if timeline.window.settings.axis == "zero" and sheet.box.left <= x < sheet.box.right:
            sheet.draw.add_rect_filled((x, areas.axis.bottom), (x + 1, sheet.box.bottom), theme.accent)

    def _draw_tooltip(self, sheet: Sheet) -> None:
        timeline, window = self._timeline, self._timeline.window
        if (
            not (window.settings.tooltips and timeline.pointer)
            or timeline.mouse.is_dragging
            or window.popup
            or not timeline.is_steady
        ):
            return
        (x, y), lens = timeline.pointer, timeline.magnifier.frame_box
        if tip := self._tip(sheet, x, y):
            above, below = (lens.top - 6, lens.bottom + 6) if lens else (y - 10 * window.scale, y + 20 * window.scale)
            imgui.push_font(None, FONT_SIZE - 1)
            draw_tip(window, tip, x, above, below)
            imgui.pop_font()

    def _tip(self, sheet: Sheet, x: float, y: float) -> Tip | None:
        timeline, window, plots = self._timeline, self._timeline.window, self._timeline.areas.plots
        if plots.holds(x, y):
            title = list(timeline.plots)[int(y - plots.top) // timeline.layout.plot_height]
            return describe_plot(timeline.trace, title, sheet.time_at(x))
        if not (hit := timeline.hover):
            return None
        style = window.settings.numbers
        trace, magnified = timeline.trace, timeline.magnifier.is_on
        tip = describe_row(trace, hit.row, style) if x < sheet.box.left else describe(trace, hit, style, magnified)
        further: list[tuple[str, str]] = []
        window.tell_features(lambda feature: further.extend(feature.tooltip(hit)))
        if tip is None:
            return Tip(timeline.trace.row_title(hit.row), further) if further else None
        return tip._replace(lines=tip.lines + further)
