import pytest

from glviewer.core.filters import FilterError, check, scope_of
from glviewer.core.filters.language import Language


@pytest.mark.parametrize(
    ("source", "place", "problem"),
    [
        ("stat = running", "stat", "Did you mean `state`?"),
        ("zzz = 1", "zzz", "Choose from: activity, "),
        ("task(mesage = 1)", "mesage", "no field"),
        ("state = ", "", "Expected a value at the end"),
        ("activity", "activity", "Expected a comparison"),
        ("state running", "running", "Expected a comparison"),
        ("state = chan receive", "receive", "Expected `and` or `or`"),
        ('state = "chan', '"chan', "quote is never closed"),
        ("id = 1 and (id = 2", "(", "never closed"),
        ("id = 1)", ")", "closes nothing"),
        ("id = 1 && id = 2", "&&", "Write `and`"),
        ("id in 1", "1", "a list in brackets"),
        ("id = one", "one", "Expected a number"),
        ("id ~ 1", "~", "is a number"),
        ("state > a", ">", "is text"),
        ("duration > 5parsecs", "5parsecs", "is not a time"),
        ("duration(id = 1)", "duration", "not a filter in brackets"),
        ("during lunch", "lunch", "Expected `gc`"),
        ('function ~ "ab[c"', "[", "Bad regular expression"),
        ('function ~ "a{3,2}"', "{", "Bad regular expression"),
        ('__import__("os")', "__import__", "no field"),
    ],
)
def test_errors_point_at_their_place(demo, source, place, problem):
    with pytest.raises(FilterError) as raised:
        check(Language(demo), source)
    error = raised.value
    assert source[error.start : error.end] == place
    assert problem in error.problem
    assert str(error).splitlines()[1:] == [f"  {source}", "  " + " " * error.start + "^" * max(1, len(place))]


@pytest.mark.parametrize(
    "source",
    [
        "(" * 5000 + "id = 1" + ")" * 5000,
        "not " * 3000 + "id = 1",
        "wakes(" * 1000 + "id = 1" + ")" * 1000,
        'function ~ "' + "(" * 5000 + ")" * 4999 + '"',
        "id = 1 or " * 50_000,
    ],
    ids=["brackets", "not", "relations", "regex", "length"],
)
def test_huge_filters_get_a_short_message(demo, source):
    with pytest.raises(FilterError) as raised:
        scope_of(demo, source)
    assert len(str(raised.value)) < 500


def test_the_deepest_and_longest_allowed_filters_work(demo):
    assert scope_of(demo, "has " * 40 + "id = 1").rows.any()
    assert scope_of(demo, "task(row(" * 10 + "id > 0" + "))" * 10).rows.any()
    assert scope_of(demo, f"goroutine in ({', '.join(map(str, range(2000)))})").rows.any()
