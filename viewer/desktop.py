"""Native windows through glfw, and the loop that sleeps between their events. Main thread only."""

import ctypes
import os
import signal
import socket
import sys
import threading
from importlib import resources
from pathlib import Path
from typing import Any

from glviewer.core.errors import TraceError
from glviewer.viewer.app import App
from glviewer.viewer.gui import glfw, imgui
from glviewer.viewer.render.contexts import GL_ADVICE, Canvas
from glviewer.viewer.surfaces import Surface

_NO_DISPLAY_ADVICE = (
    "Run it on a desktop (or over ssh -X), or use `glviewer render FILE -o OUT.png` or `glviewer summary FILE`."
)
_PROGRESS_SECONDS = 0.1
_INPUT_CALLBACKS = ("cursor_pos", "cursor_enter", "mouse_button", "scroll", "char")
_RESIZE_CALLBACKS = ("framebuffer_size", "window_size", "window_refresh", "window_content_scale")


def _last_error() -> str:
    description = glfw.get_error()[1]
    return description.decode(errors="replace") if description else "no cause given"


def start_desktop() -> None:
    glfw.ERROR_REPORTING = "ignore"  # Failures show in return values; a missing clipboard must not print warnings.
    if not glfw.init():
        wayland = " Under Wayland it needs XWayland." if os.environ.get("WAYLAND_DISPLAY") else ""
        raise TraceError(f"There is no display to open a window on ({_last_error()}).{wayland} {_NO_DISPLAY_ADVICE}")


class DesktopSurface(Surface):
    has_display = True

    def __init__(self, size: tuple[int, int] | None = None) -> None:
        self.handle = self._create(size)
        glfw.make_context_current(self.handle)
        self.canvas = Canvas.of_current_window(glfw.get_proc_address)
        super().__init__()
        self._title = ""
        self._flush = ctypes.CFUNCTYPE(None)(glfw.get_proc_address("glFlush"))  # moderngl has only `finish`.
        self._measure()
        # ImGui's backend chains to these. They may run while another window's context is current, so they only note.
        for names, callback in ((_INPUT_CALLBACKS, lambda *_: self.on_input()), (_RESIZE_CALLBACKS, self._resized)):
            for name in names:
                getattr(glfw, f"set_{name}_callback")(self.handle, callback)
        glfw.set_window_focus_callback(self.handle, lambda _, focused: self.on_focus() if focused else self.on_input())
        glfw.set_key_callback(self.handle, self._key_changed)
        glfw.set_window_close_callback(self.handle, self._closing)
        glfw.set_drop_callback(self.handle, self._dropped)
        imgui.backends.glfw_init_for_opengl(ctypes.cast(self.handle, ctypes.c_void_p).value or 0, True)

    @staticmethod
    def _create(size: tuple[int, int] | None) -> Any:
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
        if size is None:
            size = 1600, 900
            if monitor := glfw.get_primary_monitor():
                scale = 1.0 if sys.platform == "darwin" else glfw.get_monitor_content_scale(monitor)[0] or 1.0
                width, height = (int(side * 0.92 / scale) for side in glfw.get_monitor_workarea(monitor)[2:])
                size = min(size[0], max(width, 640)), min(size[1], max(height, 400))
        handle = glfw.create_window(*size, "glviewer", None, None)
        if not handle:
            raise TraceError(f"Cannot open a window with OpenGL 3.3 ({_last_error()}). {GL_ADVICE}")
        glfw.set_window_size_limits(handle, 480, 320, glfw.DONT_CARE, glfw.DONT_CARE)
        if sys.platform != "darwin":
            from PIL import Image

            with (resources.files("glviewer.assets") / "icon.png").open("rb") as icon:
                glfw.set_window_icon(handle, 1, Image.open(icon).convert("RGBA"))
        return handle

    def _key_changed(self, _: object, key: int, scancode: int, change: int, modifiers: int) -> None:
        if change == glfw.RELEASE and glfw.KEY_LEFT_SHIFT <= key <= glfw.KEY_RIGHT_SUPER:
            # In one frame with the release of Ctrl, a quick Ctrl+Q would be a plain Q. ImGui ends a frame's input
            # where a key changes twice, so tapping an unused one puts the release in the next frame.
            for down in (True, False):
                self.io.add_key_event(imgui.Key.f24, down)
        self.on_input()

    def _closing(self, _: object) -> None:
        glfw.set_window_should_close(self.handle, False)
        self.on_close()

    def _dropped(self, _: object, paths: list[str]) -> None:
        for path in paths:
            self.on_drop(Path(path))

    def _resized(self, *_: object) -> None:
        self._measure()
        self.on_input()

    def _measure(self) -> None:
        width, height = glfw.get_framebuffer_size(self.handle)
        self.size = max(width, 1), max(height, 1)
        self.density = width / max(glfw.get_window_size(self.handle)[0], 1) or 1.0
        self.content_scale = (glfw.get_window_content_scale(self.handle)[0] or 1.0) / self.density

    def wait_for_vsync(self, waits: bool) -> None:
        glfw.make_context_current(self.handle)
        glfw.swap_interval(int(waits))

    def activate(self) -> None:
        glfw.make_context_current(self.handle)
        super().activate()

    def begin_frame(self) -> None:
        super().begin_frame()
        imgui.backends.glfw_new_frame()

    def flush(self) -> None:
        self._flush()

    def present(self) -> None:
        glfw.swap_buffers(self.handle)

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            glfw.set_window_title(self.handle, title)

    def destroy(self) -> None:
        imgui.backends.glfw_shutdown()
        super().destroy()
        glfw.destroy_window(self.handle)


def _wake_on_signals() -> None:
    """Python runs signal handlers only once `wait_events` returns, so Ctrl+C has to end the wait."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def relay(_keep_open: socket.socket) -> None:
        while receiver.recv(1):
            glfw.post_empty_event()

    threading.Thread(target=relay, args=(sender,), daemon=True).start()


def run_until_closed(app: App) -> None:
    app.jobs.wake = glfw.post_empty_event
    _wake_on_signals()
    pacer = None
    while app.windows:
        # Only one window waits for the display's refresh, or each further one would halve the frame rate.
        drawing = next((window.surface for window in app.windows if window.wants_frame), pacer)
        if drawing is not pacer:
            pacer = drawing
            for window in app.windows:
                if isinstance(window.surface, DesktopSurface):
                    window.surface.wait_for_vsync(window.surface is pacer)
        app.step()
        if not app.windows or any(window.wants_frame or window.closing for window in app.windows):
            glfw.poll_events()
        elif any(job.title and not job.cancelled for job in app.jobs.running):
            glfw.wait_events_timeout(_PROGRESS_SECONDS)
            app.redraw(1)
        else:
            glfw.wait_events()
