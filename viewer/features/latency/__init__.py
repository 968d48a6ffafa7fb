"""The durations of tasks, regions and requests, by name."""

from glviewer.viewer.features.latency.commands import commands
from glviewer.viewer.features.latency.panel import PANELS
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=PANELS)
