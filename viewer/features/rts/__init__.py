"""The figures that `+RTS -s` prints, for an eventlog or a range of it, beside its collections."""

from glviewer.core.analysis.availability import has_rts_figures
from glviewer.viewer.features.rts.panel import RtsPanel
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Feature

commands = CommandTable()
commands.action("Runtime figures (+RTS -s)", "panel rts", "Analyze", 43, needs=has_rts_figures)

FEATURE = Feature(commands, panels=[RtsPanel])
