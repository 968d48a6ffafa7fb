"""A window's part in a live trace: it keeps the view on the newest second, and says how things stand."""

from typing import Any
from weakref import WeakSet

from glviewer.core.base.units import SECOND, format_bytes, format_duration
from glviewer.core.model.trace import Trace
from glviewer.viewer.features.live.refresher import Refresher
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.document import Document
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Extension
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.text import ellipsized, label, text_width
from glviewer.viewer.widgets.theme import blend
from glviewer.viewer.widgets.tooltips import hint

LIVE_TRACES: WeakSet[Trace] = WeakSet()


class Following(Extension):
    refresher: Refresher | None = None
    _followed: View | None = None  # the view that following last chose

    @property
    def is_following(self) -> bool:
        return self._followed is not None and self._followed is self.context.timeline.camera.target

    def opened(self) -> None:
        context = self.context
        if live := context.document.live:
            others = (each.extension(Following).refresher for each in context.others())
            shared = next((each for each in others if each and each.follower is live.follower), None)
            self._join(shared or Refresher(context.jobs, context.document, live), follows=not shared)

    def trace_changed(self, earlier: Document) -> None:
        if self.refresher:
            self._join(self.refresher, self.is_following)

    def _join(self, refresher: Refresher, follows: bool) -> None:
        LIVE_TRACES.add(self.context.trace)
        self.refresher = refresher
        self.set_following(follows)

    def closed(self) -> None:
        if self.refresher:
            self.refresher.leave(self.context)

    def set_following(self, follows: bool) -> None:
        trace, camera = self.context.trace, self.context.timeline.camera
        if follows:
            camera.travel(View.of(max(trace.start, trace.end - SECOND), trace.end), animate=False)
        self._followed = camera.target if follows else None
        if self.refresher:
            self.refresher.windows[self.context] = follows

    def selected(self, hit: Hit) -> None:
        self._followed = None

    def range_selected(self) -> None:
        self._followed = None

    def frame(self) -> None:
        if self.refresher:
            self.refresher.windows[self.context] = self.is_following
            self.refresher.frame(self.context)

    def _held(self, refresher: Refresher) -> tuple[int, int, int]:
        """From when, to when, and how many bytes."""
        assert refresher.follower.latest
        return *refresher.follower.latest.held.extent, refresher.follower.latest.held.size

    def status_bar(self) -> None:
        if not (refresher := self.refresher):
            return
        theme, follower, (start, end, size) = self.context.theme, refresher.follower, self._held(refresher)
        lines = [f"Holds {format_duration(end - start)} ({format_bytes(size)}) of {follower.name}."]
        if follower.has_ended and (self.is_following or not refresher.is_behind):
            icon, word, colour = icons.SQUARE, "Ended", theme.muted
        elif self.is_following:
            icon, word, colour = icons.LIVE, "Live", theme.warning if follower.problem else theme.error
            lines.append("Move the view or press Space to pause.")
        else:
            icon, word, colour = icons.PAUSE, "Paused · Space resumes", theme.accent
            lines.append("This picture stays. Newer data is held, but not shown.")
        imgui.push_style_color(imgui.Col_.text, colour)
        if imgui.small_button(f"{icon} {label(word)}###live"):
            self.context.attempt("live")
        imgui.pop_style_color()
        hint(" ".join([*lines, follower.advice]).strip())
        imgui.same_line(0, 16 * self.context.scale)

    def overlay(self, painter: Painter, viewport: Viewport) -> None:
        """Why nothing arrives."""
        if not self.refresher or not (problem := self.refresher.problem or self.refresher.follower.problem):
            return
        box, theme, pad = viewport.box, painter.theme, round(8 * painter.scale)
        words = (
            problem if self.refresher.problem or self.refresher.follower.is_finished else f"Waiting for more. {problem}"
        )
        words = ellipsized(f"{icons.WARNING}  {words}", box.width - 4 * pad)
        left, top = box.right - text_width(words) - 3 * pad, box.bottom - imgui.get_text_line_height() - 3 * pad
        corners = (round(left), round(top)), (box.right - pad, box.bottom - pad)
        painter.draw.add_rect_filled(*corners, blend(theme.surface, theme.warning, 0.25), pad / 2)
        painter.draw.add_text((round(left) + pad, round(top) + pad), theme.text, words)

    def report(self) -> dict[str, Any]:
        if not self.refresher:
            return {"live": None}
        follower, (start, end, size) = self.refresher.follower, self._held(self.refresher)
        held = {"start_ns": start, "end_ns": end, "bytes": size}
        problem = self.refresher.problem or follower.problem or None
        state = {"following": self.is_following, "ended": follower.has_ended, "problem": problem}
        return {"live": state | {"held": held}}
