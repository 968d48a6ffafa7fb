"""What leads from a frame to the source pane."""

from glviewer.core.analysis.wording import source_line
from glviewer.core.base.text import printable
from glviewer.core.model.symbols import Frame
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.toolkit.menus import copy_item
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.layout import item_box
from glviewer.viewer.widgets.text import ellipsized_path, text_width, underline
from glviewer.viewer.widgets.tooltips import LONGEST_TEXT, hint


def source_item(context: Context, frame: Frame | None) -> None:
    """A menu entry, if there is a frame."""
    if frame and imgui.menu_item_simple("Show the source"):
        context.attempt("source", frame=frame)


def source_link_width(frame: Frame, icon: bool = True) -> float:
    return text_width(_icon(icon) + printable(source_line(frame)))


def source_link(context: Context, frame: Frame, icon: bool = True, whole_path: bool = False) -> None:
    """`shop.go:58`. Where room is short, the name gives way to the number."""
    whole = printable(f"{frame.file}:{frame.line}" if frame.line else frame.file)[-LONGEST_TEXT:]
    room = imgui.get_content_region_avail().x - text_width(_icon(icon))
    shown = _icon(icon) + ellipsized_path(whole if whole_path else whole.rpartition("/")[2], room)
    place = imgui.get_cursor_screen_pos()
    imgui.push_id(f"{place.x} {place.y - imgui.get_window_pos().y + imgui.get_scroll_y()}")
    if imgui.invisible_button("source", (max(text_width(shown), 1), imgui.get_text_line_height())):
        context.attempt("source", frame=frame)
    imgui.pop_id()
    box = item_box()
    imgui.get_window_draw_list().add_text((box.left, box.top), context.theme.accent, shown)
    if not imgui.is_item_hovered():
        return
    underline(context.theme.accent, box.left, box.right, box.bottom)
    hint(f"Show the source: {whole}")

    def entries() -> None:
        source_item(context, frame)
        copy_item(context, "Copy", whole)

    if imgui.is_mouse_released(imgui.MouseButton_.right):
        context.popups.open_menu(entries)


def _icon(wanted: bool) -> str:
    return f"{icons.CODE} " if wanted else ""
