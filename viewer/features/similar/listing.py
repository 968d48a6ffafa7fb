"""A window's list of similar spans: worked out in jobs, outlined in the timeline, and stepped through."""

from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, offsets_of
from glviewer.core.catalog import selections
from glviewer.core.index import span_kinds
from glviewer.core.index.span_search import durations_of
from glviewer.core.model.trace import Trace
from glviewer.core.tables.columns import Table
from glviewer.viewer.session.document import Document
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.timeline.state.following import bring_into_view
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.toolkit.linked_table import LinkedTable, sorted_table
from glviewer.viewer.toolkit.menus import command_item

if TYPE_CHECKING:
    from glviewer.core.analysis.latency.groups import Histogram

PANEL = "similar"
_SAMPLED = 200  # lines that tell whether a column is empty


class Found(NamedTuple):
    table: Table
    histogram: "Histogram"
    times: Array  # the total of each bin
    percentiles: dict[str, int]
    dull_columns: list[str]  # the same for all, or empty


def _find(trace: Trace, span: int) -> Found:
    from glviewer.core.analysis.latency.groups import histogram

    spans = span_kinds.similar_spans(trace, span)
    durations = np.sort(durations_of(trace, spans))
    bins = histogram(durations)
    times = np.diff(offsets_of(durations, np.int64)[offsets_of(bins.counts, np.int64)])
    percentiles = {f"p{rank}": int(durations[-(-len(durations) * rank // 100) - 1]) for rank in (50, 90, 99)}
    table, sample = selections.span_table(trace, spans), spans[:: len(spans) // _SAMPLED + 1]
    empty = [each.name for each in table.columns if not any(cell not in (None, "") for cell in each.cells(sample))]
    return Found(table, bins, times, percentiles, ["for", "state", "site", "tags", *empty])


def _listed(trace: Trace, table: Table, durations: tuple[int, int] | None, sort: str, descending: bool) -> Table:
    if durations:
        own = durations_of(trace, table.lines)
        table = replace(table, lines=table.lines[(own >= durations[0]) & (own < durations[1])])
    return sorted_table(table, sort, descending)


class Similar(Extension):
    of_the_trace = ("span", "place", "_placed_for")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.span: int | None = None  # what the others are like
        self._goes_on = False  # in the next trace
        self._asked = 0  # Counts the changes of `span`.
        self.durations: tuple[int, int] | None = None  # Only those in this half-open range are listed.
        self.view = LinkedTable(context, sort="start")  # Steps go in its order.
        self.view.descending = False
        self.found: Background[Found] = context.background("Finding similar spans")
        self.listed: Background[Table] = context.background("Sorting")
        self.place: int | None = None  # of the selection in the list
        self._placed_for: object = None
        self._steps: deque[int] = deque()

    def is_listed(self, span: int) -> bool:
        return self.span is not None and bool(
            span_kinds.are_similar(self.context.trace, np.array([span]), self.span)[0]
        )

    def list_like(self, span: int) -> None:
        if not self.is_listed(span):
            self.span, self.durations, self.place = span, None, None
            self._asked += 1
            self.found.latest = self.listed.latest = None
        self.context.panels.set_shown(PANEL, True)

    def step(self, step: int) -> None:
        self._steps.append(step)

    def trace_changing(self) -> None:
        hit = self.context.timeline.selection
        self._goes_on = bool(hit and hit.span is not None and self.is_listed(hit.span))
        self._steps.clear()

    def trace_changed(self, earlier: Document) -> None:
        """Only the selection is known in both traces, so the list lasts while that is in it."""
        hit = self.context.timeline.selection
        self.span = hit.span if hit and self._goes_on else None

    def frame(self) -> None:
        if PANEL not in self.context.panels.shown:
            self.span = self.found.latest = self.listed.latest = None
            self._steps.clear()
        self.context.timeline.similar_to = self.span
        if (table := self._table()) is not None:
            self._find_place(table)
            if self._steps and len(table):
                self._go_to(table, self._steps.popleft())

    def _table(self) -> Table | None:
        trace, span, order = self.context.trace, self.span, (self.durations, self.view.sort, self.view.descending)
        if span is None or not (found := self.found.get(self._asked, lambda _: _find(trace, span))):
            return None
        return self.listed.get((found.table, order), lambda _: _listed(trace, found.table, *order))

    def _find_place(self, table: Table) -> None:
        hit, view = self.context.timeline.selection, self.view
        if self._placed_for != (table, hit):
            self._placed_for, view.selected = (table, hit), hit.span if hit else None
            places = np.flatnonzero(table.lines == (-1 if view.selected is None else view.selected))
            self.place = int(places[0]) if len(places) else None
            if self.place is not None:
                view.show_line(self.place)
            self.context.redraw()

    def _go_to(self, table: Table, step: int) -> None:
        place = min(step, 0) if self.place is None else self.place + step
        self.show(int(table.lines[place % len(table)]))

    def show(self, span: int) -> None:
        hit = Hit.of_span(self.context.trace, span)
        bring_into_view(self.context.timeline, hit, may_zoom=True)
        self.context.timeline.select(hit, announce=False)

    def context_menu(self, hit: Hit) -> None:
        if hit.span is not None:
            command_item(self.context, "List similar spans", "similar show")
