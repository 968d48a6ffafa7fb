"""What looks wrong in the trace."""

from glviewer.viewer.features.findings.banner import Banner
from glviewer.viewer.features.findings.commands import commands
from glviewer.viewer.features.findings.panel import FindingsPanel
from glviewer.viewer.features.findings.search import Findings
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[FindingsPanel], extensions=[Findings, Banner])
