"""What GL draws in a frame, under ImGui."""

import numpy as np

from glviewer.viewer.render.layers import RECTANGLE, Layer
from glviewer.viewer.surfaces import Surface
from glviewer.viewer.ui.widgets import Box


class Underlay:
    """Hands each part to GL as soon as it is ready, so that it is drawn while the next is being worked out."""

    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._fills: list[tuple[list[int], int]] = []
        self._background: int | None = None

    def begin(self, background: int | None) -> None:
        """With no background, the frame is only laid out."""
        self._background, self._fills = background, []
        if background is not None:
            canvas = self._surface.canvas
            canvas.renderer.clear(canvas.target, self._surface.size, background)
            self._surface.flush()

    def fill(self, box: Box, colour: int) -> None:
        """A background, drawn before the next layers. A software renderer takes far longer over one of ImGui's."""
        self._fills.append(([round(side * self._surface.density) for side in box], colour))

    def draw(self, *layers: Layer) -> None:
        surface = self._surface
        if self._fills:
            layers = Layer((0, 0, *surface.size), rectangles=[np.array(self._fills, RECTANGLE)]), *layers
            self._fills = []
        if layers and self._background is not None:
            surface.canvas.renderer.draw(surface.canvas.target, surface.size, self._background, layers)
            surface.flush()
