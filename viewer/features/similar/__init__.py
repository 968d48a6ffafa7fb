"""The spans that are like the selected one: their durations, and steps through them."""

from glviewer.viewer.features.similar.commands import commands
from glviewer.viewer.features.similar.listing import Similar
from glviewer.viewer.features.similar.panel import SimilarPanel
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[SimilarPanel], extensions=[Similar])
