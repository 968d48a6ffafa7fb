"""Where a trace's sources were found. That is saved with it, as the saved file may lie far from them."""

import contextlib
from pathlib import Path
from typing import Any

from glviewer.core.base.errors import TraceError
from glviewer.core.source.finder import mapping_for
from glviewer.viewer.session.document import Document
from glviewer.viewer.toolkit.context import Context, Extension


def _no_folders(_: Document) -> dict[str, str]:
    return {}


class SourcePlaces(Extension):
    state_key, is_per_document = "sources", True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.folders = context.document.shared(_no_folders)  # by the start of a recorded path

    def trace_changed(self, earlier: Document) -> None:
        before, self.folders = self.folders, self.context.document.shared(_no_folders)
        self.folders.update(before)

    def note(self, recorded: str, found: Path) -> None:
        if Path(recorded) != found:
            with contextlib.suppress(TraceError):  # The file has just gone.
                self.folders.update([mapping_for(recorded, found)])

    def saved_state(self) -> Any:
        return dict(self.folders)

    def fingerprint(self) -> object:
        """Looking at code is no work that closing would lose."""
        return None

    def restore_state(self, state: Any) -> None:
        # The file may be someone else's, and on Windows a path with two leading slashes would reach out to a host.
        local = {start: str(folder) for start, folder in state.items() if str(folder)[:2].strip("/\\")}
        self.folders.update(local)
