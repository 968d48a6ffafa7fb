"""Log categories as typed values of tasks and regions."""

from glviewer.viewer.features.metadata.commands import commands
from glviewer.viewer.features.metadata.mappings import LogMetadata
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, extensions=[LogMetadata])
