"""Commands that compare two traces."""

from typing import TYPE_CHECKING

from glviewer.viewer.commands.arguments import check_choice
from glviewer.viewer.commands.registry import action, command
from glviewer.viewer.panels.comparison import ComparisonPanel
from glviewer.viewer.panels.comparison_tabs import TABS
from glviewer.viewer.ui.file_dialog import ask_path

if TYPE_CHECKING:
    from glviewer.viewer.window import Window


@command("compare [PATH]")
def compare(window: "Window", path: str = "") -> None:
    """Compare this trace with an earlier one."""
    if path:
        window.panels.show(ComparisonPanel).compare_with(window.app.resolve(path))
    else:
        ask_path(window, "Compare with an earlier trace", lambda chosen: window.attempt(f'compare "{chosen}"'))


@command("compare swap")
def compare_swap(window: "Window") -> None:
    """Exchange before and after."""
    window.panels.get(ComparisonPanel).swap()


@command("compare both [NAME]")
def compare_both(window: "Window", name: str = "") -> None:
    """Show both compared traces in linked windows, each at its slowest task or region of a name."""
    panel = window.panels.get(ComparisonPanel)
    if name:
        panel.jump_to_name(name)
    else:
        panel.linked_windows()


@command("compare show summary|tasks|functions|runtime|flames")
def compare_show(window: "Window", tab: str) -> None:
    """Choose what the comparison lists."""
    check_choice("part", tab, TABS)
    window.panels.show(ComparisonPanel).tabs.wanted = tab


action("Compare with an earlier trace…", "compare", "Analyze", 12)
