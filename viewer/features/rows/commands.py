"""Commands that arrange the rows."""

from glviewer.core.base.arrays import Array
from glviewer.core.draw.row_order import SORT_KEYS, sorted_rows
from glviewer.viewer.session.arguments import check_choice, switch
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.arguments import row_named
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.toolkit.menus import command_item

commands = CommandTable()


@commands.add("pin ROW")
def pin(context: Context, name: str) -> None:
    """Keep a row at the top."""
    context.timeline.rows.set_pinned(row_named(context, name), True)


@commands.add("unpin [ROW]")
def unpin(context: Context, name: str = "") -> None:
    """Let a pinned row, or all of them, scroll again."""
    rows = context.timeline.rows
    for row in [row_named(context, name)] if name else list(rows.pinned):
        rows.set_pinned(row, False)


@commands.add("move ROW before|after OTHER")
def move(context: Context, name: str, side: str, other: str) -> None:
    """Move a row within its group, or among the pinned rows."""
    check_choice("side", side, ("before", "after"))
    context.timeline.rows.move(row_named(context, name), row_named(context, other), side == "after")


@commands.add("collapse GROUP [on|off]")
def collapse(context: Context, group: str, state: str = "") -> None:
    """Fold or unfold a group of rows, such as `threads`."""
    rows = context.timeline.rows
    groups = {kind.title.lower(): number for number, kind in enumerate(context.trace.row_kinds) if kind.numbered}
    check_choice("group", group.lower(), groups)
    kind = groups[group.lower()]
    rows.set_collapsed(kind, switch(state, kind in rows.collapsed))


@commands.add("hide-idle [on|off]")
def hide_idle(context: Context, state: str = "") -> None:
    """Hide the rows that only wait in the view."""
    context.timeline.rows.hides_idle = switch(state, context.timeline.rows.hides_idle)


@commands.add("rows all")
def show_all_rows(context: Context) -> None:
    """Show every row again, after focusing on some."""
    context.timeline.rows.show_only(None)


@commands.add(f"sort {'|'.join(SORT_KEYS)}")
def sort(context: Context, key: str) -> None:
    """Sort the rows within their groups."""
    check_choice("order", key, SORT_KEYS)
    trace, rows = context.trace, context.timeline.rows
    rows.sort_key = key

    def apply(order: Array) -> None:
        if rows.sort_key == key:
            rows.set_order(order)
            context.timeline.scroll.go_to_group_top()

    context.jobs.start("Sorting rows", lambda _: sorted_rows(trace, key), apply, context.report_error)


class RowEntries(Extension):
    def take_over(self, earlier: "RowEntries") -> None:
        """New rows take their places in the order."""
        context, rows, key = self.context, self.context.timeline.rows, self.context.timeline.rows.sort_key

        def apply(order: Array) -> None:
            if rows.sort_key == key:
                rows.set_order(order)

        if key != "id":
            context.jobs.start("", lambda _: sorted_rows(context.trace, key), apply, context.report_error)

    def context_menu(self, hit: Hit) -> None:
        rows, name = self.context.timeline.rows, self.context.trace.row_name(hit.row)
        if hit.row not in rows.bands:
            pinned = hit.row in rows.pinned
            command_item(self.context, "Pin to the top", f"{'unpin' if pinned else 'pin'} {name}", checked=pinned)


def _add_sort(key: str, title: str) -> None:
    commands.action(
        title, f"sort {key}", "Rows/Sort by", 10, checked=lambda context: context.timeline.rows.sort_key == key
    )


for _sort in zip(SORT_KEYS, ("ID", "Creation time", "Family tree", "Relatedness", "CPU time"), strict=True):
    _add_sort(*_sort)
commands.action(
    "Hide rows idle in the view", "hide-idle", "Rows", 20, "H", checked=lambda it: it.timeline.rows.hides_idle
)
commands.action("Show all rows", "rows all", "Rows", 22)
commands.action("Unpin all", "unpin", "Rows", 23)
