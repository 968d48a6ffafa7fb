"""The pages for what lies in a lane: a span, merged spans, a region, a log or sample, and a stack frame."""

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.base.units import counted
from glviewer.core.catalog import selections, statistics
from glviewer.core.draw import flames
from glviewer.core.draw.picking import details_of, host_of, spans_between
from glviewer.core.index.requests import requests_of
from glviewer.core.model.scope import Scope
from glviewer.core.model.stack_labels import tags_of_span
from glviewer.core.model.vocabulary import NO_ROW, NO_TASK, WOKEN, Activity, InstantKind, Role
from glviewer.core.tables.columns import Subject, Unit
from glviewer.viewer.features.details.page import Button, Page
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.timeline.state.hit import Hit, related
from glviewer.viewer.toolkit import values
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.toolkit.source_links import source_link
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.table_cells import OPTIONAL_OF_SPANS, Link
from glviewer.viewer.widgets.text import text

_MOST_REGIONS = 6


class _HitPage(Page):
    hit: Hit

    def __init__(self, context: Context, hit: Hit) -> None:
        super().__init__(context)
        self.hit = hit

    def zoom_button(self) -> Button:
        return "Zoom to", lambda: self.context.timeline.show_row(self.hit.row, extent=self.hit.extent(self.trace))

    def command_button(self, title: str, line: str) -> Button:
        """For a command that acts on the selection."""

        def run() -> None:
            self.context.timeline.select(self.hit, announce=False)
            self.context.attempt(line)

        self.lines[title] = line
        return title, run


class SpanPage(_HitPage):
    kind = "Span"

    def __init__(self, context: Context, hit: Hit, span: int) -> None:
        super().__init__(context, hit)
        state = self.trace.state_of(span)
        self.span, self.owner, self.key = span, self.trace.owner_of(span), (hit.row, span)
        self.title, self.category = state.name, state.category

    def draw(self) -> None:
        context, trace, span = self.context, self.trace, self.span
        (start, end), flags, link = trace.extent_of(span), int(trace.spans.flags[span]), int(trace.spans.link[span])
        is_actors = self.owner in trace.rows_of(Role.ACTOR)
        self.actions(
            self.zoom_button(),
            self.command_button("Explain", "explain span") if is_actors else None,
            self.command_button("Similar", "similar show"),
            self.command_button("Previous", "neighbour previous"),
            self.command_button("Next", "neighbour next"),
        )
        self.time_facts(start, end, flags)
        self.row_fact("", self.owner)
        if not flags & WOKEN:
            self.row_fact("", link)
        if is_actors and trace.state_of(span).activity == Activity.RUNNING:
            thread = self.result("thread", None, lambda: host_of(trace, span, Role.OS_THREAD))
            self.row_fact("", NO_ROW if thread is None or thread == link else thread)
        wakeup = trace.wakeup_of(span)
        created = wakeup == trace.rows.first_span[self.owner]
        if wakeup is not None:
            self._draw_waker(wakeup, "Created by" if created else "Woken by")
        self.text_fact("Tags", ", ".join(tags_of_span(trace, span)))
        for name, value in details_of(trace, span):
            self.fact(name[:1].upper() + name[1:])
            values.quantity(context, value, Unit.COUNT)
        self._draw_regions(start)
        for extension in context.having("details"):
            extension.details(self.hit)
        if not flags & WOKEN:
            self.stack(int(trace.spans.stack[span]))
        if wakeup is not None:
            self.stack(int(trace.spans.stack[wakeup]), "Creator's stack" if created else "Waker's stack")

    def _draw_waker(self, wakeup: int, title: str) -> None:
        self.fact(title)
        if (waker := int(self.trace.spans.link[wakeup])) == NO_ROW:
            text("the runtime")
            return
        values.row(self.context, waker)
        if (cause := related(self.trace, self.hit, "waker")) and cause.span is not None:
            self.fact("")
            values.copyable(self.context, f"{icons.ARROW_RIGHT} what it was doing then", Link(Subject.SPAN, cause.span))

    def _draw_regions(self, start: int) -> None:
        regions = self.trace.regions
        found = self.result("regions", None, lambda: selections.regions_of_row(self.trace, self.owner, start, start))
        inside = [] if found is None else found[-_MOST_REGIONS:].tolist()
        for number, region in enumerate(inside):
            self.fact("" if number else "Region")
            name = self.trace.strings[regions.name[region]] or "unnamed"
            values.copyable(self.context, name, Link(Subject.REGION, region))
        if inside:
            self.task_fact(int(regions.task[inside[-1]]))


class MergedPage(_HitPage):
    kind = "Merged spans"

    def __init__(self, context: Context, hit: Hit) -> None:
        super().__init__(context, hit)
        self.title, self.key = counted(len(hit.spans), "span"), (hit.row, hit.spans[0], hit.spans[-1])
        self._scope = Scope(*hit.extent(self.trace))

    def draw(self) -> None:
        trace, spans, scope = self.trace, self.hit.spans, self._scope
        self.actions(self.zoom_button(), self.command_button("Zoom until apart", "zoom merged"))
        self.time_facts(scope.start, scope.end)
        self.row_fact("", self.hit.row)
        own = trace.owner_of(spans[0]) == self.hit.row
        with self.tabs():
            self.statistics_tab(lambda _: statistics.state_statistics(trace, spans, scope.start, scope.end), scope)
            hidden = ("row", "for") if own else ("row", "processor")
            self.table_tab(
                "Spans",
                lambda _: selections.span_table(trace, spans),
                hidden=hidden,
                optional=OPTIONAL_OF_SPANS,
                scope=scope,
            )


class _StretchPage(_HitPage):
    """A stretch of one actor's life."""

    def draw_contents(self, scope: Scope, stack: int = 0) -> None:
        trace, row = self.trace, self.hit.row

        def spans() -> Array:
            return spans_between(trace, trace.lanes_of(row)[0], scope.start, scope.end)

        with self.tabs():
            self.statistics_tab(lambda _: statistics.state_statistics(trace, spans(), scope.start, scope.end), scope)
            self.table_tab(
                "Spans",
                lambda _: selections.span_table(trace, spans()),
                hidden=("row", "for"),
                optional=OPTIONAL_OF_SPANS,
                scope=scope,
            )
            self.table_tab(
                "Logs",
                lambda _: selections.instant_table(trace, selections.logs_of_row(trace, row, scope.start, scope.end)),
                hidden=("row",),
                optional=("task",),
                scope=scope,
            )
            if stack:
                self.stack_tab(stack, "Began at")


class RequestPage(_StretchPage):
    kind = "Inferred request"

    def __init__(self, context: Context, hit: Hit, request: int) -> None:
        super().__init__(context, hit)
        self.request = self.key = request
        self.title = self.trace.strings[requests_of(self.trace).name[request]]
        self._scope = Scope(*hit.extent(self.trace))

    def draw(self) -> None:
        self.actions(self.zoom_button(), self.command_button("Explain", f"explain request {self.request + 1}"))
        self.time_facts(self._scope.start, self._scope.end, int(requests_of(self.trace).flags[self.request]))
        self.row_fact("", self.hit.row)
        self.draw_contents(self._scope)


class RegionPage(_StretchPage):
    kind = "Region"

    def __init__(self, context: Context, hit: Hit, region: int) -> None:
        super().__init__(context, hit)
        regions = self.trace.regions
        self.region = self.key = region
        self.title = self.trace.strings[regions.name[region]] or "unnamed"
        self._scope = Scope(int(regions.start[region]), int(regions.end[region]))

    def draw(self) -> None:
        trace, regions, scope, row = self.trace, self.trace.regions, self._scope, self.hit.row
        task = int(regions.task[self.region])
        self.actions(
            self.zoom_button(),
            self.command_button("Explain", "explain span") if row in trace.rows_of(Role.ACTOR) else None,
            self.command_button("Similar", "similar show"),
            None if task == NO_TASK else ("Focus on its task", f"focus {trace.tasks.id[task]}"),
        )
        self.time_facts(scope.start, scope.end, int(regions.flags[self.region]))
        self.row_fact("", row)
        self.task_fact(task)
        self.metadata_facts(Subject.REGION, self.region)

        self.draw_contents(scope, int(regions.stack[self.region]))


class InstantPage(_HitPage):
    def __init__(self, context: Context, hit: Hit, instant: int) -> None:
        super().__init__(context, hit)
        instants, strings = self.trace.instants, self.trace.strings
        self.instant = self.key = instant
        self.is_sample = instants.kind[instant] == InstantKind.SAMPLE
        self.kind = "CPU sample" if self.is_sample else InstantKind(instants.kind[instant]).name.capitalize()
        self.message = strings[instants.text[instant]]
        top = without_package_path(frames[0].function) if (frames := self.trace.stack(instants.stack[instant])) else ""
        self.title = (top if self.is_sample else strings[instants.name[instant]] or self.message) or self.kind

    def draw(self) -> None:
        context, instants, at = self.context, self.trace.instants, self.instant
        self.actions(self.zoom_button(), ("Copy message", lambda: context.copy(self.message)) if self.message else None)
        self.fact("Time")
        values.timestamp(context, instants.time[at])
        self.row_fact("", int(instants.row[at]))
        self.task_fact(int(instants.task[at]))
        if self.is_sample and instants.value[at]:
            self.fact("Stands for")
            values.quantity(context, int(instants.value[at]))
        self.text_fact("Category", self.trace.strings[instants.name[at]])
        self.text_fact("Message", self.message)
        self.stack(int(instants.stack[at]))


class FramePage(_HitPage):
    kind = "Stack frame"

    def __init__(self, context: Context, hit: Hit, flame: np.void) -> None:
        super().__init__(context, hit)
        self.flame, self.key = flame.copy(), (hit.row, hit.flame_extent, int(flame["depth"]))
        self.frame = int(flame["frame"]) if flame["kind"] in (flames.TRACED, flames.SAMPLED) else None
        if self.frame is None:
            self.title = "Merged frames" if flame["kind"] == flames.MERGED else "Incomplete stack"
        else:
            self.title = without_package_path(self.trace.frame(self.frame).function) or "unknown"

    def draw(self) -> None:
        context, trace = self.context, self.trace
        self.actions(self.zoom_button())
        self.time_facts(*self.hit.extent(trace))
        if self.frame is not None:
            frame = trace.frame(self.frame)
            self.fact("Function")
            values.function(context, int(trace.frames.function[self.frame]))
            if frame.file:
                self.fact("File")
                source_link(context, frame, whole_path=True)
        self.row_fact("", self.hit.row)
        if self.flame["kind"] == flames.SAMPLED:
            imgui.spacing()
            text("It comes from a CPU sample, so its edges are estimates.", context.theme.muted, wrap=True)
        self.stack(int(self.flame["stack"]), "First of the stacks" if self.flame["kind"] == flames.MERGED else "Stack")
