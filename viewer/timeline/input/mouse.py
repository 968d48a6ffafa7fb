"""Turns the mouse into camera moves and commands. A drag is a function that is called until the button is released."""

from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.window_state import WindowState
from glviewer.viewer.timeline.input.area_drag import AreaDrag, Dragging, edge_at
from glviewer.viewer.timeline.input.hit_test import hit_under_pointer
from glviewer.viewer.timeline.paint.scrollbar import thumb_of
from glviewer.viewer.timeline.paint.tracks import Tracks
from glviewer.viewer.timeline.state.entries import FOCUS_HEADER, InGroup
from glviewer.viewer.timeline.state.geometry import Placed
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.timeline_state import TimelineState

LEFT, RIGHT, MIDDLE = range(3)
CONTEXT_MENU = "context"
_DRAG_THRESHOLD = 4
_WHEEL_PIXELS = 64
_WHEEL_ZOOM = 1.45
_LONGEST_TAP = 0.3  # seconds


class Mouse:
    def __init__(self, timeline: TimelineState, window: WindowState, tracks: Tracks) -> None:
        self._timeline, self._window, self._tracks = timeline, window, tracks
        self._area_drag = AreaDrag(timeline, window)
        self._press: tuple[int, float, float, Hit | None] | None = None
        self._drag: Dragging | None = None
        self._space_drag: Dragging | None = None
        self._last_click: Hit | None = None
        self._ctrl = self._shift = False  # At the latest wheel turn or button press.

    def read(self) -> None:
        """Acts on what the last frame drew, before this one is laid out."""
        timeline, io = self._timeline, imgui.get_io()
        x, y = io.mouse_pos.x, io.mouse_pos.y
        before, timeline.pointer = timeline.pointer, (x, y) if imgui.is_window_hovered() else None
        if timeline.pointer not in (before, None):
            timeline.scroll.pointer_moved()
        if not timeline.viewport:
            return
        if any(imgui.is_mouse_clicked(button) for button in range(3)):
            timeline.hover = hit_under_pointer(timeline, self._tracks, self._window.style.scale)  # It may have moved.
        if timeline.pointer and imgui.is_key_down(imgui.Key.space) and self._window.popups.keys_are_free:
            self._space_drag = self._space_drag or self._pan(x, y)
            self._space_drag(x, y, False)
        else:
            self._space_drag = None
        if self._press:
            self._continue_press(x, y)
        elif timeline.pointer:
            self._ctrl, self._shift = io.key_ctrl or io.key_super, io.key_shift
            self._read_wheel(io)
            if edge := edge_at(timeline, x, y, self._window.style.scale):
                cursors = imgui.MouseCursor_
                imgui.set_mouse_cursor(cursors.resize_ew if edge in ("start", "end") else cursors.resize_ns)
            for button in (LEFT, MIDDLE):
                if imgui.is_mouse_clicked(button):
                    self._begin_press(button, x, y)
            if imgui.is_mouse_released(RIGHT) and timeline.hover:
                timeline.menu = timeline.hover, y
                imgui.open_popup(CONTEXT_MENU)
            elif imgui.is_mouse_released(RIGHT) and (line := self._line_at(y)) and (place := InGroup.of(line.entry)):
                timeline.menu, timeline.group_menu = None, place.head
                imgui.open_popup(CONTEXT_MENU)
        timeline.drag.is_active = self._drag is not None or self._space_drag is not None
        self._read_magnifier_key()

    def _read_magnifier_key(self) -> None:
        """Holding it shows the lens, and a tap latches it."""
        magnifier, now = self._timeline.magnifier, self._window.session.clock()
        if (
            self._window.popups.keys_are_free
            and not imgui.get_io().key_mods
            and imgui.is_key_pressed(imgui.Key.m, False)
        ):
            magnifier.held_since = now
        elif magnifier.held_since is not None and not imgui.is_key_down(imgui.Key.m):
            if magnifier.latched or now - magnifier.held_since < _LONGEST_TAP:
                magnifier.latched = not magnifier.latched
            magnifier.held_since = None

    def _read_wheel(self, io: imgui.IO) -> None:
        timeline, (sideways, down) = self._timeline, (-io.mouse_wheel_h, -io.mouse_wheel)
        if not sideways and not down:
            return
        # A trackpad reports a little of the other axis too.
        sideways, down = (sideways, 0.0) if abs(sideways) > abs(down) else (0.0, down)
        if self._ctrl:
            timeline.zoom_at_pointer(_WHEEL_ZOOM ** -max(-8.0, min(down, 8.0)))
        elif timeline.magnifier.is_on and not self._shift and not sideways:
            timeline.magnifier.power *= 2 ** (-max(-8.0, min(down, 8.0)) / 2)
        else:
            timeline.history.remember("wheel")
            pixels = _WHEEL_PIXELS * self._window.style.scale
            sideways, down = (sideways + down, 0.0) if self._shift else (sideways, down)
            if sideways:
                timeline.camera.go(timeline.camera.target.panned(sideways * pixels / timeline.areas.canvas_width))
            else:
                timeline.scroll.by(max(-50.0, min(down, 50.0)) * pixels, animate=abs(down) >= 1)

    def _begin_press(self, button: int, x: float, y: float) -> None:
        timeline, areas = self._timeline, self._timeline.areas
        self._press = button, x, y, timeline.hover
        if areas.scrollbar.holds(x, y):
            self._drag = self._move_thumb(y)
        elif areas.overview.holds(x, y) and button == LEFT:
            self._drag = self._move_overview(x)
        elif button == LEFT and imgui.is_mouse_double_clicked(LEFT) and self._last_click and not self._ctrl:
            # The first click may have opened a panel and so moved everything; what it hit is what is meant.
            timeline.select(self._last_click, announce=False)
            self._window.attempt("zoom merged")
            self._drag = lambda *_: None
        if self._drag:
            self._drag(x, y, False)

    def _continue_press(self, x: float, y: float) -> None:
        assert self._press
        button, start_x, start_y, hit = self._press
        released = not imgui.is_mouse_down(button)
        if not imgui.is_mouse_pos_valid():
            x, y = start_x, start_y
        if not self._drag and max(abs(x - start_x), abs(y - start_y)) >= _DRAG_THRESHOLD:
            self._drag = self._choose_drag(button, start_x, start_y, hit)
        drag = self._drag
        if released:
            self._press = self._drag = self._last_click = None
        if drag:
            drag(x, y, released)
        elif released and button == LEFT:
            self._click(start_x, start_y, hit)

    def _choose_drag(self, button: int, x: float, y: float, hit: Hit | None) -> Dragging:
        areas = self._timeline.areas
        if button == LEFT and x < areas.rows.left and (placed := self._line_at(y)):
            return self._move_entry(placed.entry)
        if button != LEFT:
            return self._pan(x, y)
        if self._ctrl:
            return self._drag_zoom(x)
        if not self._shift and (edge := edge_at(self._timeline, x, y, self._window.style.scale)):
            return self._area_drag.of_edge(edge)
        if not self._shift and areas.axis.holds(x, y) and self._window.settings.axis == "origin":
            return self._move_origin
        return self._area_drag.anew(x, y) if self._shift or areas.axis.holds(x, y) else self._pan(x, y)

    def _line_at(self, y: float) -> Placed | None:
        parts = self._timeline.viewport.parts if self._timeline.viewport else []
        return next((part.at(y) for part in parts if part.box.top <= y < part.box.bottom), None)

    def _click(self, x: float, y: float, hit: Hit | None) -> None:
        timeline, placed = self._timeline, self._line_at(y)
        place = InGroup.of(placed.entry) if placed else None
        is_head = bool(placed and placed.entry < 0 and not (place and place.lane >= 0))
        if placed and placed.entry == FOCUS_HEADER:
            self._window.attempt("rows all")
        elif is_head and hit:
            timeline.show_row(hit.row, extent=hit.extent(timeline.trace))
            timeline.select(hit)
        elif is_head and placed:
            self._window.attempt("collapse", name=placed.entry)
        elif hit and self._ctrl:
            timeline.select(hit, announce=False)
            self._window.attempt("zoom span")
        elif hit and (x < timeline.areas.rows.left or hit.is_more_than_a_row):
            self._last_click = hit
            timeline.select(hit)
        elif not self._tracks.click(x, y):
            timeline.selection = None

    def _fraction(self, x: float) -> float:
        return (x - self._timeline.areas.rows.left) / self._timeline.areas.canvas_width

    def _move_origin(self, x: float, y: float, released: bool) -> None:
        self._timeline.origin = min(max(self._fraction(x), 0), 1)

    def _pan(self, last_x: float, last_y: float) -> Dragging:
        timeline = self._timeline
        timeline.history.remember()

        def drag(x: float, y: float, released: bool) -> None:
            nonlocal last_x, last_y
            if x != last_x:
                timeline.camera.go(timeline.camera.view.panned((last_x - x) / timeline.areas.canvas_width), False)
            if y != last_y:
                timeline.scroll.by(last_y - y)
            last_x, last_y = x, y

        return drag

    def _drag_zoom(self, start_x: float) -> Dragging:
        timeline = self._timeline
        anchor = timeline.camera.view.time_at(self._fraction(start_x))

        def drag(x: float, y: float, released: bool) -> None:
            start, end = sorted((anchor, timeline.camera.view.time_at(min(max(self._fraction(x), 0), 1))))
            self._timeline.drag.rubber_band = None if released else (start, end)
            if released and end > start:
                self._window.attempt(f"view {start} {end}")

        return drag

    def _move_thumb(self, start_y: float) -> Dragging:
        timeline, thumb = self._timeline, thumb_of(self._timeline, self._window.style.scale)
        grip = start_y - thumb.top if thumb.top <= start_y < thumb.bottom else thumb.height / 2
        timeline.history.remember()

        def drag(x: float, y: float, released: bool) -> None:
            track, self._timeline.drag.holds_thumb = timeline.areas.scrollbar, not released
            if y - grip != thumb.top or y != start_y:  # Only a press must not move a million rows by one pixel's worth.
                timeline.scroll.go_to_fraction((y - grip - track.top) / max(track.height - thumb.height, 1))

        return drag

    def _move_overview(self, start_x: float) -> Dragging:
        timeline, camera = self._timeline, self._timeline.camera
        pressed = camera.whole.time_at(self._fraction(start_x))
        if self._ctrl or camera.view.span >= camera.whole.span:
            return self._zoom_in_overview(pressed)
        inside = camera.view.fraction_of(pressed)
        grip = inside if 0 <= inside <= 1 else 0.5
        timeline.history.remember()
        return lambda x, y, released: camera.go(
            camera.view.holding(camera.whole.time_at(self._fraction(x)), grip), False
        )

    def _zoom_in_overview(self, anchor: int) -> Dragging:
        """While all is in view there is nothing to move, so a drag marks out what to show."""

        def drag(x: float, y: float, released: bool) -> None:
            whole = self._timeline.camera.whole
            start, end = sorted((anchor, whole.time_at(min(max(self._fraction(x), 0), 1))))
            wide = (end - start) * self._timeline.areas.canvas_width / whole.span >= _DRAG_THRESHOLD
            self._timeline.drag.rubber_band = (start, end) if wide and not released else None
            if wide and released:
                self._window.attempt(f"view {start} {end}")

        return drag

    def _move_entry(self, entry: int) -> Dragging:
        timeline = self._timeline

        def drag(x: float, y: float, released: bool) -> None:
            area, target = timeline.areas.rows, timeline.viewport.at(y) if timeline.viewport else None
            self._timeline.drag.drop_line = None
            position, size = timeline.scroll.thumb
            pushes_down = y > area.bottom - 12 and position < 1
            pushes_up = y < area.top and position > 0 and not (target and target.entry in timeline.rows.pinned)
            if size < 1 and (pushes_down or pushes_up):
                timeline.scroll.by(12 if pushes_down else -12)
                self._window.redraw(1)
            if target and timeline.rows.can_move(entry, target.entry):
                after = y >= target.top + target.shape.height / 2
                if released:
                    self._window.attempt("move", words=(entry, "after" if after else "before", target.entry))
                else:
                    self._timeline.drag.drop_line = target.top + after * target.shape.height

        return drag
