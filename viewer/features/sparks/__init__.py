"""An eventlog's sparks: their creation, conversion and pools over time, and their fates, for each capability."""

from glviewer.viewer.features.sparks.commands import commands
from glviewer.viewer.features.sparks.panel import SparksPanel
from glviewer.viewer.features.sparks.track import SparkPlots
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[SparksPanel], extensions=[SparkPlots])
