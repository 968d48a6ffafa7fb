"""The filter language, from text to a tree. It knows no field: `fields` gives names their meaning."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable

MAX_DEPTH = 40
MAX_LENGTH = 20_000
KEYWORDS = ("and", "or", "not", "has", "in")
HAS = "has"
WORD_FIELD = "\0word"  # What a word on its own stands for among spans. No log category can hide such a name.
BARE = "bare"  # The kind of the operator that a word on its own implies. Each domain says where to look for the word.

_WORD = r"""[^\s()=!<>~,"'`&|]+"""
_TOKEN = re.compile(
    rf"""(?P<word>-?[\d.]{{1,40}}\ (?:[nuµμm]?s|[kMGT]?B)(?!{_WORD})|{_WORD})
      | (?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
      | (?P<name>`(?:[^`\\]|\\.)*+`)
      | (?P<unclosed>["'`].*)
      | (?P<operator>==|!=|<=|>=|!~|[=<>~])
      | (?P<sign>&&|\|\||\S)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"""\\(["'`\\nrt]|x[01789][0-9a-f]|u[0-9a-f]{4})""")
_SPELLED_OUT = {"&&": "and", "&": "and", "||": "or", "|": "or", "!": "not"}
_SHOWN_AROUND_ERROR = 60


class Token(NamedTuple):
    kind: str  # a group of _TOKEN, "keyword", "end" or BARE
    text: str  # without quotes and escapes
    start: int
    end: int

    def means(self, text: str) -> bool:
        return self.kind in ("keyword", "sign") and self.text == text


class FilterError(TraceError):
    """`problem` lies from `start` to `end` of the filter. Once `source` is set, the message points there."""

    def __init__(self, problem: str, place: Token) -> None:
        super().__init__(problem)
        self.problem, self.start, self.end, self.source = printable(problem), place.start, place.end, ""

    def __str__(self) -> str:
        if not self.source:
            return self.problem
        first, stop = max(0, self.start - _SHOWN_AROUND_ERROR), min(self.end, self.start + _SHOWN_AROUND_ERROR)
        before, inside = printable(self.source[first : self.start]), printable(self.source[self.start : stop])
        after = printable(self.source[stop : stop + _SHOWN_AROUND_ERROR])
        return f"{self.problem}\n  {before}{inside}{after}\n  {' ' * len(before)}{'^' * max(1, len(inside))}"


@dataclass(frozen=True)
class Comparison:
    field: Token
    operator: Token  # = < <= > >= ~, or empty as in `during gc`
    value: Token


@dataclass(frozen=True)
class Nested:
    """`task(name = "a")`, and `has ...`."""

    field: Token
    inner: "Node"


@dataclass(frozen=True)
class Not:
    inner: "Node"


@dataclass(frozen=True)
class Joined:
    word: Literal["and", "or"]
    parts: tuple["Node", ...]


Node = Comparison | Nested | Not | Joined


def fields_in(node: Node) -> list[Token]:
    """The fields that it names, but not those inside a `Nested`."""
    if isinstance(node, Joined):
        return [field for part in node.parts for field in fields_in(part)]
    return fields_in(node.inner) if isinstance(node, Not) else [node.field]


def with_words(node: Node, replace: Callable[[Comparison], Comparison]) -> Node:
    """Replaces each word on its own, but not those in a relation's brackets, which are about other things."""
    if isinstance(node, Joined):
        return Joined(node.word, tuple(with_words(part, replace) for part in node.parts))
    if isinstance(node, Not):
        return Not(with_words(node.inner, replace))
    return replace(node) if isinstance(node, Comparison) and node.operator.kind == BARE else node


def words_in(node: Node) -> list[str]:
    """Those that `with_words` replaces."""
    if isinstance(node, Joined):
        return [word for part in node.parts for word in words_in(part)]
    if isinstance(node, Not):
        return words_in(node.inner)
    return [node.value.text] if isinstance(node, Comparison) and node.operator.kind == BARE else []


def lone_word(source: str) -> str | None:
    """The word or quoted text that is all of a filter."""
    tokens = tokens_of(source[:MAX_LENGTH])
    return tokens[0].text if len(tokens) == 1 and tokens[0].kind in ("word", "string") else None


def quoted(text: str, mark: str = '"') -> str:
    """`text` as a value."""
    return mark + printable(text.replace("\\", "\\\\").replace(mark, "\\" + mark)) + mark


def as_word(text: str) -> str:
    """`text` as a filter of its own."""
    return text if lone_word(text) == text and text.isprintable() else quoted(text)


def field_text(name: str) -> str:
    """`name` as a field."""
    plain = re.fullmatch(_WORD, name) and name.isprintable() and name.lower() not in KEYWORDS
    return name if plain else quoted(name, "`")


def _unescaped(text: str) -> str:
    """Any other backslash stays, so that a regular expression needs no doubled ones."""

    def character(found: re.Match[str]) -> str:
        escape = found[1]
        return chr(int(escape[1:], 16)) if len(escape) > 1 else {"n": "\n", "r": "\r", "t": "\t"}.get(escape, escape)

    return _ESCAPE.sub(character, text)


def tokens_of(source: str) -> list[Token]:
    """Never fails, so that completion can use it on half a filter."""
    tokens = []
    for found in _TOKEN.finditer(source):
        kind, text = str(found.lastgroup), found[0]
        if kind in ("string", "name"):
            text = _unescaped(text[1:-1])
        elif kind == "unclosed":
            text = _unescaped(text[1:])
        elif kind == "word" and text.lower() in KEYWORDS:
            kind, text = "keyword", text.lower()
        tokens.append(Token(kind, text, found.start(), found.end()))
    return tokens


def parse(source: str) -> Node | None:
    """None for a blank filter."""
    if len(source) > MAX_LENGTH:
        raise FilterError(
            f"A filter can have {MAX_LENGTH:,} characters at most.", Token("", "", MAX_LENGTH, MAX_LENGTH)
        )
    return _Parser(source).whole() if source.strip() else None


class _Parser:
    def __init__(self, source: str) -> None:
        self._ahead = [Token("end", "", len(source), len(source)), *reversed(tokens_of(source))]

    def whole(self) -> Node:
        node = self._joined("or", 0)
        if self._ahead[-1].means(")"):
            raise FilterError("This bracket closes nothing.", self._ahead[-1])
        if self._ahead[-1].kind != "end":
            raise self._expected("`and` or `or`")
        return node

    def _take(self, text: str) -> bool:
        return self._ahead[-1].means(text) and bool(self._ahead.pop())

    def _expected(self, what: str) -> FilterError:
        token = self._ahead[-1]
        if token.kind == "unclosed":
            return FilterError("This quote is never closed.", token)
        if token.kind == "sign" and token.text in _SPELLED_OUT:
            return FilterError(f"Write `{_SPELLED_OUT[token.text]}`, or put the value in quotes.", token)
        return FilterError(f"Expected {what} {'at the end' if token.kind == 'end' else 'here'}.", token)

    def _joined(self, word: Literal["and", "or"], depth: int) -> Node:
        parts: list[Node] = []
        while not parts or self._take(word):
            parts.append(self._joined("and", depth) if word == "or" else self._single(depth))
        return parts[0] if len(parts) == 1 else Joined(word, tuple(parts))

    def _single(self, depth: int) -> Node:
        token = self._ahead[-1]
        if depth > MAX_DEPTH:
            raise FilterError(f"This is nested more than {MAX_DEPTH} deep.", token)
        if self._take("not"):
            return Not(self._single(depth + 1))
        if self._take(HAS):
            return Nested(token, self._single(depth + 1))
        if self._take("("):
            inner = self._joined("or", depth + 1)
            self._close(token, "`and`, `or` or `)`")
            return inner
        if token.kind in ("word", "string") and self._stands_alone():
            return Comparison(token._replace(text="row"), token._replace(kind=BARE, text="~"), self._ahead.pop())
        if token.kind not in ("word", "name"):
            raise self._expected("a field")
        return self._after_field(self._ahead.pop(), depth)

    def _stands_alone(self) -> bool:
        following = self._ahead[-2]
        return following.kind == "end" or any(map(following.means, ("and", "or", ")")))

    def _close(self, opening: Token, expected: str) -> None:
        if self._ahead[-1].kind == "end":
            raise FilterError("This bracket is never closed.", opening)
        if not self._take(")"):
            raise self._expected(expected)

    def _after_field(self, field: Token, depth: int) -> Node:
        token = self._ahead[-1]
        if token.means("("):
            return Nested(field, self._single(depth + 1))
        if token.kind == "operator":
            self._ahead.pop()
            positive = {"==": "=", "!=": "=", "!~": "~"}.get(token.text, token.text)
            comparison = Comparison(field, token._replace(text=positive), self._value())
            return Not(comparison) if token.text.startswith("!") else comparison
        if token.kind in ("word", "string"):
            return Comparison(field, token._replace(text=""), self._value())
        negated = self._take("not")
        if not self._take("in"):
            raise self._expected("`in`" if negated else "a comparison such as `=`, `>` or `~`")
        opening = self._ahead[-1]
        if not self._take("("):
            raise self._expected("a list in brackets")
        choices: list[Node] = []
        while not choices or self._take(","):
            choices.append(Comparison(field, token._replace(text="="), self._value()))
        self._close(opening, "`,` or `)`")
        return Not(Joined("or", tuple(choices))) if negated else Joined("or", tuple(choices))

    def _value(self) -> Token:
        if self._ahead[-1].kind not in ("word", "string"):
            raise self._expected("a value")
        return self._ahead.pop()
