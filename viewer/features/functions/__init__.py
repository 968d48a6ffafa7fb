"""Time by the function that goroutines or threads start in."""

from glviewer.viewer.features.functions.commands import commands
from glviewer.viewer.features.functions.panel import FunctionsPanel
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[FunctionsPanel])
