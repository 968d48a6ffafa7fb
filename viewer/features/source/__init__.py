"""The source code at a frame, with the time that its lines took."""

from glviewer.viewer.features.source.commands import commands
from glviewer.viewer.features.source.panel import FollowSelection, SourcePanel
from glviewer.viewer.features.source.places import SourcePlaces
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[SourcePanel], extensions=[FollowSelection, SourcePlaces])
