"""Every use of ImGui's private interface, which any of its releases may change."""

import contextlib
from collections.abc import Callable

from glviewer.viewer.platform.failures import describe_failure
from glviewer.viewer.platform.gui import ImVec2, imgui


class Containment(contextlib.AbstractContextManager[None]):
    """Turns an exception into a message, and closes whatever ImGui windows and tables it left open.

    One can guard several blocks in turn, if they all begin in the same ImGui window.
    """

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report, self._state = report, imgui.internal.ErrorRecoveryState()
        imgui.internal.error_recovery_store_state(self._state)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        io = imgui.get_io()
        io.config_error_recovery_enable_tooltip, io.config_error_recovery_enable_debug_log = False, True
        imgui.internal.error_recovery_try_to_recover_state(self._state)
        io.config_error_recovery_enable_tooltip, io.config_error_recovery_enable_debug_log = True, False
        self._report(describe_failure(error))
        return True


def has_queued_input(context: imgui.internal.Context | None = None) -> bool:
    """ImGui spreads a burst of input over several frames."""
    return (context or imgui.get_current_context()).input_events_queue.size() > 0


def begin_side_bar(name: str, side: imgui.Dir, height: float) -> bool:
    """Like `imgui.begin`, for a bar that takes its room from the docks."""
    flags = imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse | imgui.WindowFlags_.no_nav
    return imgui.internal.begin_viewport_side_bar(name, imgui.get_main_viewport(), side, height, flags)


def close_menus() -> None:
    imgui.internal.close_popup_to_level(0, True)


def bring_window_to_front() -> None:
    """Without giving it the focus."""
    imgui.internal.bring_window_to_display_front(imgui.internal.get_current_window())


def keep_wheel_from_scrolling() -> None:
    imgui.internal.set_key_owner(imgui.Key.mouse_wheel_y, imgui.get_id("wheel"))


def give_keyboard_to(field: str) -> None:
    """`imgui.set_keyboard_focus_here` does not reach into a menu bar."""
    imgui.internal.activate_item_by_id(imgui.get_id(field))
    imgui.get_current_context().nav_next_activate_flags = imgui.internal.ActivateFlags_.prefer_input
    imgui.get_current_context().platform_ime_data.want_text_input = True  # Letters are no shortcuts meanwhile.


def scroll_of_active_field() -> float:
    state = imgui.internal.get_input_text_state(imgui.internal.get_active_id())
    return state.scroll.x if state else 0.0


def clear_docks(root: int) -> None:
    size = imgui.get_main_viewport().work_size
    imgui.internal.dock_builder_add_node(root, imgui.internal.DockNodeFlagsPrivate_.dock_space)
    imgui.internal.dock_builder_set_node_size(root, (max(size.x, 1), max(size.y, 1)))


def split_off_dock(root: int, direction: imgui.Dir, share: float) -> int:
    centre = imgui.internal.dock_builder_get_central_node(root) or imgui.internal.dock_builder_get_node(root)
    dock = imgui.internal.dock_builder_split_node(centre.id_, direction, share).id_at_dir
    imgui.internal.dock_builder_finish(root)
    return dock


def size_of_dock(dock: int) -> ImVec2 | None:
    """Writing to it resizes the dock. None if that no longer exists."""
    node = imgui.internal.dock_builder_get_node(dock)
    return None if node is None else node.size_ref


def room_between_docks(root: int) -> tuple[ImVec2, ImVec2]:
    """Its corner and its size."""
    centre = imgui.internal.dock_builder_get_central_node(root)
    return centre.pos, centre.size


def choose_own_tab() -> None:
    """The focus chooses a window's tab too, but only in one dock at a time."""
    if (node := imgui.internal.get_window_dock_node()) and node.tab_bar:
        node.tab_bar.next_selected_tab_id = imgui.internal.get_current_window().tab_id


def add_to_tab_bar(draw: Callable[[], None]) -> None:
    """Of the current window's dock, if it has one."""
    if (node := imgui.internal.get_window_dock_node()) and imgui.internal.dock_node_begin_amend_tab_bar(node):
        draw()
        imgui.internal.dock_node_end_amend_tab_bar()


def keep_tab_in_sight(before: object) -> tuple[object, bool]:
    """ImGui does not scroll to a tab that the focus chose, and scrolls over more frames than we would draw.

    Returns the measures of the window's tab bar, to pass as `before` next time, and whether anything moved.
    """
    if not (node := imgui.internal.get_window_dock_node()) or not (bar := node.tab_bar):
        return before, False
    measures, is_scrolling = (bar.width_all_tabs, bar.bar_rect.get_width()), bar.scrolling_anim != bar.scrolling_target
    if measures != before:
        bar.next_scroll_to_tab_id = bar.selected_tab_id
    bar.scrolling_anim = bar.scrolling_target
    return measures, is_scrolling or measures != before
