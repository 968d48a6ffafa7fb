"""Writes on the spans."""

from typing import Annotated

import numpy as np

from glviewer.core.base.arrays import Array, Float64, Int64, record_type
from glviewer.core.base.jit import kernel
from glviewer.core.model.vocabulary import Category
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.layers import RECTANGLE
from glviewer.viewer.timeline.paint.packed_boxes import Labelled
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.span_boxes import NO_LABEL
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.widgets.theme import blend, ink_on

_LEAST_ROOM = 19
# Where frames are slow, the widest spans get full labels and the next ones short ones, as glyphs cost the most.
_MOST_LABELS, _GLYPHS_IN_FULL, _SHORT_LABEL = 180, 1000, 110
_LABEL = record_type(subject="i8", x="f4", middle="f4", room="f4", colour="u4", is_veiled="?")
Boxes = Annotated[Float64, "2D"]


def write_labels(painter: Painter, viewport: Viewport, labelled: list[Labelled]) -> None:
    theme, write, is_rich, scale = painter.theme, painter.write, painter.canvas.is_rich, painter.scale
    boxes = np.array([viewport.box, *(tag.box for tag in viewport.tags), *painter.veiled], np.float64)
    places, labels = (boxes[0], boxes[1 : 1 + len(viewport.tags)], boxes[1 + len(viewport.tags) :]), []
    for rectangles, subjects in labelled:
        found = np.empty(len(subjects), _LABEL)
        labels += found[: place_labels(rectangles, subjects, *places, painter.density, scale, found)].tolist()
    if not is_rich:
        labels = sorted(labels, key=lambda label: -label[3])[:_MOST_LABELS]
    fit, half = painter.span_fitter.fit, imgui.get_font_size() / 2
    glyphs, short, idle = 0, _SHORT_LABEL * scale, theme.categories[Category.IDLE]
    on_veil = blend(theme.text, theme.muted, 0.4)
    for subject, x, middle, room, colour, is_veiled in labels:
        label = fit(subject, room if is_rich or glyphs < _GLYPHS_IN_FULL else min(room, short))
        ink = theme.muted if colour == idle else on_veil if is_veiled else ink_on(colour)
        write((x, round(middle - half)), ink, label)
        glyphs += len(label)


@kernel
def place_labels(
    rectangles: Annotated[Array, RECTANGLE],
    subjects: Int64,
    clip: Float64,
    tags: Boxes,
    veils: Boxes,
    density: float,
    scale: float,
    labels: Annotated[Array, _LABEL],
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
