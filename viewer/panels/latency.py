"""Tasks and regions grouped by name, with a histogram of each name's durations that leads to the instances."""

from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from glviewer.core.analysis.availability import has_regions, has_tasks, lacking
from glviewer.core.analysis.options import Annotation, Focus
from glviewer.core.base.progress import Progress
from glviewer.core.base.units import counted
from glviewer.core.tables.columns import Table
from glviewer.viewer.extensions import Panel
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.log_metadata import LogMetadata
from glviewer.viewer.panels.profile_menus import profile_buttons, profile_menu
from glviewer.viewer.ui import links
from glviewer.viewer.ui.captions import duration, pending, scope_words
from glviewer.viewer.ui.histogram import HistogramView
from glviewer.viewer.ui.layout import button_width, flow, folded_width, in_parallel
from glviewer.viewer.ui.table import TableView
from glviewer.viewer.ui.table_marks import time_bars
from glviewer.viewer.ui.widgets import text, text_width

if TYPE_CHECKING:
    from glviewer.core.analysis.latency.groups import Histogram, NameGroups
    from glviewer.core.index.breakdown import Breakdown
    from glviewer.viewer.window import Window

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
    annotation: ClassVar[Annotation]

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.chosen: int | None = None  # the name's string
        self.durations: tuple[int, int] | None = None  # Only the instances in this half-open range are listed.
        self.found: Background[Found] = Background(window.app.jobs, f"Grouping the {self.annotation}s")
        self.instances: Background[Instances] = Background(window.app.jobs)
        self.table, self.instance_table = TableView(window, sort="total"), TableView(window, sort="duration")
        self.histogram = HistogramView(window)
        self._listed_for: object = None

    def choose(self, name: int) -> None:
        if name != self.chosen:
            self.chosen, self.durations, self.instance_table.first = name, None, 0

    def draw(self) -> None:
        window, trace, scope = self.window, self.window.trace, self.window.timeline.scope

        def work(_: Progress) -> Found:
            from glviewer.core.analysis.latency.groups import by_name
            from glviewer.core.catalog.analyses import name_table

            groups = by_name(trace, scope, self.annotation)
            return Found(groups, name_table(trace, groups))

        found = self.found.get(scope, work) or self.found.latest
        if found is None:
            pending(window, self.found)
        elif not len(found.table):
            self._draw_empty()
        else:
            chosen = np.flatnonzero(found.groups.name == self.chosen)
            group = self.table.selected = int(chosen[0] if len(chosen) else found.table.lines[0])
            listed = self._instances_of(found, group)
            in_parallel(0.56, lambda: self._draw_names(found, listed), lambda: self._draw_instances(found, listed))

    def _draw_empty(self) -> None:
        window, trace = self.window, self.window.trace
        why = f"There is no {self.annotation} in {scope_words(window)}."
        if not (has_tasks if self.annotation == "task" else has_regions)(trace):
            why = lacking(trace, f"{self.annotation}s")
        text(why, window.theme.muted, wrap=True)
        other = "region" if self.annotation == "task" else "task"
        count = len(trace.regions.row if other == "region" else trace.tasks.row)
        if count and imgui.text_link(f"See the trace's {counted(count, other)}"):
            window.attempt(f"latency {other}")

    def _instances_of(self, found: Found, group: int) -> Instances | None:
        trace, durations, mappings = self.window.trace, self.durations, self.window.feature(LogMetadata).mappings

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
        window, names = self.window, found.groups.name

        def menu(group: int) -> None:
            profile_menu(window, Focus(self.annotation, window.trace.strings[names[group]]))

        lines = max(int(imgui.get_content_region_avail().y * _NAMES_SHARE / self.table.height_for(0)) - 1, 2)
        time_bars(self.table, "total_ns", found.groups.time, ("running_ns", "max_ns", "count"))
        self.table.draw(found.table, lambda group: self.choose(int(names[group])), most_lines=lines, menu=menu)
        if listed is None:
            return
        if not len(listed.histogram.counts):
            why = f"No {self.annotation} with this name both begins and ends in the trace."
            text(why, window.theme.muted, wrap=True)
            return
        marks = {name: int(found.table.column(name).values[listed.group]) for name in ("p50", "p90", "p99")}
        durations = self.histogram.draw(listed.histogram, self.durations, marks, self.annotation)
        if durations != self.durations:
            self.chosen, self.durations, self.instance_table.first = int(names[listed.group]), durations, 0
            window.redraw()

    def _draw_instances(self, found: Found, listed: Instances | None) -> None:
        window = self.window
        if listed is None:
            pending(window, self.instances)
            return
        name = window.trace.strings[found.groups.name[listed.group]]
        count = counted(len(listed.table), self.annotation)
        imgui.align_text_to_frame_padding()
        if self.durations:
            text(f"{count} of {duration(window, self.durations[0])} to {duration(window, self.durations[1])}")
            flow(text_width("Show all"))
            if imgui.text_link("Show all"):
                self.durations = None
        else:
            text(f"{count} in {scope_words(window)}")
            room = imgui.get_content_region_avail().x - imgui.get_item_rect_size().x
            if button_width(_NARROW_HINT) + folded_width("Flame graph") < room:
                imgui.same_line()
                text(_NARROW_HINT, window.theme.muted)
        profile_buttons(window, Focus(self.annotation, name, *self.durations or (0, None)))

        def open_instance(position: int) -> None:
            link = links.Link(listed.table.subject, listed.table.index_at(position))
            links.follow(window, link)
            links.follow(window, link, zoom=True)

        self.instance_table.hidden = list(listed.blank)
        time_bars(self.instance_table, "duration_ns", listed.time, ("running_ns", "parent", "row", "start_ns"))
        self.instance_table.draw(listed.table, open_instance)


class TaskLatencyPanel(LatencyPanel):
    name, title, annotation = "task-names", "Task latency", "task"


class RegionLatencyPanel(LatencyPanel):
    name, title, annotation = "region-names", "Region latency", "region"
