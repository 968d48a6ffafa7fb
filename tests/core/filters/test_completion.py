import pytest

from glviewer.core.filters import scope_of
from glviewer.core.filters.completion import complete
from glviewer.core.filters.language import Language
from glviewer.core.tables.metadata import Mapping

MAPPINGS = [Mapping("order", "id")]


def first_completion(trace, typed):
    """`|` is the cursor."""
    source = typed.replace("|", "")
    completion = complete(Language(trace, MAPPINGS).spans(), source, typed.index("|"))
    text, cursor = completion.applied(source, completion.suggestions[0])
    return text[:cursor] + "|" + text[cursor:]


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("fun|", "function |"),
        ("ord|", "order |"),
        ("duration |", "duration > |"),
        ("during s|", "during stw |"),
        ("state = Once|", 'state = "sync.Once" |'),
        ('state="chan r|', 'state= "chan receive" |'),
        ('state = "chan r|" and id = 1', 'state = "chan receive" |and id = 1'),
        ("tag in (http, wai|", 'tag in (http, "waitgroup" |'),
        ("id = 1 o|", "id = 1 or |"),
        ("log(mes|", "log(message |"),
        ("log(category = cu|", 'log(category = "customer" |'),
        ("task(name = a) and dep|", None),
        ("region(name = a and dep|", "region(name = a and depth |"),
        ("has region = db|", 'has region = "db.query" |'),
        ("function ~ database|", 'function ~ "main.[(][*]shop[)].database" |'),
    ],
)
def test_completion(demo, typed, completed):
    if completed is None:
        assert not complete(Language(demo).spans(), typed[:-1], len(typed) - 1).suggestions
    else:
        assert first_completion(demo, typed) == completed


@pytest.mark.parametrize(
    "start", ["function = ", "function ~ ", "stack ~ ", "log(message = ", "log(message ~ ", "tag = "]
)
def test_every_suggested_value_matches_something(demo, start):
    completion = complete(Language(demo).spans(), start, len(start))
    assert completion.suggestions
    for suggestion in completion.suggestions[:12]:
        source = completion.applied(start, suggestion)[0] + ")" * start.count("(")
        assert scope_of(demo, source).rows.any(), source
