"""A page about whatever was last clicked."""

from glviewer.viewer.features.details.commands import DetailsEntries, commands
from glviewer.viewer.features.details.panel import DetailsPanel, OpenOnSelection
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[DetailsPanel], extensions=[OpenOnSelection, DetailsEntries])
