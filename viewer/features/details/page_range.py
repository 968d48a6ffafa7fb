"""The page for an area, for a range of time, or for the whole trace."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from glviewer.core.base.units import counted, format_duration
from glviewer.core.catalog import common, selections, statistics
from glviewer.core.filters.areas import within_area
from glviewer.core.index import scoping
from glviewer.core.index.span_kinds import Sums, sum_by_kind
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role
from glviewer.core.tables.columns import Table
from glviewer.viewer.features.details.page import Page
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.timeline.state.area import Area
from glviewer.viewer.toolkit.captions import unfiltered_note
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.text import heading, text


class RangePage(Page):
    def __init__(self, context: Context, times: tuple[int, int] | None, area: Area | None = None) -> None:
        super().__init__(context)
        self.kind, self.times, self.area, self.key = "Area" if area else "Range", times, area, (times, area)
        start, end = times or (self.trace.start, self.trace.end)
        self.title = format_duration(end - start) if times else f"All of {context.document.name}"
        self._unfiltered = Scope(start, end)
        rows = self.trace.rows_of(Role.PROCESSOR)
        self._processors = area.rows[rows.start : rows.stop] if area else np.ones(len(rows), np.bool_)
        self._contents = _contents_of(self.trace, area, self._unfiltered) if area else []
        self.title += f" of {self._contents[0]}" if len(self._contents) == 1 else ""

    def _processor_time(self, scope: Scope) -> Table:
        return statistics.processor_time(self.trace, scope).keeping(self._processors)

    def _sum_up(self, filtered: Scope) -> tuple[Scope, Sums]:
        scope = filtered.between(self._unfiltered.start, self._unfiltered.end)
        if self.area:
            scope = within_area(self.trace, scope, self.area.rows, self.area.requests)
        return scope, sum_by_kind(self.trace, scope)

    def draw(self) -> None:
        context, filtered = self.context, self.context.timeline.filter
        if self.times:
            self._draw_actions(self.times)
        else:
            text("Click anything in the timeline, or Shift-drag over some rows.", context.theme.muted, wrap=True)
        self.time_facts(self._unfiltered.start, self._unfiltered.end)
        if not self.area:
            self._draw_processors()
        elif len(self._contents) != 1:
            self.text_fact("Holds", ", ".join(self._contents) or "no rows")
        if found := self.result("sums", filtered, lambda: self._sum_up(filtered)):
            self._draw_tabs(*found)
        else:
            text("Working…", context.theme.muted)

    def _draw_actions(self, times: tuple[int, int]) -> None:
        timeline = self.context.timeline
        is_selected = (timeline.range, timeline.area) == (times, self.area)
        has_stacks = is_selected and len(self.trace.frames.function)
        self.actions(
            ("Zoom to", lambda: timeline.show_range(*times)),
            ("Explain", "explain") if is_selected and timeline.work else None,
            ("Flame graph", "profile wall") if has_stacks else None,
            ("All rows", f"range {times[0]} {times[1]}") if self.area else None,
            ("Deselect", "range") if is_selected else ("Select", lambda: timeline.select_range(times, self.area)),
        )

    def _draw_processors(self) -> None:
        trace, processors = self.trace, self.trace.kind_with(Role.PROCESSOR)
        if processors and (count := len(trace.rows_of(Role.PROCESSOR))):
            imgui.spacing()
            heading(self.context.style, f"Time of {counted(count, processors.noun)}")
            if self.context.timeline.filter.rows is not None:
                unfiltered_note(self.context)
            if table := self.result("split", None, lambda: statistics.processor_time(trace, self._unfiltered)):
                self.share_facts({column.name: int(column.values.sum()) for column in table.columns[1:]})

    def _draw_tabs(self, scope: Scope, sums: Sums) -> None:
        trace, actors, processors = self.trace, self.trace.kind_with(Role.ACTOR), self.trace.kind_with(Role.PROCESSOR)

        def sum_tab(title: str, make: Callable[[Trace, Sums], Table], sort: str, *optional: str) -> None:
            self.table_tab(title, lambda _: make(trace, sums), optional=optional, sort=sort, scope=scope)

        with self.tabs():
            sum_tab("States", selections.time_by_state, "total")
            if len(trace.frames.function):
                sum_tab("Stacks", selections.time_by_stack, "total", "percent")
            title = actors.title if actors and not self.area else "Rows"
            sum_tab(title, selections.time_by_row, "running", "total_ns", "syscall_ns", "runnable_ns")
            if processors and self._processors.any():
                self.table_tab(processors.title, self._processor_time, scope=self._unfiltered)
            if len(trace.tasks.id):
                tasks = partial(common.tasks, trace)
                self.table_tab("Tasks", tasks, optional=("cut", "parent", "row"), sort="duration", scope=scope)


def _contents_of(trace: Trace, area: Area, times: Scope) -> list[str]:
    """Such as "4 processors" and "12 goroutines": those that exist then."""
    scope, kinds = replace(times, rows=area.rows), zip(trace.row_kinds, trace.rows_by_kind, strict=True)
    counts = [(int(scoping.rows_in(trace, rows, scope).sum()), kind.noun) for kind, rows in kinds]
    if len(area.requests):
        counts.append((int(scoping.requests_in(trace, times)[area.requests].sum()), "request"))
    return [counted(count, noun) for count, noun in counts if count]
