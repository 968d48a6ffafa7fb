"""What the pages of the Details panel are made of."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from glviewer.core.analysis.options import Focus
from glviewer.core.base.arrays import Array
from glviewer.core.base.text import printable
from glviewer.core.catalog import statistics
from glviewer.core.catalog.statistics import PROCESSOR_PARTS
from glviewer.core.model.scope import Scope
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, NO_TASK, Role
from glviewer.core.tables.columns import Subject, Table
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit import values
from glviewer.viewer.toolkit.captions import scope_note
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.toolkit.linked_table import LinkedTable
from glviewer.viewer.toolkit.profile_menus import show_profile
from glviewer.viewer.toolkit.stacks import draw_stack
from glviewer.viewer.toolkit.table_marks import mark_states, share_bar
from glviewer.viewer.widgets.controls import tab_bar
from glviewer.viewer.widgets.layout import button_width, flow, item_box
from glviewer.viewer.widgets.table_cells import needless_columns, title_of
from glviewer.viewer.widgets.text import ellipsized, label, swatch, text, text_width
from glviewer.viewer.widgets.tooltips import hint

Result = TypeVar("Result")
Button = tuple[str, str | Callable[[], object] | None]  # A title, and a command line, a function, or None if disabled.
_LABEL_WIDTH = 88
_CUTS = {
    CUT_START: "It began before the trace.",
    CUT_END: "It had not ended when the trace did.",
    CUT_START | CUT_END: "It began before the trace and outlasted it.",
}


def actors_time_by_state(trace: Trace, scope: Scope, rows: Array) -> Table:
    from glviewer.core.index import breakdown, intervals

    return statistics.state_totals(trace, breakdown.time_by_state(trace, scope, intervals.of_rows(trace, rows)))


class Page:
    kind: str  # "Span"
    title: str
    category: int | None = None  # for a swatch before the title
    hit: Hit | None = None  # what it is about, if the timeline can select that
    key: object  # Equal for pages that show the same thing.

    def __init__(self, context: Context) -> None:
        self.context, self.trace = context, context.trace
        self.views: dict[str, LinkedTable] = {}
        self.buttons: dict[str, Box] = {}  # Where the latest frame drew them, and the tabs.
        self.lines: dict[str, str] = {}  # By title, the commands of buttons, whose keys their tooltips give.
        self._results: dict[str, Background[Any]] = {}
        self._label_width = 0.0

    def draw(self) -> None:
        raise NotImplementedError

    def forget(self) -> None:
        """Free what can be worked out again."""
        self.views, self._results = {}, {}

    def result(self, name: str, key: object, work: Callable[[], Result]) -> Result | None:
        """Worked out in a job, and again when `key` changes; until then the older one serves."""
        if name not in self._results:
            self._results[name] = self.context.background()
        background = self._results[name]
        background.get(key, lambda _: work())
        if background.error:
            text(background.error, self.context.theme.error, wrap=True)
        return background.latest

    def note_place(self, title: str) -> None:
        self.buttons[title] = item_box()

    def actions(self, *buttons: Button | None) -> None:
        """A line of buttons."""
        for number, (title, run) in enumerate(filter(None, buttons)):
            if number:
                flow(button_width(title), imgui.get_style().item_inner_spacing.x)
            imgui.begin_disabled(run is None)
            pressed = imgui.button(label(title))
            imgui.end_disabled()
            if title in self.lines:
                hint(self.context.keys_for(self.lines[title]))
            if pressed and isinstance(run, str):
                self.context.attempt(run)
            elif pressed and callable(run):
                run()
                self.context.redraw()
            self.note_place(title)
        imgui.spacing()

    def flame_button(self, focus: Focus) -> Button | None:
        if not len(self.trace.frames.function):
            return None
        return "Flame graph", lambda: show_profile(self.context, "wall", focus)

    def fact(self, name: str) -> None:
        """A label. Draw its value next."""
        left, scale = imgui.get_cursor_pos_x(), self.context.scale
        name = ellipsized(printable(name), imgui.get_content_region_avail().x * 0.45)
        self._label_width = max(self._label_width, text_width(name) / scale + 14, _LABEL_WIDTH)
        text(name, self.context.theme.muted)
        imgui.same_line(left + round(self._label_width * scale))

    def text_fact(self, name: str, content: str) -> None:
        if content:
            self.fact(name)
            values.copyable(self.context, content, wrap=True)

    def row_fact(self, name: str, row: int) -> None:
        """Without a name, the row's noun is the label."""
        if row != NO_ROW:
            self.fact(name or self.trace.kind_of(row).noun.capitalize())
            values.row(self.context, row)

    def task_fact(self, task: int, name: str = "Task") -> None:
        if task != NO_TASK:
            self.row_fact(name, self.trace.rows_of(Role.TASK)[task])

    def time_facts(self, start: int, end: int, flags: int = 0, length: str = "Duration") -> None:
        cut = _CUTS.get(flags & (CUT_START | CUT_END), "")
        self.fact(length)
        values.quantity(self.context, int(end - start), before="at least " if cut else "")
        for name, time, flag in (("Start", start, CUT_START), ("End", end, CUT_END)):
            self.fact(name)
            values.timestamp(self.context, time)
            if flags & flag:
                imgui.same_line()
                text("or earlier" if flag == CUT_START else "or later", self.context.theme.muted)
                hint(cut)

    def share_facts(self, times: dict[str, int]) -> None:
        """Processors' time by the columns of `processor_time`: a bar, and a line for each part."""
        context, total = self.context, max(sum(times.values()), 1)
        parts = [(title_of(name), PROCESSOR_PARTS[name], time) for name, time in times.items()]
        share_bar(context, parts)
        for title, category, time in parts:
            left = imgui.get_cursor_pos_x()
            swatch(context.theme.on_panel(category))
            text(title, context.theme.muted)
            imgui.same_line(left + round(max(self._label_width, _LABEL_WIDTH) * context.scale))
            left, share = imgui.get_cursor_pos_x(), f"{time / total:.1%}"
            imgui.set_cursor_pos_x(left + text_width("100.0%") - text_width(share))
            values.copyable(context, share)
            imgui.same_line(0, 16 * context.scale)
            values.quantity(context, time)

    def metadata_facts(self, subject: Subject, index: int) -> None:
        from glviewer.core.tables.metadata import metadata_of

        ready = self.context.timeline.mappings.ready
        for name, content in metadata_of(self.trace, subject, index, ready, self.context.settings.numbers):
            self.text_fact(name, content)

    def stack(self, index: int, title: str = "Stack") -> None:
        if len(self.trace.stacks[index]):
            imgui.spacing()
            imgui.separator()
            draw_stack(self.context, index, title)

    def tabs(self) -> contextlib.AbstractContextManager[None]:
        """Pages of one kind share the choice of tab."""
        imgui.spacing()
        return tab_bar(self.kind)

    def tab(self, title: str, draw: Callable[[], object]) -> None:
        chosen = imgui.begin_tab_item(label(title))[0]
        self.note_place(title)
        if chosen:
            draw()
            imgui.end_tab_item()

    def stack_tab(self, index: int, title: str) -> None:
        if len(self.trace.stacks[index]):
            self.tab("Stack", lambda: draw_stack(self.context, index, title))

    def table_tab(
        self,
        title: str,
        make: Callable[[Scope], Table],
        *,
        hidden: Sequence[str] = (),
        optional: Sequence[str] = (),
        sort: str = "",
        scope: Scope | None = None,
    ) -> None:
        """A table with a `percent` column gets a bar of its states. Without a `scope`, it follows the timeline's."""

        def draw() -> None:
            context, within = self.context, scope or self.context.timeline.scope
            mappings = context.timeline.mappings.chosen

            def work() -> Table:
                from glviewer.core.tables.metadata import with_metadata

                return with_metadata(self.trace, make(within), mappings)

            if scope is None and (note := scope_note(context)):
                text(f"Within {note}", context.theme.muted)
            if (table := self.result(title, (within, mappings), work)) is None:
                text("" if self._results[title].error else "Working…", context.theme.muted)
                return
            if title not in self.views:
                self.views[title] = LinkedTable(context, sort)
            view, by_state = self.views[title], any(column.name == "percent" for column in table.columns)
            view.hidden, view.optional = (*hidden, *needless_columns(self.trace)), optional
            if by_state and len(table):
                states, totals = (table.column(name).values[table.lines].tolist() for name in ("state", "total"))
                pairs = zip(map(self.trace.states.__getitem__, states), totals, strict=True)
                share_bar(context, [(state.name, state.category, total) for state, total in pairs])
            mark_states(view, table, by_state)
            view.draw(table, empty="There are none.")

        self.tab(title, draw)

    def statistics_tab(self, make: Callable[[Scope], Table], scope: Scope | None = None) -> None:
        optional = ("mean_ns", "min_ns", "median_ns", "max_ns", "percent")
        self.table_tab("Statistics", make, optional=optional, sort="total", scope=scope)
