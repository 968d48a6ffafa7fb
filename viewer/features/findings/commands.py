"""The command that lists findings."""

from glviewer.core.base.errors import TraceError
from glviewer.viewer.features.findings.panel import Findings, FindingsPanel
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@commands.add("findings [NUMBER]")
def findings(context: Context, number: str = "") -> None:
    """List what looks wrong in the trace, or go to one finding."""
    if number and not number.isdecimal():
        raise TraceError(f"Expected the number of a finding, not {number!r}.")
    context.panels.show(FindingsPanel)
    context.extension(Findings).request(int(number) if number else None)


commands.action("Findings", "findings", "Analyze", 11, "I")
