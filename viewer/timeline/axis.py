"""The time axis, and the range and zero markers that hang from it."""

import math
from typing import TYPE_CHECKING

from glviewer.core.units import format_duration, format_time
from glviewer.viewer.gui import imgui
from glviewer.viewer.theme import ink_on, with_opacity
from glviewer.viewer.timeline.camera import View
from glviewer.viewer.timeline.layout import Sheet
from glviewer.viewer.ui.widgets import Box, text_width

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline


def tick_step(least: float) -> int:
    """The smallest of 1, 2, 5, 10, 20… nanoseconds that is `least` or more."""
    power = 10 ** max(0, math.floor(math.log10(max(least, 1))))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def axis_base(timeline: "Timeline") -> int:
    """The time that the axis counts from."""
    mode = timeline.window.settings.axis
    return timeline.zero if mode == "zero" else timeline.camera.view.time_at(timeline.origin) if mode == "origin" else 0


def tick_label(offset: int, step: int, signed: bool) -> str:
    return ("+" if signed and offset > 0 else "") + format_time(offset, step) if offset else "0"


def draw_ticks(
    timeline: "Timeline", draw: imgui.ImDrawList, box: Box, view: View, base: int, signed: bool, indent: float = 0
) -> None:
    theme, scale = timeline.window.theme, timeline.window.scale
    farthest = max(abs(view.start - base), abs(view.end - base))
    step = tick_step(view.span * 80 * scale / box.width)
    while step * box.width / view.span < text_width(tick_label(farthest, step, True)) + 24 * scale:
        step = tick_step(step + 1)
    minor = max(1, step // (4 if str(step)[0] == "2" else 5))
    top = round(box.top + (box.height - imgui.get_text_line_height()) / 2 - 2 * scale)
    for offset in range((view.start - base) // step * step, view.end - base + 1, minor):
        x, major = round(box.left + view.fraction_of(base + offset) * box.width), offset % step == 0
        length = (box.height - 6 * scale) if major and x >= box.left + indent else 4 * scale
        draw.add_rect_filled(
            (x, box.bottom - length), (x + 1, box.bottom), theme.muted if major and not offset else theme.line
        )
        label = tick_label(offset, step, signed) if major else ""
        if label and x >= box.left + indent and x + 5 * scale + text_width(label) <= box.right:
            draw.add_text((x + 5 * scale, top), theme.muted, label)


def draw_axis(timeline: "Timeline", draw: imgui.ImDrawList) -> None:
    window, box, view = timeline.window, timeline.areas.axis, timeline.camera.view
    relative, base = window.settings.axis != "absolute", axis_base(timeline)
    draw.push_clip_rect(box[:2], box[2:], True)
    draw_ticks(timeline, draw, box, view, base, relative)
    if relative and 0 <= view.fraction_of(base) <= 1:
        x, size = round(box.left + view.fraction_of(base) * box.width) + 0.5, 5 * window.scale
        draw.add_triangle_filled(
            (x - size, box.bottom - size), (x + size, box.bottom - size), (x, box.bottom), window.theme.accent
        )
    draw.pop_clip_rect()
    note = (
        f"0 = {format_time(base, tick_step(view.span / box.width))}"
        if relative
        else f"{format_duration(view.span)} in view"
    )
    left = timeline.areas.whole.left + 10 * window.scale
    if left + text_width(note) < box.left:
        draw.add_text(
            (left, round(box.top + (box.height - imgui.get_text_line_height()) / 2)), window.theme.muted, note
        )


def draw_range(timeline: "Timeline", sheet: Sheet, start: int, end: int) -> None:
    """Shade a time range, and write its length on the axis."""
    window, axis, draw = timeline.window, timeline.areas.axis, sheet.draw
    left, right, accent = round(sheet.x_of(start)), round(sheet.x_of(end)), window.theme.accent
    if right < axis.left or left > axis.right:
        return
    draw.push_clip_rect(axis[:2], sheet.box[2:], True)
    draw.add_rect_filled((left, axis.top), (right, sheet.box.bottom), with_opacity(accent, 0.12))
    for x in (left, right):
        draw.add_rect_filled((x, axis.top), (x + 1, sheet.box.bottom), accent)
    label, pad = format_duration(end - start, window.settings.numbers), 6 * window.scale
    width = text_width(label) + 2 * pad
    x = round(min(max((max(left, axis.left) + min(right, axis.right) - width) / 2, axis.left), axis.right - width))
    draw.add_rect_filled((x, axis.top + pad / 2), (x + width, axis.bottom - pad / 2), accent, pad / 2)
    draw.add_text((x + pad, round(axis.top + (axis.height - imgui.get_text_line_height()) / 2)), ink_on(accent), label)
    draw.pop_clip_rect()
