"""Makes moderngl contexts, for a window or for none."""

import sys
from collections.abc import Callable
from typing import Any, cast

import moderngl

from glviewer.core.base.errors import TraceError
from glviewer.viewer.render.renderer import Renderer

_MESA_PACKAGES = " (Debian: apt install libgl1-mesa-dri libegl1)" if sys.platform == "linux" else ""
GL_ADVICE = f"Update the graphics driver, or install Mesa's software renderer{_MESA_PACKAGES}."


class _Loader:
    """Lets moderngl use a context that glfw made, without opening a GL library of its own."""

    def __init__(self, address_of: Callable[[str], int | None]) -> None:
        self._address_of = address_of

    def load_opengl_function(self, name: str) -> int:
        return self._address_of(name) or 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        pass

    def release(self) -> None:
        pass


class Canvas:
    """A GL context, the framebuffer that a window is drawn in, and a renderer."""

    def __init__(self, context: moderngl.Context, target: moderngl.Framebuffer) -> None:
        self.context, self.target, self.renderer = context, target, Renderer(context)

    @staticmethod
    def of_current_window(address_of: Callable[[str], int | None]) -> "Canvas":
        moderngl.init_context(cast(Any, _Loader(address_of)))
        context = moderngl.get_context()
        return Canvas(context, context.screen)

    @staticmethod
    def offscreen(size: tuple[int, int]) -> "Canvas":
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
        return Canvas(context, context.framebuffer(context.renderbuffer(size)))

    def read_pixels(self, size: tuple[int, int]) -> bytes:
        """RGBA, bottom line first."""
        return self.target.read(viewport=(0, 0, *size), components=4)
