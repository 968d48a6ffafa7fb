"""Links to rows, tasks, functions, spans and times.

A click opens what a link names, Ctrl + click zooms to it, and a right click shows its menu.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from glviewer.core.base.text import printable
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import LaneKind, Role
from glviewer.core.tables.columns import Subject
from glviewer.viewer.extensions import Feature
from glviewer.viewer.gui import imgui
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.ui.clipboard import copy_item
from glviewer.viewer.ui.shortcuts import display_name
from glviewer.viewer.ui.widgets import command_item

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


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
        if imgui.menu_item_simple("Open the function"):
            follow(window, link)
        return
    name = trace.row_name(hit.row)
    noun = name if _is_row(link) else "it" if hit.instant is not None else f"the {link.subject.name.lower()}"
    if imgui.menu_item_simple(f"Open {noun}"):
        timeline.select(hit)
    if imgui.menu_item_simple(f"Scroll to {noun}"):
        timeline.show_row(hit.row, time=None if _is_row(link) else hit.time)
    if imgui.menu_item_simple(f"Zoom to {noun}", display_name("Ctrl+click")):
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


def underline(colour: int, left: float, right: float, bottom: float) -> None:
    imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
    imgui.get_window_draw_list().add_rect_filled((left, bottom - 1), (right, bottom), colour)
