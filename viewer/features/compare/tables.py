"""The comparison's tables, whose cells hold a figure before and after."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from glviewer.core.base.text import without_package_path
from glviewer.core.model.vocabulary import Category
from glviewer.viewer.features.compare.comparing import Comparing
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.platform.internals import Containment
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.layout import fitted_text
from glviewer.viewer.widgets.text import swatch, text, text_width
from glviewer.viewer.widgets.theme import CATEGORY_NAMES, with_opacity
from glviewer.viewer.widgets.tooltips import hint

if TYPE_CHECKING:
    from glviewer.core.analysis.compare.change import Change
    from glviewer.core.analysis.compare.comparison import Comparison

_COLUMNS = {
    "tasks": ("Name", "p50", "p90", "p99", "Longest", "Finished"),
    "functions": ("Function", "State", "Time"),
    "runtime": ("Figure", "Change"),
}
_BEFORE_WIDTH = 66
_ARROW_WIDTH = 18
_AFTER_WIDTH = 66
_CHANGE_WIDTH = 52
_NARROWEST_NAME = 120
_WIDEST_NAME = 340
_NARROWEST_STATE = 85
_STATE_WIDTH = 190
_NARROWEST_WITH_BEFORE = 480


class Figure(NamedTuple):
    change: "Change"
    is_judged: bool = True  # False where more is not worse, or where it rests on too few instances


class Swatched(NamedTuple):
    category: int
    text: str


class Line(NamedTuple):
    name: str
    cells: Sequence[Swatched | Figure]
    jump: Callable[[], None] | None


def _name_lines(comparing: Comparing, comparison: "Comparison") -> Iterator[Line]:
    for each in comparison.names:
        trusted = each.trusted()
        cells = [
            *(Figure(change, key in trusted) for key, change in each.percentiles.items()),
            Figure(each.rate, False),
        ]
        yield Line(f"{each.title}  ({each.annotation})", cells, partial(comparing.jump_to_name, each.name, each))


def _function_lines(comparing: Comparing, comparison: "Comparison") -> Iterator[Line]:
    for each in comparison.functions:
        name, jump = without_package_path(each.function) or "(unnamed)", partial(comparing.jump_to_function, each)
        for place, (category, change) in enumerate(comparison.states_of(each)):
            yield Line("" if place else name, (Swatched(category, comparison.phrase(category)), Figure(change)), jump)


def _runtime_lines(comparing: Comparing, comparison: "Comparison") -> Iterator[Line]:
    for each in comparison.runtime:
        jump = partial(comparing.jump_to_worst, each) if max(each.worst) >= 0 else None
        yield Line(each.title, [Figure(comparison.per_unit(each.change))], jump)


LINES_OF = {"tasks": _name_lines, "functions": _function_lines, "runtime": _runtime_lines}


def colour_of_change(context: Context, change: "Change") -> int:
    return context.theme.error if (change.difference > 0) != change.more_is_better else context.theme.accent


def draw_table(context: Context, name: str, lines: list[Line]) -> None:
    """Where room is short, the earlier figures move to tooltips."""
    if not lines:
        text("Neither trace has any.", context.theme.muted)
        return
    style, titles, flags = imgui.get_style(), _COLUMNS[name], imgui.TableFlags_
    margins = style.scrollbar_size + len(titles) * (2 * style.cell_padding.x + 1)
    room = (imgui.get_content_region_avail().x - margins) / context.scale
    shows_before = sum(_widths(lines[0], room, shows_before=True)) <= room and room >= _NARROWEST_WITH_BEFORE
    widths = _widths(lines[0], room, shows_before)
    if not imgui.begin_table(name, len(titles), flags.scroll_x | flags.scroll_y | flags.row_bg | flags.borders_inner_v):
        return
    for title, width in zip(titles, widths, strict=True):
        imgui.table_setup_column(title, imgui.TableColumnFlags_.width_fixed, width * context.scale)
    imgui.table_setup_scroll_freeze(1, 1)
    imgui.table_headers_row()
    clipper = imgui.ListClipper()
    clipper.begin(len(lines))
    while clipper.step():
        for number in range(clipper.display_start, clipper.display_end):
            _draw_line(context, number, lines[number], shows_before)
    imgui.end_table()


def _widths(line: Line, room: float, shows_before: bool) -> list[int]:
    """The name and the state share what the figures leave."""
    figure = (_BEFORE_WIDTH + _ARROW_WIDTH) * shows_before + _AFTER_WIDTH + _CHANGE_WIDTH
    left = int(room) - figure * sum(isinstance(cell, Figure) for cell in line.cells)
    state = min(max(int(left * 0.4), _NARROWEST_STATE), _STATE_WIDTH)
    widths = [figure if isinstance(cell, Figure) else state for cell in line.cells]
    return [min(max(int(room) - sum(widths), _NARROWEST_NAME), _WIDEST_NAME), *widths]


def _draw_line(context: Context, number: int, line: Line, shows_before: bool) -> None:
    imgui.table_next_row()
    imgui.table_next_column()
    if line.jump:
        if imgui.selectable(f"##{number}", False, imgui.SelectableFlags_.span_all_columns)[0]:
            with Containment(context.report_error):
                line.jump()
        imgui.same_line(0, 0)
    fitted_text(line.name)
    for cell in line.cells:
        imgui.table_next_column()
        if isinstance(cell, Swatched):
            swatch(context.theme.categories[cell.category])
            fits = text_width(cell.text) <= imgui.get_content_region_avail().x
            fitted_text(cell.text if fits else CATEGORY_NAMES[Category(cell.category)])
        else:
            _draw_figure(context, cell, shows_before)


def _draw_figure(context: Context, figure: Figure, shows_before: bool) -> None:
    """Each part is right-aligned in its own part of the cell."""
    theme, change, right = context.theme, figure.change, imgui.get_cursor_pos_x()
    before, is_notable = change.format(change.before), figure.is_judged and change.is_notable
    parts = [
        (before, _BEFORE_WIDTH, theme.muted),
        (icons.ARROW_RIGHT, _ARROW_WIDTH, with_opacity(theme.muted, 0.6)),
        (change.format(change.after), _AFTER_WIDTH, theme.text),
        (change.in_short(), _CHANGE_WIDTH, colour_of_change(context, change) if is_notable else theme.muted),
    ]
    for content, width, colour in parts if shows_before else parts[2:]:
        right += width * context.scale
        imgui.set_cursor_pos_x(round(right - text_width(content)))
        text(content, colour)
        hint("" if shows_before else f"Before: {before}")
        imgui.same_line(0, 0)
