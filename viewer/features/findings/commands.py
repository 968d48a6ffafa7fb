"""The command that lists findings."""

from glviewer.core.base.errors import TraceError
from glviewer.viewer.features.findings.banner import Banner
from glviewer.viewer.features.findings.panel import FindingsPanel
from glviewer.viewer.features.findings.search import Findings
from glviewer.viewer.session.arguments import switch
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


@commands.add("findings banner [on|off]")
def banner(context: Context, state: str = "") -> None:
    """Show or hide the top finding under the menu bar."""
    banner = context.extension(Banner)
    banner.is_shown = switch(state, banner.is_shown)


commands.action(
    "Top finding", "findings banner", "View", 30, checked=lambda context: context.extension(Banner).is_shown
)
commands.action("Findings", "findings", "Analyze", 11, "I")
