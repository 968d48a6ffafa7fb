"""The durations of tasks and regions, by name."""

from glviewer.viewer.features.latency.commands import commands
from glviewer.viewer.features.latency.panel import RegionLatencyPanel, TaskLatencyPanel
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[TaskLatencyPanel, RegionLatencyPanel])
