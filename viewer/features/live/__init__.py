"""A trace that is still being written: its picture is renewed, and the view follows the newest second."""

from glviewer.core.base.errors import TraceError
from glviewer.viewer.features.live.following import LIVE_TRACES, Following
from glviewer.viewer.session.arguments import switch
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context, Feature

commands = CommandTable()


@commands.add("live [on|off]")
def follow(context: Context, state: str = "") -> None:
    """Follow the newest second of a live trace, or stay where the view is."""
    following = context.extension(Following)
    if not following.refresher:
        raise TraceError("This trace is not live. Follow one with `glviewer live`, or File > Record.")
    following.set_following(switch(state, following.is_following))


commands.action(
    "Follow the newest second",
    "live",
    "Go",
    13,
    "Space",
    checked=lambda context: context.extension(Following).is_following,
    needs=LIVE_TRACES.__contains__,
)
FEATURE = Feature(commands, extensions=[Following])
