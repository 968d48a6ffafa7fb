"""Goroutines or threads grouped by the function that they start in, and where each group's time goes."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glviewer.core.analysis.options import Focus
from glviewer.core.base.progress import Progress
from glviewer.core.index.actors import group_title
from glviewer.core.model.vocabulary import Role
from glviewer.core.tables.columns import Table
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit import values
from glviewer.viewer.toolkit.captions import pending, scope_words
from glviewer.viewer.toolkit.context import Context, Panel
from glviewer.viewer.toolkit.linked_table import LinkedTable
from glviewer.viewer.toolkit.profile_menus import profile_buttons, profile_menu
from glviewer.viewer.toolkit.table_marks import mark_states, time_bars
from glviewer.viewer.widgets.controls import segments
from glviewer.viewer.widgets.layout import fitted_text, two_panes
from glviewer.viewer.widgets.text import text

if TYPE_CHECKING:
    from glviewer.core.analysis.latency.groups import FunctionGroups
    from glviewer.core.index.breakdown import Breakdown

_NARROWEST_WITH_NAME = 480  # Below this, the buttons need the line.


class Found(NamedTuple):
    groups: "FunctionGroups"
    table: Table


class Members(NamedTuple):
    states: Table
    table: Table
    time: "Breakdown"


class FunctionsPanel(Panel):
    of_the_trace = ("function",)
    name, title = "functions", "By function"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.function: int | None = None  # the chosen one's string
        self.shows = "states"
        self.found: Background[Found] = context.background("Grouping by function")
        self.members: Background[Members] = context.background()
        self.table = LinkedTable(context, sort="running")
        self.member_table, self.state_table = LinkedTable(context, sort="total"), LinkedTable(context, sort="total")
        kind = context.trace.kind_with(Role.ACTOR)
        self._noun, self._plural = (kind.noun, kind.title) if kind else ("thread", "Threads")
        self.state_table.titles = {"each_ns": f"Per {self._noun}"}
        self.member_table.titles = {"row": self._noun.capitalize()}
        has_stacks = len(context.trace.frames.function) > 0
        self._grouped_by = "the function that they start in" if has_stacks else "label"
        self.table.titles = {} if has_stacks else {"function": "Label"}

    def draw(self) -> None:
        context, trace, scope = self.context, self.context.trace, self.context.timeline.scope

        def work(_: Progress) -> Found:
            from glviewer.core.analysis.latency.groups import by_function
            from glviewer.core.catalog.analyses import function_table

            groups = by_function(trace, scope)
            return Found(groups, function_table(trace, groups))

        found = self.found.get(scope, work) or self.found.latest
        if found is None:
            pending(context, self.found)
        elif not len(found.table):
            text(f"There is no {self._noun} in {scope_words(context)}.", context.theme.muted)
        else:
            chosen = np.flatnonzero(found.groups.name == self.function)
            group = self.table.selected = int(chosen[0] if len(chosen) else found.table.lines[0])
            two_panes(0.6, lambda: self._draw_groups(found), lambda: self._draw_group(found, group))

    def _draw_groups(self, found: Found) -> None:
        context, names = self.context, found.groups.name

        def menu(group: int) -> None:
            profile_menu(context, Focus("function", group_title(context.trace, names[group])))

        def mark_unnamed(group: int, cell: Box) -> float:
            if not names[group]:
                place = cell.left + round(6 * context.scale), cell.top + round(3 * context.scale)
                imgui.get_window_draw_list().add_text(place, context.theme.muted, "unnamed")
            return 0

        self.table.decorators["function"] = mark_unnamed
        caption = f"{self._plural} by {self._grouped_by}, over {scope_words(context)}"
        fitted_text(caption, context.theme.muted)
        time_bars(self.table, "total_ns", found.groups.time, ("count",))
        before = self.table.selected
        self.table.draw(found.table, lambda _: None, menu=menu)
        if self.table.selected != before:  # Also after a click on the name, which is a link.
            self.function, self.member_table.first = int(names[self.table.selected]), 0

    def _draw_group(self, found: Found, group: int) -> None:
        context, trace, scope = self.context, self.context.trace, self.context.timeline.scope
        name = found.groups.name[group]

        def work(_: Progress) -> Members:
            from glviewer.core.catalog.analyses import member_table, state_table

            rows = found.groups.members(group)
            return Members(state_table(trace, scope, rows), *member_table(trace, scope, rows))

        lists = {"states": "States", "members": f"{self._plural} ({found.groups.count[group]:,})"}
        self.shows = segments(context.style, lists, self.shows) or self.shows
        if imgui.get_content_region_avail().x > _NARROWEST_WITH_NAME * context.scale:
            imgui.same_line()
            values.function(context, name)
        profile_buttons(context, Focus("function", group_title(trace, name)))
        members = self.members.get((found.table, group), work)
        if members is None:
            pending(context, self.members)
        elif self.shows == "states":
            mark_states(self.state_table, members.states, has_states=True)
            self.state_table.draw(members.states)
        else:
            time_bars(self.member_table, "total_ns", members.time)
            self.member_table.draw(members.table)
