"""Goroutines or threads grouped by the function that they start in, and where each group's time goes."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glviewer.core.analysis.options import Focus
from glviewer.core.base.progress import Progress
from glviewer.core.model.vocabulary import Role
from glviewer.core.tables.columns import Table
from glviewer.viewer.extensions import Panel
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.panels.profile_menus import profile_buttons, profile_menu
from glviewer.viewer.ui import values
from glviewer.viewer.ui.captions import pending, scope_words
from glviewer.viewer.ui.controls import segments
from glviewer.viewer.ui.layout import fitted_text, in_parallel
from glviewer.viewer.ui.table import TableView
from glviewer.viewer.ui.table_marks import mark_states, time_bars
from glviewer.viewer.ui.widgets import Box, text

if TYPE_CHECKING:
    from glviewer.core.analysis.latency.groups import FunctionGroups
    from glviewer.core.index.breakdown import Breakdown
    from glviewer.viewer.window import Window

_NARROWEST_WITH_NAME = 480  # Below this, the buttons need the line.


class Found(NamedTuple):
    groups: "FunctionGroups"
    table: Table


class Members(NamedTuple):
    states: Table
    table: Table
    time: "Breakdown"


class FunctionsPanel(Panel):
    name, title = "functions", "By function"

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.function: int | None = None  # the chosen one's string
        self.shows = "states"
        self.found: Background[Found] = Background(window.app.jobs, "Grouping by function")
        self.members: Background[Members] = Background(window.app.jobs)
        self.table = TableView(window, sort="running")
        self.member_table, self.state_table = TableView(window, sort="total"), TableView(window, sort="total")
        kind = window.trace.kind_with(Role.ACTOR)
        self._noun, self._plural = (kind.noun, kind.title) if kind else ("thread", "Threads")
        self.state_table.titles = {"each_ns": f"Per {self._noun}"}
        self.member_table.titles = {"row": self._noun.capitalize()}
        has_stacks = len(window.trace.frames.function) > 0
        self._grouped_by = "the function that they start in" if has_stacks else "label"
        self.table.titles = {} if has_stacks else {"function": "Label"}

    def draw(self) -> None:
        window, trace, scope = self.window, self.window.trace, self.window.timeline.scope

        def work(_: Progress) -> Found:
            from glviewer.core.analysis.latency.groups import by_function
            from glviewer.core.catalog.analyses import function_table

            groups = by_function(trace, scope)
            return Found(groups, function_table(trace, groups))

        found = self.found.get(scope, work) or self.found.latest
        if found is None:
            pending(window, self.found)
        elif not len(found.table):
            text(f"There is no {self._noun} in {scope_words(window)}.", window.theme.muted)
        else:
            chosen = np.flatnonzero(found.groups.name == self.function)
            group = self.table.selected = int(chosen[0] if len(chosen) else found.table.lines[0])
            in_parallel(0.6, lambda: self._draw_groups(found), lambda: self._draw_group(found, group))

    def _draw_groups(self, found: Found) -> None:
        window, names = self.window, found.groups.name

        def menu(group: int) -> None:
            profile_menu(window, Focus("function", window.trace.strings[names[group]]))

        def mark_unnamed(group: int, cell: Box) -> float:
            if not names[group]:
                place = cell.left + round(6 * window.scale), cell.top + round(3 * window.scale)
                imgui.get_window_draw_list().add_text(place, window.theme.muted, "unnamed")
            return 0

        self.table.decorators["function"] = mark_unnamed
        caption = f"{self._plural} by {self._grouped_by}, over {scope_words(window)}"
        fitted_text(caption, window.theme.muted)
        time_bars(self.table, "total_ns", found.groups.time, ("count",))
        before = self.table.selected
        self.table.draw(found.table, lambda _: None, menu=menu)
        if self.table.selected != before:  # Also after a click on the name, which is a link.
            self.function, self.member_table.first = int(names[self.table.selected]), 0

    def _draw_group(self, found: Found, group: int) -> None:
        window, trace, scope = self.window, self.window.trace, self.window.timeline.scope
        name = found.groups.name[group]

        def work(_: Progress) -> Members:
            from glviewer.core.catalog.analyses import member_table, state_table

            rows = found.groups.members(group)
            return Members(state_table(trace, scope, rows), *member_table(trace, scope, rows))

        lists = {"states": "States", "members": f"{self._plural} ({found.groups.count[group]:,})"}
        self.shows = segments(window, lists, self.shows) or self.shows
        if imgui.get_content_region_avail().x > _NARROWEST_WITH_NAME * window.scale:
            imgui.same_line()
            values.function(window, name)
        profile_buttons(window, Focus("function", trace.strings[name]))
        members = self.members.get((found.table, group), work)
        if members is None:
            pending(window, self.members)
        elif self.shows == "states":
            mark_states(self.state_table, members.states, has_states=True)
            self.state_table.draw(members.states)
        else:
            time_bars(self.member_table, "total_ns", members.time)
            self.member_table.draw(members.table)
