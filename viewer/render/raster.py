"""Paints an opaque layer's rectangles and strips as the shaders do, into an image that is blue first and top down."""

import math
from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Int32, UInt32
from glviewer.core.base.jit import helper, kernel
from glviewer.viewer.render.layers import RECTANGLE, STRIP, Layer

Image = Annotated[UInt32, "2D"]


def paint(image: Image, left: int, top: int, layer: Layer) -> None:
    """`image` is a part of the layer, with its corner at `left` and `top`."""
    for rectangles in layer.rectangles:
        _fill(image, left, top, np.ascontiguousarray(rectangles))
    scratch = np.empty((2, 4, image.shape[1]), np.int32)
    for runs, texels in layer.strips:
        _stack(image, left, top, np.ascontiguousarray(runs), np.ascontiguousarray(texels), scratch)


@helper
def _covered(low: float, high: float, size: int) -> tuple[int, int]:
    """The pixels whose centres lie between two edges."""
    return math.ceil(min(max(low - 0.5, 0), size)), math.ceil(min(max(high - 0.5, 0), size))


@helper
def _blue_first(colour: int) -> int:
    return 255 << 24 | (colour & 255) << 16 | colour & 0xFF00 | colour >> 16 & 255


@kernel
def _fill(image: Image, left: int, top: int, rectangles: Annotated[Array, RECTANGLE]) -> None:
    for each in rectangles:
        box, colour = each["box"], _blue_first(each["colour"] + 0)
        first, stop = _covered(box[0] - left, box[2] - left, image.shape[1])
        above, below = _covered(box[1] - top, box[3] - top, image.shape[0])
        for y in range(above, below):
            for x in range(max(stop - first, 0)):
                image[np.uint64(y), np.uint64(first + x)] = colour


@kernel
def _stack(
    image: Image,
    left: int,
    top: int,
    runs: Annotated[Array, STRIP],
    texels: Annotated[UInt32, "3D"],
    scratch: Annotated[Int32, "3D"],  # [top or colour, band, column], so that several pixels are painted at a time
) -> None:
    for run in runs:
        box, texel = run["box"], run["texel"]
        first, stop = _covered(box[0] - left, box[2] - left, image.shape[1])
        above, below = _covered(box[1] - top, box[3] - top, image.shape[0])
        line, column = int(texel[1]), max(int(texel[0] + (first + left + 0.5 - box[0])), 0)
        count = min(stop - first, texels.shape[1] - column) if above < below else 0
        for x in range(count):
            for band in range(4):
                word = texels[line, np.uint64(column + x), band] + 0
                scratch[0, band, x], scratch[1, band, x] = word >> 24, _blue_first(word) if word & 0xFFFFFF else 0
        for y in range(above, below):
            height = np.int32(texel[3] + (texel[2] - texel[3]) * (y + top + 0.5 - box[1]) / (box[3] - box[1]))
            for x in range(count):
                colour, at = np.int32(0), (np.uint64(y), np.uint64(first + x))
                for band in range(4):
                    own = scratch[1, 3 - band, x]
                    colour = own if height < scratch[0, 3 - band, x] else colour
                before = np.int32(image[at])
                image[at] = colour if colour else before


KERNELS = _fill, _stack
