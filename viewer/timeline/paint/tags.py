"""Words over the timeline, on a backing of their own."""

from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.geometry import Tag, Viewport
from glviewer.viewer.widgets.text import text_width

_PADDING = 4


def add_tag(viewport: Viewport, x: float, y: float, gap: float, words: str, colour: int) -> None:
    """`gap` to the right of a point, or to its left where the viewport ends. It gives way to a tag that is there."""
    half, width = imgui.get_font_size() / 2 + 1, text_width(words) + 2 * _PADDING
    left = round(x + gap if x + gap + width <= viewport.box.right else x - gap - width)
    box = Box(left, round(y - half), left + width, round(y + half))
    if not any(other.top == box.top and other.left < box.right and left < other.right for other, _, _ in viewport.tags):
        viewport.tags.append(Tag(box, words, colour))


def draw_tags(painter: Painter, viewport: Viewport) -> None:
    for box, words, colour in viewport.tags:
        painter.draw.add_rect_filled(box[:2], box[2:], painter.theme.raised, 3)
        painter.draw.add_text((box.left + _PADDING, box.top + 1), colour, words)
