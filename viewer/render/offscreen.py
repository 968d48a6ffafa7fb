"""A surface with no display, for `render` and tests."""

import sys
from typing import Any

import moderngl

from glviewer.core.base.errors import TraceError
from glviewer.viewer.platform.surface import GL_ADVICE, Surface


class OffscreenSurface(Surface):
    """Input comes through `io.add_*_event`."""

    def __init__(self, size: tuple[int, int]) -> None:
        # Linux's default, GLX, would need a display. The other systems have no EGL.
        options: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
        try:
            context = moderngl.create_context(330, standalone=True, **options)
        except Exception as error:
            raise TraceError(f"Cannot draw: no OpenGL 3.3 context could be made ({error}). {GL_ADVICE}") from error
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
