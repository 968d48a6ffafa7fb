"""Values from a trace as text that can be copied, and that is a link if it names something."""

from glviewer.core.base.text import printable, without_package_path
from glviewer.core.base.units import format_time
from glviewer.core.index.actors import group_title
from glviewer.core.model.vocabulary import Role
from glviewer.core.tables.columns import Subject, Unit
from glviewer.core.tables.export import format_cell
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit import links
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets import tooltips
from glviewer.viewer.widgets.layout import item_box
from glviewer.viewer.widgets.table_cells import Link
from glviewer.viewer.widgets.text import ellipsized, text, underline


def copyable(
    context: Context,
    content: str,
    link: Link | None = None,
    *,
    colour: int | None = None,
    whole: str | None = None,
    number: int | float | None = None,
    wrap: bool = False,
    reserve: float = 0,
) -> None:
    """Text that fits the room left and can be copied. `whole` is what is copied if `content` is only part of it."""
    whole, shown = whole or content, printable(content[: tooltips.LONGEST_TEXT])
    if colour is None:
        colour = context.theme.accent if link else context.theme.text
    if not wrap:
        shown = ellipsized(shown, max(imgui.get_content_region_avail().x - reserve, 30))
    text(shown, colour, wrap)
    if not imgui.is_item_hovered():
        return
    if shown != printable(whole) and not wrap:
        tooltips.show_text(whole)
    elif not link:
        tooltips.hint("Click to copy")
    if link:
        box = item_box()
        underline(colour, box.left, box.right, box.bottom)
        if imgui.is_mouse_clicked(imgui.MouseButton_.left):
            links.follow(context, link, zoom=imgui.get_io().key_ctrl)
    elif imgui.is_mouse_clicked(imgui.MouseButton_.left):
        links.copy_clicked(context, whole)

    def entries() -> None:
        if link:
            links.menu_entries(context, link)
            imgui.separator()
        links.copy_entries(context, whole, number)

    if imgui.is_mouse_released(imgui.MouseButton_.right):
        context.popups.open_menu(entries)


def row(context: Context, index: int) -> None:
    """`g17 main.worker`."""
    trace = context.trace
    name, title = trace.row_name(index), trace.strings[trace.rows.name[index]]
    if trace.kind_of(index).role == Role.ACTOR:
        title = without_package_path(title)
    copyable(context, f"{name} {title}".rstrip(), Link(Subject.ROW, int(index)), whole=trace.row_title(index))


def function(context: Context, string: int, reserve: float = 0) -> None:
    name = group_title(context.trace, string)
    link = Link(Subject.FUNCTION, int(string)) if name else None
    copyable(context, without_package_path(name) or "unknown", link, whole=name, reserve=reserve)


def timestamp(context: Context, time: int) -> None:
    copyable(context, format_time(int(time)), Link(None, int(time)), number=int(time))


def quantity(context: Context, value: int | float, unit: Unit = Unit.DURATION, before: str = "") -> None:
    """A number in the form that the settings ask for."""
    copyable(context, before + format_cell(value, unit, context.settings.numbers), number=value)
