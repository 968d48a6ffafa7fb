"""The menu bar, the error bar and the status bar."""

from typing import TYPE_CHECKING

from glviewer.core.base.text import printable
from glviewer.core.base.units import counted
from glviewer.viewer.commands.registry import ACTIONS, MENUS, Action
from glviewer.viewer.gui import imgui
from glviewer.viewer.recent import folder_label, recent_files, set_recent_files
from glviewer.viewer.theme import blend
from glviewer.viewer.ui import icons
from glviewer.viewer.ui.legend import draw_legend
from glviewer.viewer.ui.shortcuts import display_name, is_available
from glviewer.viewer.ui.widgets import Box, ellipsized, label, text, text_width

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_BAR = imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse | imgui.WindowFlags_.no_nav


def draw_menu_bar(window: "Window") -> None:
    imgui.push_style_var(imgui.StyleVar_.frame_padding, (8 * window.scale, round(7 * window.scale)))
    imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
    for background in (imgui.Col_.window_bg, imgui.Col_.menu_bar_bg):
        imgui.push_style_color(background, 0)
    shown = imgui.begin_main_menu_bar()
    imgui.pop_style_color(2)
    imgui.pop_style_var(2)
    if not shown:
        return
    _fill_bar(window, window.theme.surface)
    for name in MENUS if window.has_trace else ("File", "Window", "Help"):
        if imgui.begin_menu(name):
            actions = [action for action in ACTIONS if action.menu.split("/")[0] == name]
            _draw_entries(window, sorted(actions, key=lambda action: action.group))
            imgui.end_menu()
    window.draw_features(lambda feature: feature.toolbar())
    imgui.end_main_menu_bar()


def _draw_entries(window: "Window", actions: list[Action]) -> None:
    submenus = set()
    for before, action in zip([*actions[:1], *actions], actions, strict=False):
        if action.menu in submenus:
            continue
        if action.group // 10 != before.group // 10:
            imgui.separator()
        if "/" not in action.menu:
            _draw_entry(window, action)
            if action.line == "file open":
                _draw_recent_files(window)
            continue
        submenus.add(action.menu)
        if imgui.begin_menu(action.menu.partition("/")[2]):
            for entry in actions:
                if entry.menu == action.menu:
                    _draw_entry(window, entry)
            imgui.end_menu()


def _draw_entry(window: "Window", action: Action) -> None:
    available = is_available(window, action)
    checked = bool(available and action.checked and action.checked(window))
    keys = display_name(action.keys[0]) if action.keys else ""
    if imgui.menu_item(label(action.title_in(window)), keys, checked, available)[0]:
        window.attempt(action.line)


def _draw_recent_files(window: "Window") -> None:
    paths = recent_files()
    if not imgui.begin_menu("Open recent", bool(paths)):
        return
    for number, path in enumerate(paths):
        folder = ellipsized(printable(folder_label(path)), 360 * window.scale)
        if imgui.menu_item(f"{label(path.name)}##{number}", folder, False)[0]:
            window.attempt(f'file open "{path}"')
    imgui.separator()
    if imgui.menu_item("Clear the list", "", False)[0]:
        set_recent_files([])
    imgui.end_menu()


def _begin_bar(window: "Window", name: str, side: imgui.Dir, height: float, colour: int) -> bool:
    imgui.push_style_var(imgui.StyleVar_.window_padding, (10 * window.scale, round(5 * window.scale)))
    imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
    imgui.push_style_color(imgui.Col_.window_bg, 0)
    height += 2 * round(5 * window.scale)
    shown = imgui.internal.begin_viewport_side_bar(name, imgui.get_main_viewport(), side, height, _BAR)
    imgui.pop_style_color()
    imgui.pop_style_var(2)
    _fill_bar(window, colour)
    return shown


def _fill_bar(window: "Window", colour: int) -> None:
    place, size = imgui.get_window_pos(), imgui.get_window_size()
    window.underlay.fill(Box(place.x, place.y, place.x + size.x, place.y + size.y), colour)


def draw_error_bar(window: "Window") -> None:
    if not window.error or not window.has_trace:
        return
    room = max(imgui.get_main_viewport().size.x - 90 * window.scale, 50)
    height = min(imgui.calc_text_size(printable(window.error), wrap_width=room).y, 5 * imgui.get_text_line_height())
    if _begin_bar(window, "error", imgui.Dir.up, height, blend(window.theme.surface, window.theme.error, 0.22)):
        dismissed = imgui.small_button(icons.DISMISS)
        imgui.same_line()
        text(window.error, wrap=True)
        if dismissed:
            window.error = None
    imgui.end()


def draw_status_bar(window: "Window") -> None:
    if not window.has_trace:
        return
    if _begin_bar(window, "status", imgui.Dir.down, imgui.get_text_line_height(), window.theme.surface):
        if window.trace.warnings:
            _draw_warnings(window)
        busy = next((job.title for job in window.app.jobs.running if job.title and not job.cancelled), None)
        linked = f"{icons.LINK} linked   " if window.app.linked else ""
        version = f"{window.trace.version}   ·   " if imgui.get_window_width() > 1100 * window.scale else ""
        note = f"{busy}…" if busy else f"{linked}{version}? for help"
        end = imgui.get_window_width() - text_width(note) - 12 * window.scale
        draw_legend(window, end)
        if imgui.get_cursor_pos_x() < end:
            imgui.set_cursor_pos_x(end)
        text(note, window.theme.muted)
    imgui.end()


def _draw_warnings(window: "Window") -> None:
    imgui.push_style_color(imgui.Col_.text, window.theme.warning)
    if imgui.small_button(f"{icons.WARNING} {counted(len(window.trace.warnings), 'warning')}"):
        window.attempt("panel warnings")
    imgui.pop_style_color()
    imgui.same_line(0, 16 * window.scale)
