"""Links to rows, tasks, functions, spans and times.

A click opens what a link names, Ctrl + click zooms to it, and a right click shows its menu.
"""

from glviewer.core.base.text import printable
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import LaneKind, Role
from glviewer.core.tables.columns import Subject
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.toolkit.menus import command_item, copy_item
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.keys import display_name
from glviewer.viewer.widgets.table_cells import Link


def hit_of(trace: Trace, link: Link) -> Hit | None:
    """Where the timeline shows what a link names. Functions and times have no such place."""
    subject, index = link
    if subject == Subject.ROW:
        return Hit(index)
    if subject == Subject.TASK:
        return Hit(trace.rows_of(Role.TASK)[index])
    if subject == Subject.REQUEST:
        return Hit.of_request(trace, index)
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


def follow(context: Context, link: Link, zoom: bool = False) -> None:
    """Show its details. What has a place in time also comes into view."""
    timeline, hit = context.timeline, hit_of(context.trace, link)
    if link.subject is None:
        timeline.show_time(link.target)
    elif hit is None:
        context.attempt("open function", name=link.target)
    elif zoom:
        timeline.show_row(hit.row, extent=hit.extent(context.trace))
        timeline.select(hit, announce=False)
    else:
        if not _is_row(link):
            timeline.show_row(hit.row, time=hit.time)
        timeline.select(hit)


def menu_entries(context: Context, link: Link) -> None:
    """What can be done with a link, for an open menu."""
    trace, timeline, hit = context.trace, context.timeline, hit_of(context.trace, link)
    if link.subject is None:
        time, view = link.target, timeline.camera.target
        command_item(context, "Go to this time", f"goto {time}")
        command_item(context, "Start the view here", f"view {time} {view.end if time < view.end else time + view.span}")
        start = view.start if time > view.start else time - view.span
        command_item(context, "End the view here", f"view {start} {time}")
        command_item(context, "Set the zero time here", f"zero {time}")
        return
    if hit is None:
        if imgui.menu_item_simple("Open the function"):
            follow(context, link)
        if link.target in trace.frames.function and imgui.menu_item_simple("Show the source"):
            context.attempt("source function", name=trace.strings[link.target])
        return
    name = trace.row_name(hit.row)
    noun = name if _is_row(link) else "it" if hit.instant is not None else f"the {link.subject.name.lower()}"
    if imgui.menu_item_simple(f"Open {noun}"):
        timeline.select(hit)
    if imgui.menu_item_simple(f"Scroll to {noun}"):
        timeline.show_row(hit.row, time=None if _is_row(link) else hit.time)
    if imgui.menu_item_simple(f"Zoom to {noun}", display_name("Ctrl+click")):
        follow(context, link, zoom=True)
    if _is_row(link) and trace.kind_of(hit.row).role == Role.TASK:
        command_item(context, f"Focus on {name}", f"focus {name}")
    elif _is_row(link) and hit.row not in timeline.rows.bands:
        pinned = hit.row in timeline.rows.pinned
        command_item(context, f"Pin {name} to the top", f"{'unpin' if pinned else 'pin'} {name}", checked=pinned)


def copy_clicked(context: Context, shown: str) -> None:
    """What a click does on text that leads nowhere."""
    context.copy(printable(shown))
    context.popups.confirm(f"{icons.CHECK}  Copied")


def copy_entries(context: Context, shown: str, number: int | float | None = None) -> None:
    copy_item(context, "Copy", printable(shown))
    if number is not None:
        copy_item(context, f"Copy as {number}", str(number))
