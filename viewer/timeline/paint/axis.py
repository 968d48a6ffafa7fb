"""The time axis, and the range and zero markers that hang from it."""

import functools
import math
from collections.abc import Callable
from datetime import tzinfo

from glviewer.core.base.time_of_day import format_date_and_zone, format_time_of_day
from glviewer.core.base.units import format_duration, format_time
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.timeline.paint.area_boxes import Shade, shades
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.widgets.plots import tick_label, tick_step
from glviewer.viewer.widgets.text import text_width
from glviewer.viewer.widgets.theme import ink_on, with_opacity

Stretch = tuple[float, float]  # from left to right
_BADGE_PADDING = 6
_HOUR = 3600 * 10**9


def _clock_step(least: float) -> int:
    """From 20 seconds on, one that divides a minute or an hour."""
    steps = (seconds * 10**9 for seconds in (30, 60, 120, 300, 600, 1800, 3600) if seconds * 10**9 >= least)
    return tick_step(least) if least <= 20 * 10**9 else next(steps, math.ceil(least / _HOUR) * _HOUR)


@functools.cache
def _clock_labels(zone: tzinfo | None) -> Callable[[int, int, bool], str]:
    return functools.lru_cache(256)(lambda moment, step, signed: format_time_of_day(moment, step, zone))


def draw_ticks(painter: Painter, box: Box, view: View, base: int, signed: bool, taken: Stretch) -> None:
    """No label is written where something else has `taken` the axis."""
    theme, scale, per_nanosecond = painter.theme, painter.scale, box.width / view.span
    start, end, draw = view.start - base, view.end - base, painter.draw
    is_clock = painter.timeline.shows_clock and not signed
    step_for = _clock_step if is_clock else tick_step
    label_for = _clock_labels(painter.timeline.zone) if is_clock else tick_label
    farthest, step = max(abs(start), abs(end)), step_for(80 * scale / per_nanosecond)
    while step * per_nanosecond < text_width(label_for(farthest // step * step, step, True)) + 24 * scale:
        step = step_for(step + 1)
    first, minor = start // step * step, max(1, step // (4 if str(step)[0] == "2" else 5))
    left, bottom = box.left + view.fraction_of(base + first) * box.width, box.bottom
    short, long, indent, add_rect = bottom - 4 * scale, box.top + 6 * scale, round(5 * scale), draw.add_rect_filled
    top = round(box.top + (box.height - imgui.get_text_line_height()) / 2 - 2 * scale)
    for offset in range(first, end + 1, minor):
        x, tip = round(left + (offset - first) * per_nanosecond), short
        if offset % step == 0 and x >= box.left:
            label = label_for(offset, step, signed)
            right = x + indent + text_width(label)
            if right <= taken[0] or x >= taken[1]:
                tip = long
                if right <= box.right:
                    draw.add_text((x + indent, top), theme.muted, label)
        add_rect((x, tip), (x + 1, bottom), theme.line if offset else theme.muted)


def draw_axis(painter: Painter, viewport: Viewport, band: tuple[int, int] | None) -> None:
    """It leaves room for the length that `draw_range` writes for `band`."""
    box, view, draw = painter.areas.axis, viewport.view, painter.draw
    relative, base = painter.settings.axis in ("origin", "zero"), painter.timeline.axis_base
    badge = band and _badge(painter, viewport, *band)
    draw.push_clip_rect(box[:2], box[2:], True)
    draw_ticks(painter, box, view, base, relative, badge[1] if badge else (0, 0))
    if relative and 0 <= view.fraction_of(base) <= 1:
        x, size = round(box.left + view.fraction_of(base) * box.width) + 0.5, 5 * painter.scale
        draw.add_triangle_filled(
            (x - size, box.bottom - size), (x + size, box.bottom - size), (x, box.bottom), painter.theme.accent
        )
    draw.pop_clip_rect()
    note = (
        f"0 = {format_time(base, tick_step(view.span / box.width))}"
        if relative
        else f"{format_duration(view.span)} in view"
    )
    if painter.timeline.shows_clock:
        note = format_date_and_zone(view.start - base, painter.timeline.zone)
    left = painter.areas.whole.left + 10 * painter.scale
    if left + text_width(note) < box.left:
        draw.add_text(
            (left, round(box.top + (box.height - imgui.get_text_line_height()) / 2)), painter.theme.muted, note
        )


def _badge(painter: Painter, viewport: Viewport, start: int, end: int) -> tuple[str, Stretch] | None:
    """A range's length and where it stands on the axis, if any of the range is in view."""
    axis, left, right = painter.areas.axis, round(viewport.x_of(start)), round(viewport.x_of(end))
    if right < axis.left or left > axis.right:
        return None
    label = format_duration(end - start, painter.settings.numbers)
    width = text_width(label) + 2 * _BADGE_PADDING * painter.scale
    x = round(min(max((max(left, axis.left) + min(right, axis.right) - width) / 2, axis.left), axis.right - width))
    return label, (x, x + width)


def draw_range(painter: Painter, viewport: Viewport, start: int, end: int) -> None:
    """Shade a range or an area, and write its length on the axis."""
    if not (badge := _badge(painter, viewport, start, end)):
        return
    axis, draw, accent = painter.areas.axis, painter.draw, painter.theme.accent
    left, right = round(viewport.x_of(start)), round(viewport.x_of(end))
    line, shaded = round(2 * painter.scale), shades(painter.timeline, viewport)
    for box, _, _ in shaded if painter.timeline.area or painter.timeline.drag.ends else ():
        draw.add_rect_filled((painter.areas.whole.left, box.top), (axis.left, box.bottom), with_opacity(accent, 0.16))
    draw.push_clip_rect(axis[:2], viewport.box[2:], True)
    for x in (left, right):  # These lead from the axis to rows far below it.
        draw.add_rect_filled((x, axis.top), (x + 1, viewport.box.bottom), with_opacity(accent, 0.3))
    for box, has_top, has_bottom in (Shade(axis._replace(left=left, right=right)), *shaded):
        draw.add_rect_filled(box[:2], box[2:], with_opacity(accent, 0.16))
        for x in (left, right):
            draw.add_rect_filled((x - line // 2, box.top), (x + line - line // 2, box.bottom), accent)
        for y in [box.top] * has_top + [box.bottom - line] * has_bottom:
            draw.add_rect_filled((left, y), (right, y + line), accent)
    if shaded:
        _draw_grips(painter, max((shade.box for shade in shaded), key=lambda box: box.height))
    (label, (first, last)), pad = badge, _BADGE_PADDING * painter.scale
    draw.add_rect_filled((first, axis.top + pad / 2), (last, axis.bottom - pad / 2), accent, pad / 2)
    y = round(axis.top + (axis.height - imgui.get_text_line_height()) / 2)
    draw.add_text((first + pad, y), ink_on(accent), label)
    draw.pop_clip_rect()


def _draw_grips(painter: Painter, box: Box) -> None:
    """They show that the edges can be dragged."""
    scale, middle = painter.scale, round((box.top + box.bottom) / 2)
    half = min(9 * scale, box.height / 2)
    for x in (box.left, box.right):
        corners = (x - 3 * scale, middle - half), (x + 3 * scale, middle + half)
        painter.draw.add_rect_filled(*corners, painter.theme.accent, 2 * scale)
