"""Files for colleagues who have no glviewer."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write, refuse_overwriting
from glviewer.core.base.progress import Progress
from glviewer.core.formats.catz.notes import NOTES_KEY, notes_in
from glviewer.core.model.scope import Scope
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.session.source_folders import SourceFolders
from glviewer.viewer.toolkit.context import Context, Feature

commands = CommandTable()


def _export(context: Context, name: str, path: str, suffix: str, write: Callable[[BinaryIO, Progress], object]) -> None:
    source = context.document.path
    if context.document.loaded < 1:
        raise TraceError("The trace is still loading, so an export would lack its end.")
    if not path:
        suggested = Path(source.parent, source.stem + suffix)
        context.ask_path("Export", lambda chosen: context.attempt(f'export {name} "{chosen}"'), suggested)
        return
    refuse_overwriting(source, context.resolve(path))
    target = context.resolve_output(path)

    def work(progress: Progress) -> None:
        with atomic_write(target) as file:
            write(file, progress)

    context.jobs.start(f"Writing {target.name}", work, lambda _: None, context.report_error)


@commands.add("export report [PATH]")
def export_report(context: Context, path: str = "") -> None:
    """Write the findings, latencies and your notes as one HTML page."""
    trace, source = context.trace, context.document.path
    notes = notes_in(trace, context.saved_state().get(NOTES_KEY))

    def write(file: BinaryIO, _: Progress) -> None:
        from glviewer.core.export.report.page import report

        file.write(report(trace, source.name, notes, SourceFolders().finder(source)))

    _export(context, "report", path, ".html", write)


@commands.add("export perfetto [PATH]")
def export_perfetto(context: Context, path: str = "") -> None:
    """Write the selected range, or else the whole trace, for Perfetto."""
    trace, scope = context.trace, context.timeline.scope

    def write(file: BinaryIO, progress: Progress) -> None:
        from glviewer.core.export.perfetto.writer import write_perfetto

        write_perfetto(trace, Scope(scope.start, scope.end), file, progress)

    _export(context, "perfetto", path, ".pftrace", write)


commands.action("Report as HTML…", "export report", "File/Export", 25)
commands.action("Trace for Perfetto…", "export perfetto", "File/Export", 25)
FEATURE = Feature(commands)
