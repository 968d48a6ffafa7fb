"""One lock's lane: a strip of who held it, above the length of its queue."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.base.units import format_time
from glviewer.core.graph.edges import spans_before
from glviewer.core.graph.queues import NO_WAIT
from glviewer.core.model.vocabulary import Category
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import RECTANGLE, Layer, instances
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.tracks import Track, column_edges, gutter_line, stacked_areas
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.tips import Tip
from glviewer.viewer.widgets.text import text_width
from glviewer.viewer.widgets.theme import blend

if TYPE_CHECKING:
    from glviewer.core.analysis.contention import Contended

_STRIP = 0.42  # of the height, for the holders
_HOLDERS_TOLD = 4
_WHAT_IF = "What if…"


class NoteTrack(Track):
    """Says why there is no lane."""

    height = 26
    is_plot = False

    def __init__(self, note: str) -> None:
        self._note = note

    def draw(self, painter: Painter, box: Box) -> Sequence[Layer]:
        y = round(box.top + (box.height - imgui.get_text_line_height()) / 2)
        gutter_line(painter, box, y, "Locks", "", is_title=True)
        painter.draw.add_text((box.left + 6 * painter.scale, y), painter.theme.muted, self._note)
        return []


class LockTrack(Track):
    height = 44
    is_plot = False

    def __init__(self, contended: "Contended", attempt: Callable[[str], object]) -> None:
        self.contended, self._attempt = contended, attempt
        self.box: Box | None = None  # in the latest frame

    @property
    def queue_y(self) -> int:
        """Where the oldest wait is drawn."""
        return round(self.box.bottom - 2) if self.box else 0

    def _parts(self, box: Box) -> tuple[Box, Box]:
        middle = round(box.top + _STRIP * box.height)
        return box._replace(top=box.top + 2, bottom=middle), box._replace(top=middle + 1)

    def draw(self, painter: Painter, box: Box) -> Sequence[Layer]:
        self.box, contended, line = box, self.contended, imgui.get_text_line_height()
        figure, has_two_lines = f"{contended.noun}, up to {contended.lane.longest:,} queued", box.height >= 2 * line
        top = box.top + (box.height - line * (1 + has_two_lines)) / 2
        gutter_line(painter, box, top, contended.function or contended.noun, "", is_title=True)
        if has_two_lines:
            is_pointed = (
                (pointer := painter.timeline.pointer) and pointer[0] < box.left and box.top <= pointer[1] < box.bottom
            )
            if is_pointed and contended.change:
                left = painter.areas.whole.left + 10 * painter.scale
                painter.draw.add_text((round(left), round(top + line)), painter.theme.accent, _WHAT_IF)
            else:
                gutter_line(painter, box, top + line, figure, "", is_title=False)
        return painter.kept((self, box), lambda: self._layers(painter, box))

    def _layers(self, painter: Painter, box: Box) -> list[Layer]:
        (strip, plot), lane, edges = self._parts(box), self.contended.lane, column_edges(painter, box)
        lengths, pixel = lane.mean_lengths(edges), 1 / max(plot.height * painter.density, 1)
        shares = np.where(lengths > 0, np.maximum(lengths / lane.longest, 2 * pixel), 0)  # None is too brief to show.
        layer = stacked_areas(painter, plot, shares[None], [painter.theme.categories[Category.LOCK]])

        waits = lane.next_handovers(edges[:-1].astype(np.int64))
        rows = np.where(waits == NO_WAIT, -1, lane.resource.waits["holder"][waits])
        first = np.flatnonzero(np.diff(rows, prepend=-2))
        stop, is_held = np.append(first[1:], len(rows)), rows[first] >= 0
        first, stop, holders = first[is_held], stop[is_held], Layer.within(strip, painter.density)
        left, top, _, bottom = holders.clip
        colours = np.array([blend(each, painter.theme.background, 0.25) for each in painter.theme.named], np.uint32)
        colour = colours[rows[first] % len(colours)]
        holders.rectangles.append(
            instances(RECTANGLE, left + first, top, left + stop - (stop - first > 3), bottom, colour=colour)
        )
        y = round(strip.top + (strip.height - imgui.get_text_line_height()) / 2)
        for at in np.flatnonzero((stop - first > 30 * painter.scale * painter.density) & (y >= box.top)).tolist():
            name = painter.trace.row_name(int(rows[first[at]]))
            if text_width(name) + 6 * painter.scale < (stop[at] - first[at]) / painter.density:
                painter.write(
                    (round(strip.left + first[at] / painter.density + 3 * painter.scale), y), painter.theme.text, name
                )
        return [layer, holders]

    def _time_at(self, painter: Painter, box: Box, x: float) -> int:
        return painter.timeline.camera.view.time_at((x + 0.5 - box.left) / box.width)

    def hit_at(self, painter: Painter, box: Box, x: float, y: float) -> Hit | None:
        """In the strip what the holder was doing, and below it one of the waits, the oldest at the bottom."""
        (strip, plot), lane, time = self._parts(box), self.contended.lane, self._time_at(painter, box, x)
        if y < strip.bottom:
            rows = lane.holders_at(time)[:1]
            spans = spans_before(painter.trace, rows, np.full(len(rows), time + 1))
        else:
            queued = lane.queued_at(time)
            level = min(int((plot.bottom - y) / plot.height * lane.longest), len(queued) - 1)
            spans = lane.resource.waits["span"][queued[level : level + 1]]
        return Hit.of_span(painter.trace, int(spans[0]), time=time) if len(spans) and spans[0] >= 0 else None

    def tip(self, painter: Painter, box: Box, x: float, y: float) -> Tip | None:
        lane, time, name = self.contended.lane, self._time_at(painter, box, x), self.contended.name
        holders, queued = lane.holders_at(time), lane.queued_at(time)
        lines = [
            ("" if place else "Held by", painter.trace.row_title(row)) for place, row in enumerate(holders.tolist())
        ]
        more = [("", f"and {len(lines) - _HOLDERS_TOLD} more")] * (len(lines) > _HOLDERS_TOLD)
        when = format_time(time, max(int(painter.timeline.camera.view.span / box.width), 1))
        lines = [*lines[:_HOLDERS_TOLD], *more, ("Queued", f"{len(queued):,}"), ("At", when)]
        return Tip(name[:1].upper() + name[1:], lines, Category.LOCK)

    def click(self, painter: Painter, box: Box, x: float, y: float) -> None:
        if x < box.left and self.contended.change:
            self._attempt(f"whatif {self.contended.change.text}")
