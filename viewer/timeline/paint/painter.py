"""What every part of the timeline, and a feature's overlay, is drawn with."""

from collections.abc import Callable, Hashable
from functools import partial

from glviewer.core.base.arrays import Array
from glviewer.core.draw.flames import stack_flames
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.render.canvas import Canvas
from glviewer.viewer.session.jobs import Background, Jobs
from glviewer.viewer.timeline.paint.names import Fitter, function_names, subject_names
from glviewer.viewer.timeline.paint.reuse import Reuse, Value
from glviewer.viewer.timeline.state.geometry import Areas
from glviewer.viewer.timeline.state.timeline_state import TimelineState
from glviewer.viewer.timeline.state.wakeups import Wakeups
from glviewer.viewer.widgets.style import Style
from glviewer.viewer.widgets.theme import with_opacity

Words = tuple[tuple[float, float], int, str]  # place, colour and text


class Painter:
    def __init__(self, timeline: TimelineState, style: Style, canvas: Canvas, jobs: Jobs) -> None:
        self.timeline, self.style, self.canvas, self.jobs = timeline, style, canvas, jobs
        self.reuse = Reuse()
        self.wakeups = Wakeups(jobs), Wakeups(jobs)  # of what is hovered, and of what is selected
        self._first_flames: Background[Array] = Background(jobs, "Preparing stack lanes")
        self.veiled: list[Box] = []  # in this frame, until the rows have their labels
        self._fitted_for: object = None
        self._moment, self._facts, self._index = 0, object(), timeline.index
        self._written: list[Words] = []

    def begin_frame(self) -> None:
        """Inside the timeline's ImGui window. What is set here holds for the frame."""
        self.trace, self.settings, self.draw = self.timeline.trace, self.timeline.settings, imgui.get_window_draw_list()
        self.theme, self.scale, self.density = self.style.theme, self.style.scale, self.style.density
        look = self.trace, self.theme, self.scale, self.density, self.settings.compact, self.settings.labels
        self.reuse.begin_frame(look)
        if self._fitted_for != (self.trace, self.scale):
            self._fitted_for = self.trace, self.scale
            self.span_fitter, self.function_fitter = Fitter(partial(subject_names, self.trace)), Fitter(function_names)
        timeline, camera = self.timeline, self.timeline.camera
        view = camera.view, camera.target, timeline.has_same_target
        facts = view, self.settings, self.canvas.is_rich, self.jobs.deliveries
        if facts != self._facts or timeline.index is not self._index:
            self._moment, self._facts, self._index = self._moment + 1, facts, timeline.index
        self._written = []

    def kept(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        """Worked out again only when the view, the rows, the filter, a setting or `key` changes, or a job ends.

        `work_out` may `write`, which is repeated in every frame, but must not use `draw`.
        """

        def record() -> tuple[Value, list[Words]]:
            outer, self._written = self._written, []
            try:
                return work_out(), self._written
            finally:
                self._written = outer

        value, written = self.reuse.get((self._moment, self.timeline.rows.version, key), record)
        for words in written:
            self.draw.add_text(*words)
        return value

    def write(self, place: tuple[float, float], colour: int, text: str) -> None:
        """Only inside `kept`."""
        self._written.append((place, colour, text))

    @property
    def areas(self) -> Areas:
        return self.timeline.areas

    @property
    def hovers(self) -> bool:
        """Where frames are slow, not while the view moves."""
        return self.timeline.is_steady or self.canvas.is_rich

    @property
    def labels_all(self) -> bool:
        """Where frames are slow, only at rest."""
        timeline = self.timeline
        return self.canvas.is_rich or (
            timeline.is_steady and not (timeline.scroll.is_moving or timeline.drag.is_active)
        )

    def veil(self, box: Box, opacity: float) -> None:
        self.draw.add_rect_filled(box[:2], box[2:], with_opacity(self.theme.background, opacity))
        self.veiled.append(box)

    def can_draw_stacks(self) -> bool:
        """The first call of their kernel may have to compile it, so a job makes that one."""
        columns = self.timeline.camera.whole.columns(1)
        return self._first_flames.get(0, lambda _: stack_flames(self.trace, 0, columns)) is not None
