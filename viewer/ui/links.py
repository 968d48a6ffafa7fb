"""Links to rows, tasks, functions, spans and times, and labels that can be copied.

A click opens what a link names, Ctrl + click zooms to it, and a right click shows its menu.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from glviewer.core.analysis.meaning import meaning_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, NO_TASK, LaneKind, Role
from glviewer.core.tables.columns import Subject, Unit
from glviewer.core.tables.export import format_cell
from glviewer.core.text import printable, without_package_path
from glviewer.core.units import counted, format_time
from glviewer.viewer.extensions import Feature
from glviewer.viewer.gui import imgui
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.ui.clipboard import copy, copy_item
from glviewer.viewer.ui.widgets import command_item, ellipsized, text, text_width

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

LONGEST_TEXT = 2000  # Characters that are shown. All are copied.
_LEFT, _RIGHT = imgui.MouseButton_.left, imgui.MouseButton_.right


class Link(NamedTuple):
    subject: Subject | None  # None for a point in time
    target: int  # an index, a function's string, or nanoseconds


class _Menu(Feature):
    """The one context menu that all links and cells of a window share."""

    entries: Callable[[], None] | None = None
    is_new = False

    def frame(self) -> None:
        if self.is_new:
            self.is_new = False
            imgui.open_popup("link")
        if self.entries and imgui.begin_popup("link"):
            self.entries()
            imgui.end_popup()
        else:
            self.entries = None


def open_menu(window: "Window", entries: Callable[[], None]) -> None:
    """Show a context menu at the pointer. Call it when the right button is released."""
    menu = window.feature(_Menu)
    menu.entries, menu.is_new = entries, True
    window.redraw()


def hit_of(trace: Trace, link: Link) -> Hit | None:
    """Where the timeline shows what a link names. Functions and times have no such place."""
    subject, index = link
    if subject == Subject.ROW:
        return Hit(index)
    if subject == Subject.TASK:
        return Hit(trace.rows_of(Role.TASK)[index])
    if subject == Subject.SPAN:
        return Hit.of_span(trace, index)
    if subject == Subject.INSTANT:
        return Hit(int(trace.instants.row[index]), int(trace.instants.time[index]), instant=index)
    if subject != Subject.REGION:
        return None
    row, start = int(trace.regions.row[index]), int(trace.regions.start[index])
    for lane in trace.lanes_of(row):
        if trace.lanes.kind[lane] == LaneKind.REGIONS:
            first, stop = int(trace.lanes.first[lane]), int(trace.lanes.stop[lane])
            low, high = first + trace.spans.start[first:stop].searchsorted([start, start + 1])
            for span in range(low, high):
                if trace.spans.state[span] and trace.spans.link[span] == index:
                    return Hit.of_span(trace, span)
    return Hit(row, start)


def _is_row(link: Link) -> bool:
    return link.subject in (Subject.ROW, Subject.TASK)


def follow(window: "Window", link: Link, zoom: bool = False) -> None:
    """Show its details. What has a place in time also comes into view."""
    timeline, hit = window.timeline, hit_of(window.trace, link)
    if link.subject is None:
        timeline.show_time(link.target)
    elif hit is None:
        from glviewer.viewer.panels.details import show_function  # Its pages are made of links.

        show_function(window, link.target)
    elif zoom:
        timeline.show_row(hit.row, extent=hit.extent(window.trace))
        timeline.select(hit, announce=False)
    else:
        if not _is_row(link):
            timeline.show_row(hit.row, time=hit.time)
        timeline.select(hit)


def menu_entries(window: "Window", link: Link) -> None:
    """What can be done with a link, for an open menu."""
    trace, timeline, hit = window.trace, window.timeline, hit_of(window.trace, link)
    if link.subject is None:
        time, view = link.target, timeline.camera.target
        command_item(window, "Go to this time", f"goto {time}")
        command_item(window, "Start the view here", f"view {time} {view.end if time < view.end else time + view.span}")
        start = view.start if time > view.start else time - view.span
        command_item(window, "End the view here", f"view {start} {time}")
        command_item(window, "Set the zero time here", f"zero {time}")
        return
    if hit is None:
        if imgui.menu_item("Open the function", "", False)[0]:
            follow(window, link)
        return
    name = trace.row_name(hit.row)
    noun = name if _is_row(link) else "it" if hit.instant is not None else f"the {link.subject.name.lower()}"
    if imgui.menu_item(f"Open {noun}", "", False)[0]:
        timeline.select(hit)
    if imgui.menu_item(f"Scroll to {noun}", "", False)[0]:
        timeline.show_row(hit.row, time=None if _is_row(link) else hit.time)
    if imgui.menu_item(f"Zoom to {noun}", "Ctrl+Click", False)[0]:
        follow(window, link, zoom=True)
    if _is_row(link) and trace.kind_of(hit.row).role == Role.TASK:
        command_item(window, f"Focus on {name}", f"focus {name}")
    elif _is_row(link) and hit.row not in timeline.rows.bands:
        pinned = hit.row in timeline.rows.pinned
        command_item(window, f"Pin {name} to the top", f"{'unpin' if pinned else 'pin'} {name}", checked=pinned)


def copy_entries(window: "Window", shown: str, number: int | float | None = None) -> None:
    copy_item(window, "Copy", printable(shown))
    if number is not None:
        copy_item(window, f"Copy as {number}", str(number))


def show_whole(window: "Window", content: str) -> None:
    """A tooltip for text that was cut short."""
    if imgui.begin_tooltip():
        imgui.push_text_wrap_pos(560 * window.scale)
        imgui.text_unformatted(printable(content[:LONGEST_TEXT]))
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def underline(colour: int, left: float, right: float, bottom: float) -> None:
    imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
    imgui.get_window_draw_list().add_rect_filled((left, bottom - 1), (right, bottom), colour)


def label(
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
    whole, shown = whole or content, printable(content[:LONGEST_TEXT])
    if colour is None:
        colour = window.theme.accent if link else window.theme.text
    if not wrap:
        shown = ellipsized(shown, max(imgui.get_content_region_avail().x, 30))
    text(shown, colour, wrap)
    if not imgui.is_item_hovered():
        return
    if shown != printable(whole) and not wrap:
        show_whole(window, whole)
    if link:
        underline(colour, imgui.get_item_rect_min().x, imgui.get_item_rect_max().x, imgui.get_item_rect_max().y)
        if imgui.is_mouse_clicked(_LEFT):
            follow(window, link, zoom=imgui.get_io().key_ctrl)

    def entries() -> None:
        if link:
            menu_entries(window, link)
            imgui.separator()
        copy_entries(window, whole, number)

    if imgui.is_mouse_released(_RIGHT):
        open_menu(window, entries)


def row(window: "Window", index: int, titled: bool = True) -> None:
    """`g17 main.worker`, or just `g17`. NO_ROW shows as a dash."""
    if index == NO_ROW:
        text("–", window.theme.muted)
        return
    trace = window.trace
    name, title = trace.row_name(index), trace.strings[trace.rows.name[index]]
    if trace.kind_of(index).role == Role.ACTOR:
        title = without_package_path(title)
    shown = f"{name} {title}".rstrip() if titled else name
    label(window, shown, Link(Subject.ROW, int(index)), whole=trace.row_title(index))


def task(window: "Window", index: int, titled: bool = True) -> None:
    row(window, NO_ROW if index == NO_TASK else window.trace.rows_of(Role.TASK)[index], titled)


def function(window: "Window", string: int, colour: int | None = None) -> None:
    name = window.trace.strings[string]
    link = Link(Subject.FUNCTION, int(string)) if name else None
    label(window, without_package_path(name) or "unknown", link, colour=colour, whole=name)


def span(window: "Window", index: int, content: str = "") -> None:
    """By the name of its state, unless `content` is given."""
    label(window, content or window.trace.state_of(index).name, Link(Subject.SPAN, int(index)))


def timestamp(window: "Window", time: int) -> None:
    label(window, format_time(int(time)), Link(None, int(time)), number=int(time))


def quantity(window: "Window", value: int | float, unit: Unit = Unit.DURATION, before: str = "") -> None:
    """A number in the form that the settings ask for."""
    label(window, before + format_cell(value, unit, window.settings.numbers), number=value)


def stack_text(trace: Trace, index: int) -> str:
    """As a runtime prints a traceback."""
    return "".join(
        printable(frame.function or "unknown") + (f"\n\t{printable(frame.file)}:{frame.line}\n" if frame.file else "\n")
        for frame in trace.stack(index)
    )


def stack(window: "Window", index: int, title: str = "Stack") -> None:
    """Under a title with a Copy button: the frames, innermost first, with the user's own in bold."""
    trace, theme, frames = window.trace, window.theme, window.trace.stacks[index]
    if not len(frames):
        return
    imgui.push_id(title)
    right = imgui.get_cursor_pos_x() + imgui.get_content_region_avail().x
    imgui.push_font(window.fonts.bold, 0.0)
    text(title)
    imgui.pop_font()
    imgui.same_line()
    text(counted(len(frames), "frame"), theme.muted)
    imgui.same_line(right - text_width("Copy") - 2 * imgui.get_style().frame_padding.x)
    if imgui.small_button("Copy"):
        copy(window, stack_text(trace, index))
    own, line = meaning_of(trace).depth_of_user_frame[index], imgui.get_text_line_height()
    for depth, number in enumerate(frames.tolist()):
        if not imgui.is_rect_visible((1, line)):
            imgui.dummy((1, line))
            continue
        frame = trace.frame(number)
        imgui.push_font(window.fonts.bold if depth == own else None, 0.0)
        function(window, int(trace.frames.function[number]))
        imgui.pop_font()
        imgui.same_line()
        if not frame.file or (room := imgui.get_content_region_avail().x) < 40 * window.scale:
            imgui.new_line()
            continue
        place = printable(f"{frame.file.rpartition('/')[2]}:{frame.line}")
        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(0, room - text_width(place) - 1))
        label(window, place, colour=theme.muted, whole=f"{frame.file}:{frame.line}")
    if trace.stacks.incomplete[index]:
        text("The tracer did not keep the outer frames.", theme.muted, wrap=True)
    imgui.pop_id()
