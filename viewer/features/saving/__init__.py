"""Saving the user's work, and recovering it after a crash."""

from glviewer.viewer.features.saving.commands import commands
from glviewer.viewer.features.saving.saving import Saving
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, extensions=[Saving])
