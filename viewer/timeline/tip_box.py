"""Draws the timeline's tooltip."""

from typing import TYPE_CHECKING

from glviewer.core.base.text import printable
from glviewer.viewer.gui import imgui
from glviewer.viewer.timeline.span_boxes import colour_for
from glviewer.viewer.timeline.tooltip import Tip
from glviewer.viewer.ui.widgets import ellipsized, text_width

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


def draw_tip(window: "Window", tip: Tip, x: float, above: float, below: float) -> None:
    """Right of `x` and under `below`, or on the other side where the window ends."""
    theme, scale, size, draw = (
        window.theme,
        window.scale,
        imgui.get_main_viewport().size,
        imgui.get_foreground_draw_list(),
    )
    pad, pitch = round(9 * scale), round(imgui.get_text_line_height() + 4 * scale)
    widest = min(620 * scale, size.x - 4 * pad)
    lines = tip.lines[: max(0, int(size.y - 4 * pad) // pitch - 1)]
    labels = [ellipsized(printable(label), widest / 3) for label, _ in lines]
    column = round(max(map(text_width, labels), default=0) + 12 * scale)
    texts = [ellipsized(printable(text[:400]), widest - column) for _, text in lines]
    indent = 0 if tip.category is None else round(16 * scale)
    imgui.push_font(window.fonts.bold, 0.0)
    title = ellipsized(printable(tip.title[:400]), widest - indent)
    title_width = text_width(title) + indent
    imgui.pop_font()
    width = max(title_width, column + max(map(text_width, texts), default=0)) + 2 * pad
    height = (len(lines) + 1) * pitch + 2 * pad - round(2 * scale)
    left = round(max(0, x + 2 * pad if x + 2 * pad + width <= size.x else x - pad - width))
    top = round(below if below + height <= size.y else max(0, above - height))
    draw.add_rect_filled((left, top), (left + width, top + height), theme.raised, 5 * scale)
    draw.add_rect((left, top), (left + width, top + height), theme.line, 5 * scale)
    left, top = left + pad, top + pad
    if tip.category is not None:
        colour = theme.categories[tip.category] if tip.name is None else int(colour_for(tip.name, theme.named_palette))
        draw.add_rect_filled((left, top + 2 * scale), (left + 10 * scale, top + 12 * scale), colour, 2)
    draw.add_text(window.fonts.bold, imgui.get_font_size(), (left + indent, top), theme.text, title)
    for label, text in zip(labels, texts, strict=True):
        top += pitch
        draw.add_text((left, top + 2 * scale), theme.muted, label)
        draw.add_text((left + column, top + 2 * scale), theme.text, text)
