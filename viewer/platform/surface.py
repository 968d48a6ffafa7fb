"""Where a window's pixels go and its input comes from. See desktop.py, and render/offscreen.py."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from glviewer.viewer.platform.gui import ImVec2, imgui, implot

_GLSL_VERSION = "#version 330 core"
SMALLEST_SIZE = 480, 320


class Rectangle(NamedTuple):
    """On the desktop, in its units."""

    x: int
    y: int
    width: int
    height: int

    def shared_area(self, other: "Rectangle") -> int:
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(width, 0) * max(height, 0)


class Surface:
    """A GL context with its own ImGui context. Subclasses make their GL context current before `__init__`."""

    size: tuple[int, int]  # in framebuffer pixels
    density = 1.0  # framebuffer pixels for each of ImGui's: 2 on a Retina display
    content_scale = 1.0  # how much larger than at 96 DPI the desktop wants things, in ImGui's pixels
    has_display = False

    def __init__(self) -> None:
        self.on_input: Callable[[], None] = lambda: None
        self.on_focus: Callable[[], None] = lambda: None
        self.on_close: Callable[[], None] = lambda: None
        self.on_blocked: Callable[[], None] = lambda: None  # It needs a frame, but the desktop holds up our loop.
        self.on_drop: Callable[[Path], None] = lambda path: None
        self._imgui = imgui.create_context()
        imgui.set_current_context(self._imgui)
        self._implot = implot.create_context()
        implot.set_current_context(self._implot)
        io = self.io = imgui.get_io()
        io.set_ini_filename(None)
        io.config_flags |= imgui.ConfigFlags_.docking_enable
        io.config_input_text_cursor_blink = False  # Blinking would keep an idle window awake.
        io.config_error_recovery_enable_assert = io.config_error_recovery_enable_debug_log = False
        imgui.backends.opengl3_init(_GLSL_VERSION)
        self._last_frame, self._is_destroyed = time.perf_counter(), False

    def activate(self) -> None:
        imgui.set_current_context(self._imgui)
        implot.set_current_context(self._implot)

    def begin_frame(self) -> None:
        imgui.backends.opengl3_new_frame()
        self.io.display_size = ImVec2(self.size[0] / self.density, self.size[1] / self.density)
        self.io.display_framebuffer_scale = ImVec2(self.density, self.density)
        now = time.perf_counter()
        self.io.delta_time, self._last_frame = max(now - self._last_frame, 1e-4), now

    def flush(self) -> None:
        """Let the renderer start on what it has been given so far."""

    def present(self) -> None:
        raise NotImplementedError

    def set_title(self, title: str) -> None:
        pass

    def outline(self) -> Rectangle | None:
        """Where it is on the desktop, with its title bar and borders. None without a desktop."""
        return None

    def screen(self) -> Rectangle | None:
        """The room for windows on its monitor."""
        return None

    def place(self, outline: Rectangle) -> None:
        pass

    def bring_to_front(self) -> None:
        pass

    def set_clipboard(self, text: str) -> None:
        """It is glfw's clipboard where there is a display."""
        if not self._is_destroyed:
            self.activate()
            imgui.set_clipboard_text(text)

    def destroy(self) -> None:
        self._is_destroyed = True
        imgui.backends.opengl3_shutdown()
        implot.destroy_context(self._implot)
        imgui.destroy_context(self._imgui)
