"""Commands that move the view and select."""

from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import parse_time
from glviewer.core.draw.picking import extent_of_row, pick
from glviewer.viewer.commands.arguments import check_choice, number, row_named, selected, span_of_row, time_range
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.timeline.camera import SHORTEST_VIEW
from glviewer.viewer.timeline.hit import RELATIONS, Hit, related
from glviewer.viewer.ui.selector import RowSelector

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_COMFORTABLE_PIXELS = 12


@command("view START END")
def view(window: "Window", start: str, end: str) -> None:
    """Show exactly this time range."""
    window.timeline.show_range(*time_range(start, end), margin=0)


@command("fit")
def fit(window: "Window") -> None:
    """Show the whole trace."""
    window.timeline.show_range(window.trace.start, window.trace.end, margin=0)


@command("zoom by FACTOR")
def zoom_by(window: "Window", factor: str) -> None:
    """Zoom in (above 1) or out (below 1), at the pointer."""
    window.timeline.zoom_at_pointer(number(factor, 1e-6))


@command("pan FRACTION")
def pan(window: "Window", fraction: str) -> None:
    """Move in time, by a fraction of the view."""
    timeline = window.timeline
    timeline.history.remember("pan")
    timeline.camera.go(timeline.camera.target.panned(number(fraction)))


@command("scroll PAGES|top|bottom")
def scroll(window: "Window", pages: str) -> None:
    """Scroll the rows."""
    timeline = window.timeline
    timeline.history.remember("scroll")
    if pages in ("top", "bottom"):
        timeline.scroll.go_to_fraction(float(pages == "bottom"))
    else:
        timeline.scroll.by(number(pages, -20, 20) * timeline.scroll.height * 0.9, animate=True)


@command("step up|down")
def step(window: "Window", direction: str) -> None:
    """What W and S do: scroll a little, or zoom if the w_and_s setting says so."""
    check_choice("direction", direction, ("up", "down"))
    if window.settings.w_and_s == "zoom":
        zoom_by(window, "1.4" if direction == "up" else "0.714")
    else:
        scroll(window, "-0.1" if direction == "up" else "0.1")


@command("goto [ROW|TIME]")
def goto(window: "Window", place: str = "") -> None:
    """Bring a row or a time into view; without one, open the row selector."""
    if not place:
        window.popup = RowSelector(window)
    elif place[0].isalpha():
        window.timeline.show_row(row_named(window, place))
    else:
        window.timeline.show_time(parse_time(place))


@command("select ROW [TIME]")
def select(window: "Window", name: str, time: str = "") -> None:
    """Select a row, or its span at a time, as a click would."""
    window.timeline.select(span_of_row(window, name, time) if time else Hit(row_named(window, name)))


@command("range [START END]")
def select_range(window: "Window", start: str = "", end: str = "") -> None:
    """Select a time range; without one, drop it."""
    window.timeline.select_range(time_range(start, end) if start else None)


@command("zoom range")
def zoom_to_range(window: "Window") -> None:
    """Zoom to the selected range."""
    if not window.timeline.range:
        raise TraceError("No range is selected. Shift-drag selects one.")
    window.timeline.show_range(*window.timeline.range)


@command("zoom row ROW")
def zoom_to_row(window: "Window", name: str) -> None:
    """Zoom to a row's lifetime, and bring the row into view."""
    row = row_named(window, name)
    window.timeline.show_row(row, extent=extent_of_row(window.trace, row))


@command("zoom span")
def zoom_to_span(window: "Window") -> None:
    """Zoom to the selected span or row."""
    window.timeline.show_range(*selected(window).extent(window.trace))


@command("zoom merged")
def zoom_into_merged(window: "Window") -> None:
    """Zoom in at the selected merged spans until they stand apart."""
    hit, timeline, trace = selected(window), window.timeline, window.trace
    start, end = trace.spans.start[hit.spans], trace.spans.start[hit.spans + 1]
    width, view = timeline.areas.canvas_width, timeline.camera.target
    if not len(hit.spans) or (hit.span is not None and (end - start)[0] >= _COMFORTABLE_PIXELS * view.span / width):
        zoom_to_span(window)
        return
    nearest = int(np.maximum(start - hit.time, hit.time - end).argmin())
    middle = int(start[nearest] + end[nearest]) // 2
    span = min(view.span / 2, int(end[nearest] - start[nearest]) * width / _COMFORTABLE_PIXELS)
    while span > SHORTEST_VIEW and len(pick(trace, hit.lane, middle, span / width * _COMFORTABLE_PIXELS / 2)) > 1:
        span /= 2
    timeline.history.remember()
    timeline.camera.go(view.holding(middle, min(max(view.fraction_of(middle), 0.05), 0.95), span))


@command(f"follow {'|'.join(RELATIONS)}")
def follow(window: "Window", relation: str) -> None:
    """Go from the selected span to the matching one; its row arrives at the height of the pointer."""
    check_choice("relation", relation, RELATIONS)
    if not (target := related(window.trace, selected(window), relation)):
        raise TraceError(f"The selection has no {relation} to go to.")
    window.timeline.show_row(target.row, time=target.time, at_pointer=True)
    window.timeline.select(target, announce=False)


@command("undo")
def undo(window: "Window") -> None:
    """Go back to the previous view."""
    window.timeline.history.undo()


@command("redo")
def redo(window: "Window") -> None:
    """Go forward again."""
    window.timeline.history.redo()


action("Zoom in", "zoom by 2", "View", 10, "E", repeats=True)
action("Zoom out", "zoom by 0.5", "View", 11, "Q", repeats=True)
action("Fit the whole trace", "fit", "View", 12, "Ctrl+Home")
action("Zoom to the selected range", "zoom range", "View", 13)
action("Zoom to the selected span", "zoom span", "View", 14, "Z")
action("Go to row…", "goto", "Go", 10, "G")
action("Top", "scroll top", "Go", 11, "Home")
action("Bottom", "scroll bottom", "Go", 12, "End")
action("Previous view", "undo", "Go", 20, "Ctrl+Z", repeats=True)
action("Next view", "redo", "Go", 21, "Ctrl+Y Ctrl+Shift+Z", repeats=True)
action("To the selection's waker", "follow waker", "Go", 30)
action("To the selection's creator", "follow creator", "Go", 31)
action("Pan left", "pan -0.1", keys="A Left", repeats=True)
action("Pan right", "pan 0.1", keys="D Right", repeats=True)
action("Scroll up, or zoom in", "step up", keys="W", repeats=True)
action("Scroll down, or zoom out", "step down", keys="S", repeats=True)
action("Scroll up", "scroll -0.1", keys="Up", repeats=True)
action("Scroll down", "scroll 0.1", keys="Down", repeats=True)
action("Page up", "scroll -1", keys="PageUp", repeats=True)
action("Page down", "scroll 1", keys="PageDown", repeats=True)
