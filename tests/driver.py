"""Drives the real window with no display: real GL through EGL, input through ImGui's event queue."""

from pathlib import Path

import numpy as np

from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.offscreen import OffscreenSurface
from glviewer.viewer.session.settings import SettingsFile
from glviewer.viewer.shell.app import App

_MODIFIERS = {"ctrl": imgui.Key.mod_ctrl, "shift": imgui.Key.mod_shift, "alt": imgui.Key.mod_alt}


class Driver:
    """Every method returns once the window has settled. `window` is the focused one."""

    def __init__(self, trace=None, size=(1280, 720), grouped=False):
        """Unless it is `grouped`, every goroutine has its own row, for a test to point at."""
        stored = SettingsFile()
        stored.settings = stored.settings.having("group", grouped and stored.settings.group)
        self.app = App(lambda: OffscreenSurface(size), stored)
        self.app.session.animates = False
        if trace is None:
            self.app.new_window()
        else:
            self.app.open(Path(trace))
        self.app.settle()

    @property
    def window(self):
        return self.app.focused

    @property
    def context(self):
        return self.window.context

    @property
    def timeline(self):
        return self.context.timeline

    @property
    def state(self):
        return self.window.run("state")

    @property
    def view(self):
        return self.timeline.camera.view.start, self.timeline.camera.view.end

    def do(self, *lines):
        """Run commands, and return the last one's result. A failure raises TraceError."""
        for line in lines:
            result = self.window.run(line)
            self.app.settle()
        return result

    def send(self, event, *arguments):
        """One of ImGui's `add_*_event` calls."""
        self.window.surface.activate()
        getattr(imgui.get_io(), event)(*arguments)
        self.window.redraw()
        self.app.settle()

    def move(self, x, y):
        self.send("add_mouse_pos_event", x, y)

    def hold(self, key, down=True):
        self.send("add_key_event", _MODIFIERS.get(key) or getattr(imgui.Key, key), down)

    def press(self, keys):
        """`g`, `enter`, `ctrl+z`: ImGui's key names. A letter is also typed, as a keyboard would."""
        for key in keys.split("+"):
            if len(keys) == 1:
                self.window.surface.activate()
                imgui.get_io().add_key_event(getattr(imgui.Key, key), True)
                self.send("add_input_characters_utf8", key)
            else:
                self.hold(key)
        for key in reversed(keys.split("+")):
            if self.window:
                self.hold(key, False)

    def type(self, text):
        self.send("add_input_characters_utf8", text)

    def wheel(self, notches, modifier=None):
        self._with(modifier, ("add_mouse_wheel_event", 0, notches))

    def click(self, x, y, button=0, modifier=None, double=False):
        self.move(x, y)
        imgui.get_io().mouse_double_click_time = 0.0
        self._with(modifier, ("add_mouse_button_event", button, True), ("add_mouse_button_event", button, False))
        if double:
            imgui.get_io().mouse_double_click_time, imgui.get_io().mouse_single_click_delay = 1000.0, 2000.0
            self._with(modifier, ("add_mouse_button_event", button, True), ("add_mouse_button_event", button, False))

    def drag(self, start, end, button=0, modifier=None):
        self.move(*start)
        imgui.get_io().mouse_double_click_time = 0.0
        middle = (start[0] + end[0]) // 2, (start[1] + end[1]) // 2
        moves = ("add_mouse_pos_event", *middle), ("add_mouse_pos_event", *end)
        self._with(
            modifier, ("add_mouse_button_event", button, True), *moves, ("add_mouse_button_event", button, False)
        )

    def _with(self, modifier, *events):
        if modifier:
            self.hold(modifier)
        for event in events:
            self.send(*event)
        if modifier:
            self.hold(modifier, False)

    def place_of(self, row, time):
        """Where a row's main lane shows a time, as (x, y)."""
        return int(self.timeline.viewport.x_of(time)), next(
            each["y"] for each in self.state["rows"] if each["id"] == row
        )

    def picture(self):
        """The window as uint8 [y, x, RGB]."""
        self.window.frame()
        return np.array(self.window.canvas.picture())

    def close(self):
        for window in self.app.windows:
            window.close(force=True)
        self.app.step()
