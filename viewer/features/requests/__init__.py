"""Lets the user say which function serves a request, where no server's pattern tells."""

from glviewer.viewer.features.requests.commands import RequestFunctions, commands
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, extensions=[RequestFunctions])
