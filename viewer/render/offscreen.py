"""A surface with no display, for `render` and tests."""

import sys
from typing import Any

import moderngl

from glviewer.core.base.errors import TraceError
from glviewer.viewer.platform.failures import GL_ADVICE
from glviewer.viewer.platform.surface import Surface

_MOST_DEVICES = 32


def _new_context() -> moderngl.Context:
    """Linux's default, GLX, would need a display. EGL also lists devices that we may not use, or that lack a driver."""
    devices = [{"backend": "egl", "device_index": index} for index in range(_MOST_DEVICES)]
    ways: list[dict[str, Any]] = devices if sys.platform == "linux" else [{}]
    causes = []
    for options in ways:
        try:
            return moderngl.create_context(330, standalone=True, **options)
        except Exception as error:
            causes.append(error)
            if "device index" in str(error) or "not loaded" in str(error):  # There are no more, or no library.
                break
    raise TraceError(f"Cannot draw: no OpenGL 3.3 context could be made ({causes[0]}). {GL_ADVICE}") from causes[0]


class OffscreenSurface(Surface):
    """Input comes through `io.add_*_event`."""

    def __init__(self, size: tuple[int, int]) -> None:
        context = _new_context()
        largest = min(context.info["GL_MAX_RENDERBUFFER_SIZE"], context.info["GL_MAX_TEXTURE_SIZE"])
        if max(size) > largest:
            context.release()
            raise TraceError(f"This OpenGL driver draws at most {largest} pixels on a side.")
        self.size, self.context, self.target = size, context, context.framebuffer(context.renderbuffer(size))
        super().__init__()
        self.io.config_mac_osx_behaviors = False  # Scripted keys mean the same on every system.

    def activate(self) -> None:
        self.context.__enter__()  # type: ignore[no-untyped-call]
        super().activate()

    def begin_frame(self) -> None:
        super().begin_frame()
        self.io.delta_time = min(self.io.delta_time, 0.02)  # A slow frame must not make a pressed key repeat.

    def present(self) -> None:
        self.context.finish()

    def destroy(self) -> None:
        self.target.color_attachments[0].release()
        self.target.release()
        super().destroy()
        self.context.release()
