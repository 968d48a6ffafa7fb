"""Copies what is selected in the timeline."""

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.session.arguments import check_choice
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.tips import describe, describe_row
from glviewer.viewer.toolkit.arguments import selected
from glviewer.viewer.toolkit.context import Context, Extension
from glviewer.viewer.toolkit.menus import command_item
from glviewer.viewer.toolkit.stacks import stack_text

_TITLES = {
    "summary": "Summary",
    "row": "Row's name",
    "label": "Label",
    "start": "Start in nanoseconds",
    "duration": "Duration in nanoseconds",
    "stack": "Stack",
}

commands = CommandTable()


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


def texts_of(context: Context, hit: Hit) -> dict[str, str]:
    """What can be copied. Some may be empty."""
    trace, style = context.trace, context.settings.numbers
    tip = describe(trace, hit, style) or describe_row(trace, hit.row, style)
    lines = [f"{name}: {content}" if name else f"  {content}" for name, content in tip.lines]
    is_point = hit.instant is not None
    (start, end), (name, stack) = (hit.time, hit.time) if is_point else hit.extent(trace), _label_and_stack(trace, hit)
    return {
        "summary": "\n".join(map(printable, [tip.title, *(lines[:-1] if len(hit.spans) > 1 else lines)])),
        "row": printable(trace.row_title(hit.row)),
        "label": printable(name),
        "start": str(start),
        "duration": "" if is_point else str(end - start),
        "stack": stack_text(trace, stack),
    }


@commands.add(f"copy [{'|'.join(_TITLES)}]")
def copy_selection(context: Context, part: str = "summary") -> str:
    """Copy something about the selection, or else about what the pointer is over."""
    check_choice("part", part, _TITLES)
    if not (content := texts_of(context, selected(context))[part]):
        raise TraceError(f"The selection has no {part}.")
    context.copy(content)
    return content


class CopyMenu(Extension):
    def context_menu(self, hit: Hit) -> None:
        imgui.separator()
        if imgui.begin_menu("Copy"):
            for part, content in texts_of(self.context, hit).items():
                if content:
                    command_item(self.context, _TITLES[part], f"copy {part}")
            imgui.end_menu()


commands.action("Copy the selection's summary", "copy", group=48, keys="Ctrl+C")
commands.action("Copy the selection's stack", "copy stack", group=48)
