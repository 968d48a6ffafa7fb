"""Words over the timeline, on a backing of their own."""

from typing import TYPE_CHECKING

from glviewer.viewer.gui import imgui
from glviewer.viewer.timeline.layout import Sheet, Tag
from glviewer.viewer.ui.widgets import Box, text_width

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline

_PADDING = 4


def add_tag(sheet: Sheet, x: float, y: float, gap: float, words: str, colour: int) -> None:
    """`gap` to the right of a point, or to its left where the sheet ends. It gives way to a tag that is there."""
    half, width = imgui.get_font_size() / 2 + 1, text_width(words) + 2 * _PADDING
    left = round(x + gap if x + gap + width <= sheet.box.right else x - gap - width)
    box = Box(left, round(y - half), left + width, round(y + half))
    if not any(other.top == box.top and other.left < box.right and left < other.right for other, _, _ in sheet.tags):
        sheet.tags.append(Tag(box, words, colour))


def draw_tags(timeline: "Timeline", sheet: Sheet) -> None:
    for box, words, colour in sheet.tags:
        sheet.draw.add_rect_filled(box[:2], box[2:], timeline.window.theme.raised, 3)
        sheet.draw.add_text((box.left + _PADDING, box.top + 1), colour, words)
