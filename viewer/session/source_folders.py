"""The folders that the user has mapped to the paths in traces."""

from collections.abc import Mapping
from pathlib import Path

from glviewer.core.source.finder import SourceFinder
from glviewer.viewer.session.entry_file import EntryFile


class SourceFolders:
    def __init__(self, writable: bool = False) -> None:
        self._file = EntryFile("sources.toml", writable)

    def read(self) -> Mapping[str, str]:
        return self._file.read("folders")

    def map(self, start: str, folder: str) -> None:
        self._file.write("folders", start, folder)

    def finder(self, trace_path: Path, found_before: Mapping[str, str] | None = None) -> SourceFinder:
        """What the user mapped overrules where the trace's sources were `found_before`."""
        return SourceFinder([trace_path.parent], {**(found_before or {}), **self.read()})
