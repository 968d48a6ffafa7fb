"""Row names, group headers and the scrollbar."""

from functools import partial
from typing import TYPE_CHECKING

from glviewer.core.text import printable
from glviewer.core.units import counted
from glviewer.viewer.gui import imgui
from glviewer.viewer.theme import with_opacity
from glviewer.viewer.timeline.labels import function_names
from glviewer.viewer.timeline.layout import Placed, Sheet
from glviewer.viewer.timeline.rows import FOCUS_HEADER, kind_under
from glviewer.viewer.ui import icons
from glviewer.viewer.ui.widgets import Box, ellipsized, text_width

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline


def draw_gutter(timeline: "Timeline", sheet: Sheet) -> None:
    window, whole, draw = timeline.window, timeline.areas.whole, sheet.draw
    draw.push_clip_rect((whole.left, sheet.box.top), sheet.box[2:], True)
    marked = {hit.row: opacity for hit, opacity in ((timeline.hover, 0.12), (timeline.selection, 0.28)) if hit}
    for placed in sheet.placed:
        corners = (whole.left, placed.top - 1), (sheet.box.left, placed.top + placed.shape.height - 1)
        if placed.entry < 0:
            _draw_header(timeline, sheet, placed)
            continue
        if placed.entry in marked:
            draw.add_rect_filled(*corners, with_opacity(window.theme.accent, marked[placed.entry]))
        _draw_name(timeline, sheet, placed)
        if (
            timeline.lit_rows is not None
            and not timeline.lit_rows[placed.entry]
            and placed.entry not in timeline.rows.bands
        ):
            draw.add_rect_filled(
                corners[0], (sheet.box.right, corners[1][1]), with_opacity(window.theme.background, 0.72)
            )
    draw.pop_clip_rect()


def _draw_name(timeline: "Timeline", sheet: Sheet, placed: Placed) -> None:
    window, trace, row, height = timeline.window, timeline.trace, placed.entry, placed.shape.lanes[0].height
    size = min(imgui.get_font_size(), height + 1.0)
    left, shrink = timeline.areas.whole.left + 10 * window.scale, size / imgui.get_font_size()
    # The name of a tall row stays in sight while any of the row is.
    top = min(max(placed.top, sheet.box.top), placed.top + placed.shape.height - height - timeline.layout.sizes.gap)
    y = round(top + (height - size) / 2)

    def write(x: float, colour: int, content: str) -> None:
        sheet.draw.add_text(window.fonts.regular, size, (round(x), y), colour, content)

    if row in timeline.rows.bands:
        write(left, window.theme.text, ellipsized(trace.kind_of(row).title, sheet.box.left - left))
        return
    if row in timeline.rows.pinned:
        write(left, window.theme.accent, icons.PIN)
    left += (16 if window.settings.labels else 10) * window.scale
    room = sheet.box.left - 6 * window.scale - left
    name, indent, function = timeline.fitter.once(
        ("row", row, room, size), partial(_fit_name, timeline, row, room, shrink)
    )
    write(left, window.theme.text, name)
    if function and window.settings.labels:
        write(left + indent, window.theme.muted, function)


def _fit_name(timeline: "Timeline", row: int, room: float, shrink: float) -> tuple[str, float, str]:
    """A row's name, where its function begins, and as much of that as fits."""
    trace, scale = timeline.trace, timeline.window.scale
    name, function = trace.row_name(row), trace.strings[trace.rows.name[row]]
    indent = max(text_width(name) * shrink + 8 * scale, 36 * scale)
    if function and room - indent > 20:
        function = timeline.fitter.fit(
            ("function", function), (room - indent) / shrink, partial(function_names, function)
        )
    else:
        function = ""
    return ellipsized(name, room / shrink), indent, function


def _header_edges(placed: Placed, scale: float) -> tuple[float, float]:
    return placed.top + round(2 * scale), placed.top + placed.shape.height - round(3 * scale)


def fill_headers(timeline: "Timeline", sheet: Sheet) -> None:
    window, area = timeline.window, sheet.box._replace(left=timeline.areas.whole.left)
    for top, bottom in (_header_edges(placed, window.scale) for placed in sheet.placed if placed.entry < 0):
        if (shown := area._replace(top=max(top, area.top), bottom=min(bottom, area.bottom))).height > 0:
            window.fill(shown, window.theme.surface)


def _draw_header(timeline: "Timeline", sheet: Sheet, placed: Placed) -> None:
    window, rows, draw, left = timeline.window, timeline.rows, sheet.draw, timeline.areas.whole.left
    theme, scale = window.theme, window.scale
    top, bottom = _header_edges(placed, scale)
    if placed.entry == FOCUS_HEADER:
        icon, title = icons.DISMISS, printable(rows.focus_title)
        note = f"{counted(len(rows.entries) - 1, 'row')}; click to show all again"
    else:
        kind = kind_under(placed.entry)
        icon, title = icons.CLOSED if kind in rows.collapsed else icons.OPEN, timeline.trace.row_kinds[kind].title
        listed, total = rows.listed[kind], len(timeline.trace.rows_by_kind[kind])
        note = f"{total:,}" if listed == total else f"{listed:,} of {total:,}"
    y, x = round((top + bottom - imgui.get_font_size()) / 2), left + round(26 * scale)
    draw.add_text((left + round(10 * scale), y), theme.muted, icon)
    room = sheet.box.right - x - text_width(note) - 16 * scale
    imgui.push_font(window.fonts.bold, 0.0)
    title = ellipsized(title, room)
    draw.add_text((x, y), theme.text, title)
    x += round(text_width(title) + 8 * scale)
    imgui.pop_font()
    draw.add_text((x, y), theme.muted, note)


def thumb_of(timeline: "Timeline") -> Box:
    track, (position, size) = timeline.areas.scrollbar, timeline.scroll.thumb
    height = min(max(size * track.height, 28 * timeline.window.scale), track.height)
    top = track.top + position * (track.height - height)
    return Box(track.left, top, track.right, top + height)


def draw_scrollbar(timeline: "Timeline", draw: imgui.ImDrawList, active: bool) -> None:
    if timeline.scroll.thumb[1] < 1:
        thumb, theme, inset = thumb_of(timeline), timeline.window.theme, round(3 * timeline.window.scale)
        colour = theme.muted if active else with_opacity(theme.muted, 0.5)
        draw.add_rect_filled((thumb.left + inset, thumb.top), (thumb.right - inset + 1, thumb.bottom), colour, inset)
