"""The filter bar, matches and saved filters."""

from glviewer.viewer.features.filters.bar import FilterBar
from glviewer.viewer.features.filters.commands import commands
from glviewer.viewer.features.filters.filtering import Filtering
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, extensions=[Filtering, FilterBar])
