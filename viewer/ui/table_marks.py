"""Colour in and around tables: swatches for states, and a bar of shares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from glviewer.core.model.vocabulary import Category
from glviewer.core.tables.columns import Subject, Table, Unit
from glviewer.viewer.gui import imgui
from glviewer.viewer.ui.table import TableView
from glviewer.viewer.ui.widgets import Box, text

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


def colour_of(window: "Window", category: int) -> int:
    """The timeline's, but for idle time, which would vanish on a panel."""
    return window.theme.line if category == Category.IDLE else window.theme.categories[category]


def mark_states(view: TableView, table: Table, has_states: bool = False) -> None:
    """Put the timeline's colour before each state in a table of spans, or in another one that `has_states`."""
    window = view.window
    column = next((column for column in table.columns if column.name == "state" and column.unit == Unit.TEXT), None)
    view.decorators.pop("state", None)
    if column is None or not (has_states or table.subject == Subject.SPAN):
        return

    def draw_swatch(position: int, box: Box) -> float:
        colour = colour_of(window, window.trace.states[column.values[position]].category)
        side = round(10 * window.scale)
        left, top = box.left + round(6 * window.scale), round(box.top + (box.height - side) / 2)
        imgui.get_window_draw_list().add_rect_filled((left, top), (left + side, top + side), colour, side / 5)
        return side + round(5 * window.scale)

    view.decorators["state"] = draw_swatch


def share_bar(window: "Window", parts: Sequence[tuple[str, int, float]]) -> None:
    """One bar across the panel, divided among (name, category, amount)."""
    total, draw = sum(amount for _, _, amount in parts), imgui.get_window_draw_list()
    corner, width, height = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x, round(12 * window.scale)
    imgui.dummy((width, height))
    left, mouse = corner.x, imgui.get_mouse_pos().x if imgui.is_item_hovered() else -1
    for name, category, amount in parts if total else ():
        right = left + width * amount / total
        draw.add_rect_filled((round(left), corner.y), (round(right), corner.y + height), colour_of(window, category))
        if left <= mouse < right and imgui.begin_tooltip():
            text(f"{name}  {amount / total:.1%}")
            imgui.end_tooltip()
        left = right
