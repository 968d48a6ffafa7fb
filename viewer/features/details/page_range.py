"""The page for a range of time, or for the whole trace."""

from dataclasses import replace
from functools import partial

from glviewer.core.base.units import counted, format_duration
from glviewer.core.catalog import common, selections, statistics
from glviewer.core.index import scoping
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import Role
from glviewer.core.tables.columns import Table
from glviewer.viewer.features.details.page import Page, actors_time_by_state
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit.captions import unfiltered_note
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.table_cells import OPTIONAL_OF_ACTORS
from glviewer.viewer.widgets.text import heading, text


class RangePage(Page):
    kind = "Range"

    def __init__(self, context: Context, times: tuple[int, int] | None) -> None:
        super().__init__(context)
        self.times = self.key = times
        start, end = times or (self.trace.start, self.trace.end)
        self.title = format_duration(end - start) if times else f"All of {context.document.name}"
        self._scope = self._unfiltered = Scope(start, end)

    def _time_by_state(self, scope: Scope) -> Table:
        from glviewer.core.index.intervals import actor_rows

        return actors_time_by_state(self.trace, scope, actor_rows(self.trace))

    def _actors(self, scope: Scope) -> Table:
        return selections.actor_table(self.trace, scoping.actors_in(self.trace, scope), scope)

    def draw(self) -> None:
        context, trace, timeline = self.context, self.trace, self.context.timeline
        if self._scope.rows is not timeline.scope.rows or self._scope.spans is not timeline.scope.spans:
            self._scope = replace(self._unfiltered, rows=timeline.scope.rows, spans=timeline.scope.spans)
        scope, actors, processors = self._scope, trace.kind_with(Role.ACTOR), trace.kind_with(Role.PROCESSOR)
        if self.times:
            start, end = self.times
            self.actions(
                ("Zoom to", lambda: timeline.show_range(start, end)),
                ("Deselect", "range") if timeline.range == self.times else ("Select", f"range {start} {end}"),
            )
        else:
            text("Click anything in the timeline, or Shift-drag a range.", context.theme.muted, wrap=True)
        self.time_facts(scope.start, scope.end)
        if processors and (count := len(trace.rows_of(Role.PROCESSOR))):
            imgui.spacing()
            heading(context.style, f"Time of {counted(count, processors.noun)}")
            unfiltered_note(context)
            if table := self.result("split", None, lambda: statistics.processor_time(trace, self._unfiltered)):
                self.share_facts({column.name: int(column.values.sum()) for column in table.columns[1:]})
        with self.tabs():
            if actors:
                self.table_tab(actors.title, self._actors, optional=OPTIONAL_OF_ACTORS, sort="running", scope=scope)
                self.table_tab("States", self._time_by_state, sort="total", scope=scope)
            if processors:
                self.table_tab(
                    processors.title, lambda it: statistics.processor_time(trace, it), scope=self._unfiltered
                )
            if len(trace.tasks.id):
                tasks = partial(common.tasks, trace)
                self.table_tab("Tasks", tasks, optional=("cut", "parent", "row"), sort="duration", scope=scope)
