"""Commands that show source, find it and edit it."""

from pathlib import Path
from typing import TYPE_CHECKING

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.model.symbols import Frame
from glviewer.core.source.finder import mapping_for
from glviewer.viewer.features.source.panel import FollowSelection, SourcePanel
from glviewer.viewer.platform.editor import editor_command, run_editor
from glviewer.viewer.session.arguments import number
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.arguments import function_named
from glviewer.viewer.toolkit.context import Context

if TYPE_CHECKING:
    from glviewer.core.analysis.profiles.stack_times import Profile

commands = CommandTable()


@commands.add("source")
def source(context: Context, *, frame: Frame | None = None) -> None:
    """Show the code of the selected frame, cause or finding."""
    context.extension(FollowSelection).catch_up()
    panel = context.panels.show(SourcePanel)
    panel.go_to(frame or panel.frame)


@commands.add("source function NAME")
def show_function(context: Context, name: str, *, profile: "Profile | None" = None) -> None:
    """Show the line of a function that has the most time. The path of its package may be left out."""
    from glviewer.core.analysis.profiles import lines

    trace, scope, function = context.trace, context.timeline.scope, function_named(context.trace, name)
    context.jobs.start(
        "",
        lambda _: lines.heaviest_frame(trace, trace.strings[function], profile or lines.all_time(trace, scope)),
        lambda frame: source(context, frame=frame or Frame(name, "", 0)),
        context.report_error,
    )


@commands.add("source locate [PATH]")
def locate(context: Context, path: str = "") -> None:
    """Say where the pane's file, or a folder above it, is on this machine. That holds for its whole project."""
    panel = context.panels.get(SourcePanel)
    if (frame := panel.frame) is None:
        raise TraceError("The source pane has no file to locate. Select a frame first.")

    def remember(chosen: Path) -> None:
        panel.folders.map(*mapping_for(frame.file, chosen))
        panel.go_to(frame)

    if path:
        remember(context.resolve(path))
    elif context.may_ask:
        title = f"Locate {printable(frame.file.rpartition('/')[2])}"
        context.ask_path(title, lambda chosen: context.attempt(f'source locate "{chosen}"'))
    else:
        raise TraceError("Name the file or a folder above it: source locate PATH")


@commands.add("source edit [LINE]")
def edit(context: Context, line: str = "") -> None:
    """Open the pane's file in the editor."""
    if (shown := context.panels.get(SourcePanel).shown) is None:
        raise TraceError("The source pane shows no file to edit.")
    wanted = int(number(line, 1, len(shown.file.lines))) if line else shown.frame.line
    command = editor_command(context.settings.editor, shown.file.path, wanted)
    context.jobs.start("", lambda _: run_editor(command), lambda _: None, context.report_error)


commands.action("Source", "source", "Analyze", 22, "Ctrl+U")
