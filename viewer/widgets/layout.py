"""Places items so that they fit a small panel."""

import contextlib
from collections.abc import Callable, Iterator

from glviewer.core.base.text import printable
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.widgets import tooltips
from glviewer.viewer.widgets.text import ellipsized, text, text_width
from glviewer.viewer.widgets.tooltips import hint

_NARROWEST_PAIR = 36  # in font heights
_BARE_WINDOW = (
    imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_background
    | imgui.WindowFlags_.no_docking
    | imgui.WindowFlags_.no_bring_to_front_on_focus
    | imgui.WindowFlags_.no_focus_on_appearing
    | imgui.WindowFlags_.no_scroll_with_mouse
    | imgui.WindowFlags_.no_nav
)


@contextlib.contextmanager
def bare_window(name: str, box: Box) -> Iterator[None]:
    """An ImGui window with no look of its own, behind all others."""
    imgui.set_next_window_pos((box.left, box.top))
    imgui.set_next_window_size((box.width, box.height))
    imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
    imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
    imgui.begin(name, None, _BARE_WINDOW)
    imgui.pop_style_var(2)
    yield
    imgui.end()


def item_box() -> Box:
    """Of the last item."""
    return Box(*imgui.get_item_rect_min(), *imgui.get_item_rect_max())


def button_width(title: str) -> float:
    return text_width(title) + 2 * imgui.get_style().frame_padding.x


def flow(width: float, gap: float | None = None) -> None:
    """Stay on the line if an item this wide fits there, so that toolbars wrap in a narrow panel."""
    imgui.same_line(0, -1 if gap is None else gap)
    if imgui.get_content_region_avail().x < width:
        imgui.new_line()


def align_right(width: float) -> None:
    """Put the next item, which is this wide, at the end of the last one's line."""
    imgui.same_line()
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(imgui.get_content_region_avail().x - width, 0))


def fitted_text(content: str, colour: int | None = None, reserve: float = 0) -> None:
    """On one line, of which it leaves `reserve` free. If it has to be cut, a tooltip shows it whole."""
    whole = printable(content[: tooltips.LONGEST_TEXT])
    shown = ellipsized(whole, imgui.get_content_region_avail().x - reserve)
    text(shown, colour)
    if shown != whole:
        hint(whole)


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


def two_panes(share: float, left: Callable[[], None], right: Callable[[], None]) -> None:
    """Two parts with a divider that can be dragged, or in a narrow panel one above the other."""
    room = imgui.get_content_region_avail()
    if room.y > room.x or room.x < _NARROWEST_PAIR * imgui.get_font_size():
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
