"""The 16 bytes that open every Go trace."""

import re
from typing import NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import counted
from glviewer.core.formats.go import spec
from glviewer.core.formats.mistakes import quoted

HEADER = re.compile(rb"go 1\.(\d{1,4}) trace\0")
_OLDEST = 11
_FIRST_WITH_GENERATIONS = 22
_LAST_WITH_HEADER = {11: 18, 19: 20, 23: 24}  # A release that leaves the format alone keeps the header too.


class Header(NamedTuple):
    minor: int  # 26 for Go 1.26
    begin: int
    warnings: list[str]

    @property
    def end(self) -> int:
        return self.begin + spec.HEADER_SIZE

    @property
    def releases(self) -> str:
        last = _LAST_WITH_HEADER.get(self.minor)
        return f"Go 1.{self.minor} to 1.{last}" if last else f"Go 1.{self.minor}"

    @property
    def is_legacy(self) -> bool:
        return self.minor < _FIRST_WITH_GENERATIONS


def read_header(head: bytes) -> Header:
    found = HEADER.search(head)
    if not found:
        raise TraceError("This is not a Go trace.")
    minor = int(found[1])
    warnings = []
    if minor < _OLDEST:
        raise TraceError(
            f"This trace has the format of Go 1.{minor}, and only Go 1.{_OLDEST} and later are read. "
            "Record it again with a newer Go, or open it with the `go tool trace` of its own release."
        )
    if found.start():
        text = quoted(head[: found.start()].decode(errors="replace"))
        warnings.append(f"Skipped {counted(found.start(), 'byte')} of text before the trace: {text}.")
    if minor > spec.NEWEST_VERSION:
        warnings.append(
            f"Go 1.{minor} is newer than this glviewer, which reads the trace as Go 1.{spec.NEWEST_VERSION}. "
            "Anything added to the format since then is left out."
        )
    return Header(minor, found.start(), warnings)
