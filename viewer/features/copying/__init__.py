"""Copying what is selected in the timeline."""

from glviewer.viewer.features.copying.commands import CopyMenu, commands
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, extensions=[CopyMenu])
