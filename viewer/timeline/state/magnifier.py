"""A lens at the pointer: the same rows at a finer time scale, while the main view stays put."""

import math
from collections.abc import Callable

from glviewer.viewer.render.box import Box
from glviewer.viewer.session.settings import Settings
from glviewer.viewer.timeline.state.camera import SHORTEST_VIEW
from glviewer.viewer.timeline.state.geometry import Viewport

MAX_POWER = 2.0**24
_WIDTH = 620
_HEIGHT = 190
_REACH_X = 0.44  # a share of its width, from the middle to where the pointer pushes it
_REACH_Y = 0.36  # the same, of its height
_SLOW = 3  # pixels in a frame, as in aiming at something
_QUICK = 12  # as in going somewhere else
_PRESS = 12  # pixels; the scrollbar leaves no more room
Point = tuple[float, float]


class Magnifier:
    def __init__(self, settings: Callable[[], Settings]) -> None:
        self.latched = False
        self.held_since: float | None = None  # while its key is down
        self.viewport: Viewport | None = None
        self.time = 0  # what it shows at its centre
        self._centre: Point | None = None  # Its frame lies around this as far as the canvas allows.
        self._lead = 0.0  # How many of the main view's pixels `time` lies to the right of the centre.
        self._pointer: Point | None = None
        self._settings = settings
        self._power: tuple[float, int] | None = None  # As the wheel set it, and the setting it started from.

    @property
    def power(self) -> float:
        default = self._settings().magnifier_power
        return self._power[0] if self._power and self._power[1] == default else default

    @power.setter
    def power(self, value: float) -> None:
        self._power = min(max(value, 2.0), MAX_POWER), self._settings().magnifier_power

    @property
    def is_on(self) -> bool:
        return self.latched or self.held_since is not None

    def place(self, main: Viewport, pointer: Point | None, scale: float) -> None:
        """Work out `viewport`."""
        if not self.is_on:
            self.viewport = self._centre = self._pointer = None
            self._lead = 0.0
            return
        area = main.box
        width, height = min(_WIDTH * scale, area.width), min(_HEIGHT * scale, area.height)
        if self._centre is None:
            middle = (area.left + area.right) / 2, (main.parts[-1].box.top + area.bottom) / 2
            x, y = pointer or middle
            self._centre = min(max(x, area.left), area.right), y
        if pointer and pointer != self._pointer:
            self._follow(area, pointer, width, height, scale)
        self._pointer = pointer
        x, y = self._centre
        left = round(min(max(x - width / 2, area.left), area.right - width))
        top = round(min(max(y - height / 2, area.top), area.bottom - height))
        box = Box(left, top, left + max(1, round(width)), top + max(1, round(height)))
        span = max(main.view.span * box.width / area.width / self.power, SHORTEST_VIEW / 2)
        at_centre = main.view.shifted((x + self._lead + 0.5 - area.left) / area.width * main.view.span, span)
        placed = [each for each in main.placed if each.top < box.bottom and each.top + each.shape.height > box.top]
        self.time, view = at_centre.start, at_centre.panned(-(x + 0.5 - box.left) / box.width)
        self.viewport = Viewport(box, view, placed, packed_lane_of=main.packed_lane_of)

    def shift(self, pixels: float) -> None:
        """Along with the main view, so that it shows what it did."""
        if self._centre:
            self._centre = self._centre[0] + pixels, self._centre[1]

    def _follow(self, area: Box, pointer: Point, width: float, height: float, scale: float) -> None:
        """A slow move slides the lens over a picture that stays put, and so passes every span in it.

        The lens then shows a time that lags behind its place. A quick move catches up.
        """
        assert self._centre
        (x, y), mode = self._centre, self._settings().magnifier
        step = pointer[0] - self._pointer[0] if self._pointer else math.inf
        if not area.holds(*pointer):
            if area.top <= pointer[1] < area.bottom and abs(step) <= _SLOW * scale:
                self._push_to_side(area, pointer[0], step, scale)
            return
        if mode == "follow" or (mode == "auto" and self.held_since is not None):
            new_x, y = pointer
        else:
            new_x = _pushed(x, pointer[0], width * _REACH_X, width / 2, area.left, area.right)
            y = _pushed(y, pointer[1], height * _REACH_Y, height / 2, area.top, area.bottom)
        if new_x != x:
            haste = min(max(abs(step) / scale - _SLOW, 0) / (_QUICK - _SLOW), 1)
            self._lead = (self._lead - (new_x - x) * (1 - 1 / self.power)) * (1 - haste**2)
        self._centre = new_x, y

    def _push_to_side(self, area: Box, x: float, step: float, scale: float) -> None:
        """A lens that lies against a side goes on to the times there, as the pointer presses slowly beyond it."""
        assert self._centre
        side = area.left if x < area.left else area.right
        if step * (x - side + 0.5) > 0:
            share = min(abs(step) / max(_PRESS * scale - abs(x - step - side), 1), 1)
            self._centre = self._centre[0] + (side - self._centre[0]) * share, self._centre[1]
            self._lead *= 1 - share


def _pushed(centre: float, pointer: float, reach: float, half: float, low: float, high: float) -> float:
    """The centre of a lens in which the pointer roams. It is pushed only towards where its frame has room to go."""
    middle = min(max(centre, low + half), high - half)
    if pointer < middle - reach and middle > low + half:
        return pointer + reach
    if pointer > middle + reach and middle < high - half:
        return pointer - reach
    return centre
