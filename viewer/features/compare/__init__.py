"""What changed between an earlier trace and this one."""

from glviewer.viewer.features.compare.commands import commands
from glviewer.viewer.features.compare.comparing import Comparing
from glviewer.viewer.features.compare.panel import ComparisonPanel
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[ComparisonPanel], extensions=[Comparing])
