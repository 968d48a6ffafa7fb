"""What GL draws in a frame: layers, and then ImGui over them."""

import time
from typing import TYPE_CHECKING, Any, cast

import moderngl
import numpy as np

from glviewer.core.base.parallel import slices
from glviewer.viewer.platform.gui import glfw, imgui
from glviewer.viewer.platform.surface import Surface
from glviewer.viewer.render.batches import split_into_batches
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import RECTANGLE, Layer
from glviewer.viewer.render.offscreen import OffscreenSurface
from glviewer.viewer.render.pace import Pace
from glviewer.viewer.render.renderer import Renderer

if TYPE_CHECKING:
    from PIL import Image

_SOFTWARE_RENDERERS = "llvmpipe", "softpipe", "SwiftShader", "Software Renderer", "Basic Render Driver"
_LINES_READ_AT_ONCE = 64  # A picture is held only once, and its parts stay in the processor's cache.


class _Loader:
    """Lets moderngl use a context that glfw made, without opening a GL library of its own."""

    def load_opengl_function(self, name: str) -> int:
        return glfw.get_proc_address(name) or 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        pass

    def release(self) -> None:
        pass


class Canvas:
    """Hands each part to GL as soon as it is ready, so that it is drawn while the next is being worked out."""

    def __init__(self, surface: Surface) -> None:
        """The surface's GL context must be current."""
        if isinstance(surface, OffscreenSurface):
            self.context, self.target = surface.context, surface.target
        else:
            moderngl.init_context(cast(Any, _Loader()))
            self.context = moderngl.get_context()
            self.target = self.context.screen
        self.renderer, self._surface = Renderer(self.context), surface
        driver = self.context.info["GL_RENDERER"]
        self.is_software = any(name in driver for name in _SOFTWARE_RENDERERS)
        self._pace, self._began = Pace(not (self.is_software and surface.has_display)), 0.0
        self.is_rich = True  # In this frame every span is labelled, and hovering goes on while the view moves.
        self._fills: list[tuple[list[int], int]] = []
        self._background: int | None = None

    def begin(self, background: int | None, for_file: bool = False) -> None:
        """With no background, the frame is only laid out."""
        self._background, self._fills = background, []
        self.is_rich = self._pace.is_quick or for_file
        if background is not None:
            self.renderer.clear(self.target, self._surface.size, background)
            self._surface.flush()
        self._began = time.perf_counter()  # Some drivers wait for the display in the clear.

    def fill(self, box: Box, colour: int) -> None:
        """A background, drawn before the next layers. A software renderer takes far longer over one of ImGui's."""
        self._fills.append(([round(side * self._surface.density) for side in box], colour))

    def draw(self, *layers: Layer) -> None:
        fills, self._fills, size = self._fills, [], self._surface.size
        if self._background is None:
            return
        if fills:
            layers = Layer((0, 0, *size), rectangles=[np.array(fills, RECTANGLE)]), *layers
        if layers:
            self.renderer.draw(self.target, size, self._background, layers)
            self._surface.flush()

    def finish(self) -> None:
        self.draw()
        self.target.use()
        for drawn in imgui.get_draw_data().cmd_lists if self.is_software else ():
            split_into_batches(drawn)
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
        if self._surface.has_display:
            if self.is_software:  # A GPU's share is small, and waiting for it could mean waiting for the display.
                self.context.finish()
            self._pace.note(time.perf_counter() - self._began)

    def release(self) -> None:
        self.renderer.release()

    def picture(self) -> "Image.Image":
        from PIL import Image

        picture, (width, height) = Image.new("RGB", self._surface.size), self._surface.size
        for part in slices(height, _LINES_READ_AT_ONCE):
            size = width, part.stop - part.start
            pixels = self.target.read((0, part.start, *size), components=4)
            picture.paste(Image.frombytes("RGB", size, pixels, "raw", "RGBX", 0, -1), (0, height - part.stop))
        return picture
