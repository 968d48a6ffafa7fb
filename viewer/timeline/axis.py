"""The time axis, and the range and zero markers that hang from it."""

import functools
import math
from typing import TYPE_CHECKING

from glviewer.core.base.units import format_duration, format_time
from glviewer.viewer.gui import imgui
from glviewer.viewer.theme import ink_on, with_opacity
from glviewer.viewer.timeline.camera import View
from glviewer.viewer.timeline.layout import Sheet
from glviewer.viewer.ui.widgets import Box, text_width

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline

Stretch = tuple[float, float]  # from left to right
_BADGE_PADDING = 6


def tick_step(least: float) -> int:
    """The smallest of 1, 2, 5, 10, 20… nanoseconds that is `least` or more."""
    power = 10 ** max(0, math.floor(math.log10(max(least, 1))))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def axis_base(timeline: "Timeline") -> int:
    """The time that the axis counts from."""
    mode = timeline.window.settings.axis
    return timeline.zero if mode == "zero" else timeline.camera.view.time_at(timeline.origin) if mode == "origin" else 0


@functools.lru_cache(256)
def tick_label(offset: int, step: int, signed: bool) -> str:
    return ("+" if signed and offset > 0 else "") + format_time(offset, step) if offset else "0"


def draw_ticks(
    timeline: "Timeline", draw: imgui.ImDrawList, box: Box, view: View, base: int, signed: bool, taken: Stretch
) -> None:
    """No label is written where something else has `taken` the axis."""
    theme, scale, per_nanosecond = timeline.window.theme, timeline.window.scale, box.width / view.span
    start, end = view.start - base, view.end - base
    farthest, step = max(abs(start), abs(end)), tick_step(80 * scale / per_nanosecond)
    while step * per_nanosecond < text_width(tick_label(farthest // step * step, step, True)) + 24 * scale:
        step = tick_step(step + 1)
    first, minor = start // step * step, max(1, step // (4 if str(step)[0] == "2" else 5))
    left, bottom = box.left + view.fraction_of(base + first) * box.width, box.bottom
    short, long, indent, add_rect = bottom - 4 * scale, box.top + 6 * scale, round(5 * scale), draw.add_rect_filled
    top = round(box.top + (box.height - imgui.get_text_line_height()) / 2 - 2 * scale)
    for offset in range(first, end + 1, minor):
        x, tip = round(left + (offset - first) * per_nanosecond), short
        if offset % step == 0 and x >= box.left:
            label = tick_label(offset, step, signed)
            right = x + indent + text_width(label)
            if right <= taken[0] or x >= taken[1]:
                tip = long
                if right <= box.right:
                    draw.add_text((x + indent, top), theme.muted, label)
        add_rect((x, tip), (x + 1, bottom), theme.line if offset else theme.muted)


def draw_axis(timeline: "Timeline", sheet: Sheet, band: tuple[int, int] | None) -> None:
    """It leaves room for the length that `draw_range` writes for `band`."""
    window, box, view, draw = timeline.window, timeline.areas.axis, sheet.view, sheet.draw
    relative, base = window.settings.axis != "absolute", axis_base(timeline)
    badge = band and _badge(timeline, sheet, *band)
    draw.push_clip_rect(box[:2], box[2:], True)
    draw_ticks(timeline, draw, box, view, base, relative, badge[1] if badge else (0, 0))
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


def _badge(timeline: "Timeline", sheet: Sheet, start: int, end: int) -> tuple[str, Stretch] | None:
    """A range's length and where it stands on the axis, if any of the range is in view."""
    axis, left, right = timeline.areas.axis, round(sheet.x_of(start)), round(sheet.x_of(end))
    if right < axis.left or left > axis.right:
        return None
    label = format_duration(end - start, timeline.window.settings.numbers)
    width = text_width(label) + 2 * _BADGE_PADDING * timeline.window.scale
    x = round(min(max((max(left, axis.left) + min(right, axis.right) - width) / 2, axis.left), axis.right - width))
    return label, (x, x + width)


def draw_range(timeline: "Timeline", sheet: Sheet, start: int, end: int) -> None:
    """Shade a time range, and write its length on the axis."""
    if not (badge := _badge(timeline, sheet, start, end)):
        return
    axis, draw, accent = timeline.areas.axis, sheet.draw, timeline.window.theme.accent
    left, right = round(sheet.x_of(start)), round(sheet.x_of(end))
    draw.push_clip_rect(axis[:2], sheet.box[2:], True)
    draw.add_rect_filled((left, axis.top), (right, sheet.box.bottom), with_opacity(accent, 0.12))
    for x in (left, right):
        draw.add_rect_filled((x, axis.top), (x + 1, sheet.box.bottom), accent)
    (label, (first, last)), pad = badge, _BADGE_PADDING * timeline.window.scale
    draw.add_rect_filled((first, axis.top + pad / 2), (last, axis.bottom - pad / 2), accent, pad / 2)
    y = round(axis.top + (axis.height - imgui.get_text_line_height()) / 2)
    draw.add_text((first + pad, y), ink_on(accent), label)
    draw.pop_clip_rect()
