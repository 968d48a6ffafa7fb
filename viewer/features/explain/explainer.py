"""A window's current explanation: works it out, brings its rows together, and draws its path."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.subjects import Subject
from glviewer.core.base.errors import TraceError
from glviewer.core.base.progress import Progress
from glviewer.core.index.requests import request_at
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, NO_TASK, Activity, Role
from glviewer.viewer.features.explain.path_overlay import PathInView, dim_the_rest, draw_path, path_in_view
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Job
from glviewer.viewer.timeline.paint.painter import Painter
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.carrying import same_row
from glviewer.viewer.timeline.state.geometry import Viewport
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.toolkit.menus import command_item
from glviewer.viewer.widgets.text import ellipsized

if TYPE_CHECKING:
    from glviewer.core.analysis.explain.contrast import Contrast
    from glviewer.core.analysis.explain.explanation import Explanation
    from glviewer.core.analysis.explain.overview import Overview

PANEL = "explanation"
_ROWS_IN_PATH_ORDER = 40  # With more, those that hold most of the time come first.
_MARGIN = 0.04


class Explainer(Extension):
    of_the_trace = ("explanation", "contrast", "overview", "pointed_cause", "_in_view")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.explanation: Explanation | None = None
        self.contrast: Contrast | None = None
        self.overview: Overview | None = None  # if `explanation` is its example
        self._overview_command = ""
        self.pointed_cause: int | None = None  # The panel sets it in each frame.
        self.job: Job | None = None
        self._title = ""
        self._carried: Subject | None = None  # from an earlier trace, until it is explained
        self._in_view: PathInView | None = None
        self._restored_rows: bool | None = None  # While saved work is explained again: whether it listed the rows.

    @property
    def is_shown(self) -> bool:
        """The path goes away with its rows."""
        rows = self.context.timeline.rows
        return self.explanation is not None and rows.focus is not None and rows.focus_title == self._title

    def explain(self, subject: Subject, width: int | None = None) -> None:
        """`width` is how much time to show, for a view that is to match another window's."""
        trace, known = self.context.trace, self.contrast
        has_frame = self.context.chosen_frame is not None  # such as that of the finding which led here

        def work(progress: Progress) -> "tuple[Explanation, Contrast | None]":
            from glviewer.core.analysis.explain.contrast import contrast
            from glviewer.core.analysis.explain.explanation import explain

            explanation = explain(trace, subject)
            _ = explanation.rows  # Slow for a long path, so not left to the first frame.
            progress.report(0.5)
            if subject.family is None:
                return explanation, None
            if known and known.slowest[0].subject.family == subject.family:
                return explanation, known
            instances = subjects.instances_of(trace, *subject.family)
            return explanation, contrast(trace, instances) if len(instances.indices) > 1 else None

        def done(result: "tuple[Explanation, Contrast | None]") -> None:
            self.job, self.overview, (self.explanation, self.contrast) = None, None, result
            self._present(width)
            if not has_frame:
                self.context.chosen_frame = next(filter(None, (each.frame for each in result[0].causes)), None)

        self._cancel()
        self.job = self.context.jobs.start("Explaining", work, done, self._failed)

    def trace_changing(self) -> None:
        subject = self.explanation.subject if self.explanation else self._carried
        self._cancel()
        self._carried = subject

    def trace_changed(self, earlier: Document) -> None:
        """The same stretch of the same actor is explained again, and the view stays."""
        before, trace = earlier.trace, self.context.trace
        subject, self._carried = self._carried, None
        if not subject or subject.start < trace.start or same_row(before, trace, subject.row) == NO_ROW:
            return
        row, task, first = (
            same_row(before, trace, each) for each in (subject.row, subject.task_row, subject.first_row)
        )
        carried = self._carried = replace(subject, row=row, task_row=task, first_row=first, stack=0, family=None)

        def work(_: Progress) -> "Explanation":
            from glviewer.core.analysis.explain.explanation import explain

            explanation = explain(trace, carried)
            len(explanation.rows)  # Slow for a long path, so not left to the first frame.
            return explanation

        def done(explanation: "Explanation") -> None:
            self.job, self._carried, self.explanation = None, None, explanation

        self.job = self.context.jobs.start("Explaining", work, done, self._failed)

    def explain_many(self, command: str, make: "Callable[[], Overview]") -> None:
        """`command` is the one that makes it again, if any does."""

        def work(_: Progress) -> "Overview":
            overview = make()
            len(overview.example.rows)  # Slow for a long path, so not left to the first frame.
            return overview

        def done(overview: "Overview") -> None:
            self.job, self.overview, self.explanation, self.contrast = None, overview, overview.example, None
            self._overview_command = command
            self.context.chosen_frame = next(filter(None, (part.site for part in overview.parts)), None)
            self._present()

        self._cancel()
        self.job = self.context.jobs.start("Explaining", work, done, self._failed)

    def _failed(self, message: str) -> None:
        self.job = None
        self.context.report_error(message)

    @property
    def command(self) -> str | None:
        """The window command that makes this explanation again."""
        if self.overview or self.explanation is None:
            return self._overview_command or None if self.overview else None
        trace, subject = self.context.trace, self.explanation.subject
        if subject.task_row != NO_ROW:
            return f"explain {trace.row_name(subject.task_row)}"
        noun = subject.family and subjects.noun_of(subject.family[0])
        if noun == "request" and (request := request_at(trace, subject.row, subject.end - 1)) is not None:
            return f"explain request {request + 1}"
        return f"explain {'region ' * (noun == 'region')}{trace.row_name(subject.row)} {subject.start} {subject.end}"

    def restore(self, command: str, lists_rows: bool) -> None:
        """Run a saved `command`. The view, the selection and the tabs were saved too, so they stay."""
        if not command.startswith("explain "):
            raise TraceError(f"{command[:40]!r} explains nothing.")
        self.context.run(command)
        self._restored_rows = lists_rows

    def _present(self, width: int | None = None) -> None:
        if self._restored_rows is None:
            self.context.panels.set_shown(PANEL, True)
            self.show_path(width)
        elif self._restored_rows:
            self._list_rows()

    def show_path(self, width: int | None = None) -> None:
        if self.explanation is None:
            return
        timeline, subject = self.context.timeline, self.explanation.subject
        timeline.history.remember()
        self._list_rows()
        timeline.selection = None
        view = View.of(subject.start, subject.start + (width or subject.duration), _MARGIN)
        timeline.camera.go(view, announce=width is None)
        self.context.redraw()

    def _list_rows(self) -> None:
        if self.explanation is None:
            return
        timeline, subject, path = self.context.timeline, self.explanation.subject, self.explanation.path
        rows = self.explanation.rows
        if len(rows) <= _ROWS_IN_PATH_ORDER:
            rows = np.array(sorted(rows, key=lambda row: (path.row == row).argmax()), np.int32)
        first = [row for row in (subject.task_row, subject.row) if row != NO_ROW]
        self._title = f"Critical path of {subject.title}"
        timeline.rows.show_only([*first, *rows[rows != subject.row].tolist()], self._title)
        timeline.scroll.go_to_fraction(0)

    def show_segment(self, segment: int) -> None:
        if self.explanation is None:
            return
        if not self.is_shown:
            self.show_path()
        path, timeline = self.explanation.path, self.context.timeline
        start, end = int(path.start[segment]), int(path.end[segment])
        self.context.chosen_frame = self.explanation.causes[self.explanation.cause_of_segment[segment]].frame
        timeline.show_row(int(path.row[segment]), extent=(start - (end - start) // 4, end + (end - start) // 4))

    def dismiss(self) -> None:
        self._cancel()
        if self.is_shown:
            self.context.timeline.rows.show_only(None)
        self.explanation = self.contrast = self.overview = None
        self.context.panels.set_shown(PANEL, False)
        self.context.redraw()

    def _cancel(self) -> None:
        if self.job:
            self.job.cancel()
        self.job = self._carried = self._restored_rows = None

    def frame(self) -> None:
        if self.explanation and not self.job and PANEL not in self.context.panels.shown:
            self.dismiss()

    def closed(self) -> None:
        self._cancel()

    def underlay(self, painter: Painter, viewport: Viewport) -> None:
        if self.explanation and self.is_shown:
            self._in_view = path_in_view(viewport, self.explanation, self.pointed_cause)
            dim_the_rest(painter, viewport, self._in_view)

    def overlay(self, painter: Painter, viewport: Viewport) -> None:
        if self._in_view:
            draw_path(painter, viewport, self._in_view)
        self.pointed_cause = self._in_view = None

    def tooltip(self, hit: Hit) -> list[tuple[str, str]]:
        if self.explanation is None or not self.is_shown:
            return []
        path = self.explanation.path
        segment = int(np.searchsorted(path.end, hit.time, "right"))
        if segment == len(path) or hit.time < path.start[segment] or hit.row != path.row[segment]:
            return []
        cause = self.explanation.causes[self.explanation.cause_of_segment[segment]]
        return [("Critical path", f"{self.explanation.segment_time(self.context.trace, segment)} {cause.phrase}")]

    def context_menu(self, hit: Hit) -> None:
        if entries := list(_menu_entries(self.context, hit)):
            imgui.separator()
        for title, line in entries:
            command_item(self.context, ellipsized(title, 420 * self.context.scale), line)


def _menu_entries(context: Context, hit: Hit) -> list[tuple[str, str]]:
    trace, span = context.trace, hit.span
    row = hit.row if span is None else trace.owner_of(span)
    tasks, entries = trace.rows_of(Role.TASK), []
    task = row - tasks.start if row in tasks else NO_TASK
    if row in trace.rows_of(Role.ACTOR):
        if span is not None and (region := trace.region_of(span)) is not None:
            entries.append((f"Explain this “{trace.strings[trace.regions.name[region]]}” region", "explain span"))
        elif span is not None and trace.spans.state[span]:
            waits = trace.state_of(span).activity == Activity.WAITING
            entries.append((f"Explain this {'wait' if waits else 'span'}", "explain span"))
        name, task = trace.row_name(row), task_at(trace, row, hit.time)
        if times := context.timeline.range:
            entries.append((f"Explain {name} in the selected range", f"explain {name} {times[0]} {times[1]}"))
        else:
            entries.append((f"Explain all of {name}", f"explain {name}"))
        if (request := request_at(trace, row, hit.time) if hit.request is None else hit.request) is not None:
            entries.insert(0, (f"Explain request {request + 1}", f"explain request {request + 1}"))
    if task != NO_TASK:
        number, name = trace.tasks.id[task], trace.strings[trace.tasks.name[task]]
        entries.insert(0, (f"Explain task {number}{f', “{name}”' if name else ''}", f"explain task {number}"))
    return entries


def task_at(trace: Trace, row: int, time: int) -> int:
    """The innermost task that an actor began or ended and that is open at a time, or NO_TASK."""
    tasks = trace.tasks
    own = np.flatnonzero((tasks.row == row) | (tasks.end_row == row))
    own = own[(tasks.start[own] <= time) & (tasks.end[own] > time)]
    return int(own[tasks.start[own].argmax()]) if len(own) else NO_TASK
