"""Writes on the spans."""

import numpy as np

from glviewer.core.model.vocabulary import Category
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.timeline.paint.packed_boxes import Labelled
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.placing import LABEL, place_labels
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.widgets.theme import blend, ink_on

# While slow frames move, the widest spans get full labels and the next ones short ones, as glyphs cost the most.
_MOST_LABELS = 180
_GLYPHS_IN_FULL = 1000
_SHORT_LABEL = 110


def write_labels(painter: Painter, viewport: Viewport, labelled: list[Labelled]) -> None:
    theme, write, is_rich, scale = painter.theme, painter.write, painter.labels_all, painter.scale
    boxes = np.array([viewport.box, *(tag.box for tag in viewport.tags), *painter.veiled], np.float64)
    places, labels = (boxes[0], boxes[1 : 1 + len(viewport.tags)], boxes[1 + len(viewport.tags) :]), []
    for rectangles, subjects in labelled:
        found = np.empty(len(subjects), LABEL)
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
