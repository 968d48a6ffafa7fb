"""What could be typed at a place in a filter."""

from collections.abc import Iterator
from typing import NamedTuple

from glviewer.core.query.filters.fields import Domain, Field
from glviewer.core.query.filters.syntax import HAS, MAX_LENGTH, Token, field_text, quoted, tokens_of

_MOST = 100
_FAVOURITES = ("state", "duration", "function", "tag", "task", "during", "message", HAS)
_MEANINGS = {
    "=": "is",
    "!=": "is not",
    "~": "matches a regular expression",
    "!~": "does not match",
    "in": "is one of a list",
    "(": "a filter in brackets",
    "gc": "a garbage collection",
    "stw": "a stop-the-world pause",
}


class Suggestion(NamedTuple):
    text: str
    help: str = ""


class Completion(NamedTuple):
    """A suggestion replaces the filter from `start` to `end`."""

    start: int
    end: int
    suggestions: list[Suggestion]

    def applied(self, source: str, suggestion: Suggestion) -> tuple[str, int]:
        """The new filter, and where its cursor goes."""
        before, after = source[: self.start], source[self.end :]
        if suggestion.text in "()":
            before = before.rstrip(" ")
        elif before and before[-1] not in " (":
            before += " "
        before += {"(": "(", "in": "in ("}.get(suggestion.text, suggestion.text + " ")
        return before + after.lstrip(" "), len(before)


def complete(domain: Domain, source: str, cursor: int) -> Completion:
    tokens = [token for token in tokens_of(source[:MAX_LENGTH]) if token.start < cursor]
    start, end, typed = cursor, cursor, ""
    if tokens and _is_being_typed(tokens[-1], cursor):
        token = tokens.pop()
        start, end = token.start, cursor if token.kind == "unclosed" else token.end
        typed = tokens_of(source[start:cursor])[0].text.lower()
    place = _Place(domain)
    for token in tokens:
        place.step_over(token)
    fitting = [
        (name.lower().find(typed), suggestion) for name, suggestion in place.candidates() if typed in name.lower()
    ]
    fitting.sort(key=lambda pair: pair[0] > 0)
    return Completion(start, end, [suggestion for _, suggestion in fitting[:_MOST]])


def _is_being_typed(token: Token, cursor: int) -> bool:
    if token.kind in ("string", "name"):
        return cursor < token.end
    return token.kind in ("word", "keyword", "unclosed") and cursor <= token.end


class _Place:
    """Follows the grammar loosely, to know what comes next and which domain it is in."""

    def __init__(self, domain: Domain) -> None:
        self._brackets = [domain]
        self._domain = domain  # Differs from the innermost bracket's just after `has`.
        self._field: Field | None = None
        self._expects = "field"
        self._in_list, self._is_regex = False, False

    def step_over(self, token: Token) -> None:
        if token.means("and") or token.means("or"):
            self._expects, self._domain = "field", self._brackets[-1]
        elif token.means(HAS) and (field := self._domain.find(token)) and field.inside:
            self._domain = field.inside()
        elif token.means("in"):
            self._expects, self._in_list, self._is_regex = "list", True, False
        elif token.means("("):
            self._open()
        elif token.means(")"):
            if not self._in_list and len(self._brackets) > 1:
                self._brackets.pop()
            self._expects, self._in_list = "joiner", False
        elif token.kind == "operator" or token.means(","):
            self._expects, self._is_regex = "value", token.text.endswith("~")
        elif token.kind != "keyword" and self._expects == "field":
            self._expects, self._field = "operator", self._domain.find(token)
        elif token.kind != "keyword":
            self._expects = "joiner"

    def _open(self) -> None:
        if self._expects == "list":
            self._expects = "value"
            return
        if self._expects == "operator" and self._field and self._field.inside:
            self._domain = self._field.inside()
        self._brackets.append(self._domain)
        self._expects = "field"

    def candidates(self) -> Iterator[tuple[str, Suggestion]]:
        """Each with the text that typing is matched against."""
        if self._expects == "field":
            for name, field in sorted(self._domain.all_fields().items(), key=lambda item: item[0] not in _FAVOURITES):
                yield name, Suggestion(name if name == HAS else field_text(name), field.help)
            yield "not", Suggestion("not", "the opposite")
        elif self._expects == "operator" and self._field:
            yield from ((sign, Suggestion(sign, _MEANINGS.get(sign, ""))) for sign in self._field.operators)
        elif self._expects == "value" and self._field:
            for value in filter(None, self._field.examples()):
                yield value, Suggestion(quoted(value) if not self._is_regex else _as_regex(value))
        elif self._expects == "joiner":
            words = (",", ")") if self._in_list else ("and", "or", ")") if len(self._brackets) > 1 else ("and", "or")
            yield from ((word, Suggestion(word)) for word in words)


def _as_regex(value: str) -> str:
    """A dot is left as it is: it matches itself too, and names are full of them."""
    return quoted(
        "".join(f"[{sign}]" if sign in "*+?(){}|$" else "\\" + sign if sign in "[]^\\" else sign for sign in value)
    )
