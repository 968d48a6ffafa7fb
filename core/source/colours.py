"""Splits source text into pieces that differ in colour."""

from typing import Literal

from glviewer.core.base.progress import Progress
from glviewer.core.source.files import LANGUAGES, SourceFile

Syntax = Literal["plain", "comment", "keyword", "type", "string", "number", "function"]
Piece = tuple[str, Syntax]

_MOST_CHARACTERS = 500_000  # Pygments takes seconds for that many.
# By the start of the name of Pygments' token; the first that fits.
_SYNTAX: dict[str, Syntax] = {
    "Comment": "comment",
    "Keyword.Type": "type",
    "Keyword.Constant": "number",
    "Keyword": "keyword",
    "Operator.Word": "keyword",
    "Literal.String": "string",
    "Literal.Number": "number",
    "Name.Function": "function",
    "Name.Builtin": "function",
}


def coloured_lines(file: SourceFile, progress: Progress | None = None) -> list[list[Piece]]:
    """The pieces of each line, which together are that line. A very large file stays plain."""
    from pygments.lexers import get_lexer_by_name

    text, progress = "\n".join(file.lines) + "\n", progress or Progress()
    if len(text) > _MOST_CHARACTERS:
        return [[(line, "plain")] for line in file.lines]
    lines: list[list[Piece]] = [[]]
    end, known = 0, {}
    for _, token, content in get_lexer_by_name(LANGUAGES[file.path.suffix]).get_tokens_unprocessed(text):
        progress.report((end := end + len(content)) / len(text))
        if token not in known:
            known[token] = next((syntax for name, syntax in _SYNTAX.items() if ".".join(token).startswith(name)), None)
        is_called = token[:1] == ("Name",) and text.startswith("(", end)
        syntax: Syntax = known[token] or ("function" if is_called else "plain")
        for number, part in enumerate(content.split("\n")):
            if number:
                lines.append([])
            if lines[-1] and lines[-1][-1][1] == syntax:
                lines[-1][-1] = lines[-1][-1][0] + part, syntax
            elif part:
                lines[-1].append((part, syntax))
    return lines[: len(file.lines)]
