"""What was lost or repaired in a damaged trace."""

from glviewer.viewer.features.warnings.panel import Warnings, WarningsPanel
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Feature

commands = CommandTable()
commands.action("Warnings", "panel warnings", "Help", 20)
FEATURE = Feature(commands, panels=[WarningsPanel], extensions=[Warnings])
