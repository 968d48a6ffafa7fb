"""A lens at the pointer: the same rows at a finer time scale, while the main view stays put."""

from typing import TYPE_CHECKING

from glviewer.viewer.gui import imgui
from glviewer.viewer.theme import with_opacity
from glviewer.viewer.timeline.axis import draw_ticks
from glviewer.viewer.timeline.camera import SHORTEST_VIEW
from glviewer.viewer.timeline.layout import Sheet
from glviewer.viewer.timeline.scene import Scene
from glviewer.viewer.ui.widgets import Box, text_width

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline

MAX_POWER = 2.0**24
_WIDTH, _HEIGHT, _CAPTION = 620, 190, 24
_LONGEST_TAP = 0.3  # seconds


class Magnifier:
    def __init__(self, timeline: "Timeline") -> None:
        self.latched = False
        self.sheet: Sheet | None = None
        self._timeline = timeline
        self._power: tuple[float, int] | None = None  # As the wheel set it, and the setting it started from.
        self._pressed_at: float | None = None
        self._centre: tuple[float, float] | None = None

    @property
    def power(self) -> float:
        default = self._timeline.window.settings.magnifier_power
        return self._power[0] if self._power and self._power[1] == default else default

    @power.setter
    def power(self, value: float) -> None:
        self._power = min(max(value, 2.0), MAX_POWER), self._timeline.window.settings.magnifier_power

    @property
    def is_on(self) -> bool:
        return self.latched or self._pressed_at is not None

    def read_key(self, keys_are_free: bool) -> None:
        window = self._timeline.window
        if keys_are_free and not imgui.get_io().key_mods and imgui.is_key_pressed(imgui.Key.m, False):
            self._pressed_at = window.app.clock()
        elif self._pressed_at is not None and not imgui.is_key_down(imgui.Key.m):
            if self.latched or window.app.clock() - self._pressed_at < _LONGEST_TAP:
                window.attempt("magnifier")
            self._pressed_at = None

    def place(self, main: Sheet, pointer: tuple[float, float] | None) -> None:
        """Work out `sheet`. At the lens's centre it shows the same time as the main view."""
        if not self.is_on:
            self.sheet = self._centre = None
            return
        window, area = self._timeline.window, main.box
        width, height = min(_WIDTH * window.scale, area.width), min(_HEIGHT * window.scale, area.height)
        roams = window.settings.magnifier == "roam" or (window.settings.magnifier == "auto" and self.latched)
        x, y = (
            self._centre or pointer or ((area.left + area.right) / 2, (self._timeline.areas.rows.top + area.bottom) / 2)
        )
        if pointer and area.holds(*pointer):
            # A roaming pointer reaches every span in the lens, and pushes the lens along at its edges.
            reach_x, reach_y = (width * 0.44, height * 0.36) if roams else (0, 0)
            near_side = min(pointer[0] - area.left, area.right - 1 - pointer[0])
            reach_x = min(reach_x, near_side)
            x = min(max(x, pointer[0] - reach_x), pointer[0] + reach_x)
            y = min(max(y, pointer[1] - reach_y), pointer[1] + reach_y)
        self._centre = x, y = min(max(x, area.left), area.right), min(max(y, area.top), area.bottom)
        left = round(min(max(x - width / 2, area.left), area.right - width))
        top = round(min(max(y - height / 2, area.top), area.bottom - height))
        box = Box(left, top, left + max(1, round(width)), top + max(1, round(height)))
        span = max(main.view.span * box.width / area.width / self.power, SHORTEST_VIEW / 2)
        at_centre = main.view.shifted((x + 0.5 - area.left) / area.width * main.view.span, span)
        placed = [each for each in main.placed if each.top < box.bottom and each.top + each.shape.height > box.top]
        self.sheet = Sheet(box, at_centre.panned(-(x + 0.5 - box.left) / box.width), placed, main.draw)

    @property
    def frame_box(self) -> Box | None:
        """The lens and its caption."""
        box, caption = self.sheet.box if self.sheet else None, round(_CAPTION * self._timeline.window.scale)
        return box._replace(top=box.top - caption) if box else None

    def draw(self, main: Sheet) -> None:
        if not self.sheet or not (frame := self.frame_box):
            return
        timeline, sheet, draw, box = self._timeline, self.sheet, self.sheet.draw, self.sheet.box
        window, theme, scale = timeline.window, timeline.window.theme, timeline.window.scale
        scene = Scene(timeline, sheet)
        texture = window.surface.canvas.renderer.draw_lens(scene.layer.clip, theme.background, [scene.layer])
        left, right = (round(main.x_of(time)) for time in (sheet.view.start, sheet.view.end))
        draw.add_rect_filled(
            (left, main.box.top), (max(right, left + 1), main.box.bottom), with_opacity(theme.accent, 0.18)
        )
        draw.add_rect((frame.left - 4, frame.top - 4), (frame.right + 4, frame.bottom + 4), 0x70000000, 7.0, 4.0)
        draw.add_rect_filled(frame[:2], (frame.right, box.top), theme.surface)
        draw.add_image(imgui.ImTextureRef(texture), box[:2], box[2:], (0, 1), (1, 0))
        draw.push_clip_rect(box[:2], box[2:], True)
        scene.draw_labels()
        timeline.draw_marked(sheet)
        draw.pop_clip_rect()

        power = f"{self.power:,.0f}×"
        caption = Box(box.left, frame.top, box.right, box.top)
        draw.push_clip_rect(caption[:2], caption[2:], True)
        centre = main.time_at(self._centre[0] + 0.5) if self._centre else sheet.view.start
        draw_ticks(
            timeline, draw, caption, sheet.view, centre, True, (box.left, box.left + text_width(power) + 16 * scale)
        )
        draw.add_text(
            (box.left + 8 * scale, round(frame.top + (caption.height - imgui.get_font_size()) / 2)), theme.accent, power
        )
        draw.pop_clip_rect()
        draw.add_rect((frame.left - 1, frame.top - 1), (frame.right + 1, frame.bottom + 1), theme.accent, 3.0, 1.5)
