"""The tree of tasks, and the tree of which actor created which."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.catalog import common, selections
from glviewer.core.index import scoping
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import NO_ROW, NO_TASK, Role
from glviewer.core.tables import trace_columns
from glviewer.core.tables.columns import Column, Table, Unit
from glviewer.core.tables.tree import Outline, outline
from glviewer.viewer.features.tables.lists import ListPanel
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.render.box import Box
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit import links
from glviewer.viewer.toolkit.captions import pending
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.toolkit.linked_table import sorted_table
from glviewer.viewer.widgets import icons
from glviewer.viewer.widgets.table_cells import Link

_STEP = 14
_DEEPEST_STEP = 12
_BELOW = "below"


class _Tree(NamedTuple):
    table: Table
    outline: Outline
    unfolded: Array


class TreePanel(ListPanel):
    """A line that the scope or the search leaves out still shows if it leads to one that they keep."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._unfolds = True
        self._exceptions: frozenset[int] = frozenset()
        self._ordered: Background[Table] = context.background("Sorting")
        self._tree: Background[_Tree] = context.background()
        self._arrow: int | None = None  # The position whose arrow is under the pointer.

    def trace_changing(self) -> None:
        self._exceptions, self._arrow = frozenset(), None

    def parents(self) -> Array:
        """For each position."""
        raise NotImplementedError

    def toggle(self, position: int) -> None:
        self._exceptions ^= {position}

    def draw_tools(self) -> None:
        for icon, unfolds, tip in ((icons.UNFOLD_ALL, True, "Unfold all"), (icons.FOLD_ALL, False, "Fold all")):
            if self.button(icon, tip):
                self._unfolds, self._exceptions = unfolds, frozenset()
            imgui.same_line(0, (3 if unfolds else 8) * self.context.scale)

    def _lay_out(self, table: Table, sort: str, descending: bool, unfolds: bool, exceptions: frozenset[int]) -> _Tree:
        parents = self.parents()
        unfolded = np.full(len(parents), unfolds)
        unfolded[list(exceptions)] = not unfolds
        tree = outline(parents, table.lines, unfolded)
        below = Column(_BELOW, Unit.COUNT, tree.descendants, missing=tree.descendants == 0)
        table = replace(table, columns=(*table.columns[:2], below, *table.columns[2:]))
        if sort == _BELOW:
            tree = outline(parents, sorted_table(table, sort, descending).lines, unfolded)
        return _Tree(replace(table, lines=tree.lines), tree, unfolded)

    def draw_table(self, table: Table, empty: str) -> None:
        view = self.view
        sort, descending, folds = view.sort, view.descending, (self._unfolds, self._exceptions)
        ordered: Table | None = table
        if any(column.name == sort for column in table.columns):
            ordered = self._ordered.get((table, sort, descending), lambda _: sorted_table(table, sort, descending))
        if (source := ordered) is not None:
            key = (source, sort, descending, folds)
            self._tree.get(key, lambda _: self._lay_out(source, sort, descending, *folds))
        if ordered is None and self._ordered.error:
            self.context.report_error(self._ordered.error)
            view.sort = ""
        if self._tree.error:
            pending(self.context, self._tree)
        if tree := self._tree.latest:
            self._arrow = None
            view.decorators[tree.table.columns[0].name] = lambda position, box: self._draw_arrow(tree, position, box)
            view.draw(tree.table, lambda position: self._click(tree.table, position), empty=empty, is_sorted=True)

    def _draw_arrow(self, tree: _Tree, position: int, box: Box) -> float:
        scale, theme, mouse = self.context.scale, self.context.theme, imgui.get_mouse_pos()
        indent = round((min(int(tree.outline.depth[position]), _DEEPEST_STEP) + 1) * _STEP * scale) + 2
        if tree.outline.descendants[position]:
            if over := box._replace(right=min(box.right, box.left + indent + 4 * scale)).holds(mouse.x, mouse.y):
                self._arrow = position
            place = box.left + indent - round(10 * scale), box.top + round(3 * scale)
            icon = icons.OPEN if tree.unfolded[position] else icons.CLOSED
            imgui.get_window_draw_list().add_text(place, theme.text if over else theme.muted, icon)
        return indent

    def _click(self, table: Table, position: int) -> None:
        if position == self._arrow:
            self.toggle(position)
        else:
            self.open(Link(table.subject, table.index_at(position)), imgui.is_mouse_double_clicked(0))

    def open(self, link: Link, twice: bool) -> None:
        links.follow(self.context, link, zoom=twice or imgui.get_io().key_ctrl)


class TasksPanel(TreePanel):
    name, title, noun = "tasks", "Tasks", "task"
    optional = ("cut", "row", "regions", "logs", _BELOW)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.view.hidden = ("parent",)
        self.view.titles = {_BELOW: "Subtasks", "row": "Begun by"}

    def parents(self) -> Array:
        return self.context.trace.tasks.parent

    def make(self, scope: Scope) -> Table:
        trace = self.context.trace
        table = common.tasks(trace, scope)

        def count(name: str, tasks: Array) -> Column:
            return Column(name, Unit.COUNT, np.bincount(tasks[tasks != NO_TASK], minlength=len(trace.tasks.id)))

        counts = (
            count("regions", trace.regions.task),
            count("logs", trace.instants.task[trace_columns.log_instants(trace)]),
        )
        name, number, start, duration = map(table.column, ("name", "id", "start", "duration"))
        rest = map(table.column, ("row", "cut", "parent"))
        return replace(table, columns=(name, number, start, duration, *counts, *rest))

    def open(self, link: Link, twice: bool) -> None:
        if twice:
            self.context.attempt(f"focus {self.context.trace.tasks.id[link.target]}")
        else:
            super().open(link, twice)


class CreationPanel(TreePanel):
    name, title, example = "creation", "Creation tree", "running > 5ms"
    optional = ("syscall_ns", "runnable_ns", "waiting_ns", "lifetime_ns", "start_ns", _BELOW)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        if kind := context.trace.kind_with(Role.ACTOR):
            self.noun = kind.noun
        self.view.titles = {_BELOW: "Descendants", "row": self.noun.capitalize()}

    def parents(self) -> Array:
        rows = self.context.trace.rows_of(Role.ACTOR)
        parent = self.context.trace.rows.parent[rows.start : rows.stop]
        return np.where((parent >= rows.start) & (parent < rows.stop), parent - rows.start, NO_ROW)

    def make(self, scope: Scope) -> Table:
        trace, rows = self.context.trace, self.context.trace.rows_of(Role.ACTOR)
        table = selections.actor_table(trace, np.arange(rows.start, rows.stop, dtype=np.int32), scope)
        return replace(table, lines=scoping.actors_in(trace, scope) - rows.start)
