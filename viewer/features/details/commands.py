"""Commands that open details, and focus on a task."""

from typing import Any

from glviewer.core.analysis.latency.task_family import Family, family_of
from glviewer.core.base.errors import TraceError
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, NO_TASK, Role
from glviewer.viewer.features.details.page_rows import FunctionPage
from glviewer.viewer.features.details.panel import DetailsPanel
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.arguments import check_choice
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.toolkit.arguments import function_named, row_named
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.toolkit.menus import command_item

commands = CommandTable()


@commands.add("open ROW")
def open_row(context: Context, name: str) -> None:
    """Show a row's details."""
    context.timeline.select(Hit(row_named(context, name)))


@commands.add("open function NAME")
def open_function(context: Context, name: str | int) -> None:
    """Show a function's details. The path of its package may be left out."""
    string = function_named(context.trace, name) if isinstance(name, str) else name
    context.panels.show_aside(DetailsPanel).open(FunctionPage(context, string))


@commands.add("details [back|forward]")
def details(context: Context, direction: str = "") -> dict[str, Any]:
    """Show the Details panel, or its previous or next page."""
    check_choice("direction", direction, ("", "back", "forward"))
    panel = context.panels.show(DetailsPanel)
    panel.step({"back": -1, "forward": 1}.get(direction, 0))
    return {"kind": panel.page.kind.lower(), "title": panel.page.title}


def task_at(trace: Trace, hit: Hit) -> int:
    """The task whose row, region or log it is, or NO_TASK."""
    if hit.row in (tasks := trace.rows_of(Role.TASK)):
        return hit.row - tasks.start
    if hit.instant is not None:
        return int(trace.instants.task[hit.instant])
    region = None if hit.span is None else trace.region_of(hit.span)
    return NO_TASK if region is None else int(trace.regions.task[region])


@commands.add("focus [TASK]")
def focus(context: Context, name: str = "") -> None:
    """Show only the rows that a task, or the selected one, involves, and zoom to it."""
    trace, timeline, tasks = context.trace, context.timeline, context.trace.rows_of(Role.TASK)
    if name:
        row = trace.find_row(f"task{name}" if name.isdecimal() else name)
        if row == NO_ROW or row not in tasks:
            raise TraceError(f"This trace has no task {name!r}. Give its ID, as in `focus 12`.")
        task = row - tasks.start
    elif (task := task_at(trace, timeline.subject) if timeline.subject else NO_TASK) == NO_TASK:
        raise TraceError("Select a task, or one of its regions or logs, to focus on.")

    def show(family: Family) -> None:
        timeline.show_range(family.start, max(family.end, family.start + 1))
        timeline.rows.show_only(family.rows(trace), trace.row_title(tasks[task]))
        timeline.scroll.go_to_fraction(0)

    context.start_on_trace("Focusing", lambda _: family_of(trace, task), show, context.report_error)


class DetailsEntries(Extension):
    def context_menu(self, hit: Hit) -> None:
        context, trace = self.context, self.context.trace
        imgui.separator()
        command_item(context, f"Open {trace.row_name(hit.row)}", f"open {trace.row_name(hit.row)}")
        if (task := task_at(trace, hit)) != NO_TASK:
            command_item(context, f"Focus on task{trace.tasks.id[task]}", f"focus {trace.tasks.id[task]}")


commands.action("Details", "details", "Analyze", 20)
commands.action("Garbage collections", "open gc", "Analyze", 42)
commands.action("Focus on the selected task", "focus", "Rows", 21)
commands.action("Previous details", "details back", "Go", 22, "Alt+Left")
commands.action("Next details", "details forward", "Go", 23, "Alt+Right")
