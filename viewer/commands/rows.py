"""Commands that arrange the rows."""

from typing import TYPE_CHECKING

from glviewer.core.base.arrays import Array
from glviewer.core.draw.row_order import SORT_KEYS, sorted_rows
from glviewer.viewer.commands.arguments import check_choice, row_named, switch
from glviewer.viewer.commands.registry import action, command

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


@command("pin ROW")
def pin(window: "Window", name: str) -> None:
    """Keep a row at the top."""
    window.timeline.rows.set_pinned(row_named(window, name), True)


@command("unpin [ROW]")
def unpin(window: "Window", name: str = "") -> None:
    """Let a pinned row, or all of them, scroll again."""
    rows = window.timeline.rows
    for row in [row_named(window, name)] if name else list(rows.pinned):
        rows.set_pinned(row, False)


@command("move ROW before|after OTHER")
def move(window: "Window", name: str, side: str, other: str) -> None:
    """Move a row within its group, or among the pinned rows."""
    check_choice("side", side, ("before", "after"))
    window.timeline.rows.move(row_named(window, name), row_named(window, other), side == "after")


@command("collapse GROUP [on|off]")
def collapse(window: "Window", group: str, state: str = "") -> None:
    """Fold or unfold a group of rows, such as `threads`."""
    rows = window.timeline.rows
    groups = {kind.title.lower(): number for number, kind in enumerate(window.trace.row_kinds) if kind.numbered}
    check_choice("group", group.lower(), groups)
    kind = groups[group.lower()]
    rows.set_collapsed(kind, switch(state, kind in rows.collapsed))


@command("hide-idle [on|off]")
def hide_idle(window: "Window", state: str = "") -> None:
    """Hide the rows that only wait in the view."""
    window.timeline.rows.hides_idle = switch(state, window.timeline.rows.hides_idle)


@command("rows all")
def show_all_rows(window: "Window") -> None:
    """Show every row again, after focusing on some."""
    window.timeline.rows.show_only(None)


@command(f"sort {'|'.join(SORT_KEYS)}")
def sort(window: "Window", key: str) -> None:
    """Sort the rows within their groups."""
    check_choice("order", key, SORT_KEYS)
    trace, rows = window.trace, window.timeline.rows
    rows.sort_key = key

    def apply(order: Array) -> None:
        if rows.sort_key == key:
            rows.set_order(order)
            window.timeline.scroll.go_to_group_top()

    window.app.jobs.start("Sorting rows", lambda _: sorted_rows(trace, key), apply, window.report_error)


def _add_sort(key: str, title: str) -> None:
    action(title, f"sort {key}", "Rows/Sort by", 10, checked=lambda window: window.timeline.rows.sort_key == key)


for _sort in zip(SORT_KEYS, ("ID", "Creation time", "Family tree", "Relatedness", "CPU time"), strict=True):
    _add_sort(*_sort)
action("Hide rows idle in the view", "hide-idle", "Rows", 20, "H", checked=lambda it: it.timeline.rows.hides_idle)
action("Show all rows", "rows all", "Rows", 21)
action("Unpin all", "unpin", "Rows", 22)
