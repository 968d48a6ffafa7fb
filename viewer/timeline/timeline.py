"""Wires a window's timeline together: input, then layout, then painting, with the features' hooks between."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.window_state import WindowState
from glviewer.viewer.timeline.hooks import TimelineHooks
from glviewer.viewer.timeline.input.hit_test import hit_under_pointer
from glviewer.viewer.timeline.input.mouse import CONTEXT_MENU, Mouse
from glviewer.viewer.timeline.paint.layout import Layout, canvas_edges
from glviewer.viewer.timeline.paint.order import draw_timeline
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.tip_box import draw_tooltip
from glviewer.viewer.timeline.paint.tracks import Tracks
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.report import report
from glviewer.viewer.timeline.state.steadying import Steadying
from glviewer.viewer.timeline.state.timeline_state import TimelineState
from glviewer.viewer.widgets.layout import bare_window
from glviewer.viewer.widgets.style import SMALL_FONT_SIZE
from glviewer.viewer.widgets.text import ellipsized, text


class Timeline:
    def __init__(
        self, window: WindowState, state: TimelineState, having: Callable[[str], Sequence[TimelineHooks]]
    ) -> None:
        self._window, self._state, self._having = window, state, having
        self._make_parts()
        state.on_select = lambda hit: window.tell(having("selected"), lambda each: each.selected(hit))
        state.on_range = lambda: window.tell(having("range_selected"), lambda each: each.range_selected())

    def _make_parts(self) -> None:
        state, window = self._state, self._window
        self.painter = Painter(state, window.style, window.canvas, window.session.jobs)
        self._tracks, self._steadying = Tracks(self.painter), Steadying(state)
        self._mouse = Mouse(state, window, self._tracks)

    def renew(self) -> None:
        """Its state has a later trace, of which nothing has been drawn."""
        self.close()
        self._make_parts()

    def close(self) -> None:
        """Let go of the scenes, which refer back to their painter."""
        self.painter.reuse.clear()

    def frame(self, box: Box) -> None:
        with bare_window("timeline", box):
            self._mouse.read()
            tracks = self._tracks
            offered = (track for hook in self._having("tracks") for track in hook.tracks())
            tracks.wanted = [track for track in offered if self._window.settings.plots or not track.is_plot]
            viewport = self._lay_out(box)
            imgui.push_font(None, SMALL_FONT_SIZE)
            underlays, overlays = partial(self._draw_underlays, viewport), partial(self._draw_overlays, viewport)
            draw_timeline(self.painter, viewport, tracks, underlays, overlays)
            if not self._window.popups.dialog:
                draw_tooltip(self.painter, viewport, tracks, self._more_lines)
            imgui.pop_font()
            self._draw_context_menu()

    def report(self) -> dict[str, Any]:
        return report(self._state)

    def _lay_out(self, box: Box) -> Viewport:
        state, scale = self._state, self._window.style.scale
        edges = canvas_edges(box, state.settings.labels, scale)
        self._steadying.before_layout(len(self._window.panels.shown), *edges, scale)
        moving = state.advance()
        self.painter.begin_frame()
        layout = Layout(self.painter, box, self._tracks.wanted)
        viewport = layout.place_rows()
        state.areas, state.viewport, state.hover = layout.areas, viewport, None
        state.magnifier.place(viewport, state.pointer, scale)
        if self.painter.hovers:
            lens = state.magnifier.viewport
            key = state.pointer, state.drag.is_active, state.menu, layout.areas, lens and (lens.box, lens.view)
            state.hover = self.painter.kept(
                (key, *viewport.placed), lambda: hit_under_pointer(state, self._tracks, scale)
            )
        if moving or state.scroll.is_moving or not state.is_steady:
            self._window.redraw(2)
        return viewport

    def _draw_underlays(self, viewport: Viewport) -> None:
        self._window.draw_each(self._having("underlay"), lambda each: each.underlay(self.painter, viewport))

    def _draw_overlays(self, viewport: Viewport) -> None:
        self._window.draw_each(self._having("overlay"), lambda each: each.overlay(self.painter, viewport))

    def _more_lines(self, hit: Hit) -> list[tuple[str, str]]:
        lines: list[tuple[str, str]] = []
        self._window.tell(self._having("tooltip"), lambda each: lines.extend(each.tooltip(hit)))
        return lines

    def _draw_context_menu(self) -> None:
        state, style = self._state, self._window.style
        if not ((state.menu or state.group_menu) and imgui.begin_popup(CONTEXT_MENU)):
            state.menu = state.group_menu = None
            return
        if state.menu:
            hit = state.menu[0]
            text(ellipsized(state.trace.row_title(hit.row), 360 * style.scale), style.theme.muted)
            self._window.draw_each(self._having("context_menu"), lambda each: each.context_menu(hit))
        elif head := state.group_menu:
            content = state.rows.grouping.content(head)
            text(ellipsized(content.title, 360 * style.scale), style.theme.muted)
            self._window.draw_each(self._having("group_menu"), lambda each: each.group_menu(head, content))
        imgui.end_popup()
