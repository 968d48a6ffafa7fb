"""What could be typed at a place in a filter."""

from typing import TYPE_CHECKING, NamedTuple

from glviewer.core.filters.syntax import HAS, MAX_LENGTH, Token, field_text, quoted, tokens_of

if TYPE_CHECKING:
    from glviewer.core.filters.fields import Domain, Field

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
        if suggestion.text in ("(", ")"):
            before = before.rstrip(" ")
        elif before and before[-1] not in " (":
            before += " "
        before += {"(": "(", "in": "in ("}.get(suggestion.text, suggestion.text + " ")
        return before + after.lstrip(" "), len(before)


def complete(domain: "Domain", source: str, cursor: int) -> Completion:
    tokens = [token for token in tokens_of(source[:MAX_LENGTH]) if token.start < cursor]
    start, end, typed = cursor, cursor, ""
    if tokens and _is_being_typed(tokens[-1], cursor):
        token = tokens.pop()
        start, end = token.start, cursor if token.kind == "unclosed" else token.end
        typed = tokens_of(source[start:cursor])[0].text.lower()
    place = _Place(domain)
    for token in tokens:
        place.step_over(token)
    helps = place.candidates()
    fitting = sorted(
        (name for name in helps if typed in name.lower()), key=lambda name: not name.lower().startswith(typed)
    )
    return Completion(start, end, [Suggestion(place.spelled(name), helps[name]) for name in fitting[:_MOST]])


def _is_being_typed(token: Token, cursor: int) -> bool:
    if token.kind in ("string", "name"):
        return cursor < token.end
    return token.kind in ("word", "keyword", "unclosed") and cursor <= token.end


class _Place:
    """Follows the grammar loosely, to know what comes next and which domain it is in."""

    def __init__(self, domain: "Domain") -> None:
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

    def candidates(self) -> dict[str, str]:
        """The text that typing is matched against, and its help."""
        if self._expects == "field":
            fields = sorted(self._domain.all_fields().items(), key=lambda item: item[0] not in _FAVOURITES)
            return {name: field.help for name, field in fields} | {"not": "the opposite"}
        if self._expects == "operator" and self._field:
            return {sign: _MEANINGS.get(sign, "") for sign in self._field.operators}
        if self._expects == "value" and self._field:
            return dict.fromkeys(filter(None, self._field.examples()), "")
        words = (",", ")") if self._in_list else ("and", "or", ")") if len(self._brackets) > 1 else ("and", "or")
        return dict.fromkeys(words if self._expects == "joiner" else (), "")

    def spelled(self, candidate: str) -> str:
        if self._expects == "value":
            return _as_regex(candidate) if self._is_regex else quoted(candidate)
        return field_text(candidate) if self._expects == "field" and candidate not in (HAS, "not") else candidate


def _as_regex(value: str) -> str:
    """A dot is left as it is: it matches itself too, and names are full of them."""
    literal = {sign: f"[{sign}]" for sign in "*+?(){}|$"} | {sign: "\\" + sign for sign in "[]^\\"}
    return quoted(value.translate(str.maketrans(literal)))
