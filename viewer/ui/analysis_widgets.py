"""Controls and notes that the analysis panels share."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from glviewer.core.model.vocabulary import Category
from glviewer.core.units import format_duration, format_time
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.theme import CATEGORY_NAMES, blend
from glviewer.viewer.ui import plots
from glviewer.viewer.ui.table import TableView
from glviewer.viewer.ui.widgets import Box, label, swatch, text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.breakdown import Breakdown
    from glviewer.viewer.window import Window

_BAR_WIDTH = 80
_DISPENSABLE = ("syscall_ns", "waiting_ns", "min_ns", "runnable_ns", "finished", "mean_ns", "p90_ns")
_ONLY_IN_BARS = (Category.LOCK, Category.CHANNEL, Category.NETWORK, Category.SLEEP, Category.IDLE, Category.GC)


def duration(window: "Window", nanoseconds: float) -> str:
    return format_duration(nanoseconds, window.settings.numbers)


def flow(width: float, gap: float | None = None) -> None:
    """Stay on the line if an item this wide fits there, so that toolbars wrap in a narrow panel."""
    imgui.same_line(0, -1 if gap is None else gap)
    if imgui.get_content_region_avail().x < width:
        imgui.new_line()


def button_width(title: str) -> float:
    return text_width(title) + 2 * imgui.get_style().frame_padding.x


def segments(
    window: "Window", titles: Mapping[str, str], chosen: str, hints: Mapping[str, str] | None = None
) -> str | None:
    """A row of buttons of which one is lit. Returns the key of the one that was clicked."""
    clicked, theme = None, window.theme
    for number, (key, title) in enumerate(titles.items()):
        if number:
            flow(button_width(title), 2 * window.scale)
        imgui.push_style_color(imgui.Col_.button, blend(theme.raised, theme.accent, 0.4 * (key == chosen)))
        if imgui.button(f"{label(title)}##{key}"):
            clicked = key
        imgui.pop_style_color()
        hint((hints or {}).get(key, ""))
    return clicked


def option(window: "Window", title: str, checked: bool, line: str, explanation: str = "", first: bool = False) -> None:
    """A checkbox that runs a command."""
    if not first:
        flow(option_width(window, title) - 12 * window.scale, 12 * window.scale)
    if imgui.checkbox(title, checked)[0]:
        window.attempt(line)
    hint(explanation)


def folded(title: str, width: float, draw: Callable[[bool], None]) -> None:
    """Controls on the rest of the line if `width` fits there, else in a drop-down list. `draw` is told if it is one.

    A short panel has no height to spare for a toolbar that wraps.
    """
    if imgui.get_content_region_avail().x >= width:
        draw(False)
        return
    imgui.set_next_item_width(folded_width(title))
    if imgui.begin_combo(f"##{title}", title, imgui.ComboFlags_.height_largest):
        draw(True)
        imgui.end_combo()


def folded_width(title: str) -> float:
    return button_width(title) + imgui.get_frame_height()


def option_width(window: "Window", title: str) -> float:
    return text_width(title) + imgui.get_frame_height() + imgui.get_style().item_inner_spacing.x + 12 * window.scale


def hint(explanation: str) -> None:
    if explanation and imgui.begin_item_tooltip():
        imgui.push_text_wrap_pos(26 * imgui.get_font_size())
        text(explanation)
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def scope_words(window: "Window", filtered: bool = True) -> str:
    """Such as "the whole trace, filtered"."""
    timeline = window.timeline
    scope, words = timeline.scope, "the whole trace"
    if timeline.range:
        words = " to ".join(format_time(time, max((scope.end - scope.start) // 100, 1)) for time in timeline.range)
    return f"{words}, filtered" if filtered and (scope.rows is not None or scope.spans is not None) else words


def pending(window: "Window", job: Background[Any]) -> None:
    """In place of a result that is not there."""
    text(job.error or "Working…", window.theme.error if job.error else window.theme.muted, wrap=True)


def time_bars(window: "Window", view: TableView, column: str, time: "Breakdown") -> None:
    """Draw each line's time by category in a column of a table whose positions are the breakdown's groups."""
    width, pad = _BAR_WIDTH * window.scale, round(5 * window.scale)

    def decorate(position: int, cell: Box) -> float:
        times, draw, before = time.by_category(position), imgui.get_window_draw_list(), 0
        total, bar = (
            sum(times.values()),
            Box(cell.left + pad, cell.top + pad, cell.left + pad + width, cell.bottom - pad),
        )
        for category, own in times.items():
            left, before = round(bar.left + width * before / total), before + own
            right = round(bar.left + width * before / total)
            draw.add_rect_filled((left, bar.top), (right, bar.bottom), window.theme.categories[category])
        if total and imgui.is_window_hovered() and cell._replace(right=bar.right).holds(*imgui.get_mouse_pos()):
            ranked = sorted(times.items(), key=lambda item: -item[1])
            lines = [(CATEGORY_NAMES[each], f"{duration(window, own)}, {own / total:.1%}") for each, own in ranked]
            plots.tooltip(window, duration(window, total), lines)
        return width + pad

    view.decorators[column] = decorate
    view.hidden = sorted({*view.hidden, *(f"{category.name.lower()}_ns" for category in _ONLY_IN_BARS)})
    view.optional = _DISPENSABLE


def legend(window: "Window", entries: list[tuple[Category, str]], first: bool = True) -> None:
    for number, (category, caption) in enumerate(entries):
        if number or not first:
            flow(text_width(caption) + imgui.get_text_line_height(), 12 * window.scale)
        swatch(window.theme.categories[category])
        text(caption, window.theme.muted)


def side_by_side(share: float, left: Callable[[], None], right: Callable[[], None]) -> None:
    """Two parts with a divider that can be dragged, or one above the other in a panel that is taller than wide."""
    room = imgui.get_content_region_avail()
    if room.y > room.x:
        for name, height, draw in (("upper", room.y * share, left), ("lower", 0.0, right)):
            if imgui.begin_child(name, (0, height)):
                draw()
            imgui.end_child()
    elif imgui.begin_table("halves", 2, imgui.TableFlags_.resizable | imgui.TableFlags_.no_saved_settings):
        for weight in (share, 1 - share):
            imgui.table_setup_column("", imgui.TableColumnFlags_.width_stretch, weight)
        for name, draw in (("left", left), ("right", right)):
            imgui.table_next_column()
            if imgui.begin_child(name, (0, room.y - 2 * imgui.get_style().cell_padding.y)):
                draw()
            imgui.end_child()
        imgui.end_table()
