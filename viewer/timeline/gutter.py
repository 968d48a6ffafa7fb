"""Row names and group headers."""

from functools import partial
from typing import TYPE_CHECKING

from glviewer.core.base.text import printable
from glviewer.core.base.units import counted
from glviewer.viewer.gui import imgui
from glviewer.viewer.theme import with_opacity
from glviewer.viewer.timeline.layout import Placed, Sheet
from glviewer.viewer.timeline.rows import FOCUS_HEADER, kind_under
from glviewer.viewer.ui import icons
from glviewer.viewer.ui.widgets import Box, ellipsized, text_width

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline

Text = tuple[imgui.ImFont, float, tuple[float, float], int, str]  # The arguments of `add_text`.


def draw_gutter(timeline: "Timeline", sheet: Sheet) -> None:
    theme, left, draw = timeline.window.theme, timeline.areas.whole.left, sheet.draw
    draw.push_clip_rect((left, sheet.box.top), sheet.box[2:], True)
    marked = {hit.row: opacity for hit, opacity in ((timeline.hover, 0.12), (timeline.selection, 0.28)) if hit}
    for row, top, shape in sheet.placed if marked else ():
        if row in marked:
            colour = with_opacity(theme.accent, marked[row])
            draw.add_rect_filled((left, top - 1), (sheet.box.left, top + shape.height - 1), colour)
    key = "gutter", left, sheet.box, timeline.rows.version, *sheet.placed
    add_text = draw.add_text
    for text in timeline.reuse.get(key, partial(_texts_of, timeline, sheet)):
        add_text(*text)
    if (lit := timeline.lit_rows) is not None:
        for row, top, shape in sheet.placed:
            if row >= 0 and not lit[row] and row not in timeline.rows.bands:
                veil = with_opacity(theme.background, 0.72)
                draw.add_rect_filled((left, top - 1), (sheet.box.right, top + shape.height - 1), veil)
    draw.pop_clip_rect()


def _texts_of(timeline: "Timeline", sheet: Sheet) -> list[Text]:
    return [text for each in sheet.placed for text in (_header if each.entry < 0 else _name)(timeline, sheet, each)]


def _name(timeline: "Timeline", sheet: Sheet, placed: Placed) -> list[Text]:
    row, height = placed.entry, placed.shape.lanes[0].height
    size, font = min(imgui.get_font_size(), height + 1.0), timeline.window.fonts.regular
    # The name of a tall row stays in sight while any of the row is.
    top = min(max(placed.top, sheet.box.top), placed.top + placed.shape.height - height - timeline.layout.sizes.gap)
    y, left, right = round(top + (height - size) / 2), timeline.areas.whole.left, sheet.box.left
    key = "name", row, left, right, size, row in timeline.rows.pinned
    parts = timeline.reuse.get(key, partial(_fit_name, timeline, row, left, right, size / imgui.get_font_size()))
    return [(font, size, (round(x), y), colour, text) for x, colour, text in parts]


def _fit_name(timeline: "Timeline", row: int, left: float, right: float, shrink: float) -> list[tuple[float, int, str]]:
    """A row's name and as much of its function as fits, each with its place and colour."""
    trace, window, theme, scale = timeline.trace, timeline.window, timeline.window.theme, timeline.window.scale
    left += 10 * scale
    if row in timeline.rows.bands:
        return [(left, theme.text, ellipsized(trace.kind_of(row).title, right - left))]
    parts = [(left, theme.accent, icons.PIN)] if row in timeline.rows.pinned else []
    is_roomy = right - left > 150 * scale
    left += (16 if is_roomy else 12 * bool(parts)) * scale
    name, function, room = trace.row_name(row), trace.strings[trace.rows.name[row]], right - 6 * scale - left
    parts.append((left, theme.text, ellipsized(name, room / shrink)))
    indent = max(text_width(name) * shrink + 8 * scale, 36 * scale * is_roomy)
    if function and window.settings.labels and room - indent > 20:
        parts.append((left + indent, theme.muted, timeline.function_fitter.fit(function, (room - indent) / shrink)))
    return parts


def _header_edges(placed: Placed, scale: float) -> tuple[float, float]:
    return placed.top + round(2 * scale), placed.top + placed.shape.height - round(3 * scale)


def fill_headers(timeline: "Timeline", sheet: Sheet) -> None:
    window, area = timeline.window, sheet.box
    for placed in sheet.placed:
        if placed.entry < 0:
            top, bottom = _header_edges(placed, window.scale)
            shown = Box(timeline.areas.whole.left, max(top, area.top), area.right, min(bottom, area.bottom))
            if shown.height > 0:
                window.underlay.fill(shown, window.theme.surface)


def _header(timeline: "Timeline", sheet: Sheet, placed: Placed) -> list[Text]:
    window, rows, left = timeline.window, timeline.rows, timeline.areas.whole.left
    theme, scale, size = window.theme, window.scale, imgui.get_font_size()
    if placed.entry == FOCUS_HEADER:
        icon, title = icons.DISMISS, printable(rows.focus_title)
        note = f"{counted(len(rows.entries), 'row')}; click to show all again"
    else:
        kind = kind_under(placed.entry)
        icon, title = icons.CLOSED if kind in rows.collapsed else icons.OPEN, timeline.trace.row_kinds[kind].title
        listed, total = rows.listed[kind], len(timeline.trace.rows_by_kind[kind])
        note = f"{total:,}" if listed == total else f"{listed:,} of {total:,}"
    y, x = round((sum(_header_edges(placed, scale)) - size) / 2), left + round(26 * scale)
    room = sheet.box.right - x - text_width(note) - 16 * scale
    imgui.push_font(window.fonts.bold, 0.0)
    title = ellipsized(title, room)
    after = x + round(text_width(title) + 8 * scale)
    imgui.pop_font()
    return [
        (window.fonts.regular, size, (left + round(10 * scale), y), theme.muted, icon),
        (window.fonts.bold, size, (x, y), theme.text, title),
        (window.fonts.regular, size, (after, y), theme.muted, note),
    ]
