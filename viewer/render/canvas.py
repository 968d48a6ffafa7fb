"""What GL draws in a frame: layers, and then ImGui over them."""

from typing import TYPE_CHECKING, Any, cast

import moderngl
import numpy as np

from glviewer.viewer.platform.gui import glfw, imgui
from glviewer.viewer.platform.surface import Surface
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import RECTANGLE, Layer
from glviewer.viewer.render.offscreen import OffscreenSurface
from glviewer.viewer.render.renderer import Renderer

if TYPE_CHECKING:
    from PIL import Image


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
        self._fills: list[tuple[list[int], int]] = []
        self._background: int | None = None

    def begin(self, background: int | None) -> None:
        """With no background, the frame is only laid out."""
        self._background, self._fills = background, []
        if background is not None:
            self.renderer.clear(self.target, self._surface.size, background)
            self._surface.flush()

    def fill(self, box: Box, colour: int) -> None:
        """A background, drawn before the next layers. A software renderer takes far longer over one of ImGui's."""
        self._fills.append(([round(side * self._surface.density) for side in box], colour))

    def draw(self, *layers: Layer) -> None:
        if self._fills:
            layers = Layer((0, 0, *self._surface.size), rectangles=[np.array(self._fills, RECTANGLE)]), *layers
            self._fills = []
        if layers and self._background is not None:
            self.renderer.draw(self.target, self._surface.size, self._background, layers)
            self._surface.flush()

    def finish(self) -> None:
        self.draw()
        self.target.use()
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())

    def picture(self) -> "Image.Image":
        from PIL import Image

        size = self._surface.size
        return Image.frombytes("RGB", size, self.target.read((0, 0, *size), components=4), "raw", "RGBX", 0, -1)
