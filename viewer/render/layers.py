"""What the renderer draws: arrays of instances, positioned in framebuffer pixels."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from glviewer.core.base.arrays import Array

RECTANGLE = np.dtype([("box", "f4", 4), ("colour", "u4")])
STRIP = np.dtype([("box", "f4", 4), ("texel", "f4", 4)])  # See strip.vert.
SHAPE = np.dtype([("box", "f4", 4), ("colour", "u4"), ("shape", "i4")])


class Shape(IntEnum):
    TRIANGLE = 0
    DOT = 1
    DIAMOND = 2
    TORN_LEFT = 3
    TORN_RIGHT = 4
    HATCH = 5


def instances(dtype: np.dtype[Any], left: Any, top: Any, right: Any, bottom: Any, **fields: Any) -> Array:
    """As many as `left` has elements; the other arguments are broadcast."""
    made = np.empty(np.size(left), dtype)
    box = made["box"]
    box[:, 0], box[:, 1], box[:, 2], box[:, 3] = left, top, right, bottom
    for name, values in fields.items():
        made[name] = values
    return made


@dataclass
class Layer:
    """Drawn in the order of the fields, inside `clip`."""

    clip: tuple[int, int, int, int]  # left, top, right, bottom
    opacity: float = 1.0  # of its strips. Only below 1 are its rectangles blended, by their own opacity.
    rectangles: list[Array] = field(default_factory=list)
    strips: list[tuple[Array, Array]] = field(default_factory=list)  # instances, and the texels they look up
    shapes: list[Array] = field(default_factory=list)

    @staticmethod
    def within(box: tuple[float, float, float, float], density: float, opacity: float = 1.0) -> "Layer":
        """`box` is in ImGui's pixels."""
        left, top, right, bottom = box
        return Layer(
            (round(left * density), round(top * density), round(right * density), round(bottom * density)), opacity
        )

    @property
    def width(self) -> int:
        return max(1, self.clip[2] - self.clip[0])

    def add_strips(self, texels: Array, runs: Iterable[tuple[int, float, float]]) -> None:
        """Each run is a line of `texels` and a range of its columns, and is as tall as the layer."""
        left, top, _, bottom = self.clip
        made = [((left + first, top, left + stop, bottom), (first, line, 0, 255)) for line, first, stop in runs]
        self.strips.append((np.array(made, STRIP), texels))
