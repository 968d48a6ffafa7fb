"""An eventlog's heap profile: stacked bands on the timeline, and a table of them by growth."""

from glviewer.viewer.features.heap.commands import commands
from glviewer.viewer.features.heap.panel import HeapPanel
from glviewer.viewer.features.heap.track import HeapBands
from glviewer.viewer.toolkit.context import Feature

FEATURE = Feature(commands, panels=[HeapPanel], extensions=[HeapBands])
