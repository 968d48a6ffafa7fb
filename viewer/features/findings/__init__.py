"""What looks wrong in the trace."""

from glviewer.viewer.features.findings.commands import commands
from glviewer.viewer.features.findings.panel import Findings, FindingsPanel
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[FindingsPanel], extensions=[Findings])
