"""The names of rows and groups, and the headers of sections."""

from collections.abc import Iterator
from functools import partial

from glviewer.core.base.text import printable
from glviewer.core.base.units import counted, format_duration
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.timeline.paint.holding_boxes import colour_of_processor
from glviewer.viewer.timeline.paint.painter import Painter, Words
from glviewer.viewer.timeline.state.entries import FOCUS_HEADER, REQUESTS, InGroup, is_header, section_under
from glviewer.viewer.timeline.state.geometry import Placed, Viewport
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.text import ellipsized, text_width
from glviewer.viewer.widgets.theme import with_opacity

Text = tuple[imgui.ImFont, float, tuple[float, float], int, str]  # The arguments of `add_text`.
_SCALE_ROOM = 48  # for the figure at the top of a group's band


def draw_gutter(painter: Painter, viewport: Viewport) -> None:
    theme, left, draw = painter.theme, painter.areas.whole.left, painter.draw
    draw.push_clip_rect((left, viewport.box.top), viewport.box[2:], True)
    marked = {
        hit.row: opacity for hit, opacity in ((painter.timeline.hover, 0.12), (painter.timeline.selection, 0.28)) if hit
    }
    for row, top, shape in viewport.placed if marked else ():
        if row in marked:
            colour = with_opacity(theme.accent, marked[row])
            draw.add_rect_filled((left, top - 1), (viewport.box.left, top + shape.height - 1), colour)
    key = "gutter", left, viewport.box, painter.timeline.rows.version, painter.jobs.deliveries, *viewport.placed
    add_text = draw.add_text
    for text in painter.reuse.get(key, partial(_texts_of, painter, viewport)):
        add_text(*text)
    for placed in viewport.placed:
        if placed.shape.role == Role.PROCESSOR and painter.trace.rows_of(Role.OS_THREAD):
            x, bottom = viewport.box.left - round(6 * painter.scale), placed.top + placed.shape.lanes[0].height
            colour = colour_of_processor(painter, placed.entry)  # the key to the threads' thin lanes
            draw.add_rect_filled((x, placed.top), (x + round(3 * painter.scale), bottom), colour)
    rows = painter.timeline.rows
    if (lit := painter.timeline.lit_rows) is not None:
        for row, top, shape in viewport.placed:
            if not (
                is_header(row) or row in rows.bands or (lit[row] if row >= 0 else rows.grouping.content(row).is_lit)
            ):
                veil = with_opacity(theme.background, 0.72)
                draw.add_rect_filled((left, top - 1), (viewport.box.right, top + shape.height - 1), veil)
    draw.pop_clip_rect()


def _texts_of(painter: Painter, viewport: Viewport) -> list[Text]:
    texts = []
    for placed in viewport.placed:
        if not (place := InGroup.of(placed.entry)):
            texts += (_header if placed.entry < 0 else _name)(painter, viewport, placed)
        elif place.lane < 0:
            font = painter.style.fonts.regular, imgui.get_font_size()
            texts += [(*font, *words) for words in _group_name(painter, viewport, placed, place)]
        elif painter.settings.labels:
            height = placed.shape.lanes[0].height
            size = min(imgui.get_font_size(), height + 1.0)
            at = painter.areas.whole.left + round(26 * painter.scale), round(placed.top + (height - size) / 2)
            texts.append((painter.style.fonts.regular, size, at, painter.theme.muted, f"lane {place.lane + 1:,}"))
    return texts


def _group_name(painter: Painter, viewport: Viewport, placed: Placed, place: InGroup) -> Iterator[Words]:
    """And under it, if there is room, how many members it has and how long they take."""
    rows, theme, scale = painter.timeline.rows, painter.theme, painter.scale
    groups, content = rows.grouping.groups[place.section], rows.grouping.content(place.head)
    left, y = painter.areas.whole.left + round(10 * scale), placed.top + placed.shape.lanes[0].top
    yield (left, y), theme.muted, icons.CLOSED if rows.is_folded(place.head) else icons.OPEN
    left += round(16 * scale)
    room = viewport.box.left - left - 6 * scale
    title = painter.function_fitter.fit(groups.title(place.group), room - _SCALE_ROOM * scale * painter.settings.labels)
    yield (left, y), theme.text, title
    passing, total = int(rows.grouping.passing[place.section][place.group]), len(groups.members(place.group))
    notes = [f"{passing:,} of " * (passing < total) + counted(total, rows.sections[place.section].noun)]
    pitch = round(imgui.get_font_size() + 2 * scale)
    if content.band is None and (scatter := content.scatter):
        figures = f"p50 {format_duration(scatter.median)} · p99 {format_duration(scatter.p99)}"
        notes = [*notes, figures] if placed.shape.height >= 3 * pitch + 6 * scale else [f"{passing:,} · {figures}"]
    for note in notes if placed.shape.height >= 2 * pitch + 4 * scale and painter.settings.labels else ():
        y += pitch
        yield (left, y), theme.muted, ellipsized(note, room)


def _name(painter: Painter, viewport: Viewport, placed: Placed) -> list[Text]:
    row, height = placed.entry, placed.shape.lanes[0].height
    size, font = min(imgui.get_font_size(), height + 1.0), painter.style.fonts.regular
    # The name of a tall row stays in sight while any of the row is.
    top = min(max(placed.top, viewport.box.top), placed.top + placed.shape.height - height - painter.areas.sizes.gap)
    y, left, right = round(top + (height - size) / 2), painter.areas.whole.left, viewport.box.left
    key = "name", row, left, right, size, row in painter.timeline.rows.pinned
    parts = painter.reuse.get(key, partial(_fit_name, painter, row, left, right, size / imgui.get_font_size()))
    return [(font, size, (round(x), y), colour, text) for x, colour, text in parts]


def _fit_name(painter: Painter, row: int, left: float, right: float, shrink: float) -> list[tuple[float, int, str]]:
    """A row's name and as much of its function as fits, each with its place and colour."""
    trace, theme, scale = painter.trace, painter.theme, painter.scale
    left += 10 * scale
    if row in painter.timeline.rows.bands:
        return [(left, theme.text, ellipsized(trace.kind_of(row).title, right - left))]
    parts = [(left, theme.accent, icons.PIN)] if row in painter.timeline.rows.pinned else []
    is_roomy = right - left > 150 * scale
    left += (16 if is_roomy else 12 * bool(parts)) * scale
    name, function, room = trace.row_name(row), trace.strings[trace.rows.name[row]], right - 6 * scale - left
    parts.append((left, theme.text, ellipsized(name, room / shrink)))
    indent = max(text_width(name) * shrink + 8 * scale, 36 * scale * is_roomy)
    if function and painter.settings.labels and room - indent > 20:
        parts.append((left + indent, theme.muted, painter.function_fitter.fit(function, (room - indent) / shrink)))
    return parts


def _header_edges(placed: Placed, scale: float) -> tuple[float, float]:
    return placed.top + round(2 * scale), placed.top + placed.shape.height - round(3 * scale)


def fill_headers(painter: Painter, viewport: Viewport) -> None:
    area = viewport.box
    for placed in viewport.placed:
        if is_header(placed.entry):
            top, bottom = _header_edges(placed, painter.scale)
            shown = Box(painter.areas.whole.left, max(top, area.top), area.right, min(bottom, area.bottom))
            if shown.height > 0:
                painter.canvas.fill(shown, painter.theme.surface)


def _header(painter: Painter, viewport: Viewport, placed: Placed) -> list[Text]:
    rows, left = painter.timeline.rows, painter.areas.whole.left
    theme, scale, size = painter.theme, painter.scale, imgui.get_font_size()
    if placed.entry == FOCUS_HEADER:
        icon, title = icons.DISMISS, printable(rows.focus_title)
        note = f"{counted(len(rows.entries), 'row')}; click to show all again"
    else:
        section = section_under(placed.entry)
        icon, title = icons.CLOSED if rows.is_folded(placed.entry) else icons.OPEN, rows.sections[section].title
        if section == REQUESTS and rows.grouping.lacks_requests:
            note = "looking for them…" if rows.grouping.seeks_requests else "click to look for them"
        else:
            listed, total = rows.listed[section]
            note = f"{total:,}" if listed == total else f"{listed:,} of {total:,}"
    y, x = round((sum(_header_edges(placed, scale)) - size) / 2), left + round(26 * scale)
    room = viewport.box.right - x - text_width(note) - 16 * scale
    imgui.push_font(painter.style.fonts.bold, 0.0)
    title = ellipsized(title, room)
    after = x + round(text_width(title) + 8 * scale)
    imgui.pop_font()
    return [
        (painter.style.fonts.regular, size, (left + round(10 * scale), y), theme.muted, icon),
        (painter.style.fonts.bold, size, (x, y), theme.text, title),
        (painter.style.fonts.regular, size, (after, y), theme.muted, note),
    ]
