"""What is written on spans, and how it shortens."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.text import printable, short_function, without_package_path
from glviewer.core.draw import flames
from glviewer.core.model.stack_labels import user_frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category
from glviewer.viewer.gui import imgui
from glviewer.viewer.theme import ink_on
from glviewer.viewer.timeline.layout import Sheet
from glviewer.viewer.timeline.span_boxes import NAME, NO_LABEL, ROW, STATE
from glviewer.viewer.ui.widgets import ellipsized, text_width

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline

_CACHED = 4096
_LONGEST = 200
_LEAST_ROOM = 19
# Glyphs are what a software renderer is slowest at. The widest spans get full labels, and the next ones short ones.
_MOST_LABELS, _GLYPHS_IN_FULL, _SHORT_LABEL = 180, 1000, 110

Key = TypeVar("Key", bound=Hashable)
Names = tuple[str, ...]  # The fullest first.


def function_names(function: str) -> Names:
    return function, without_package_path(function), short_function(function)


def row_names(trace: Trace, row: int) -> Names:
    name, function = trace.row_name(row), trace.strings[trace.rows.name[row]]
    return (*(f"{name} {each}" for each in function_names(function)), name) if function else (name,)


def _state_names(trace: Trace, state: int, stack: int) -> Names:
    name, frame = trace.states[state].name, user_frame(trace, stack) if stack else None
    sites = function_names(frame.function)[1:] if frame and frame.function else ()
    return (*(f"{name} · {site}" for site in sites), name)


def _frame_names(kind: int, function: str) -> Names:
    if kind == flames.MISSING_ROOT:
        return "incomplete stack: its root was lost", "incomplete"
    names = function_names(function or "unknown")
    return (*(f"{name} (sampled)" for name in names), f"~{names[-1]}") if kind == flames.SAMPLED else names


def subject_names(trace: Trace, subject: int) -> Names:
    number, state, kind = subject >> 10, subject >> 2 & 255, subject & 3
    if kind == NAME:
        return (trace.strings[number] or "unknown",)
    if kind == ROW:
        return row_names(trace, number)
    return _state_names(trace, state, number) if kind == STATE else _frame_names(state, trace.strings[number])


class Fitter(Generic[Key]):
    """Chooses the fullest name that fits, else the last one with an ellipsis. Use one for each font size."""

    def __init__(self, names_of: Callable[[Key], Names]) -> None:
        self._names_of = names_of
        self._measured: dict[Key, list[tuple[float, str]]] = {}
        self._cut: dict[tuple[str, int], str] = {}

    def fit(self, key: Key, width: float) -> str:
        measured = self._measured.get(key) or self._measure(key)
        for needed, text in measured:
            if needed <= width:
                return text
        wanted = measured[-1][1], int(width) // 4 * 4
        if wanted not in self._cut:
            self._make_room()
            self._cut[wanted] = ellipsized(*wanted)
        return self._cut[wanted]

    def _measure(self, key: Key) -> list[tuple[float, str]]:
        self._make_room()
        texts = [printable(name if len(name) <= _LONGEST else name[:_LONGEST] + "…") for name in self._names_of(key)]
        self._measured[key] = [(text_width(text), text) for text in texts]
        return self._measured[key]

    def _make_room(self) -> None:
        if len(self._measured) + len(self._cut) > _CACHED:
            self._measured, self._cut = {}, {}


def draw_labels(timeline: "Timeline", sheet: Sheet, labelled: list[tuple[Array, Array]]) -> None:
    """`labelled` pairs arrays of rectangles with the subjects of their labels."""
    window, theme, add_text = timeline.window, timeline.window.theme, sheet.draw.add_text
    rectangles, subjects = labelled[0] if len(labelled) == 1 else map(np.concatenate, zip(*labelled, strict=True))
    left, top, right, bottom = rectangles["box"].T / window.surface.density
    left, right, middle = np.maximum(left, sheet.box.left), np.minimum(right, sheet.box.right), (top + bottom) / 2
    for tag, _, _ in sheet.tags:  # A label takes the wider side of a tag on its span.
        covered = (tag.top < middle) & (middle < tag.bottom) & (left < tag.right) & (tag.left < right)
        goes_after = right - tag.right > tag.left - left
        left[covered & goes_after], right[covered & ~goes_after] = round(tag.right), tag.left
    left += round(5 * window.scale)
    room = right - left - 2 * window.scale
    chosen = ((subjects != NO_LABEL) & (room >= _LEAST_ROOM * window.scale)).nonzero()[0]
    chosen = chosen[(-room[chosen]).argsort(kind="stable")[:_MOST_LABELS]]
    top = np.rint(middle - imgui.get_font_size() / 2)
    columns = (column[chosen].tolist() for column in (left, top, room, rectangles["colour"], subjects))

    fit = timeline.span_fitter.fit
    glyphs, short, idle = 0, _SHORT_LABEL * window.scale, theme.categories[Category.IDLE]
    for x, y, width, colour, subject in zip(*columns, strict=True):
        label = fit(subject, width if glyphs < _GLYPHS_IN_FULL else min(width, short))
        add_text((x, y), theme.muted if colour == idle else ink_on(colour), label)
        glyphs += len(label)
