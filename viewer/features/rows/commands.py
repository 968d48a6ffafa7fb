"""Commands that arrange the rows."""

import re

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.draw.row_order import SORT_KEYS, sorted_rows
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.arguments import check_choice, switch
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.session.document import Document
from glviewer.viewer.timeline.state.entries import IDLE, group_entry, header_of
from glviewer.viewer.timeline.state.group_content import GroupContent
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


def _group_named(context: Context, name: str) -> int:
    """The header of a section, or else the head of a group, by the whole of its name or the end."""
    rows, grouping = context.timeline.rows, context.timeline.rows.grouping
    sections = {each.title.lower(): number for number, each in rows.sections.items()} | {"idle": IDLE}
    if name.lower() in sections:
        return header_of(sections[name.lower()])
    titles = {
        group_entry(section, group): (f"{rows.sections[section].prefix}:{groups.title(group)}", groups.title(group))
        for section, groups in grouping.groups.items()
        for group in range(len(groups))
    }
    found = [head for head, names in titles.items() if name in names]
    found = found or [head for head, (_, title) in titles.items() if title.endswith((f".{name}", f"/{name}"))]
    if len(found) > 1:
        raise TraceError(f"{name!r} could be {' or '.join(printable(titles[head][0]) for head in found[:4])}.")
    if not found:
        check_choice("group", name, [*sections, *(printable(title) for _, title in list(titles.values())[:6])])
    if not rows.is_grouped:
        raise TraceError("Each has its own row now. `group on` groups them.")
    return found[0]


def _entry_named(context: Context, name: str) -> int:
    return row_named(context, name) if re.fullmatch(r"[a-zA-Z]+-?\d+|gc|stw", name) else _group_named(context, name)


@commands.add("move ROW|GROUP before|after OTHER")
def move(context: Context, words: str | tuple[int, str, int]) -> None:
    """Move a row within its group or among the pinned rows, or a group among the others."""
    if isinstance(words, str):
        if not (
            found := re.fullmatch(r"(.+?)\s+(before|after)\s+(.+)", words) or re.fullmatch(r"(\S+) (\S+) (.+)", words)
        ):
            raise TraceError("Usage: move ROW|GROUP before|after OTHER")
        check_choice("side", found[2], ("before", "after"))
        words = _entry_named(context, found[1]), found[2], _entry_named(context, found[3])
    (entry, side, other), rows, kinds = words, context.timeline.rows, context.trace.rows.kind
    if min(entry, other) >= 0 and kinds[entry] == kinds[other] and not rows.can_move(entry, other):
        context.timeline.change_setting("group", False)  # Only then can any two stand side by side.
    rows.move(entry, other, side == "after")


@commands.add("collapse GROUP [on|off]")
def collapse(context: Context, name: str | int) -> None:
    """Fold or unfold a group of rows, such as `threads` or `main.worker`."""
    rows, state = context.timeline.rows, ""
    if isinstance(name, str):
        before, _, last = name.rpartition(" ")
        name, state = (before.strip(), last) if before and last.lower() in ("on", "off") else (name, "")
        name = _group_named(context, name)
    rows.set_folded(name, switch(state, rows.is_folded(name)))


@commands.add("group [on|off]")
def group(context: Context, state: str = "") -> None:
    """Group goroutines and threads by function and tasks by name, or give each its row."""
    context.timeline.change_setting("group", switch(state, context.settings.group))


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
    """Sort the rows of each kind, within their groups."""
    check_choice("order", key, SORT_KEYS)
    trace, rows = context.trace, context.timeline.rows
    rows.sort_key = key
    if key != "id":
        rows.grouping.unfold_first_actors()  # Or no order would show.

    def apply(order: Array) -> None:
        if rows.sort_key == key:
            rows.set_order(order)
            if not rows.is_grouped:
                context.timeline.scroll.go_to_group_top()

    context.start_on_trace("Sorting rows", lambda _: sorted_rows(trace, key), apply, context.report_error)


class RowEntries(Extension):
    def trace_changed(self, earlier: Document) -> None:
        """New rows take their places in the order."""
        context, rows, key = self.context, self.context.timeline.rows, self.context.timeline.rows.sort_key

        def apply(order: Array) -> None:
            if rows.sort_key == key:
                rows.set_order(order)

        if key != "id":
            context.start_on_trace("", lambda _: sorted_rows(context.trace, key), apply, context.report_error)

    def context_menu(self, hit: Hit) -> None:
        rows, name = self.context.timeline.rows, self.context.trace.row_name(hit.row)
        imgui.separator()
        if hit.row not in rows.bands:
            pinned = hit.row in rows.pinned
            command_item(self.context, "Pin to the top", f"{'unpin' if pinned else 'pin'} {name}", checked=pinned)

    def group_menu(self, head: int, content: GroupContent) -> None:
        timeline = self.context.timeline
        if imgui.menu_item_simple("Unfold" if timeline.rows.is_folded(head) else "Fold"):
            self.context.attempt("collapse", name=head)
        if imgui.menu_item_simple("Show only these, a row each"):
            timeline.rows.show_only(np.unique(content.groups.row[content.members]), content.title)


def _add_sort(key: str, title: str) -> None:
    commands.action(
        title, f"sort {key}", "Rows/Sort by", 10, checked=lambda context: context.timeline.rows.sort_key == key
    )


for _sort in zip(SORT_KEYS, ("ID", "Creation time", "Family tree", "Relatedness", "CPU time"), strict=True):
    _add_sort(*_sort)
commands.action("Group by function", "group", "Rows", 1, "U", checked=lambda context: context.settings.group)
commands.action(
    "Hide rows idle in the view", "hide-idle", "Rows", 20, "H", checked=lambda it: it.timeline.rows.hides_idle
)
commands.action("Show all rows", "rows all", "Rows", 22)
commands.action("Unpin all", "unpin", "Rows", 23)
