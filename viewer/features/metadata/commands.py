"""Commands that map log categories."""

from glviewer.core.tables.metadata import Mapping
from glviewer.viewer.features.metadata.mappings import LogMetadata
from glviewer.viewer.features.metadata.popup import MetadataPopup
from glviewer.viewer.session.commands import CommandTable
from glviewer.viewer.toolkit.context import Context

commands = CommandTable()


@commands.add("map [CATEGORY=TYPE]")
def map_category(context: Context, mapping: str = "") -> None:
    """Make a log category an id, number, duration or text of tasks and regions. With none, open the dialog."""
    if mapping:
        context.extension(LogMetadata).set(Mapping.parse(mapping))
    else:
        MetadataPopup(context).open()


@commands.add("unmap CATEGORY")
def unmap_category(context: Context, category: str) -> None:
    """Stop treating a log category as metadata."""
    context.extension(LogMetadata).remove(category)


commands.action("Log metadata…", "map", "Analyze", 56)
