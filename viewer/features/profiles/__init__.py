"""Profiles as flame graphs."""

from glviewer.viewer.features.profiles.commands import ProfileEntries, commands
from glviewer.viewer.features.profiles.panel import ProfilePanel
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[ProfilePanel], extensions=[ProfileEntries])
