"""Values from a trace as text that can be copied, and that is a link if it names something."""

from typing import TYPE_CHECKING

from glviewer.core.base.text import printable, without_package_path
from glviewer.core.base.units import format_time
from glviewer.core.model.vocabulary import Role
from glviewer.core.tables.columns import Subject, Unit
from glviewer.core.tables.export import format_cell
from glviewer.viewer.gui import imgui
from glviewer.viewer.ui import links, tooltips
from glviewer.viewer.ui.layout import item_box
from glviewer.viewer.ui.links import Link
from glviewer.viewer.ui.widgets import ellipsized, text

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


def copyable(
    window: "Window",
    content: str,
    link: Link | None = None,
    *,
    colour: int | None = None,
    whole: str | None = None,
    number: int | float | None = None,
    wrap: bool = False,
) -> None:
    """Text that fits the room left and can be copied. `whole` is what is copied if `content` is only part of it."""
    whole, shown = whole or content, printable(content[: tooltips.LONGEST_TEXT])
    if colour is None:
        colour = window.theme.accent if link else window.theme.text
    if not wrap:
        shown = ellipsized(shown, max(imgui.get_content_region_avail().x, 30))
    text(shown, colour, wrap)
    if not imgui.is_item_hovered():
        return
    if shown != printable(whole) and not wrap:
        tooltips.show_text(whole)
    if link:
        box = item_box()
        links.underline(colour, box.left, box.right, box.bottom)
        if imgui.is_mouse_clicked(imgui.MouseButton_.left):
            links.follow(window, link, zoom=imgui.get_io().key_ctrl)

    def entries() -> None:
        if link:
            links.menu_entries(window, link)
            imgui.separator()
        links.copy_entries(window, whole, number)

    if imgui.is_mouse_released(imgui.MouseButton_.right):
        links.open_menu(window, entries)


def row(window: "Window", index: int) -> None:
    """`g17 main.worker`."""
    trace = window.trace
    name, title = trace.row_name(index), trace.strings[trace.rows.name[index]]
    if trace.kind_of(index).role == Role.ACTOR:
        title = without_package_path(title)
    copyable(window, f"{name} {title}".rstrip(), Link(Subject.ROW, int(index)), whole=trace.row_title(index))


def function(window: "Window", string: int) -> None:
    name = window.trace.strings[string]
    link = Link(Subject.FUNCTION, int(string)) if name else None
    copyable(window, without_package_path(name) or "unknown", link, whole=name)


def timestamp(window: "Window", time: int) -> None:
    copyable(window, format_time(int(time)), Link(None, int(time)), number=int(time))


def quantity(window: "Window", value: int | float, unit: Unit = Unit.DURATION, before: str = "") -> None:
    """A number in the form that the settings ask for."""
    copyable(window, before + format_cell(value, unit, window.settings.numbers), number=value)
