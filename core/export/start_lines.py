"""The line at which each function begins, which pprof's files have and a trace lacks."""

import re

from glviewer.core.model.symbols import Frame
from glviewer.core.source.finder import SourceFinder, SourceMissing

_CLOSURE = re.compile(r"\.(func)?\d+$")
_DECLARATION = re.compile(r"func\b|TEXT\b")


def start_line(finder: SourceFinder, first: Frame) -> int:
    """From the source if that is at hand. Otherwise it is the line of `first`, the lowest that the trace has in it."""
    try:
        file = finder.read(first)
    except SourceMissing:
        return first.line
    if first.line < 1 or file.mismatch(first):
        return first.line
    depth = _indentation(file.lines[first.line - 1])
    for number in range(first.line, 0, -1):
        line = file.lines[number - 1]
        if not _CLOSURE.search(first.function):
            if _DECLARATION.match(line):
                return number
        elif "func(" in line and (_indentation(line) < depth or (number == first.line and not line.endswith("{"))):
            return number
        depth = min(depth, _indentation(line)) if line.strip() else depth
    return first.line


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
