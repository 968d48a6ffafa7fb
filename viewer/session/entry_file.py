"""A hand-editable file of named texts in sections, such as the user's filters."""

import tomllib
from typing import Literal

from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.text import printable
from glviewer.viewer.platform.folders import config_folder

Section = Literal["filters", "metadata", "folders"]


class EntryFile:
    """It is read anew each time, as other windows and programs write to it too. A broken one is never overwritten."""

    def __init__(self, name: str, writable: bool) -> None:
        self.path = config_folder() / name
        self._writable = writable
        self._unwritten: str | None = None  # What the file would hold, if it were writable.

    def _text(self) -> str:
        if self._unwritten is not None:
            return self._unwritten
        return self.path.read_text("utf-8-sig") if self.path.exists() else ""

    def read(self, section: Section) -> dict[str, str]:
        try:
            entries = tomllib.loads(self._text()).get(section, {})
            if not isinstance(entries, dict) or not all(isinstance(value, str) for value in entries.values()):
                raise ValueError(f"[{section}] may hold only text in quotes")
        except (OSError, ValueError, RecursionError) as error:
            cause = "it is not UTF-8 text" if isinstance(error, UnicodeError) else printable(str(error)).rstrip(".")
            raise TraceError(f"{self.path} is broken, so it is neither used nor changed: {cause}.") from error
        return entries

    def write(self, section: Section, name: str, value: str | None) -> None:
        """Set or remove one entry, and keep the user's comments."""
        import tomlkit

        if self.read(section).get(name) == value:
            return
        document = tomlkit.parse(self._text())
        entries = document.setdefault(section, tomlkit.table())
        if value is None:
            del entries[name]
        else:
            entries[name] = value
        text = tomlkit.dumps(document)
        try:
            tomllib.loads(text)
            data = text.encode()
        except ValueError as error:
            raise TraceError(f"{name!r} cannot be saved, as it holds control characters or broken text.") from error
        if not self._writable:
            self._unwritten = text
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(self.path) as file:
            file.write(data)
