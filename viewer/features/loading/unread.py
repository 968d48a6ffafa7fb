"""A veil over the time that is still to come, so that it is not taken for idleness."""

from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.toolkit.context import Extension
from glviewer.viewer.widgets.text import text_width
from glviewer.viewer.widgets.theme import with_opacity


class Unread(Extension):
    def overlay(self, painter: Painter, viewport: Viewport) -> None:
        document, box, theme, scale = self.context.document, viewport.box, painter.theme, painter.scale
        left, right = max(viewport.x_of(document.trace.end), box.left), min(viewport.x_of(document.end), box.right)
        if document.loaded == 1 or left >= right:
            return
        painter.draw.add_rect_filled((left, box.top), (right, box.bottom), with_opacity(theme.surface, 0.85))
        painter.draw.add_rect_filled((round(left), box.top), (round(left) + 1, box.bottom), theme.accent)
        words = "Not read: loading stopped" if document.is_stopped else "Still being read…"
        if right - left > text_width(words) + 16 * scale:
            place = round((left + right - text_width(words)) / 2), round((box.top + box.bottom) / 2)
            painter.draw.add_text(place, theme.muted, words)
