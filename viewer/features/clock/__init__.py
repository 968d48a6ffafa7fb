"""The time of day, where a trace has a wall clock: in tooltips, and as a place to go to."""

from glviewer.core.base.errors import TraceError
from glviewer.core.base.time_of_day import format_date_and_zone, format_time_of_day, parse_time_of_day, rfc3339
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.arguments import wall_origin_of
from glviewer.viewer.toolkit.context import Context, Extension, Feature
from glviewer.viewer.toolkit.menus import copy_item
from glviewer.viewer.widgets.text import text_width
from glviewer.viewer.widgets.theme import ink_on

_MICROSECOND = 10**3
_MILLISECOND = 10**6

commands = CommandTable()


class Clock(Extension):
    sought: int | None = None  # the time last gone to

    def written(self, time: int, resolution: int) -> str:
        return format_time_of_day(wall_origin_of(self.context) + time, resolution, self.context.timeline.zone)

    def tooltip(self, hit: Hit) -> list[tuple[str, str]]:
        trace = self.context.trace
        if trace.wall_origin is None or (hit.instant is None and not len(hit.spans)):
            return []
        return [("Time of day", self.written(hit.extent(trace)[0], _MICROSECOND))]

    def context_menu(self, hit: Hit) -> None:
        if (origin := self.context.trace.wall_origin) is not None:
            copy_item(self.context, "Copy the time of day here", rfc3339(origin + hit.time))

    def selected(self, hit: Hit) -> None:
        self.sought = None

    def overlay(self, painter: Painter, viewport: Viewport) -> None:
        box, accent, pad = viewport.box, painter.theme.accent, round(4 * painter.scale)
        if self.sought is None or not box.left <= (x := round(viewport.x_of(self.sought))) < box.right:
            return
        words, top = self.written(self.sought, _MICROSECOND).removesuffix(" 000"), box.bottom - 6 * pad
        width = text_width(words) + 2 * pad
        left = x if x + width < box.right else x - width
        painter.draw.add_rect_filled((x, box.top), (x + 1, box.bottom), accent)
        painter.draw.add_rect_filled((left, top), (left + width, top + 5 * pad), accent)
        painter.draw.add_text((left + pad, top + pad // 2), ink_on(accent), words)


@commands.add("time-of-day TIME")
def go_to_time_of_day(context: Context, text: str) -> None:
    """Mark a time of day, written as a log has it, and bring it into view."""
    trace, origin, clock = context.trace, wall_origin_of(context), context.extension(Clock)
    time = parse_time_of_day(text, origin + trace.start, origin + trace.end) - origin
    if not trace.start <= time <= trace.end:
        first, last = (clock.written(each, _MILLISECOND) for each in (trace.start, trace.end))
        date = format_date_and_zone(origin + trace.start, context.timeline.zone)
        if "." in text or "," in text or not 0 < trace.start - time < 10**9:
            raise TraceError(f"{text} is outside the trace, which runs from {first} to {last} ({date}).")
        time = trace.start  # A log that counts whole seconds names the one in which the trace began.
    clock.sought = time
    context.timeline.show_time(time)


FEATURE = Feature(commands, extensions=[Clock])
