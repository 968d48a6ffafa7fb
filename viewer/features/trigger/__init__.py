"""A rule that pauses a live trace when it breaks, and shows why."""

from glviewer.viewer.features.trigger.watcher import Watcher
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context, Feature

commands = CommandTable()


@commands.add("until [RULE]")
def until(context: Context, rule: str = "") -> None:
    """Pause a live trace when a rule of `check` breaks. With none, stop watching."""
    context.extension(Watcher).watch_for(rule)


FEATURE = Feature(commands, extensions=[Watcher])
