"""Commands that compare two traces."""

from glviewer.viewer.features.compare.comparing import Comparing
from glviewer.viewer.features.compare.panel import ComparisonPanel
from glviewer.viewer.features.compare.tabs import TABS
from glviewer.viewer.session.arguments import check_choice
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@commands.add("compare [PATH]")
def compare(context: Context, path: str = "") -> None:
    """Compare this trace with an earlier one."""
    if path:
        context.panels.show(ComparisonPanel)
        context.extension(Comparing).compare_with(context.resolve(path))
    else:
        context.ask_path("Compare with an earlier trace", lambda chosen: context.attempt(f'compare "{chosen}"'))


@commands.add("compare swap")
def compare_swap(context: Context) -> None:
    """Exchange before and after."""
    context.extension(Comparing).swap()


@commands.add("compare both [NAME]")
def compare_both(context: Context, name: str = "") -> None:
    """Show both compared traces in linked windows, each at its slowest task or region of a name."""
    comparing = context.extension(Comparing)
    if name:
        comparing.jump_to_name(name)
    else:
        comparing.linked_windows()


@commands.add("compare show summary|tasks|functions|runtime|flames")
def compare_show(context: Context, tab: str) -> None:
    """Choose what the comparison lists."""
    check_choice("part", tab, TABS)
    context.panels.show(ComparisonPanel).tabs.wanted = tab


commands.action("Compare with an earlier trace…", "compare", "Analyze", 12)
