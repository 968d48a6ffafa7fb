"""Copies what is selected in the timeline."""

from typing import TYPE_CHECKING

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.commands.arguments import check_choice, selected
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.extensions import Feature
from glviewer.viewer.gui import imgui
from glviewer.viewer.timeline.hit import Hit
from glviewer.viewer.ui.clipboard import copy
from glviewer.viewer.ui.stacks import stack_text
from glviewer.viewer.ui.widgets import command_item

if TYPE_CHECKING:
    from glviewer.viewer.window import Window

_TITLES = {
    "summary": "Summary",
    "row": "Row's name",
    "label": "Label",
    "start": "Start in nanoseconds",
    "duration": "Duration in nanoseconds",
    "stack": "Stack",
}


def _label_and_stack(trace: Trace, hit: Hit) -> tuple[str, int]:
    strings, tasks = trace.strings, trace.rows_of(Role.TASK)
    if hit.instant is not None:
        return strings[trace.instants.text[hit.instant]], trace.instants.stack[hit.instant]
    if hit.flame is not None:
        from glviewer.core.draw.flames import SAMPLED, TRACED

        named = hit.flame["kind"] in (TRACED, SAMPLED)
        return trace.frame(hit.flame["frame"]).function if named else "", hit.flame["stack"]
    if hit.row in tasks:
        return strings[trace.rows.name[hit.row]], trace.tasks.stack[hit.row - tasks.start]
    if hit.span is None:
        return ("", 0) if len(hit.spans) else (strings[trace.rows.name[hit.row]], trace.rows.stack[hit.row])
    if (region := trace.region_of(hit.span)) is not None:
        return strings[trace.regions.name[region]], trace.regions.stack[region]
    return trace.state_of(hit.span).name, trace.spans.stack[hit.span]


def texts_of(window: "Window", hit: Hit) -> dict[str, str]:
    """What can be copied. Some may be empty."""
    from glviewer.viewer.timeline.tooltip import describe, describe_row

    trace, style = window.trace, window.settings.numbers
    tip = describe(trace, hit, style) or describe_row(trace, hit.row, style)
    lines = [f"{name}: {content}" if name else f"  {content}" for name, content in tip.lines]
    is_point = hit.instant is not None or hit.flame is not None
    (start, end), (name, stack) = (hit.time, hit.time) if is_point else hit.extent(trace), _label_and_stack(trace, hit)
    return {
        "summary": "\n".join(map(printable, [tip.title, *(lines[:-1] if len(hit.spans) > 1 else lines)])),
        "row": printable(trace.row_title(hit.row)),
        "label": printable(name),
        "start": str(start),
        "duration": "" if is_point else str(end - start),
        "stack": stack_text(trace, stack),
    }


@command(f"copy [{'|'.join(_TITLES)}]")
def copy_selection(window: "Window", part: str = "summary") -> str:
    """Copy something about the selection, or else about what the pointer is over."""
    check_choice("part", part, _TITLES)
    if not (content := texts_of(window, selected(window))[part]):
        raise TraceError(f"The selection has no {part}.")
    copy(window, content)
    return content


class CopyMenu(Feature):
    def context_menu(self, hit: Hit) -> None:
        if imgui.begin_menu("Copy"):
            for part, content in texts_of(self.window, hit).items():
                if content:
                    command_item(self.window, _TITLES[part], f"copy {part}")
            imgui.end_menu()


action("Copy the selection's summary", "copy", keys="Ctrl+C")
action("Copy the selection's stack", "copy stack")
