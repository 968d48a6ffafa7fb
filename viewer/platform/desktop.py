"""Native windows through glfw. Main thread only, as macOS demands."""

import ctypes
import functools
import os
import sys
from importlib import resources
from pathlib import Path
from typing import Any

from glviewer.core.base.errors import TraceError
from glviewer.viewer.platform import internals
from glviewer.viewer.platform.failures import GL_ADVICE
from glviewer.viewer.platform.gui import glfw, imgui
from glviewer.viewer.platform.surface import SMALLEST_SIZE, Rectangle, Surface

_NO_DISPLAY_ADVICE = (
    "Run it on a desktop (or over ssh -X), or use `glviewer render FILE -o OUT.png` or `glviewer summary FILE`."
)
_USUAL_SIZE = 1600, 900
_SHARE_OF_SCREEN = 0.92  # The rest is for the title bar and borders.
# macOS measures windows in points of several pixels. X11 and Windows use pixels, and leave the scaling to us.
_MEASURES_IN_POINTS = sys.platform == "darwin"
# On macOS glfw's unit of scrolling is ten points on the trackpad, far less than a wheel's notch.
_NOTCHES_PER_SCROLL_UNIT = 0.2 if sys.platform == "darwin" else 1.0
_KEYS_THAT_LEAVE_A_FIELD = glfw.KEY_ENTER, glfw.KEY_KP_ENTER, glfw.KEY_ESCAPE, glfw.KEY_TAB
_CHORD = glfw.MOD_CONTROL | glfw.MOD_ALT | glfw.MOD_SUPER
_CURSOR_SHAPES = {
    imgui.MouseCursor_.text_input.value: glfw.IBEAM_CURSOR,
    imgui.MouseCursor_.hand.value: glfw.HAND_CURSOR,
    imgui.MouseCursor_.resize_ew.value: glfw.HRESIZE_CURSOR,
    imgui.MouseCursor_.resize_ns.value: glfw.VRESIZE_CURSOR,
    imgui.MouseCursor_.resize_nesw.value: glfw.RESIZE_NESW_CURSOR,
    imgui.MouseCursor_.resize_nwse.value: glfw.RESIZE_NWSE_CURSOR,
}


def _last_error() -> str:
    description = glfw.get_error()[1]
    return description.decode(errors="replace") if description else "no cause given"


def start_desktop() -> None:
    glfw.ERROR_REPORTING = "ignore"  # Failures show in return values; a missing clipboard must not print warnings.
    if not glfw.init():
        # On Linux, imgui_bundle is linked to a glfw that speaks only X11.
        wayland = " Under Wayland it needs XWayland." if os.environ.get("WAYLAND_DISPLAY") else ""
        raise TraceError(f"There is no display to open a window on ({_last_error()}).{wayland} {_NO_DISPLAY_ADVICE}")


def _size_that_fits(ui_scale: float) -> tuple[int, int]:
    """The usual size grows with the UI scale, within the screen. glfw then scales it to the monitor."""
    if not (monitor := glfw.get_primary_monitor()):
        return _USUAL_SIZE
    scale = 1.0 if _MEASURES_IN_POINTS else glfw.get_monitor_content_scale(monitor)[0] or 1.0
    room = (int(side * _SHARE_OF_SCREEN / scale) for side in glfw.get_monitor_workarea(monitor)[2:])
    wanted = (round(side * max(ui_scale, 1)) for side in _USUAL_SIZE)
    width, height = map(min, wanted, map(max, SMALLEST_SIZE, room))
    return width, height


def _create_window(size: tuple[int, int] | None, ui_scale: float) -> Any:
    hints = {
        glfw.CONTEXT_VERSION_MAJOR: 3,
        glfw.CONTEXT_VERSION_MINOR: 3,
        glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
        glfw.OPENGL_FORWARD_COMPAT: True,  # macOS gives 3.3 only so.
        glfw.SCALE_TO_MONITOR: size is None,
        glfw.DEPTH_BITS: 0,
        glfw.STENCIL_BITS: 0,
    }
    for hint, value in hints.items():
        glfw.window_hint(hint, value)
    handle = glfw.create_window(*(size or _size_that_fits(ui_scale)), "glviewer", None, None)
    if not handle:
        raise TraceError(f"Cannot open a window with OpenGL 3.3 ({_last_error()}). {GL_ADVICE}")
    glfw.set_window_size_limits(handle, *SMALLEST_SIZE, glfw.DONT_CARE, glfw.DONT_CARE)
    if sys.platform != "darwin":  # Its windows have no icons.
        from PIL import Image

        with (resources.files("glviewer.assets") / "icon.png").open("rb") as icon:
            glfw.set_window_icon(handle, 1, Image.open(icon).convert("RGBA"))
    return handle


@functools.cache
def _cursor(shape: int) -> Any:
    """None or null, for a shape that we or the desktop lack, means the arrow."""
    return glfw.create_standard_cursor(_CURSOR_SHAPES[shape]) if shape in _CURSOR_SHAPES else None


class DesktopSurface(Surface):
    """ImGui's glfw backend only translates events. Its `new_frame` would query the X server many times a frame."""

    has_display = True

    def __init__(self, size: tuple[int, int] | None = None, ui_scale: float = 1.0) -> None:
        self.handle = _create_window(size, ui_scale)
        glfw.make_context_current(self.handle)
        super().__init__()
        self._title = ""
        self._address = ctypes.cast(self.handle, ctypes.c_void_p).value or 0
        self._may_leave_field = False  # Input that ImGui has not yet taken in may end the typing.
        self._cursor_shape = imgui.MouseCursor_.arrow.value
        self._flush = ctypes.CFUNCTYPE(None)(glfw.get_proc_address("glFlush"))  # moderngl has only `finish`.
        self._swap_interval: int | None = None
        self.wait_for_vsync(glfw.get_window_attrib(self.handle, glfw.FOCUSED))
        self.size = SMALLEST_SIZE
        self._measure()
        self._install_callbacks()

    def _install_callbacks(self) -> None:
        """They may run while another window's GL and ImGui contexts are current."""
        for install in (glfw.set_cursor_pos_callback, glfw.set_char_callback):
            install(self.handle, lambda *_: self.on_input())
        glfw.set_mouse_button_callback(self.handle, self._button_changed)
        glfw.set_window_focus_callback(self.handle, self._focus_changed)
        # ImGui's backend calls the callbacks above before its own. Those below replace its own.
        imgui.backends.glfw_init_for_opengl(self._address, True)
        glfw.set_key_callback(self.handle, self._key_changed)
        glfw.set_cursor_enter_callback(self.handle, self._pointer_crossed)
        glfw.set_scroll_callback(self.handle, self._scrolled)
        glfw.set_framebuffer_size_callback(self.handle, self._resized)
        glfw.set_window_content_scale_callback(self.handle, self._resized)
        glfw.set_window_refresh_callback(self.handle, self._damaged)
        glfw.set_window_close_callback(self.handle, self._closing)
        glfw.set_drop_callback(self.handle, self._dropped)

    def _button_changed(self, *_: object) -> None:
        self._may_leave_field = True
        self.on_input()

    def _is_only_text(self, key: int, modifiers: int) -> bool:
        """Whether a field needs just the key's character. ImGui takes a frame for each key, but any number of those."""
        if not internals.has_queued_input(self._imgui):
            self._may_leave_field = False
        if key in _KEYS_THAT_LEAVE_A_FIELD or modifiers & _CHORD:
            self._may_leave_field = True
        return self.io.want_text_input and not self._may_leave_field and glfw.KEY_SPACE <= key <= glfw.KEY_WORLD_2

    def _key_changed(self, _: object, key: int, scancode: int, change: int, modifiers: int) -> None:
        self.on_input()
        if change == glfw.PRESS and self._is_only_text(key, modifiers):
            return
        if change == glfw.RELEASE and glfw.KEY_LEFT_SHIFT <= key <= glfw.KEY_RIGHT_SUPER:
            # In one frame with the release of Ctrl, a quick Ctrl+Q would be a plain Q. ImGui ends a frame's input
            # where a key changes twice, so tapping an unused one puts the release in the next frame.
            for down in (True, False):
                self.io.add_key_event(imgui.Key.f24, down)
        imgui.backends.glfw_key_callback(self._address, key, scancode, change, modifiers)

    def _focus_changed(self, _: object, focused: int) -> None:
        # If every window waited, each would halve the frame rate, and one that Wayland hides would wait for a second.
        self.wait_for_vsync(bool(focused))
        self.on_input()
        if focused:
            self.on_focus()

    def _pointer_crossed(self, _: object, entered: int) -> None:
        is_dragging = any(glfw.get_mouse_button(self.handle, button) for button in range(3))
        nowhere = -imgui.FLT_MAX, -imgui.FLT_MAX
        self.io.add_mouse_pos_event(*(glfw.get_cursor_pos(self.handle) if entered or is_dragging else nowhere))
        self.on_input()

    def _scrolled(self, _: object, sideways: float, up: float) -> None:
        self.io.add_mouse_wheel_event(sideways * _NOTCHES_PER_SCROLL_UNIT, up * _NOTCHES_PER_SCROLL_UNIT)
        self.on_input()

    def _resized(self, *_: object) -> None:
        self._measure()
        self.on_input()

    def _damaged(self, _: object) -> None:
        self.on_input()
        if sys.platform in ("darwin", "win32"):  # These do not return from `wait_events` while an edge is dragged.
            self.on_blocked()

    def _closing(self, _: object) -> None:
        glfw.set_window_should_close(self.handle, False)
        self.on_close()

    def _dropped(self, _: object, paths: list[str]) -> None:
        for path in paths:
            self.on_drop(Path(path))

    def _measure(self) -> None:
        width, height = glfw.get_framebuffer_size(self.handle)
        if width and height:  # Windows gives a minimized window no size, which would squash the layout.
            self.size = width, height
            scale = glfw.get_window_content_scale(self.handle)[0] or 1.0
            self.density, self.content_scale = (scale, 1.0) if _MEASURES_IN_POINTS else (1.0, scale)

    def wait_for_vsync(self, waits: bool) -> None:
        self._wanted_swap_interval = int(waits)

    def activate(self) -> None:
        glfw.make_context_current(self.handle)
        super().activate()

    def flush(self) -> None:
        self._flush()

    def present(self) -> None:
        if self._swap_interval != self._wanted_swap_interval:
            self._swap_interval = self._wanted_swap_interval
            glfw.swap_interval(self._swap_interval)
        if self._cursor_shape != imgui.get_mouse_cursor():
            self._cursor_shape = imgui.get_mouse_cursor()
            glfw.set_cursor(self.handle, _cursor(self._cursor_shape))
        glfw.swap_buffers(self.handle)

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            glfw.set_window_title(self.handle, title)

    def outline(self) -> Rectangle:
        (x, y), (width, height) = glfw.get_window_pos(self.handle), glfw.get_window_size(self.handle)
        left, top, right, bottom = glfw.get_window_frame_size(self.handle)
        return Rectangle(x - left, y - top, width + left + right, height + top + bottom)

    def screen(self) -> Rectangle | None:
        areas = [Rectangle(*glfw.get_monitor_workarea(monitor)) for monitor in glfw.get_monitors()]
        return max(areas, key=self.outline().shared_area, default=None)

    def place(self, outline: Rectangle) -> None:
        if any(glfw.get_window_attrib(self.handle, state) for state in (glfw.MAXIMIZED, glfw.ICONIFIED)):
            glfw.restore_window(self.handle)
        left, top, right, bottom = glfw.get_window_frame_size(self.handle)
        glfw.set_window_size(self.handle, outline.width - left - right, outline.height - top - bottom)
        glfw.set_window_pos(self.handle, outline.x + left, outline.y + top)

    def bring_to_front(self) -> None:
        glfw.focus_window(self.handle)

    def destroy(self) -> None:
        imgui.backends.glfw_shutdown()
        super().destroy()
        glfw.destroy_window(self.handle)
