"""Entries and whole context menus that features share."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from glviewer.core.analysis.options import MIXED_KINDS
from glviewer.core.base.text import printable
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.flame_graph import ALL, FlameGraph
from glviewer.viewer.widgets.keys import display_name
from glviewer.viewer.widgets.text import ellipsized, label, text

if TYPE_CHECKING:
    from glviewer.core.analysis.profiles.flame import FlameTree
    from glviewer.core.analysis.profiles.stack_times import Profile


def command_item(context: Context, title: str, line: str, enabled: bool = True, checked: bool = False) -> None:
    """A menu entry that runs a command."""
    if imgui.menu_item(f"{label(title)}##{label(line)}", "", checked, enabled)[0]:
        context.attempt(line)


def copy_item(context: Context, title: str, content: str | Callable[[], str]) -> None:
    """A menu entry that copies."""
    if imgui.menu_item(title, "", False)[0]:
        context.copy(content)


def flame_source_item(context: Context, function: str, profile: "Profile | None") -> None:
    """It leads to the function's line with the most time in the profile. A name in brackets is no function."""
    if not function.startswith("[") and imgui.menu_item_simple("Show the source", display_name("Ctrl+click")):
        context.attempt("source function", name=function, profile=profile)


def draw_flames(
    context: Context,
    graph: FlameGraph,
    tree: "FlameTree",
    search: str,
    profile: "Profile | None" = None,
    more: Callable[[str], None] | None = None,
) -> None:
    """With its menu, to which `more` adds entries about the function that it is given."""
    node = graph.draw(tree, search, by_category=profile is not None and profile.kind in MIXED_KINDS)
    if graph.opened:
        context.attempt("source function", name=graph.opened, profile=profile)
    if node is None:
        return
    name = tree.name_of(node)

    def entries() -> None:
        text(ellipsized(printable(name), 420 * context.scale), context.theme.muted)
        imgui.separator()
        if imgui.menu_item_simple("Zoom to this frame", enabled=tree is graph.tree):
            graph.zoom_to(node)
        if imgui.menu_item_simple("Show all", enabled=graph.is_zoomed):
            graph.zoom_to(0)
        if name != ALL:
            flame_source_item(context, name, profile)
            if not name.startswith("["):
                command_item(context, "What if it were faster…", f"whatif --faster {name}=2")
            if more:
                more(name)
        imgui.separator()
        copy_item(context, "Copy the name", printable(name))
        if node:
            stack = "\n".join(printable(tree.name_of(at)) for at in reversed(tree.path(node)))
            copy_item(context, "Copy the stack", stack)

    context.popups.open_menu(entries)
