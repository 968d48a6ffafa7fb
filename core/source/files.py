"""Reads a source file. A trace names the path, so nothing else may be read in this way."""

import re
from dataclasses import dataclass
from pathlib import Path

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import without_package_path
from glviewer.core.model.symbols import Frame

# By suffix, as Pygments names them.
LANGUAGES = {
    ".go": "go",
    ".s": "gas",
    ".S": "gas",
    ".c": "c",
    ".h": "c",
    ".cc": "cpp",
    ".cpp": "cpp",
    ".y": "text",
    ".hs": "haskell",
    ".hsc": "haskell",
    ".lhs": "literate-haskell",
    ".cmm": "c",
}
LARGEST_FILE = 4_000_000  # bytes
_DECLARED = re.compile(r"func\s*(?:\([^)]*\)\s*)?(\w+)")


@dataclass(frozen=True, eq=False)
class SourceFile:
    path: Path  # absolute
    lines: list[str]  # Line 1 comes first. They are as in the file: see `base.text.printable`.

    def mismatch(self, frame: Frame) -> str:
        """Why this cannot be the text that the frame was compiled from, or nothing."""
        if frame.line > len(self.lines):
            return f"The file has no line {frame.line:,}"
        names = set(re.findall(r"\w+", without_package_path(frame.function))[1:])
        if self.path.suffix != ".go" or frame.line < 1 or not names or names & {"init", "glob"}:
            return ""  # The last two stand for the initial values of variables.
        above = (_DECLARED.match(self.lines[at]) for at in reversed(range(frame.line)))
        declared = next((found[1] for found in above if found), None)
        # The runtime links its functions under longer or shorter names: notifyListWait as sync.runtime_notifyListWait.
        if declared and _last_word(declared) in map(_last_word, names):
            return ""
        return f"Line {frame.line:,} is not in {without_package_path(frame.function)}"


def _last_word(name: str) -> str:
    return name.rpartition("_")[2].lower()


def read_source(path: Path) -> SourceFile | None:
    """None if there is no such file. Raises `TraceError` for one that must not or cannot be read."""
    try:
        real = path.resolve(strict=True)
    except (OSError, ValueError, RuntimeError):
        return None
    try:
        if real.suffix not in LANGUAGES:
            raise TraceError("it is not a source file")
        if not real.is_file():
            raise TraceError("it is not a regular file")
        with real.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise TraceError(str(error.strerror or error).lower()) from error
    if len(data) > LARGEST_FILE:
        raise TraceError(f"it is larger than {LARGEST_FILE // 1_000_000} MB")
    # Compilers count only line feeds, whereas `splitlines` also breaks at form feeds and the like.
    lines = data.decode("utf-8-sig", "replace").removesuffix("\n").split("\n")
    return SourceFile(real, [line.removesuffix("\r") for line in lines])
