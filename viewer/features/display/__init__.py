"""How the timeline is drawn: lanes, the magnifier and the axis."""

from glviewer.viewer.features.display.commands import DisplayEntries, commands
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, extensions=[DisplayEntries])
