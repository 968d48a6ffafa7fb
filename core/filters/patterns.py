"""Regular expressions. RE2 runs them, in linear time.

Python's syntax is accepted too. What only a backtracking engine can do, such as looking ahead, gets a time limit.
"""

import contextlib
import re
import time
import warnings
from collections.abc import Callable
from typing import Any

from glviewer.core.filters.syntax import FilterError, Token

_PIECE = re.compile(r"\\Q.*?(?:\\E|\Z)|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^]\\])*+\]|\\.|\{,\d*\}|.", re.DOTALL)
_CHOICE = re.compile(r"[*+{|]|(?<!\()\?|\\\(\?|\[:")
# As in Python, these classes cover Unicode, and `$` also matches before a last newline.
_MEMBERS = {r"\w": r"\pL\pN_", r"\d": r"\p{Nd}", r"\s": r"\s\v\x1c-\x1f\x85\pZ"}
_IN_RE2 = {"$": r"(?:\n?$)", r"\Z": r"\z"}
_IN_RE2 |= {name: f"[{members}]" for name, members in _MEMBERS.items()}
_IN_RE2 |= {name.upper(): f"[^{members}]" for name, members in _MEMBERS.items()}
_SPARE_SECONDS, _SECONDS_PER_TEXT, _SECONDS_PER_CHARACTER = 1.0, 20e-6, 1e-6


def searcher(value: Token) -> Callable[[str], object]:
    """A test of whether the pattern occurs in a text."""
    pieces, pythons = _PIECE.findall(value.text), _as_pythons(value.text)
    if pythons and not _CHOICE.search(value.text):  # It is quicker, and has nothing to backtrack over.
        return pythons.search
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 32 << 20
    try:
        linear = re2.compile("".join(map(_in_re2, pieces)).encode(errors="replace"), options).search
    except re2.error as error:
        if pythons:
            return _Backtracking(value)
        raise _bad(value, error.args[0].decode(errors="replace")) from None
    # To RE2, only ASCII letters make a word.
    for_words = _Backtracking(value) if pythons and {r"\b", r"\B"} & set(pieces) else None

    def search(text: str) -> object:
        if for_words and not text.isascii():
            with contextlib.suppress(FilterError):
                return for_words(text)
        return linear(text.encode(errors="replace"))

    return search


def _in_re2(piece: str) -> str:
    if piece.startswith("["):
        return re.sub(r"\\.", lambda escape: _MEMBERS.get(escape[0], escape[0]), piece)
    return "{0" + piece[1:] if piece.startswith("{,") else _IN_RE2.get(piece, piece)


def _as_pythons(pattern: str) -> re.Pattern[str] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(pattern)
    except (re.error, OverflowError, ValueError, RecursionError):
        return None


def _bad(value: Token, message: str) -> FilterError:
    cause, _, place = message.partition(": ")
    at = value.text.find(place) if place else -1
    if at >= 0 and value.kind == "string" and value.end - value.start == len(value.text) + 2:
        value = value._replace(start=value.start + 1 + at, end=value.start + 2 + at)
    return FilterError(f"Bad regular expression: {cause}.", value)


class _Backtracking:
    """Its time limit grows with the text that it has searched."""

    def __init__(self, value: Token) -> None:
        self._value, self._seconds_left = value, _SPARE_SECONDS
        self._pattern: Any = None

    def __call__(self, text: str) -> object:
        import regex

        self._seconds_left += _SECONDS_PER_TEXT + _SECONDS_PER_CHARACTER * len(text)
        try:
            self._pattern = self._pattern or regex.compile(self._value.text)
            began = time.thread_time()
            found = self._pattern.search(text, timeout=max(self._seconds_left, 0), concurrent=True)
        except (regex.error, RecursionError) as error:
            raise _bad(self._value, getattr(error, "msg", "it is nested too deeply")) from None
        except TimeoutError:
            problem = "This regular expression takes too long. One in RE2's syntax, as for Go, never does."
            raise FilterError(problem, self._value) from None
        self._seconds_left -= time.thread_time() - began
        return found
