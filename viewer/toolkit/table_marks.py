"""Colour in and around tables: swatches for states, and bars of shares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from glviewer.core.model.vocabulary import Category
from glviewer.core.tables.columns import Subject, Table, Unit
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.toolkit.linked_table import LinkedTable
from glviewer.viewer.widgets import tooltips
from glviewer.viewer.widgets.theme import CATEGORY_NAMES

if TYPE_CHECKING:
    from glviewer.core.index.breakdown import Breakdown

_BAR_WIDTH = 80
_NARROWEST_BAR = 40
_BAR_SHARE = 0.13  # of the table's width
_DISPENSABLE = ("syscall_ns", "waiting_ns", "min_ns", "runnable_ns", "finished", "mean_ns", "p90_ns")
_ONLY_IN_BARS = (Category.LOCK, Category.CHANNEL, Category.NETWORK, Category.SLEEP, Category.IDLE, Category.GC)


def cell_swatch(context: Context, cell: Box, colour: int) -> float:
    """For a decorator: returns how far to indent the cell's text."""
    side = round(10 * context.scale)
    left, top = cell.left + round(6 * context.scale), round(cell.top + (cell.height - side) / 2)
    imgui.get_window_draw_list().add_rect_filled((left, top), (left + side, top + side), colour, side / 5)
    return side + round(5 * context.scale)


def mark_states(view: LinkedTable, table: Table, has_states: bool = False) -> None:
    """Put the timeline's colour before each state in a table of spans, or in another one that `has_states`."""
    context = view.context
    column = next((column for column in table.columns if column.name == "state" and column.unit == Unit.TEXT), None)
    if column is None or not (has_states or table.subject == Subject.SPAN):
        return

    def draw_swatch(position: int, box: Box) -> float:
        return cell_swatch(context, box, context.theme.on_panel(context.trace.states[column.values[position]].category))

    view.decorators["state"] = draw_swatch


def share_bar(context: Context, parts: Sequence[tuple[str, int, float]]) -> None:
    """One bar across the panel, divided among (name, category, amount)."""
    total, draw = sum(amount for _, _, amount in parts), imgui.get_window_draw_list()
    corner, width, height = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x, round(12 * context.scale)
    imgui.dummy((width, height))
    left, mouse = corner.x, imgui.get_mouse_pos().x if imgui.is_item_hovered() else -1
    for name, category, amount in parts if total else ():
        right = left + width * amount / total
        draw.add_rect_filled(
            (round(left), corner.y), (round(right), corner.y + height), context.theme.on_panel(category)
        )
        if left <= mouse < right:
            tooltips.show_text(f"{name}  {amount / total:.1%}")
        left = right


def time_bars(view: LinkedTable, column: str, time: "Breakdown", optional: Sequence[str] = ()) -> None:
    """Draw each line's time by category in a column of a table whose positions are the breakdown's groups.

    The columns that a bar repeats give way first where room is short, and then those that are `optional`.
    """
    context = view.context
    room, pad = imgui.get_content_region_avail().x / context.scale, round(5 * context.scale)
    width = round(min(max(room * _BAR_SHARE, _NARROWEST_BAR), _BAR_WIDTH) * context.scale)

    def decorate(position: int, cell: Box) -> float:
        times, draw, before = time.by_category(position), imgui.get_window_draw_list(), 0
        total = sum(times.values())
        bar = Box(cell.left + pad, cell.top + pad, cell.left + pad + width, cell.bottom - pad)
        for category, own in times.items():
            left, before = round(bar.left + width * before / total), before + own
            right = round(bar.left + width * before / total)
            draw.add_rect_filled((left, bar.top), (right, bar.bottom), context.theme.on_panel(category))
        if total and imgui.is_window_hovered() and cell._replace(right=bar.right).holds(*imgui.get_mouse_pos()):
            ranked = sorted(times.items(), key=lambda item: -item[1])
            lines = [
                (CATEGORY_NAMES[each], f"{context.style.duration(own)}, {own / total:.1%}") for each, own in ranked
            ]
            tooltips.show_figures(context.style, context.style.duration(total), lines)
        return width + pad

    view.decorators[column] = decorate
    view.hidden = sorted({*view.hidden, *(f"{category.name.lower()}_ns" for category in _ONLY_IN_BARS)})
    view.optional = (*_DISPENSABLE, *optional)
