"""A lane for each contended lock, pool and worker queue: who held it, and how many queued."""

from typing import TYPE_CHECKING

from glviewer.viewer.features.locks.lanes import LockLanes
from glviewer.viewer.session.arguments import switch
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context, Feature

if TYPE_CHECKING:
    from glviewer.core.graph.resources import Resource

commands = CommandTable()


@commands.add("locks [on|off]")
def locks(context: Context, state: str = "", *, only: "Resource | None" = None) -> None:
    """Show or hide a lane for each contended lock, pool and worker queue."""
    lanes = context.extension(LockLanes)
    # With one finding's lane on screen, the key brings up the others before it hides them.
    lanes.is_shown, lanes.only = switch(state, lanes.is_shown and not lanes.only), only
    context.redraw()


commands.action("Lock lanes", "locks", "View", 21, "K", checked=lambda context: context.extension(LockLanes).is_shown)
FEATURE = Feature(commands, extensions=[LockLanes])
