"""Turns a sheet's rows into instances for the GPU, and labels for ImGui."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.arrays import Array
from glviewer.core.model.vocabulary import CUT_END, CUT_START, WOKEN, Activity, Category, InstantKind, LaneKind, Role
from glviewer.core.query import flames
from glviewer.core.query.detail import STRIP as STRIP_PIECE
from glviewer.core.query.detail import detail
from glviewer.core.query.points import visible_marks
from glviewer.viewer.render.layers import RECTANGLE, SHAPE, STRIP, Layer, Shape, instances
from glviewer.viewer.theme import blend, ink_on
from glviewer.viewer.timeline.labels import Names, function_names, row_names, state_names
from glviewer.viewer.timeline.layout import Placed, Sheet
from glviewer.viewer.ui.widgets import Box

if TYPE_CHECKING:
    from glviewer.viewer.timeline.timeline import Timeline

MARK_SIZE = 9
_NARROWEST_LABEL = 26
# Glyphs are what a software renderer is slowest at. The widest spans get full labels, and the next ones short ones.
_MOST_LABELS, _GLYPHS_IN_FULL, _SHORT_LABEL = 180, 1000, 110
_MARK_SHAPES = {InstantKind.LOG: Shape.TRIANGLE, InstantKind.SAMPLE: Shape.DOT, InstantKind.MARKER: Shape.DIAMOND}


def new_layer(box: Box, density: float, opacity: float = 1.0) -> Layer:
    left, top, right, bottom = (round(side * density) for side in box)
    return Layer((left, top, right, bottom), opacity)


def strip_runs(
    layer: Layer, left: Array, top: Array | float, right: Array, bottom: Array | float, line: Array
) -> Array:
    """`left` and `right` count columns from the layer's left edge."""
    runs = instances(STRIP, layer.clip[0] + left, top, layer.clip[0] + right, bottom)
    runs["texel"][:, 0], runs["texel"][:, 1] = left, line
    return runs


def _colours_by_name(names: Array, colours: Sequence[int]) -> Array:
    return np.array(colours, np.uint32)[(names.astype(np.int64) * 2654435761 >> 11) % len(colours)]


class Scene:
    """One sheet in one frame."""

    def __init__(self, timeline: "Timeline", sheet: Sheet) -> None:
        window = timeline.window
        self._timeline, self._sheet, self._trace, self._theme = timeline, sheet, timeline.trace, window.theme
        self._density, self._scale = window.surface.density, window.scale
        self._has_labels = window.settings.span_labels
        self._rows = [each for each in sheet.placed if each.entry >= 0]
        self.layer = new_layer(sheet.box, self._density)
        self._columns = sheet.view.columns(max(1, self.layer.clip[2] - self.layer.clip[0]))
        self._labels: list[tuple[float, float, float, int, Hashable, Callable[[], Names]]] = []
        if self._rows:
            self._add_spans()
            self._add_marks()
            for row in self._rows:
                if row.shape.flames is not None:
                    self._add_flames(row)

    def _add_spans(self) -> None:
        trace, layer, box = self._trace, self.layer, self._sheet.box
        lanes = [
            (lane.number, lane.kind, row.entry, row.top + lane.top, lane.height)
            for row in self._rows
            for lane in row.shape.lanes
            if box.top - lane.height < row.top + lane.top < box.bottom
        ]
        if not lanes:
            return
        number, kind, row, top, height = np.array(lanes, np.int64).T
        top, bottom = np.rint(top * self._density), np.rint((top + height) * self._density)
        palette = np.array(self._theme.categories, np.uint32)
        first, stop = trace.lanes.first[number], trace.lanes.stop[number]
        pieces, texels = detail(self._timeline.index, first, stop, self._columns, palette & 0xFFFFFF)

        is_run = pieces["span"] == STRIP_PIECE
        runs, wide = pieces[is_run], pieces[~is_run]
        at = runs["lane"]
        layer.strips.append((strip_runs(layer, runs["left"], top[at], runs["right"], bottom[at], at), texels))

        at, spans = wide["lane"], wide["span"]
        left, right = layer.clip[0] + np.rint(wide["left"]), layer.clip[0] + np.rint(wide["right"]) - 1
        name = self._names_of(spans, kind[at], row[at])
        colour = palette[wide["category"]]
        by_name = wide["category"] == Category.REGION
        colour[by_name] = _colours_by_name(name[by_name], self._theme.named)
        layer.rectangles.append(instances(RECTANGLE, left, top[at], right, bottom[at], colour=colour))

        flags, tooth = trace.spans.flags[spans], 5 * self._scale * self._density
        for flag, shape, edge in ((CUT_START, Shape.TORN_LEFT, left), (CUT_END, Shape.TORN_RIGHT, right - tooth)):
            if len(cut := np.flatnonzero(flags & flag)):
                corners = edge[cut], top[at[cut]], edge[cut] + tooth, bottom[at[cut]]
                layer.shapes.append(instances(SHAPE, *corners, colour=self._theme.background, shape=shape))

        legible = (height[at] >= 12 * self._scale) & (wide["category"] != Category.DIMMED)
        for index, place in self._label_places(left, right, top[at], bottom[at], legible):
            names = self._label_of(int(spans[index]), int(row[at[index]]), int(name[index]))
            self._labels.append((*place, int(colour[index]), *names))

    def _names_of(self, spans: Array, lane_kind: Array, row: Array) -> Array:
        """The name of each span that draws a region or task, else -1."""
        trace, name = self._trace, np.full(len(spans), -1, np.int32)
        in_regions, in_tasks = lane_kind == LaneKind.REGIONS, row >= len(trace.rows.id) - len(trace.tasks.id)
        name[in_tasks] = trace.rows.name[row[in_tasks]]
        name[in_regions] = trace.regions.name[trace.spans.link[spans[in_regions]]]
        return name

    def _label_places(
        self, left: Array, right: Array, top: Array, bottom: Array, legible: Array
    ) -> list[tuple[int, tuple[float, float, float]]]:
        """Which rectangles get a label, with its left edge, middle and room in ImGui's pixels."""
        left = np.maximum(left, self.layer.clip[0]) / self._density + 5 * self._scale
        room = np.minimum(right, self.layer.clip[2]) / self._density - left - 2 * self._scale
        chosen = np.flatnonzero(legible & (room >= (_NARROWEST_LABEL - 7) * self._scale) & self._has_labels)
        chosen = chosen[np.argsort(-room[chosen], kind="stable")[:_MOST_LABELS]]
        middle = (top + bottom)[chosen] / (2 * self._density)
        places = zip(left[chosen].tolist(), middle.tolist(), room[chosen].tolist(), strict=True)
        return list(zip(chosen.tolist(), places, strict=True))

    def _label_of(self, span: int, row: int, name: int) -> tuple[Hashable, Callable[[], Names]]:
        trace = self._trace
        if name >= 0:
            return ("name", name), lambda: (trace.strings[name] or "unknown",)
        state, guest = int(trace.spans.state[span]), -1
        if not trace.rows.first_span[row] <= span < trace.rows.first_span[row + 1]:
            guest = trace.owner_of(span)
        elif trace.states[state].activity == Activity.RUNNING and trace.kind_of(row).role != Role.ACTOR:
            guest = int(trace.spans.link[span])
        if guest >= 0:
            return ("row", guest), partial(row_names, trace, guest)
        shows_site = trace.states[state].activity > Activity.RUNNING and not trace.spans.flags[span] & WOKEN
        stack = int(trace.spans.stack[span]) if shows_site else 0
        return ("state", state, stack), partial(state_names, trace, state, stack)

    def _add_marks(self) -> None:
        size = round(MARK_SIZE * self._scale * self._density)
        rows = np.array([row.entry for row in self._rows], np.int32)
        marks = visible_marks(self._trace, rows, self._columns, 2 * size)
        if len(marks):
            kind = self._trace.instants.kind[marks["instant"]]
            top = np.array([row.top for row in self._rows])[marks["row"]] * self._density
            left = self.layer.clip[0] + marks["x"] - size / 2
            shape = np.array([_MARK_SHAPES[InstantKind(each)] for each in range(len(_MARK_SHAPES))])[kind]
            colour = np.array([self._theme.warning, self._theme.text, self._theme.accent], np.uint32)[kind]
            self.layer.shapes.append(instances(SHAPE, left, top, left + size, top + size, colour=colour, shape=shape))

    def _add_flames(self, row: Placed) -> None:
        trace, theme, layer, sheet = self._trace, self._theme, self.layer, self._sheet
        shape, pitch = row.shape, self._timeline.layout.sizes.nested + 1
        found = flames_in(self._timeline, sheet, row)
        top = row.top + shape.flames_top + found["depth"] * pitch
        shown = (top + pitch > sheet.box.top) & (top < sheet.box.bottom) & (top + pitch <= row.top + shape.height)
        found, top = found[shown], top[shown]
        top, bottom = np.rint(top * self._density), np.rint((top + pitch - 1) * self._density)
        left, right = (layer.clip[0] + np.rint(found[side] * self._density) for side in ("left", "right"))
        kind, function = found["kind"], trace.frames.function[found["frame"]] if len(found) else found["frame"]
        traced, sampled = ([blend(hue, theme.background, fade) for hue in theme.named] for fade in theme.flame_fades)
        colour = np.where(
            kind == flames.SAMPLED, _colours_by_name(function, sampled), _colours_by_name(function, traced)
        )
        colour[kind >= flames.MERGED] = theme.line
        layer.rectangles.append(instances(RECTANGLE, left, top, right - 1, bottom, colour=colour))
        if (lost := kind == flames.MISSING_ROOT).any():
            corners = left[lost], top[lost], right[lost] - 1, bottom[lost]
            layer.shapes.append(instances(SHAPE, *corners, colour=theme.warning & 0x60FFFFFF, shape=Shape.HATCH))
        for index, place in self._label_places(
            left, right, top, bottom, (kind != flames.MERGED) & (pitch > 12 * self._scale)
        ):
            key = "frame", int(kind[index]), int(function[index])
            self._labels.append((*place, int(colour[index]), key, partial(self._frame_names, *key[1:])))

    def _frame_names(self, kind: int, function: int) -> Names:
        if kind == flames.MISSING_ROOT:
            return "incomplete stack: its root was lost", "incomplete"
        names = function_names(self._trace.strings[function] or "unknown")
        return (*(f"{name} (sampled)" for name in names), f"~{names[-1]}") if kind == flames.SAMPLED else names

    def draw_labels(self, fit: Callable[[Hashable, float, Callable[[], Names]], str], line_height: float) -> None:
        labels, add_text = self._labels, self._sheet.draw.add_text
        muted, idle = self._theme.muted, self._theme.categories[Category.IDLE]
        glyphs = 0
        for left, middle, room, colour, key, names in sorted(labels, key=lambda label: -label[2])[:_MOST_LABELS]:
            label = fit(key, room if glyphs < _GLYPHS_IN_FULL else min(room, _SHORT_LABEL * self._scale), names)
            add_text((round(left), round(middle - line_height / 2)), muted if colour == idle else ink_on(colour), label)
            glyphs += len(label)


def flames_in(timeline: "Timeline", sheet: Sheet, row: Placed) -> Array:
    """The layout has the flames of the main view; the magnifier needs its own."""
    if sheet.view is timeline.camera.view and row.shape.flames is not None:
        return row.shape.flames
    return flames.stack_flames(timeline.trace, row.entry, sheet.view.columns(max(1, int(sheet.box.width))))
