"""Goroutines or threads grouped by the function that they start in, and where each group's time goes."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glviewer.core.analysis.choices import Focus
from glviewer.core.model.vocabulary import Role
from glviewer.core.progress import Progress
from glviewer.core.tables.columns import Table
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.extensions import Panel
from glviewer.viewer.gui import imgui
from glviewer.viewer.jobs import Background
from glviewer.viewer.panels.profile import profile_buttons, profile_entries
from glviewer.viewer.ui import links
from glviewer.viewer.ui.analysis_widgets import flow, pending, scope_words, segments, side_by_side, time_bars
from glviewer.viewer.ui.table import TableView
from glviewer.viewer.ui.widgets import Box, ellipsized, text

if TYPE_CHECKING:
    from glviewer.core.analysis.breakdown import Breakdown
    from glviewer.core.analysis.groups import FunctionGroups
    from glviewer.viewer.window import Window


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
        self.state_table.decorators["state"] = self._draw_swatch
        self.state_table.titles = {"each_ns": "Mean"}
        kind = window.trace.kind_with(Role.ACTOR)
        self._noun, self._plural = (kind.noun, kind.title) if kind else ("thread", "Threads")
        self.member_table.titles = {"row": self._noun.capitalize()}

    def draw(self) -> None:
        window, trace, scope = self.window, self.window.trace, self.window.timeline.scope

        def work(_: Progress) -> Found:
            from glviewer.core.analysis.groups import by_function
            from glviewer.core.tables.analyses import function_table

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
            side_by_side(0.6, lambda: self._draw_groups(found), lambda: self._draw_group(found, group))

    def _draw_groups(self, found: Found) -> None:
        window, names = self.window, found.groups.name

        def menu(group: int) -> None:
            if imgui.begin_menu("Flame graph"):
                profile_entries(window, Focus("function", window.trace.strings[names[group]]))
                imgui.end_menu()

        caption = f"{self._plural} by the function that they start in, over {scope_words(window)}"
        text(ellipsized(caption, imgui.get_content_region_avail().x), window.theme.muted)
        time_bars(window, self.table, "total_ns", found.groups.time)
        before = self.table.selected
        self.table.draw(found.table, lambda _: None, menu=menu)
        if self.table.selected != before:  # Also after a click on the name, which is a link.
            self.function, self.member_table.first = int(names[self.table.selected]), 0

    def _draw_group(self, found: Found, group: int) -> None:
        window, trace, scope = self.window, self.window.trace, self.window.timeline.scope
        name = found.groups.name[group]

        def work(_: Progress) -> Members:
            from glviewer.core.tables.analyses import member_table, state_table

            rows = found.groups.members(group)
            return Members(state_table(trace, scope, rows), *member_table(trace, scope, rows))

        lists = {"states": "States", "members": f"{self._plural} ({found.groups.count[group]:,})"}
        self.shows = segments(window, lists, self.shows) or self.shows
        flow(120 * window.scale)
        imgui.align_text_to_frame_padding()
        links.function(window, name)
        profile_buttons(window, Focus("function", trace.strings[name]))
        members = self.members.get((found.table, group), work)
        if members is None:
            pending(window, self.members)
        elif self.shows == "states":
            self.state_table.draw(members.states)
        else:
            time_bars(window, self.member_table, "total_ns", members.time)
            self.member_table.draw(members.table)

    def _draw_swatch(self, state: int, cell: Box) -> float:
        window, side = self.window, round(cell.height / 2)
        left, top = cell.left + round(6 * window.scale), cell.top + (cell.height - side) // 2
        colour = window.theme.categories[window.trace.states[state].category]
        imgui.get_window_draw_list().add_rect_filled((left, top), (left + side, top + side), colour, side / 5)
        return side * 1.5


@command("functions [NAME]")
def show_functions(window: "Window", name: str = "") -> None:
    """Group the goroutines or threads by function, and show the time of one group."""
    if name:
        from glviewer.core.analysis.focus import chosen

        row = chosen(window.trace, Focus("function", name))[0]
        window.panels.get(FunctionsPanel).function = int(window.trace.rows.name[row])
    window.panels.show(FunctionsPanel)


action("Time by function", "functions", "Analyze", 30)
