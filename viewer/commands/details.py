"""Commands that open details, and focus on a task."""

from typing import TYPE_CHECKING, Any

import numpy as np

from glviewer.core.analysis.latency.task_family import Family, family_of
from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import without_package_path
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import NO_ROW, NO_TASK, Role
from glviewer.viewer.commands.arguments import check_choice, row_named
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.extensions import Feature
from glviewer.viewer.panels.details import DetailsPanel, show_function
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.ui.widgets import command_item

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


@command("open ROW")
def open_row(window: "Window", name: str) -> None:
    """Show a row's details."""
    window.timeline.select(Hit(row_named(window, name)))


@command("open function NAME")
def open_function(window: "Window", name: str) -> None:
    """Show a function's details. The path of its package may be left out."""
    trace, actors = window.trace, window.trace.rows_of(Role.ACTOR)
    known = np.flatnonzero(np.bincount(np.append(trace.frames.function, trace.rows.name[actors.start : actors.stop])))
    names = {trace.strings[string]: string for string in known.tolist()}
    found = [name] if name in names else [each for each in names if without_package_path(each) == name]
    if len(found) != 1:
        raise TraceError(f"{name!r} may be {' or '.join(found)}." if found else f"This trace has no function {name!r}.")
    show_function(window, names[found[0]])


@command("details [back|forward]")
def details(window: "Window", direction: str = "") -> dict[str, Any]:
    """Show the Details panel, or its previous or next page."""
    check_choice("direction", direction, ("", "back", "forward"))
    panel = window.panels.show(DetailsPanel)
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


@command("focus [TASK]")
def focus(window: "Window", name: str = "") -> None:
    """Show only the rows that a task, or the selected one, involves, and zoom to it."""
    trace, timeline, tasks = window.trace, window.timeline, window.trace.rows_of(Role.TASK)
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

    window.app.jobs.start("Focusing", lambda _: family_of(trace, task), show, window.report_error)


class DetailsEntries(Feature):
    def context_menu(self, hit: Hit) -> None:
        window, trace = self.window, self.window.trace
        command_item(window, f"Open {trace.row_name(hit.row)}", f"open {trace.row_name(hit.row)}")
        if (task := task_at(trace, hit)) != NO_TASK:
            command_item(window, f"Focus on task{trace.tasks.id[task]}", f"focus {trace.tasks.id[task]}")


action("Details", "details", "Analyze", 20)
action("Garbage collections", "open gc", "Analyze", 21)
action("Focus on the selected task", "focus", "Rows", 21)
action("Previous details", "details back", "Go", 22, "Alt+Left")
action("Next details", "details forward", "Go", 23, "Alt+Right")
