"""The user's notes on times, ranges and spans."""

from glviewer.viewer.features.notes.commands import commands
from glviewer.viewer.features.notes.marks import NoteMarks
from glviewer.viewer.features.notes.panel import NotesPanel
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[NotesPanel], extensions=[NoteMarks])
