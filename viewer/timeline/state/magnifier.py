"""A lens at the pointer: the same rows at a finer time scale, while the main view stays put."""

from collections.abc import Callable

from glviewer.viewer.render.box import Box
from glviewer.viewer.session.settings import Settings
from glviewer.viewer.timeline.state.camera import SHORTEST_VIEW
from glviewer.viewer.timeline.state.geometry import Viewport

MAX_POWER = 2.0**24
_WIDTH, _HEIGHT = 620, 190


class Magnifier:
    def __init__(self, settings: Callable[[], Settings]) -> None:
        self.latched = False
        self.held_since: float | None = None  # while its key is down
        self.viewport: Viewport | None = None
        self.centre: tuple[float, float] | None = None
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

    def place(self, main: Viewport, pointer: tuple[float, float] | None, scale: float) -> None:
        """Work out `viewport`. At the lens's centre it shows the same time as the main view."""
        if not self.is_on:
            self.viewport = self.centre = None
            return
        mode, area = self._settings().magnifier, main.box
        width, height = min(_WIDTH * scale, area.width), min(_HEIGHT * scale, area.height)
        roams = mode == "roam" or (mode == "auto" and self.latched)
        x, y = self.centre or pointer or ((area.left + area.right) / 2, (main.parts[-1].box.top + area.bottom) / 2)
        if pointer and area.holds(*pointer):
            # A roaming pointer reaches every span in the lens, and pushes the lens along at its edges.
            reach_x, reach_y = (width * 0.44, height * 0.36) if roams else (0, 0)
            near_side = min(pointer[0] - area.left, area.right - 1 - pointer[0])
            reach_x = min(reach_x, near_side)
            x = min(max(x, pointer[0] - reach_x), pointer[0] + reach_x)
            y = min(max(y, pointer[1] - reach_y), pointer[1] + reach_y)
        self.centre = x, y = min(max(x, area.left), area.right), min(max(y, area.top), area.bottom)
        left = round(min(max(x - width / 2, area.left), area.right - width))
        top = round(min(max(y - height / 2, area.top), area.bottom - height))
        box = Box(left, top, left + max(1, round(width)), top + max(1, round(height)))
        span = max(main.view.span * box.width / area.width / self.power, SHORTEST_VIEW / 2)
        at_centre = main.view.shifted((x + 0.5 - area.left) / area.width * main.view.span, span)
        placed = [each for each in main.placed if each.top < box.bottom and each.top + each.shape.height > box.top]
        view = at_centre.panned(-(x + 0.5 - box.left) / box.width)
        self.viewport = Viewport(box, view, placed, packed_lane_of=main.packed_lane_of)
