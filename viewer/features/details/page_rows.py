"""The pages for an actor, any other row, a task and a function."""

from dataclasses import replace

import numpy as np

from glviewer.core.analysis.availability import has_samples
from glviewer.core.analysis.latency.task_family import Family, family_of
from glviewer.core.analysis.options import Focus
from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.catalog import common, selections, statistics
from glviewer.core.draw.picking import extent_of_row
from glviewer.core.index import scoping
from glviewer.core.index.actors import group_title, pools_of
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, LaneKind, Role
from glviewer.core.tables.columns import Subject, Table, Unit
from glviewer.viewer.features.details.page import Page, actors_time_by_state
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit import values
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.table_cells import OPTIONAL_OF_ACTORS, OPTIONAL_OF_SPANS


class RowPage(Page):
    def __init__(self, context: Context, row: int) -> None:
        super().__init__(context)
        trace, kind = self.trace, self.trace.kind_of(row)
        self.row = self.key = row
        self.hit = Hit(row)
        self.kind, self.is_actor = kind.noun.capitalize(), kind.role == Role.ACTOR
        self.name = int(trace.rows.name[row])
        self.is_function = bool((trace.frames.function == self.name).any())
        name = without_package_path(trace.strings[self.name]) if self.is_function else trace.strings[self.name]
        self.title = f"{trace.row_name(row)} {name}".rstrip() if kind.numbered else kind.title

    def draw(self) -> None:
        context, trace, row, name = self.context, self.trace, self.row, self.trace.row_name(self.row)
        pinned, is_band = row in context.timeline.rows.pinned, row in context.timeline.rows.bands
        self.actions(
            None if is_band else ("Scroll to", f"goto {name}"),
            ("Zoom to", f"zoom row {name}"),
            None if is_band else ("Unpin", f"unpin {name}") if pinned else ("Pin", f"pin {name}"),
            ("Explain", f"explain {name}") if self.is_actor else None,
            self.flame_button(Focus("row", name)) if self.is_actor else None,
        )
        if self.is_actor:
            self._draw_life()
        elif trace.kind_of(row).role == Role.PROCESSOR:
            self._draw_load()

        def spans(scope: Scope) -> Array:
            return selections.spans_of_row(trace, row, scope)

        hidden = ("row", "for") if self.is_actor else ("row", "processor", "waker")
        with self.tabs():
            self.statistics_tab(lambda scope: statistics.state_statistics(trace, spans(scope), scope.start, scope.end))
            self.table_tab(
                "Spans",
                lambda scope: selections.span_table(trace, spans(scope)),
                hidden=hidden,
                optional=OPTIONAL_OF_SPANS,
            )
            if self.is_actor or trace.instants_of(row):
                events = lambda scope: selections.events_of_row(trace, row, scope)  # noqa: E731
                self.table_tab("Events", events, hidden=() if self.is_actor else ("row",))
            if any(trace.lanes.kind[lane] == LaneKind.REGIONS for lane in trace.lanes_of(row)):
                self.table_tab("Regions", self._regions, hidden=("row",), optional=("cut", "task"))
            self.stack_tab(int(trace.rows.stack[row]), "Created at")

    def _regions(self, scope: Scope) -> Table:
        found = selections.regions_of_row(self.trace, self.row, scope.start, scope.end)
        return replace(common.regions(self.trace), lines=found)

    def _draw_life(self) -> None:
        trace, row = self.trace, self.row
        if self.name:
            self.fact("Function" if self.is_function else "Label")
            values.function(self.context, self.name)
        self.row_fact("Created by", int(trace.rows.parent[row]))
        if slots := trace.slots_in(trace.lanes_of(row)[0]):
            first, last = trace.spans.flags[trace.spans.in_slot[[slots[0], slots[-1]]]]
            flags = first & CUT_START | last & CUT_END
            self.time_facts(*extent_of_row(trace, row), int(flags), "Lifetime")

    def _draw_load(self) -> None:
        scope = self.context.timeline.scope
        if table := self.result("load", scope, lambda: statistics.processor_time(self.trace, scope)):
            position = self.row - self.trace.rows_of(Role.PROCESSOR).start
            self.share_facts({column.name: int(column.values[position]) for column in table.columns[1:]})


class TaskPage(Page):
    kind = "Task"

    def __init__(self, context: Context, task: int) -> None:
        super().__init__(context)
        self.task = self.key = task
        self.row = self.trace.rows_of(Role.TASK)[task]
        self.title, self._scope = self.trace.row_title(self.row), Scope.whole(self.trace)

    def draw(self) -> None:
        trace, tasks, task, name = self.trace, self.trace.tasks, self.task, self.trace.row_name(self.row)
        focused = self.context.timeline.rows.focus is not None and self.context.timeline.rows.focus_title == self.title
        self.actions(
            ("Show all rows", "rows all") if focused else ("Focus", f"focus {name}"),
            ("Zoom to", f"zoom row {name}"),
            ("Explain", f"explain {name}"),
            self.flame_button(Focus("row", name)),
        )
        self.time_facts(int(tasks.start[task]), int(tasks.end[task]), int(tasks.flags[task]))
        self.task_fact(int(tasks.parent[task]), "Parent")
        self.row_fact("Begun by", int(tasks.row[task]))
        self.row_fact("Ended by", NO_ROW if tasks.end_row[task] == tasks.row[task] else int(tasks.end_row[task]))
        self.metadata_facts(Subject.TASK, task)
        if family := self.result("family", None, lambda: family_of(trace, task)):
            self._draw_tabs(family)

    def _draw_tabs(self, family: Family) -> None:
        trace, scope, actors = self.trace, self._scope, self.trace.kind_with(Role.ACTOR)
        alone = ("task",) if len(family.tasks) == 1 else ()
        with self.tabs():
            self.table_tab(
                "Regions",
                lambda _: replace(common.regions(trace), lines=family.regions),
                hidden=alone,
                optional=("cut", "task", "row"),
                scope=scope,
            )
            self.table_tab(
                "Logs",
                lambda _: selections.instant_table(trace, family.logs),
                hidden=alone,
                optional=("task", "row"),
                scope=scope,
            )
            self.table_tab(
                actors.title if actors else "Rows",
                lambda _: selections.actor_table(trace, family.actors, Scope(family.start, family.end)),
                hidden=("start_ns", "lifetime_ns"),
                optional=OPTIONAL_OF_ACTORS,
                scope=scope,
            )
            if not alone:
                subtasks = lambda _: replace(common.tasks(trace), lines=family.tasks[1:])  # noqa: E731
                self.table_tab("Subtasks", subtasks, optional=("cut", "row", "parent"), scope=scope)
            self.statistics_tab(lambda _: self._time_by_state(family), scope)
            self.stack_tab(int(trace.tasks.stack[self.task]), "Began at")

    def _time_by_state(self, family: Family) -> Table:
        from glviewer.core.index import breakdown, intervals

        covered = intervals.of_tasks(self.trace, family.tasks).disjoint()
        return statistics.state_totals(self.trace, breakdown.time_by_state(self.trace, self._scope, covered))


class FunctionPage(Page):
    def __init__(self, context: Context, function: int) -> None:
        super().__init__(context)
        trace, actors = self.trace, self.trace.rows_of(Role.ACTOR)
        pools, named = pools_of(trace).of_row, np.flatnonzero(trace.rows.name == function)
        self.function = self.key = function = int(pools[named[0]]) if len(named) else function
        self.name, frames = group_title(trace, function), np.flatnonzero(trace.frames.function == function)
        self.kind, self.title = ("Function", without_package_path(self.name)) if len(frames) else ("Label", self.name)
        self.file = trace.frame(frames[0]).file if len(frames) else ""
        self.in_stacks = bool(len(frames))
        is_started_in_it = pools[actors.start : actors.stop] == function
        self.rows = actors.start + np.flatnonzero(is_started_in_it).astype(np.int32)

    def _actors(self, scope: Scope) -> Array:
        return self.rows[np.isin(self.rows, scoping.actors_in(self.trace, scope), kind="table")]

    def draw(self) -> None:
        context, trace, function, actors = self.context, self.trace, self.function, self.trace.kind_with(Role.ACTOR)

        def show_only() -> None:
            context.timeline.rows.show_only(self.rows, self.title)
            context.timeline.scroll.go_to_fraction(0)

        def spans(scope: Scope) -> Array:
            return selections.spans_through(trace, function, scope)

        starts = actors if len(self.rows) else None
        self.actions(
            (f"Show only its {starts.title.lower()}", show_only) if starts else None,
            self.flame_button(Focus("function", self.name)) if starts else None,
            ("Source", lambda: context.attempt("source function", name=self.name)) if self.file else None,
            ("Copy name", lambda: context.copy(self.name)),
        )
        self.text_fact("Full name", self.name if self.name != self.title else "")
        self.text_fact("File", self.file)
        if starts:
            self.fact(starts.title)
            values.quantity(context, len(self.rows), Unit.COUNT)
        with self.tabs():
            if starts:
                table = lambda scope: selections.actor_table(trace, self._actors(scope), scope)  # noqa: E731
                self.table_tab(starts.title, table, hidden=("name",), optional=OPTIONAL_OF_ACTORS, sort="running")
                self.statistics_tab(lambda scope: actors_time_by_state(trace, scope, self.rows))
            else:
                self.statistics_tab(lambda it: statistics.state_statistics(trace, spans(it), it.start, it.end))
            if self.in_stacks:
                self.table_tab(
                    "Spans in it",
                    lambda scope: selections.span_table(trace, spans(scope)),
                    hidden=("for",),
                    optional=OPTIONAL_OF_SPANS,
                    sort="duration",
                )
            if self.in_stacks and trace.derived(has_samples):
                self.table_tab(
                    "Samples in it",
                    lambda scope: selections.instant_table(trace, selections.samples_through(trace, function, scope)),
                    hidden=("task", "category", "message"),
                )
