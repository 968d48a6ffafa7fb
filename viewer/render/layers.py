"""What the renderer draws: arrays of instances, positioned in framebuffer pixels."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from glviewer.core.arrays import Array

RECTANGLE = np.dtype([("box", "f4", 4), ("colour", "u4")])
STRIP = np.dtype([("box", "f4", 4), ("texel", "f4", 2)])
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
    opacity: float = 1.0
    rectangles: list[Array] = field(default_factory=list)
    strips: list[tuple[Array, Array]] = field(default_factory=list)  # instances, and the texels they look up
    shapes: list[Array] = field(default_factory=list)
