"""How busy each processor is over time."""

from glviewer.viewer.features.utilization.commands import commands
from glviewer.viewer.features.utilization.panel import UtilizationPanel
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[UtilizationPanel])
