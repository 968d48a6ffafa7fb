"""Draws the timeline's tooltip."""

from collections.abc import Callable

from glviewer.core.base.text import printable
from glviewer.core.base.units import counted, format_duration, format_time
from glviewer.core.draw.state_counts import Grid, mean_counts
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.timeline.paint.lens import lens_frame
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.span_boxes import colour_for
from glviewer.viewer.timeline.paint.tracks import Tracks
from glviewer.viewer.timeline.state.bands import Band
from glviewer.viewer.timeline.state.entries import InGroup
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.tips import Tip, describe, describe_plot, describe_row
from glviewer.viewer.widgets.style import FONT_SIZE
from glviewer.viewer.widgets.text import ellipsized, text_width
from glviewer.viewer.widgets.theme import CATEGORY_NAMES

MoreLines = Callable[[Hit], list[tuple[str, str]]]


def draw_tooltip(painter: Painter, viewport: Viewport, tracks: Tracks, more_lines: MoreLines) -> None:
    state = painter.timeline
    if not (painter.settings.tooltips and state.pointer and painter.hovers) or state.drag.is_active:
        return
    (x, y), lens = state.pointer, lens_frame(painter)
    if tip := tracks.tip(x, y) or _tip(painter, viewport, x, y, more_lines):
        above, below = (lens.top - 6, lens.bottom + 6) if lens else (y - 10 * painter.scale, y + 20 * painter.scale)
        imgui.push_font(None, FONT_SIZE - 1)
        _draw_box(painter, tip, x, above, below)
        imgui.pop_font()


def _tip(painter: Painter, viewport: Viewport, x: float, y: float, more_lines: MoreLines) -> Tip | None:
    state, trace, areas = painter.timeline, painter.trace, painter.areas
    if areas.axis.holds(x, y) and not state.range and painter.settings.axis != "origin":
        time = format_time(viewport.time_at(x), max(int(viewport.view.span / viewport.box.width), 1))
        return Tip(time, [("Drag here", "to select a time range"), ("Shift+drag", "over rows, to select only those")])
    if areas.plots.holds(x, y):
        title = list(state.plots)[int(y - areas.plots.top) // areas.plot_height]
        if isinstance(band := state.plots[title], Band):
            return painter.kept((band, x, viewport.box), lambda: _band_tip(painter, viewport, x, title, band))
        return describe_plot(trace, title, viewport.time_at(x))
    placed = viewport.at(y) if areas.rows.top <= y < areas.rows.bottom and x < viewport.box.right else None
    place = InGroup.of(placed.entry) if placed else None
    if not (hit := state.hover):
        if not place or place.lane >= 0:
            return None
        return painter.kept((place, x, viewport.box), lambda: _group_tip(painter, viewport, x, place))
    numbers, further, magnified = painter.settings.numbers, more_lines(hit), state.magnifier.is_on
    if x < viewport.box.left:
        tip: Tip | None = describe_row(trace, hit.row, numbers)
    else:
        tip = painter.kept((hit, magnified), lambda: describe(trace, hit, numbers, magnified))
    if tip is None:
        return Tip(trace.row_title(hit.row), further) if further else None
    if place and len(hit.spans) and trace.kind_of(hit.row).role == Role.ACTOR:
        tip = tip._replace(lines=[(trace.kind_of(hit.row).noun.capitalize(), trace.row_title(hit.row)), *tip.lines])
    return tip._replace(lines=tip.lines + further + [("", "Click to zoom to it")] * bool(place and place.lane < 0))


def _group_tip(painter: Painter, viewport: Viewport, x: float, place: InGroup) -> Tip | None:
    rows = painter.timeline.rows
    content = rows.grouping.content(place.head)
    if x >= viewport.box.left:
        return _band_tip(painter, viewport, x, content.title, content.band) if content.band else None
    lines = [(rows.sections[place.section].title, f"{len(content.members):,}")]
    if content.band is None and (scatter := content.scatter):
        figures = {"Median": scatter.median, "p99": scatter.p99, "Longest": scatter.longest}
        figures["Slow above"] = scatter.slow_above
        lines += [(label, format_duration(time, painter.settings.numbers)) for label, time in figures.items()]
    return Tip(
        content.title, [*lines, ("", f"Click to {'unfold' if rows.is_folded(place.head) else 'fold'}, drag to move")]
    )


def _band_tip(painter: Painter, viewport: Viewport, x: float, title: str, band: Band) -> Tip | None:
    view, width = viewport.view, int(viewport.box.width)
    grid = Grid.of_view(view.start, view.end, round(width * painter.density))
    if not (tiles := band.tiles(grid, may_start_job=False)):
        return None
    pixel = view.shifted((x - viewport.box.left) * view.span / width, view.span / width)
    counts = zip(tiles[0].categories.tolist(), mean_counts(tiles, pixel.columns(1))[:, 0].tolist(), strict=True)
    lines = [
        (CATEGORY_NAMES.get(category, "filtered out"), _mean_count(count, band.noun))
        for category, count in reversed(list(counts))
        if count > 0
    ]
    when = f"Mean over the {format_duration(max(pixel.span, 1))} at {format_time(pixel.start, max(int(pixel.span), 1))}"
    return Tip(title, [*lines, ("", when)])


def _mean_count(count: float, noun: str) -> str:
    """`3 goroutines`, `2.4 goroutines`, or `1 goroutine, 92% of the time`."""
    if count < 0.995:
        return f"{counted(1, noun)}, {f'{count:.0%}' if count >= 0.01 else 'under 1%'} of the time"
    return counted(round(count), noun) if count >= 10 or round(count, 1) % 1 == 0 else f"{count:.1f} {noun}s"


def _draw_box(painter: Painter, tip: Tip, x: float, above: float, below: float) -> None:
    """Right of `x` and under `below`, or on the other side where the window ends."""
    theme, scale = painter.theme, painter.scale
    size, draw = imgui.get_main_viewport().size, imgui.get_foreground_draw_list()
    pad, pitch = round(9 * scale), round(imgui.get_text_line_height() + 4 * scale)
    widest = min(620 * scale, size.x - 4 * pad)
    lines = tip.lines[: max(0, int(size.y - 4 * pad) // pitch - 1)]
    labels = [ellipsized(printable(label), widest / 3) for label, _ in lines]
    column = round(max(map(text_width, labels), default=0) + 12 * scale)
    texts = [ellipsized(printable(text[:400]), widest - column) for _, text in lines]
    indent = 0 if tip.category is None else round(16 * scale)
    imgui.push_font(painter.style.fonts.bold, 0.0)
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
    draw.add_text(painter.style.fonts.bold, imgui.get_font_size(), (left + indent, top), theme.text, title)
    for label, text in zip(labels, texts, strict=True):
        top += pitch
        draw.add_text((left, top + 2 * scale), theme.muted, label)
        draw.add_text((left + column, top + 2 * scale), theme.text, text)
