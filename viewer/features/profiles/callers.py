"""One function between those that call it and those that it calls, beside a list to choose it from."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from glviewer.core.base.progress import Progress
from glviewer.core.base.text import without_package_path
from glviewer.core.tables.columns import Table
from glviewer.viewer.features.profiles.working import Found
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.jobs import Background
from glviewer.viewer.toolkit.captions import pending
from glviewer.viewer.toolkit.context import Context, FollowsTrace
from glviewer.viewer.toolkit.linked_table import LinkedTable
from glviewer.viewer.widgets.flame_graph import FlameGraph
from glviewer.viewer.widgets.layout import two_panes
from glviewer.viewer.widgets.text import heading, text

if TYPE_CHECKING:
    from glviewer.core.analysis.profiles.flame import FlameTree

DrawGraph = Callable[[FlameGraph, "FlameTree"], None]


def _as_choices(functions: Table, names: tuple[str, ...]) -> Table:
    """A click on a name has to choose it, where a link would open it."""
    column = functions.column("function")
    plain = replace(column, link=None, targets=None, text=lambda at: without_package_path(names[at]))
    return replace(functions, columns=tuple(plain if each is column else each for each in functions.columns))


class CallersView(FollowsTrace):
    def __init__(self, context: Context) -> None:
        self.context, self.function = context, ""  # With none, the one that has the most time of its own.
        self.table = LinkedTable(context, sort="total")
        self.table.optional = ("total_percent", "self")
        self.graphs = FlameGraph(context.style), FlameGraph(context.style)
        self.trees: Background[tuple[FlameTree, FlameTree]] = context.background()
        self._choices: tuple[Table, Table] | None = None
        context.followers.add(self)

    def trace_changing(self) -> None:
        self.graphs, self._choices = (FlameGraph(self.context.style), FlameGraph(self.context.style)), None

    def draw(self, found: Found, functions: Table, draw_graph: DrawGraph, menu: Callable[[str], None]) -> None:
        """`functions` are those of `found` that are to be listed."""
        names = found.stacks.names
        function = self.function or names[int(found.functions.column("self").values.argmax())]

        def work(_: Progress) -> "tuple[FlameTree, FlameTree]":
            from glviewer.core.analysis.profiles.reshape import callers_and_callees

            return callers_and_callees(found.stacks, function)

        if self._choices is None or self._choices[0] is not functions:
            self._choices = functions, _as_choices(functions, names)
        choices, trees = self._choices[1], self.trees.get((found.stacks, function), work) or self.trees.latest
        self.table.selected = names.index(function) if function in names else None

        def draw_list() -> None:
            self.table.draw(
                choices,
                lambda at: self.context.attempt("profile callers", function=names[at]),
                menu=lambda at: menu(names[at]),
                empty="No function has that in its name.",
            )

        two_panes(0.32, draw_list, lambda: self._draw_trees(trees, draw_graph))

    def _draw_trees(self, trees: "tuple[FlameTree, FlameTree] | None", draw_graph: DrawGraph) -> None:
        if trees is None:
            pending(self.context, self.trees)
            return
        if not trees[0].weight[0]:
            text(f"{trees[0].name_of(0)} has no time in this profile.", self.context.theme.muted, wrap=True)
            return
        room = imgui.get_content_region_avail()
        gap, is_tall = imgui.get_style().item_spacing.x, room.y > 0.4 * room.x
        size = (0.0, (room.y - gap) / 2) if is_tall else ((room.x - gap) / 2, 0.0)
        for title, graph, tree in zip(("Callers", "Callees"), self.graphs, trees, strict=True):
            if imgui.begin_child(title, size):
                heading(self.context.style, title)
                draw_graph(graph, tree)
            imgui.end_child()
            if not is_tall:
                imgui.same_line()
