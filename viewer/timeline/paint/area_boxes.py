"""Where the selected range or area lies on screen."""

from typing import NamedTuple

from glviewer.viewer.render.box import Box
from glviewer.viewer.timeline.paint.group_boxes import lane_box_of
from glviewer.viewer.timeline.paint.scatter_boxes import y_range
from glviewer.viewer.timeline.state.area import line_number, scatter_of
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.timeline.state.timeline_state import TimelineState


class Shade(NamedTuple):
    """A run of selected lines."""

    box: Box
    has_top: bool = False  # Whether the area's own edge is there, and not that of the rows' room.
    has_bottom: bool = False


def shades(timeline: TimelineState, viewport: Viewport) -> list[Shade]:
    """Of what is being dragged out, or else of what is selected."""
    drag, rows = timeline.drag, timeline.rows
    if not (times := drag.rubber_band or timeline.range):
        return []
    left, right = (round(viewport.x_of(time)) for time in times)
    area = None if drag.rubber_band else timeline.area
    if not (ends := area.ends if area else drag.ends):
        return [Shade(Box(left, timeline.areas.axis.bottom, right, viewport.box.bottom))]
    if heights := area.heights if area else drag.heights:
        if (span := plot_span(timeline, viewport, ends[0])) is None:
            return []
        low, high = (round(span[0] + height * (span[1] - span[0])) for height in heights)
        return [Shade(Box(left, high, right, low), True, True)]
    (first, last), found = sorted(line_number(rows, entry) for entry in ends), list[Shade]()
    for part in viewport.parts:
        if not part.placed or not part.box.height or part.box == timeline.areas.focus:
            continue
        for number, (entry, top, shape) in enumerate(part.placed, line_number(rows, part.placed[0].entry)):
            if area.rows[entry] if area and entry >= 0 else first <= number <= last:
                bottom = top + shape.height - 1
                box = Box(left, max(top - 1, part.box.top), right, min(bottom, part.box.bottom))
                shade = Shade(
                    box, number == first and top >= part.box.top, number == last and bottom <= part.box.bottom
                )
                if found and box.top - found[-1].box.bottom <= 1:
                    shade = Shade(box._replace(top=found[-1].box.top), found.pop().has_top, shade.has_bottom)
                found.append(shade)
    return found


def plot_span(timeline: TimelineState, viewport: Viewport, entry: int) -> tuple[float, float] | None:
    """The y of heights 0 and 1 in a line's scatter plot, if it has one on screen."""
    placed = next((each for part in viewport.parts for each in part.placed if each.entry == entry), None)
    if placed is None or scatter_of(timeline.rows, entry) is None:
        return None
    return y_range(lane_box_of(viewport, placed))
