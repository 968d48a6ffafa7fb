"""Entries and whole context menus that features share."""

from collections.abc import Callable

from glviewer.core.base.text import printable
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.toolkit.context import Context
from glviewer.viewer.widgets.flame_graph import FlameGraph
from glviewer.viewer.widgets.text import ellipsized, label, text


def command_item(context: Context, title: str, line: str, enabled: bool = True, checked: bool = False) -> None:
    """A menu entry that runs a command."""
    if imgui.menu_item(f"{label(title)}##{label(line)}", "", checked, enabled)[0]:
        context.attempt(line)


def copy_item(context: Context, title: str, content: str | Callable[[], str]) -> None:
    """A menu entry that copies."""
    if imgui.menu_item(title, "", False)[0]:
        context.copy(content)


def open_flame_menu(context: Context, graph: FlameGraph, node: int, more: Callable[[str], None] | None = None) -> None:
    """`more` adds entries about the function that it is given."""
    if (tree := graph.tree) is None:
        return
    name = tree.name_of(node)

    def entries() -> None:
        text(ellipsized(printable(name), 420 * context.scale), context.theme.muted)
        imgui.separator()
        if imgui.menu_item_simple("Zoom to this frame", enabled=tree is graph.tree):
            graph.zoom_to(node)
        if imgui.menu_item_simple("Show all", enabled=graph.is_zoomed):
            graph.zoom_to(0)
        if more and node:
            more(name)
        imgui.separator()
        copy_item(context, "Copy the name", printable(name))
        if node:
            stack = "\n".join(printable(tree.name_of(at)) for at in reversed(tree.path(node)))
            copy_item(context, "Copy the stack", stack)

    context.popups.open_menu(entries)
