"""Pinning, folding, hiding and sorting rows."""

from glviewer.viewer.features.rows.commands import RowEntries, commands
from glviewer.viewer.features.rows.idle import IdleRows
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, extensions=[RowEntries, IdleRows])
