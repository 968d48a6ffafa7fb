"""Three plots on the timeline's axis, in each of which the capabilities are stacked."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.analysis.availability import has_sparks
from glviewer.core.base.arrays import Array
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import format_time
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.layers import Layer
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.paint.tracks import Track, column_edges, gutter_line, stacked_areas
from glviewer.viewer.timeline.state.tips import Tip
from glviewer.viewer.toolkit.context import Context, Extension

if TYPE_CHECKING:
    from glviewer.core.analysis.rts.sparks import SparkReadings

_PLOTS = {"created": "Sparks created", "converted": "Sparks converted", "remaining": "Sparks in the pool"}


def _values(readings: "SparkReadings", counter: str, edges: Array) -> Array:
    """As [capability, column]: the pool's size, or else sparks per second."""
    counts = readings.at(counter, edges)
    return counts[:, :-1] if counter == "remaining" else np.diff(counts) * 1e9 / np.maximum(np.diff(edges), 1e-3)


def _figure(counter: str, value: float) -> str:
    return f"{value:,.0f}{'' if counter == 'remaining' else '/s'}"


class SparkPlots(Extension, Track):
    height = 114

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.is_shown, self._exist = False, has_sparks(context.trace)
        self._readings: Background[SparkReadings] = context.background("Reading the sparks", lingers=True)

    def trace_changed(self, earlier: Document) -> None:
        self._exist = has_sparks(self.context.trace)

    def tracks(self) -> Sequence[Track]:
        return [self] if self._exist and self.is_shown else []

    def colour_of(self, place: int) -> int:
        return self.context.theme.bands[place % len(self.context.theme.bands)]

    def draw(self, painter: Painter, box: Box) -> Sequence[Layer]:
        def work(_: Progress) -> "SparkReadings":
            from glviewer.core.analysis.rts.sparks import spark_readings

            return spark_readings(painter.trace)

        if not (readings := self._readings.get(None, work) or self._readings.latest) or not len(readings.time):
            return []
        key = "sparks", readings, box, painter.timeline.camera.view
        plots = painter.reuse.get(key, lambda: [self._plot(painter, box, readings, counter) for counter in _PLOTS])
        for number, (title, (_, peak)) in enumerate(zip(_PLOTS.values(), plots, strict=True)):
            y = box.top + (number + 0.5) * box.height / len(_PLOTS) - imgui.get_text_line_height() / 2
            gutter_line(painter, box, y, title, f"up to {peak}", is_title=True)
        return [layer for layer, _ in plots]

    def _plot(self, painter: Painter, box: Box, readings: "SparkReadings", counter: str) -> tuple[Layer, str]:
        """Each is scaled to its own peak in view."""
        height = box.height // len(_PLOTS)
        top = box.top + list(_PLOTS).index(counter) * height
        box = box._replace(top=top + round(5 * painter.scale), bottom=top + height)
        values = _values(readings, counter, column_edges(painter, box)).clip(0)
        peak, colours = float(values.sum(axis=0).max()), list(map(self.colour_of, range(len(values))))
        return stacked_areas(painter, box, values / (peak or 1), colours), _figure(counter, peak)

    def tip(self, painter: Painter, box: Box, x: float, y: float) -> Tip | None:
        if not (readings := self._readings.latest) or not len(readings.time):
            return None
        counter, view = list(_PLOTS)[int((y - box.top) * len(_PLOTS) / box.height)], painter.timeline.camera.view
        time, pixel = view.time_at((x - box.left) / box.width), max(int(view.span / box.width), 1)
        values = _values(readings, counter, np.array([time, time + pixel], float))[:, 0]
        lines = [
            (f"cap{number}", _figure(counter, value))
            for number, value in zip(readings.capabilities, values, strict=True)
        ]
        return Tip(_PLOTS[counter], [*reversed(lines), ("at", format_time(time, pixel))])

    def click(self, painter: Painter, box: Box, x: float, y: float) -> None:
        self.context.attempt("sparks")
