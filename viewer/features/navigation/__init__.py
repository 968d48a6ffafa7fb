"""Moving the view, and selecting."""

from glviewer.viewer.features.navigation.commands import NavigationEntries, commands
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, extensions=[NavigationEntries])
