"""Writes on the spans."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.model.vocabulary import Category
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.span_boxes import NO_LABEL
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.widgets.theme import blend, ink_on

_LEAST_ROOM = 19
# Where frames are slow, the widest spans get full labels and the next ones short ones, as glyphs cost the most.
_MOST_LABELS, _GLYPHS_IN_FULL, _SHORT_LABEL = 180, 1000, 110


def write_labels(painter: Painter, viewport: Viewport, labelled: list[tuple[Array, Array]]) -> None:
    """`labelled` pairs arrays of rectangles with the subjects of their labels."""
    theme, write, is_rich = painter.theme, painter.write, painter.canvas.is_rich
    rectangles, subjects = labelled[0] if len(labelled) == 1 else map(np.concatenate, zip(*labelled, strict=True))
    left, top, right, bottom = rectangles["box"].T / painter.density
    left, right, middle = np.maximum(left, viewport.box.left), np.minimum(right, viewport.box.right), (top + bottom) / 2
    for tag, _, _ in viewport.tags:  # A label takes the wider side of a tag on its span.
        covered = (tag.top < middle) & (middle < tag.bottom) & (left < tag.right) & (tag.left < right)
        goes_after = right - tag.right > tag.left - left
        left[covered & goes_after], right[covered & ~goes_after] = round(tag.right), tag.left
    left += round(5 * painter.scale)
    room = right - left - 2 * painter.scale
    chosen = ((subjects != NO_LABEL) & (room >= _LEAST_ROOM * painter.scale)).nonzero()[0]
    chosen = chosen[(-room[chosen]).argsort(kind="stable")[: None if is_rich else _MOST_LABELS]]
    top = np.rint(middle - imgui.get_font_size() / 2)
    columns = (column[chosen].tolist() for column in (left, top, room, rectangles["colour"], subjects))

    fit = painter.span_fitter.fit
    glyphs, short, idle = 0, _SHORT_LABEL * painter.scale, theme.categories[Category.IDLE]
    veiled, on_veil = _are_veiled(painter, left[chosen], middle[chosen]), blend(theme.text, theme.muted, 0.4)
    for x, y, width, colour, subject, is_veiled in zip(*columns, veiled, strict=True):
        label = fit(subject, width if is_rich or glyphs < _GLYPHS_IN_FULL else min(width, short))
        write((x, y), theme.muted if colour == idle else on_veil if is_veiled else ink_on(colour), label)
        glyphs += len(label)


def _are_veiled(painter: Painter, x: Array, y: Array) -> list[bool]:
    if not painter.veiled:
        return [False] * len(x)
    left, top, right, bottom = np.array(painter.veiled).T[:, :, None]
    return ((left <= x) & (x < right) & (top <= y) & (y < bottom)).any(axis=0).tolist()
