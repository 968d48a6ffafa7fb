import random
import re

import pytest

from glviewer.core.filters import patterns
from glviewer.core.filters.syntax import FilterError, Token

TEXTS = ["", "done\n", "a\nb", "école 42", "l'école", "٤٢", "a\u00a0b", "aab", "Ab_c d", "$5", "x]-", "abab"]
PIECES = [*"abé$^.", *("\\" + letter for letter in "wWdsSbZA$"), r"[\w-]", r"[^\d]", "[$]", "[]x]", "(a|b)", "(?i:A)"]
PIECES += ["(?=b)", "(?<!a)", r"(ab)\1", r"\u00e9"]


def searcher(pattern):
    return patterns.searcher(Token("word", pattern, 0, len(pattern)))


def test_a_pattern_of_pythons_matches_what_it_does_there():
    chance, tried = random.Random(1), 0
    while tried < 300:
        pieces = chance.choices(PIECES, k=chance.randint(1, 3))
        pattern = "".join(piece + chance.choice(["", "", "+", "*", "?", "{,2}", "++"]) for piece in pieces)
        try:
            expected = re.compile(pattern)
        except re.error:
            continue
        found, tried = searcher(pattern), tried + 1
        assert [text for text in TEXTS if found(text)] == [text for text in TEXTS if expected.search(text)], pattern


@pytest.mark.parametrize("pattern", [r"^\pL+ \d\d\z", r"[[:digit:]]", r"\Qe 4\E", r"(?P<n>4)(?<m>2)", r"\x{e9}cole "])
def test_gos_syntax(pattern):
    assert list(filter(searcher(pattern), TEXTS[:5])) == ["école 42"]


@pytest.mark.parametrize("pattern", [".*quick.*fox.*timeout", r"(\w+ ?)+!", "(.|.)*z"])
def test_no_pattern_of_re2s_backtracks(monkeypatch, pattern):
    monkeypatch.setattr(patterns, "_Backtracking", None)
    assert not any(map(searcher(pattern), ["the quick brown fox " * 50] * 200))


def test_one_that_must_backtrack_is_stopped(monkeypatch):
    monkeypatch.setattr(patterns, "_SPARE_SECONDS", 0.01)
    with pytest.raises(FilterError, match="takes too long"):
        searcher(r"^(a|aa)+(?=b)")("a" * 200)
