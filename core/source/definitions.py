"""Finds the definition of a frame's function around its line, as proof that a file is the frame's source."""

import re
from collections.abc import Callable

from glviewer.core.base.text import package_of
from glviewer.core.model.symbols import Frame
from glviewer.core.source.files import LANGUAGES, SourceFile

_GO_FUNCTION = re.compile(r"func\s*(?:\(\s*(?:\w+\s+|\w+(?=\*))?\*?\s*(\w+)[^)]*\)\s*)?(\w+)")
_HASKELL_MODULE = re.compile(r"^module\s+([\w.']+)", re.MULTILINE)


def definition_of(frame: Frame, file: SourceFile) -> range | None:
    """The numbers of its lines, which include the frame's. None if the file is not shown to hold it there."""
    find = _FINDERS.get(LANGUAGES[file.path.suffix])
    if find is None or not 1 <= frame.line <= len(file.lines):
        return None
    found = find(frame.function, file.lines, frame.line - 1)
    return range(found.start + 1, found.stop + 1) if found and frame.line - 1 in found else None


def _at_or_before(lines: list[str], at: int, pattern: str) -> int | None:
    return next((place for place in range(at, -1, -1) if re.match(pattern, lines[place])), None)


def _at_or_after(lines: list[str], at: int, pattern: str) -> int | None:
    return next((place for place in range(at, len(lines)) if re.match(pattern, lines[place])), None)


def _braced(lines: list[str], first: int) -> range | None:
    """A body ends on its first line, or else with a brace in the first column."""
    if re.search(r"\}\s*(//.*)?$", lines[first]):
        return range(first, first + 1)
    last = _at_or_after(lines, first, r"\}(?!.*[({]\s*$)")
    return None if last is None else range(first, last + 1)


def _in_go(function: str, lines: list[str], at: int) -> range | None:
    """A closure that was inlined has the names of its callers before that of its own function."""
    first, package = _at_or_before(lines, at, r"func\b"), package_of(function)
    if first is None or not (declared := _GO_FUNCTION.match(lines[first])):
        return None
    if package == "main" and not any(re.match(r"package\s+main\b", line) for line in lines[:first]):
        return None
    name, (receiver, own) = function.removeprefix(package).replace("[...]", ""), declared.groups()
    before = rf"\.(\(\*{receiver}\)|{receiver})" if receiver else r"(?<!\))"
    return _braced(lines, first) if re.search(rf"{before}\.{own}($|[.-])", name) else None


def _in_assembly(function: str, lines: list[str], at: int) -> range | None:
    first, name = _at_or_before(lines, at, r"TEXT\b"), re.escape(function.rpartition(".")[2])
    if first is None or not name or not re.search(rf"[·\s]{name}(<\w*>)?\(SB\)", lines[first]):
        return None
    return range(first, _at_or_after(lines, first + 1, r"(TEXT|DATA|GLOBL)\b") or len(lines))


def _in_c(function: str, lines: list[str], at: int) -> range | None:
    name = re.escape(function.partition("(")[0].rpartition("::")[2])
    first = _at_or_before(lines, at, rf"(\w[^=;(]*\W)?{name}\s*\(") if name else None
    body = None if first is None else _at_or_after(lines, first, r"[^{]*;|.*\{")
    if first is None or body is None or "{" not in lines[body]:  # It is only declared.
        return None
    return _braced(lines, first)


def _in_haskell(function: str, lines: list[str], at: int) -> range | None:
    """A cost centre is named for its module, and then for a top-level binding or something on its own line."""
    declared = _HASKELL_MODULE.search("\n".join(lines))
    module, first = f"{declared[1] if declared else 'Main'}.", _at_or_before(lines, at, r"[\w(]")
    if first is None or not function.startswith(module):
        return None
    name = function.removeprefix(module).partition(".")[0]
    if name not in re.findall(r"[\w']+", lines[first])[:1] + re.findall(r"[\w']+", lines[at]):
        return None
    return range(first, _at_or_after(lines, at + 1, rf"(?!{re.escape(name)}\b)[\w(]|--|\{{-") or len(lines))


_FINDERS: dict[str, Callable[[str, list[str], int], range | None]] = {
    "go": _in_go,
    "gas": _in_assembly,
    "c": _in_c,
    "cpp": _in_c,
    "haskell": _in_haskell,
}
