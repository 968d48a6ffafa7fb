"""The minimum mutator utilization."""

from glviewer.viewer.features.mmu.commands import commands
from glviewer.viewer.features.mmu.panel import MarkedWindow, MmuPanel
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[MmuPanel], extensions=[MarkedWindow])
