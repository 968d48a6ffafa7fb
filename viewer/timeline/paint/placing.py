"""Places labels and dots. It imports no ImGui, so that its kernels can load while a trace is read."""

from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Float64, Int64, record_type
from glviewer.core.base.jit import kernel
from glviewer.viewer.render.layers import RECTANGLE, SHAPE
from glviewer.viewer.timeline.paint.span_boxes import NO_LABEL

LABEL = record_type(subject="i8", x="f4", middle="f4", room="f4", colour="u4", is_veiled="?")
_LEAST_ROOM = 19
_Boxes = Annotated[Float64, "2D"]


@kernel
def place_labels(
    rectangles: Annotated[Array, RECTANGLE],
    subjects: Int64,
    clip: Float64,
    tags: _Boxes,
    veils: _Boxes,
    density: float,
    scale: float,
    labels: Annotated[Array, LABEL],
) -> int:
    count = 0
    for each in range(len(subjects)):
        box, label = rectangles[each]["box"], labels[count]
        left, right = max(box[0] / density, clip[0]), min(box[2] / density, clip[2])
        middle = (box[1] + box[3]) / 2 / density
        for tag in tags:  # A label takes the wider side of a tag on its span.
            if tag[1] < middle < tag[3] and left < tag[2] and tag[0] < right:
                left, right = (np.rint(tag[2]), right) if right - tag[2] > tag[0] - left else (left, tag[0])
        left += np.rint(5 * scale)
        label["x"], label["middle"], label["room"], label["is_veiled"] = left, middle, right - left - 2 * scale, False
        label["subject"], label["colour"] = subjects[each], rectangles[each]["colour"]
        for veil in veils:
            label["is_veiled"] |= veil[0] <= left < veil[2] and veil[1] <= middle < veil[3]
        count += subjects[each] != NO_LABEL and label["room"] >= _LEAST_ROOM * scale
    return count


@kernel
def place_dots(
    x: Float64,
    y: Float64,
    density: float,
    duration: Int64,
    least_slow: int,
    usual: tuple[int, int],  # size and colour
    slow: tuple[int, int],
    dots: Annotated[Array, RECTANGLE] | Annotated[Array, SHAPE],
) -> None:
    for each in range(len(dots)):
        box, (size, dots[each]["colour"]) = dots[each]["box"], slow if duration[each] >= least_slow else usual
        box[0], box[1] = np.rint(x[each] * density - size / 2), np.rint(y[each] * density - size / 2)
        box[2], box[3] = box[0] + size, box[1] + size
