"""The menu bar, the features' banners, the error bar and the status bar."""

from glviewer.core.base.text import printable
from glviewer.viewer.platform import internals
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.commands import MENUS, Action
from glviewer.viewer.session.recent import folder_label, recent_files, set_recent_files
from glviewer.viewer.shell.legend import draw_legend
from glviewer.viewer.shell.window import Window
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.keys import display_name
from glviewer.viewer.widgets.text import ellipsized, label, text, text_width
from glviewer.viewer.widgets.theme import blend


def draw_menu_bar(window: Window) -> None:
    imgui.push_style_var(imgui.StyleVar_.frame_padding, (8 * window.style.scale, round(7 * window.style.scale)))
    imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
    for background in (imgui.Col_.window_bg, imgui.Col_.menu_bar_bg):
        imgui.push_style_color(background, 0)
    shown = imgui.begin_main_menu_bar()
    imgui.pop_style_color(2)
    imgui.pop_style_var(2)
    if not shown:
        return
    _fill_bar(window, window.style.theme.surface)
    for name in MENUS if window.trace else ("File", "Window", "Help"):
        if imgui.begin_menu(name):
            actions = [action for action in window.session.commands.actions if action.menu.split("/")[0] == name]
            _draw_entries(window, sorted(actions, key=lambda action: action.group))
            imgui.end_menu()
    window.draw_each(window.having("toolbar"), lambda each: each.toolbar())
    imgui.end_main_menu_bar()


def _draw_entries(window: Window, actions: list[Action]) -> None:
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


def _draw_entry(window: Window, action: Action) -> None:
    available = action.is_available(window.trace)
    checked = bool(available and action.checked and action.checked(window.receiver(action.needs_trace)))
    keys = display_name(action.keys[0]) if action.keys else ""
    if imgui.menu_item(label(action.title_for(window.trace)), keys, checked, available)[0]:
        window.attempt(action.line)


def _draw_recent_files(window: Window) -> None:
    paths = recent_files()
    if not imgui.begin_menu("Open recent", bool(paths)):
        return
    for number, path in enumerate(paths):
        folder = ellipsized(printable(folder_label(path)), 360 * window.style.scale)
        if imgui.menu_item(f"{label(path.name)}##{number}", folder, False)[0]:
            window.attempt(f'file open "{path}"')
    imgui.separator()
    if imgui.menu_item("Clear the list", "", False)[0]:
        set_recent_files([])
    imgui.end_menu()


def _begin_bar(window: Window, name: str, side: imgui.Dir, height: float, colour: int) -> bool:
    imgui.push_style_var(imgui.StyleVar_.window_padding, (10 * window.style.scale, round(5 * window.style.scale)))
    imgui.push_style_var(imgui.StyleVar_.window_border_size, 0)
    imgui.push_style_color(imgui.Col_.window_bg, 0)
    height += 2 * round(5 * window.style.scale)
    shown = internals.begin_side_bar(name, side, height)
    imgui.pop_style_color()
    imgui.pop_style_var(2)
    _fill_bar(window, colour)
    return shown


def _fill_bar(window: Window, colour: int) -> None:
    place, size = imgui.get_window_pos(), imgui.get_window_size()
    window.canvas.fill(Box(place.x, place.y, place.x + size.x, place.y + size.y), colour)


def draw_banners(window: Window) -> None:
    for each in filter(lambda each: each.has_banner(), window.having("has_banner")):
        theme = window.style.theme
        if _begin_bar(
            window,
            type(each).__name__,
            imgui.Dir.up,
            imgui.get_text_line_height(),
            blend(theme.surface, theme.accent, 0.08),
        ):
            window.draw_each([each], lambda each: each.banner())
        imgui.end()


def draw_error_bar(window: Window) -> None:
    if not window.error or not window.trace:
        return
    room = max(imgui.get_main_viewport().size.x - 90 * window.style.scale, 50)
    height = min(imgui.calc_text_size(printable(window.error), wrap_width=room).y, 5 * imgui.get_text_line_height())
    colour = blend(window.style.theme.surface, window.style.theme.error, 0.22)
    if _begin_bar(window, "error", imgui.Dir.down, height, colour):  # At the top it would push the rows down.
        dismissed = imgui.small_button(icons.DISMISS)
        imgui.same_line()
        text(window.error, wrap=True)
        if dismissed:
            window.error = None
    imgui.end()


def draw_status_bar(window: Window) -> None:
    if not (trace := window.trace):
        return
    if _begin_bar(window, "status", imgui.Dir.down, imgui.get_text_line_height(), window.style.theme.surface):
        window.draw_each(window.having("status_bar"), lambda each: each.status_bar())
        busy = next((job.title for job in window.app.jobs.running if job.title and not job.cancelled), None)
        if window.loading:
            busy = f"{window.loading.job.stage}: {window.loading.job.fraction:.0%}"
        linked = (
            f"{icons.LINK} linked{' by the clock' * window.session.linked_by_clock}   " if window.session.linked else ""
        )
        version = f"{trace.version}   ·   " if imgui.get_window_width() > 1100 * window.style.scale else ""
        note = f"{busy}…" if busy else f"{linked}{version}? for help"
        end = imgui.get_window_width() - text_width(note) - 12 * window.style.scale
        if finding := draw_legend(window.style, trace, end):
            window.attempt(f"filter-toggle {finding}")
        if imgui.get_cursor_pos_x() < end:
            imgui.set_cursor_pos_x(end)
        text(note, window.style.theme.muted)
    imgui.end()
