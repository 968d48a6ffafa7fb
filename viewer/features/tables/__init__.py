"""The searchable tables and trees."""

from glviewer.viewer.features.tables.commands import commands
from glviewer.viewer.features.tables.lists import ActorsPanel, LogsPanel, TablePanel
from glviewer.viewer.features.tables.trees import CreationPanel, TasksPanel
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[ActorsPanel, LogsPanel, TablePanel, TasksPanel, CreationPanel])
