"""Strips that features add to the timeline, under the plots and on the same axis."""

from collections.abc import Iterator, Sequence

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import RECTANGLE, Layer, instances
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.tips import Tip
from glviewer.viewer.widgets.text import ellipsized, text_width

_MOST_OF_THE_HEIGHT = 0.3
_MOST_SQUEEZED = 0.55


class Track:
    """A `box` is the track's part of the canvas. The gutter on its left is the track's too."""

    height = 100  # at scale 1
    is_plot = True  # It is hidden with the counter plots.

    def draw(self, painter: Painter, box: Box) -> Sequence[Layer]:
        raise NotImplementedError

    def hit_at(self, painter: Painter, box: Box, x: float, y: float) -> Hit | None:
        """The span that is drawn there. It is then hovered, selected, zoomed to and given a menu as on its own row."""
        return None

    def tip(self, painter: Painter, box: Box, x: float, y: float) -> Tip | None:
        """In place of the hit's own."""
        return None

    def click(self, painter: Painter, box: Box, x: float, y: float) -> None:
        """Where there is no hit, and in the gutter."""


def track_heights(tracks: Sequence[Track], room: float, scale: float) -> list[int]:
    """In a low timeline they shrink, and then the last give way to the rows."""
    for count in range(len(tracks), 0, -1):
        factor = min(room * _MOST_OF_THE_HEIGHT / sum(track.height for track in tracks[:count]), scale)
        if factor >= _MOST_SQUEEZED * scale:
            return [round(track.height * factor) for track in tracks[:count]]
    return []


class Tracks:
    """A timeline's tracks, where its latest frame placed them. Those that found no room have no box."""

    def __init__(self, painter: Painter) -> None:
        self._painter = painter
        self.wanted: Sequence[Track] = ()

    def _placed(self) -> Iterator[tuple[Track, Box]]:
        return zip(self.wanted, self._painter.areas.tracks, strict=False)

    def draw(self) -> None:
        painter = self._painter
        for track, box in self._placed():
            painter.canvas.draw(*track.draw(painter, box))
            painter.draw.add_rect_filled(
                (painter.areas.whole.left, box.top), (box.right, box.top + 1), painter.theme.line
            )

    def hit_at(self, x: float, y: float) -> Hit | None:
        return next((track.hit_at(self._painter, box, x, y) for track, box in self._placed() if box.holds(x, y)), None)

    def tip(self, x: float, y: float) -> Tip | None:
        return next((track.tip(self._painter, box, x, y) for track, box in self._placed() if box.holds(x, y)), None)

    def click(self, x: float, y: float) -> bool:
        """Returns whether a track is there."""
        for track, box in self._placed():
            if x < box.right and box.top <= y < box.bottom:
                track.click(self._painter, box, x, y)
                return True
        return False


def column_edges(painter: Painter, box: Box) -> Array:
    """The times between the pixel columns, as floats."""
    view = painter.timeline.camera.view
    return view.start + np.linspace(0, view.span, Layer.within(box, painter.density).width + 1)


def stacked_areas(painter: Painter, box: Box, shares: Array, colours: Sequence[int]) -> Layer:
    """`shares` are of the box's height, as [area, pixel column], from the bottom up."""
    layer = Layer.within(box, painter.density)
    left, top, _, bottom = layer.clip
    levels = bottom - np.rint(np.cumsum(np.pad(shares, ((1, 0), (0, 0))), axis=0) * (bottom - top))
    for below, above, colour in zip(levels, levels[1:], colours, strict=False):
        # Neighbouring columns that are alike make one rectangle.
        first = np.flatnonzero((np.diff(below, prepend=-1) != 0) | (np.diff(above, prepend=-1) != 0))
        stop, shown = np.append(first[1:], len(below)), above[first] < below[first]
        first, stop = first[shown], stop[shown]
        layer.rectangles.append(
            instances(RECTANGLE, left + first, above[first], left + stop, below[first], colour=colour)
        )
    return layer


def gutter_line(
    painter: Painter, box: Box, y: float, title: str, figure: str, *, is_title: bool, indent: float = 0
) -> None:
    """A title, and at the gutter's right edge a figure if there is room for both."""
    left, right = painter.areas.whole.left + (10 + indent) * painter.scale, box.left - 6 * painter.scale
    room = right - left - text_width(figure) - 8 * painter.scale
    if room >= min(text_width(title), 70 * painter.scale):
        painter.draw.add_text((round(right - text_width(figure)), round(y)), painter.theme.muted, figure)
    else:
        room = right - left
    colour = painter.theme.text if is_title else painter.theme.muted
    painter.draw.add_text((round(left), round(y)), colour, ellipsized(title, room))
