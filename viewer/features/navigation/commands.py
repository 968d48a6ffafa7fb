"""Commands that move the view and select."""

import numpy as np

from glviewer.core.base.errors import TraceError
from glviewer.core.base.time_of_day import is_time_of_day
from glviewer.core.base.units import parse_time
from glviewer.core.draw.picking import extent_of_row, pick
from glviewer.viewer.features.navigation import neighbours
from glviewer.viewer.features.navigation.selector import RowSelector
from glviewer.viewer.session.arguments import check_choice, number, time_range
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.timeline.state.area import area_between
from glviewer.viewer.timeline.state.camera import SHORTEST_VIEW
from glviewer.viewer.timeline.state.following import bring_into_view
from glviewer.viewer.timeline.state.hit import RELATIONS, Hit, related
from glviewer.viewer.toolkit.arguments import row_named, selected, span_of_row
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.toolkit.menus import command_item

_COMFORTABLE_PIXELS = 12
_NO_NEIGHBOUR = {
    "next": "Nothing follows the selection on its row.",
    "previous": "Nothing comes before the selection on its row.",
    "above": "There is no row above the selection.",
    "below": "There is no row below the selection.",
    "waker": "The selection has no waker to go to.",
    "woken": "The selection woke nobody.",
}

commands = CommandTable()


@commands.add("view START END")
def view(context: Context, start: str, end: str) -> None:
    """Show exactly this time range."""
    context.timeline.show_range(*time_range(start, end), margin=0)


@commands.add("fit")
def fit(context: Context) -> None:
    """Show the whole trace."""
    context.timeline.show_range(context.trace.start, context.trace.end, margin=0)


@commands.add("zoom by FACTOR")
def zoom_by(context: Context, factor: str) -> None:
    """Zoom in (above 1) or out (below 1), at the pointer."""
    context.timeline.zoom_at_pointer(number(factor, 1e-6))


@commands.add("pan FRACTION")
def pan(context: Context, fraction: str) -> None:
    """Move in time, by a fraction of the view."""
    timeline = context.timeline
    timeline.history.remember("pan")
    timeline.camera.go(timeline.camera.target.panned(number(fraction)))


@commands.add("scroll PAGES|top|bottom")
def scroll(context: Context, pages: str) -> None:
    """Scroll the rows."""
    timeline = context.timeline
    timeline.history.remember("scroll")
    if pages in ("top", "bottom"):
        timeline.scroll.go_to_fraction(float(pages == "bottom"))
    else:
        timeline.scroll.by(round(number(pages, -20, 20) * timeline.scroll.height * 0.9), animate=True)


@commands.add("step up|down")
def step(context: Context, direction: str) -> None:
    """What W and S do: scroll a little, or zoom if the w_and_s setting says so."""
    check_choice("direction", direction, ("up", "down"))
    if context.settings.w_and_s == "zoom":
        zoom_by(context, "1.4" if direction == "up" else "0.714")
    else:
        scroll(context, "-0.1" if direction == "up" else "0.1")


@commands.add("goto [ROW|TIME]")
def goto(context: Context, place: str = "") -> None:
    """Bring a row, a time or a time of day into view; without one, open the row selector."""
    if not place:
        RowSelector(context).open()
    elif is_time_of_day(place):
        context.run(f"time-of-day {place}")
    elif place[0].isalpha():
        context.timeline.show_row(row_named(context, place))
    else:
        context.timeline.show_time(parse_time(place))


@commands.add("select ROW [TIME]")
def select(context: Context, name: str, time: str = "") -> None:
    """Select a row, or its span at a time, as a click would."""
    context.timeline.select(span_of_row(context, name, time) if time else Hit(row_named(context, name)))


@commands.add("range [START END]")
def select_range(context: Context, start: str = "", end: str = "") -> None:
    """Select a time range; without one, drop it."""
    context.timeline.select_range(time_range(start, end) if start else None)


@commands.add("area START END FIRST_ROW LAST_ROW")
def select_area(context: Context, start: str, end: str, first: str, last: str) -> None:
    """Select a time range of two rows and of those between them."""
    timeline, times, ends = (
        context.timeline,
        time_range(start, end),
        [row_named(context, each) for each in (first, last)],
    )
    for row in ends:
        timeline.rows.reveal(row)
    timeline.select_range(times, area_between(context.trace, timeline.rows, *ends))


@commands.add(f"neighbour {'|'.join(_NO_NEIGHBOUR)}")
def neighbour(context: Context, direction: str) -> None:
    """Move the selection. The view follows only as far as it must."""
    check_choice("direction", direction, _NO_NEIGHBOUR)
    timeline, trace, hit = context.timeline, context.trace, selected(context)

    def arrive(target: Hit | None) -> None:
        if target is None:
            raise TraceError(_NO_NEIGHBOUR[direction])
        bring_into_view(timeline, target)
        timeline.select(target, announce=False)

    if direction == "woken":
        context.start_on_trace("", lambda _: neighbours.woken(trace, hit), arrive, context.refuse)
    elif direction == "waker":
        arrive(related(trace, hit, "waker"))
    elif direction in ("above", "below"):
        arrive(neighbours.on_screen(timeline, hit, direction == "below"))
    else:
        arrive(neighbours.in_time(timeline, hit, direction == "next"))


@commands.add("zoom range")
def zoom_to_range(context: Context) -> None:
    """Zoom to the selected range."""
    if not context.timeline.range:
        raise TraceError("No range is selected. Shift-drag selects one.")
    context.timeline.show_range(*context.timeline.range)


@commands.add("zoom row ROW")
def zoom_to_row(context: Context, name: str) -> None:
    """Zoom to a row's lifetime, and bring the row into view."""
    row = row_named(context, name)
    context.timeline.show_row(row, extent=extent_of_row(context.trace, row))


@commands.add("zoom span")
def zoom_to_span(context: Context) -> None:
    """Zoom to the selected span or row."""
    context.timeline.show_range(*selected(context).extent(context.trace))


@commands.add("zoom merged")
def zoom_into_merged(context: Context) -> None:
    """Zoom in at the selected merged spans until they stand apart."""
    hit, timeline, trace = selected(context), context.timeline, context.trace
    start, end = trace.spans.start[hit.spans], trace.spans.start[hit.spans + 1]
    width, view = timeline.areas.canvas_width, timeline.camera.target
    if not len(hit.spans) or (hit.span is not None and (end - start)[0] >= _COMFORTABLE_PIXELS * view.span / width):
        zoom_to_span(context)
        return
    nearest = int(np.maximum(start - hit.time, hit.time - end).argmin())
    middle = int(start[nearest] + end[nearest]) // 2
    span = min(view.span / 2, int(end[nearest] - start[nearest]) * width / _COMFORTABLE_PIXELS)
    while span > SHORTEST_VIEW and len(pick(trace, hit.lane, middle, span / width * _COMFORTABLE_PIXELS / 2)) > 1:
        span /= 2
    timeline.history.remember()
    timeline.camera.go(view.holding(middle, min(max(view.fraction_of(middle), 0.05), 0.95), span))


@commands.add(f"follow {'|'.join(RELATIONS)}")
def follow(context: Context, relation: str) -> None:
    """Go from the selected span to the matching one; its row arrives at the height of the pointer."""
    check_choice("relation", relation, RELATIONS)
    if not (target := related(context.trace, selected(context), relation)):
        raise TraceError(f"The selection has no {relation} to go to.")
    context.timeline.show_row(target.row, time=target.time, at_pointer=True)
    context.timeline.select(target, announce=False)


@commands.add("undo")
def undo(context: Context) -> None:
    """Go back to the previous view."""
    context.timeline.history.undo()


@commands.add("redo")
def redo(context: Context) -> None:
    """Go forward again."""
    context.timeline.history.redo()


class NavigationEntries(Extension):
    def context_menu(self, hit: Hit) -> None:
        context, trace, name = self.context, self.context.trace, self.context.trace.row_name(hit.row)
        if len(hit.spans) > 1:
            command_item(context, "Zoom until no longer merged", "zoom merged")
        elif len(hit.spans):
            command_item(context, "Zoom to this span", "zoom span")
        command_item(context, f"Zoom to {name}", f"zoom row {name}")
        for relation in RELATIONS:
            if target := related(trace, hit, relation):
                noun = relation if relation in ("waker", "creator") else trace.kind_of(target.row).noun
                command_item(context, f"Go to its {noun}, {trace.row_name(target.row)}", f"follow {relation}")
        if neighbours.can_wake(trace, hit):
            command_item(context, "Go to whom it woke", "neighbour woken")


commands.action("Zoom in", "zoom by 2", "View", 10, "E", repeats=True)
commands.action("Zoom out", "zoom by 0.5", "View", 11, "Q", repeats=True)
commands.action("Fit the whole trace", "fit", "View", 12, "Ctrl+Home")
commands.action("Zoom to the selected range", "zoom range", "View", 13)
commands.action("Zoom to the selected span", "zoom span", "View", 14, "Z")
commands.action("Go to row or time of day…", "goto", "Go", 10, "G")
commands.action("Top", "scroll top", "Go", 11, "Home")
commands.action("Bottom", "scroll bottom", "Go", 12, "End")
commands.action("Previous view", "undo", "Go", 20, "Ctrl+Z", repeats=True)
commands.action("Next view", "redo", "Go", 21, "Ctrl+Y Ctrl+Shift+Z", repeats=True)
commands.action("Next span", "neighbour next", "Go", 30, "Shift+Right", repeats=True)
commands.action("Previous span", "neighbour previous", "Go", 31, "Shift+Left", repeats=True)
commands.action("Span above", "neighbour above", "Go", 32, "Shift+Up", repeats=True)
commands.action("Span below", "neighbour below", "Go", 33, "Shift+Down", repeats=True)
commands.action("To the selection's waker", "neighbour waker", "Go", 34, "[")
commands.action("To whom it woke", "neighbour woken", "Go", 35, "]")
commands.action("To the selection's creator", "follow creator", "Go", 36)
commands.action("Pan left", "pan -0.1", keys="A Left", repeats=True)
commands.action("Pan right", "pan 0.1", keys="D Right", repeats=True)
commands.action("Scroll up, or zoom in", "step up", keys="W", repeats=True)
commands.action("Scroll down, or zoom out", "step down", keys="S", repeats=True)
commands.action("Scroll up", "scroll -0.1", keys="Up", repeats=True)
commands.action("Scroll down", "scroll 0.1", keys="Down", repeats=True)
commands.action("Page up", "scroll -1", keys="PageUp", repeats=True)
commands.action("Page down", "scroll 1", keys="PageDown", repeats=True)
