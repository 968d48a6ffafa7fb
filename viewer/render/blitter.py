"""A way round the shaders of Mesa's software renderer, which take four times as long over strips as a kernel does."""

import ctypes
from collections.abc import Callable

import moderngl
import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.viewer.render.layers import Layer

# In nanoseconds. A copy holds up the frame, while shaders run beside it, and so it counts for more than it takes.
_STRIP_PIXEL, _RECTANGLE, _COPIED_PIXEL, _COPY, _WAIT = 12, 1200, 4, 100_000, 2_000_000
_BAND_PIXELS = 250_000  # Painted and copied at a time, so that they stay in the processor's cache.
_TEXTURE_2D, _RGBA, _BGRA, _UNSIGNED_BYTE = 0x0DE1, 0x1908, 0x80E1, 0x1401
_READ_FRAMEBUFFER, _COLOURS, _NEAREST = 0x8CA8, 0x4000, 0x2600


def is_worth_copying(layer: Layer, waits: bool) -> bool:
    """It `waits` if shaders are at work."""
    left, top, right, bottom = layer.clip
    area = (right - left) * (bottom - top)
    limit, cost = _COPY + _WAIT * waits + _COPIED_PIXEL * area, float(_RECTANGLE * sum(map(len, layer.rectangles)))
    if layer.opacity < 1 or cost + _STRIP_PIXEL * area <= limit:
        return False
    for runs, _ in layer.strips:
        cost += _STRIP_PIXEL * sum((box[2] - box[0]) * (box[3] - box[1]) for box in runs["box"].tolist())
    return cost > limit


class Blitter:
    """Mesa copies memory only between images that are stored alike: blue first and top down, as a window is."""

    def __init__(self, context: moderngl.Context, address_of: Callable[[str], int]) -> None:
        """moderngl has neither that format nor a copy to a place, so `address_of` finds GL's own functions."""

        def function(name: str, numbers: int, *rest: type) -> Callable[..., None]:
            return ctypes.CFUNCTYPE(None, *[ctypes.c_int] * numbers, *rest)(address_of(name))

        self._define, self._write = (function(name, 8, ctypes.c_void_p) for name in ("glTexImage2D", "glTexSubImage2D"))
        self._bind, self._blit = function("glBindFramebuffer", 2), function("glBlitFramebuffer", 10)
        self._context, self._band = context, np.zeros((0, 0), np.uint32)
        self._made: tuple[moderngl.Texture, moderngl.Framebuffer] | None = None

    def draw(self, target: moderngl.Framebuffer, size: tuple[int, int], under: list[Array], layer: Layer) -> None:
        """All but the layer's shapes, over the rectangles `under` it, which must cover it."""
        from glviewer.viewer.render.raster import paint  # The window must show before numba has loaded.

        left, top, right, bottom = np.clip(layer.clip, 0, size * 2).tolist()
        if (width := right - left) <= 0:
            return
        whole, (texture, source) = Layer(layer.clip, 1, under + layer.rectangles, layer.strips), self._sized(width)
        texture.use(0)
        target.use()
        self._bind(_READ_FRAMEBUFFER, source.glo)
        for y in range(top, bottom, len(self._band)):
            band, above = self._band[: bottom - y], size[1] - y
            paint(band, left, y, whole)
            self._write(_TEXTURE_2D, 0, 0, 0, width, len(band), _BGRA, _UNSIGNED_BYTE, band.ctypes.data)
            self._blit(0, 0, width, len(band), left, above, right, above - len(band), _COLOURS, _NEAREST)
        self._bind(_READ_FRAMEBUFFER, target.glo)

    def release(self) -> None:
        for each in self._made or ():
            each.release()

    def _sized(self, width: int) -> tuple[moderngl.Texture, moderngl.Framebuffer]:
        if self._made is None or self._band.shape[1] != width:
            self.release()
            self._band = np.empty((min(max(_BAND_PIXELS // width, 1), 1024), width), np.uint32)
            texture = self._context.texture((width, len(self._band)), 4)
            texture.use(0)
            self._define(_TEXTURE_2D, 0, _RGBA, *texture.size, 0, _BGRA, _UNSIGNED_BYTE, None)
            self._made = texture, self._context.framebuffer(texture)
        return self._made
