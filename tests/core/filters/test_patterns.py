import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glviewer.core.filters import patterns
from glviewer.core.filters.syntax import FilterError, Token

TEXTS = ["", "done\n", "a\nb", "école 42", "l'école", "٤٢", "a{,2}"]


def searcher(pattern):
    return patterns.searcher(Token("string", pattern, 0, len(pattern) + 2))


@pytest.mark.parametrize(
    ("pattern", "matched"),
    [
        *((each, ["école 42"]) for each in (r"^\pL+ \d\d\z", r"\Qe 4\E", r"(?P<n>4)(?<m>2)", r"(?i)\x{c9}cole ")),
        (r"^\d+$", []),
        (r"^\p{Nd}+$", ["٤٢"]),
        (r"^\w+ ", []),
        ("done$", []),
        (r"done\n?$", ["done\n"]),
        *((each, ["a{,2}"]) for each in (r"a\{,2}", r"\Qa{,2}\E", "a[{,2}]")),
    ],
)
def test_patterns_mean_what_they_do_in_go(pattern, matched):
    assert list(filter(searcher(pattern), TEXTS)) == matched


@pytest.mark.parametrize(
    ("pattern", "place", "advice"),
    [
        ("a(?=b)", 1, "two tests"),
        ("(?<=a)b", 0, "two tests"),
        ("a(?!b)", 1, "!~"),
        ("(?<!a)b", 0, "!~"),
        (r"(a|b)\1", 5, "List the cases"),
        ("(?P<a>x)(?P=a)", 8, "List the cases"),
        ("(a)?(?(1)b)", 4, "List the cases"),
        ("ab++", 2, "Drop the last"),
        ("a{2}+", 1, "Drop the last"),
        ("(?>a)", 0, "(?:"),
        ("a(?#note)", 1, "Remove"),
        ("(?ix)a b", 0, "flags"),
        (r"a\Z", 1, "`$`"),
        (r"\U0001F600", 0, r"\x{"),
        ("a{,3}", 1, "{0,3}"),
        ("a{2,5000}", 1, "1,000"),
    ],
)
def test_what_re2_lacks_is_refused_with_a_way_to_write_it(pattern, place, advice):
    with pytest.raises(FilterError, match=re.escape(advice)) as raised:
        searcher(pattern)
    assert raised.value.start == place + 1


@pytest.mark.parametrize("pattern", [".*quick.*fox.*timeout", r"(\w+ ?)+!", "(.|.)*z"])
def test_no_pattern_backtracks(pattern):
    assert not any(map(searcher(pattern), ["the quick brown fox " * 50] * 200))


@given(st.text(st.sampled_from(r"ab\()[]{},2?*+<=!P^$|") | st.characters()), st.text(st.characters()))
def test_any_pattern_is_refused_or_searches_any_text(pattern, text):
    with contextlib.suppress(FilterError):
        search = searcher(pattern)
        assert not search(text) or searcher(f"zz|{pattern}")(text)
