"""Marks what has not been read yet, while a large trace loads."""

from glviewer.viewer.features.loading.unread import Unread
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(CommandTable(), extensions=[Unread])
