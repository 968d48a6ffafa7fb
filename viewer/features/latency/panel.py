"""Tasks, regions or requests by name, with a histogram of each name's durations that leads to the instances."""

from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from glviewer.core.analysis.availability import lacking
from glviewer.core.analysis.options import Annotation, Focus
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted
from glviewer.core.index.requests import requests_of
from glviewer.core.tables.columns import Table
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit import links
from glviewer.viewer.toolkit.captions import pending, scope_words
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.toolkit.linked_table import LinkedTable
from glviewer.viewer.toolkit.profile_menus import profile_buttons, profile_menu
from glviewer.viewer.toolkit.table_marks import time_bars
from glviewer.viewer.widgets.histogram import HistogramView
from glviewer.viewer.widgets.layout import button_width, flow, folded_width, two_panes
from glviewer.viewer.widgets.table_cells import Link
from glviewer.viewer.widgets.text import text, text_width
from glviewer.viewer.widgets.tooltips import hint

if TYPE_CHECKING:
    from glviewer.core.analysis.latency.groups import Histogram, NameGroups
    from glviewer.core.index.breakdown import Breakdown

_NAMES_SHARE = 0.45  # of the height, at most
_NARROW_HINT = "Click or drag over bars to narrow"


class Found(NamedTuple):
    groups: "NameGroups"
    table: Table


class Instances(NamedTuple):
    group: int
    histogram: "Histogram"
    table: Table
    time: "Breakdown"
    blank: set[str]  # columns with nothing to show


class LatencyPanel(Panel):
    of_the_trace = ("chosen", "durations", "_listed_for")
    annotation: ClassVar[Annotation]

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.chosen: int | None = None  # the name's string
        self.durations: tuple[int, int] | None = None  # Only the instances in this half-open range are listed.
        self.found: Background[Found] = context.background(f"Grouping the {self.annotation}s")
        self.instances: Background[Instances] = context.background()
        self._latency = "latency_ns" if self.annotation == "request" else "duration_ns"
        self.table, self.instance_table = LinkedTable(context, sort="total"), LinkedTable(context, sort=self._latency)
        self.histogram = HistogramView(context.style)
        self._listed_for: object = None

    def choose(self, name: int) -> None:
        if name != self.chosen:
            self.chosen = name
            self.narrow(None)

    def narrow(self, durations: tuple[int, int] | None) -> None:
        """List only some instances, which are then what is selected."""
        if self.chosen is None and (found := self.found.latest) and len(found.table):
            self.chosen = int(found.groups.name[found.table.lines[0]])
        timeline, name = self.context.timeline, self.context.trace.strings[self.chosen or 0]
        if durations or self.durations:
            timeline.work = Focus(self.annotation, name, *durations) if durations and self.chosen is not None else None
        self.durations, self.instance_table.first = durations, 0
        self.context.redraw()

    def draw(self) -> None:
        context, trace, scope = self.context, self.context.trace, self.context.timeline.scope

        def work(_: Progress) -> Found:
            from glviewer.core.analysis.latency.groups import by_name
            from glviewer.core.catalog.analyses import name_table

            groups = by_name(trace, scope, self.annotation)
            return Found(groups, name_table(trace, groups))

        found = self.found.get(scope, work) or self.found.latest
        if found is None:
            pending(context, self.found)
        elif not len(found.table):
            self._draw_empty()
        else:
            chosen = np.flatnonzero(found.groups.name == self.chosen)
            group = self.table.selected = int(chosen[0] if len(chosen) else found.table.lines[0])
            listed = self._instances_of(found, group)
            two_panes(0.56, lambda: self._draw_names(found, listed), lambda: self._draw_instances(found, listed))

    def _draw_empty(self) -> None:
        context, trace = self.context, self.context.trace
        why = f"There is no {self.annotation} in {scope_words(context)}."
        counts = {
            "task": len(trace.tasks.row),
            "region": len(trace.regions.row),
            "request": len(requests_of(trace).row),
        }
        text(
            why if counts.pop(self.annotation) else lacking(trace, f"{self.annotation}s"),
            context.theme.muted,
            wrap=True,
        )
        for other, count in counts.items():
            if count and imgui.text_link(f"See the trace's {counted(count, other)}"):
                context.attempt(f"latency {other}")

    def _instances_of(self, found: Found, group: int) -> Instances | None:
        trace, durations, mappings = self.context.trace, self.durations, self.context.timeline.mappings.chosen

        def work(_: Progress) -> Instances:
            from glviewer.core.analysis.latency import groups
            from glviewer.core.analysis.profiles import focus
            from glviewer.core.catalog.analyses import instance_table

            members = focus.lasting(trace, self.annotation, found.groups.members(group), *durations or (0, None))
            table, time = instance_table(trace, self.annotation, members, mappings)
            blank = {each.name for each in table.columns if each.missing is not None and each.missing[:].all()}
            blank |= set() if table.column("cut").values.any() else {"cut"}
            return Instances(group, groups.histogram(found.groups.durations_of(group)), table, time, blank)

        if self._listed_for != (found.table, group):
            self._listed_for, self.instances.latest = (found.table, group), None
        return self.instances.get((found.table, group, durations, mappings), work) or self.instances.latest

    def _draw_names(self, found: Found, listed: Instances | None) -> None:
        context, names = self.context, found.groups.name

        def menu(group: int) -> None:
            profile_menu(context, Focus(self.annotation, context.trace.strings[names[group]]))

        lines = max(int(imgui.get_content_region_avail().y * _NAMES_SHARE / self.table.height_for(0)) - 1, 2)
        time_bars(self.table, "total_ns", found.groups.time, ("running_ns", "max_ns", "count", "p50_ns"))
        self.table.draw(found.table, lambda group: self.choose(int(names[group])), most_lines=lines, menu=menu)
        if listed is None:
            return
        marks = {name: int(found.table.column(name).values[listed.group]) for name in ("p50", "p90", "p99")}
        durations = self.histogram.draw(listed.histogram, self.durations, marks, self.annotation)
        if durations != self.durations:
            self.narrow(durations)

    def _draw_instances(self, found: Found, listed: Instances | None) -> None:
        context = self.context
        if listed is None:
            pending(context, self.instances)
            return
        name = context.trace.strings[found.groups.name[listed.group]]
        count = counted(len(listed.table), self.annotation)
        imgui.align_text_to_frame_padding()
        if self.durations:
            text(
                f"{count} of {context.style.duration(self.durations[0])} to {context.style.duration(self.durations[1])}"
            )
            flow(text_width("Show all"))
            if imgui.text_link("Show all"):
                self.narrow(None)
            flow(button_width("Explain"))
            if imgui.button("Explain"):
                self.narrow(self.durations)
                context.attempt("explain")
            hint(context.keys_for("explain"))
        else:
            text(f"{count} in {scope_words(context)}")
            room = imgui.get_content_region_avail().x - imgui.get_item_rect_size().x
            if button_width(_NARROW_HINT) + folded_width("Flame graph") < room:
                imgui.same_line()
                text(_NARROW_HINT, context.theme.muted)
        profile_buttons(context, Focus(self.annotation, name, *self.durations or (0, None)))

        def open_instance(position: int) -> None:
            link = Link(listed.table.subject, listed.table.index_at(position))
            links.follow(context, link)
            links.follow(context, link, zoom=True)

        self.instance_table.hidden = list(listed.blank)
        time_bars(self.instance_table, self._latency, listed.time, ("running_ns", "parent", "row", "start_ns"))
        self.instance_table.draw(listed.table, open_instance)


class TaskLatencyPanel(LatencyPanel):
    name, title, annotation = "task-names", "Task latency", "task"


class RegionLatencyPanel(LatencyPanel):
    name, title, annotation = "region-names", "Region latency", "region"


class RequestLatencyPanel(LatencyPanel):
    name, title, annotation = "request-names", "Request latency (inferred)", "request"


PANELS = (TaskLatencyPanel, RegionLatencyPanel, RequestLatencyPanel)
