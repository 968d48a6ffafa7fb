"""Filters as text: what is printed parses back, and no text gives a traceback."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from glviewer.core.base.text import printable
from glviewer.core.filters import FilterError, scope_of
from glviewer.core.filters.completion import complete
from glviewer.core.filters.language import Language
from glviewer.core.filters.syntax import KEYWORDS, Joined, Nested, Not, field_text, parse, quoted

SIGNS = "()=~<>,\"'`\\!&| "
TEXTS = st.sampled_from(KEYWORDS) | st.text(st.sampled_from(SIGNS + "nx0") | st.characters(), max_size=8)
TREES = st.recursive(
    st.tuples(TEXTS, st.sampled_from(["=", "<", "<=", ">", ">=", "~"]), TEXTS),
    lambda inner: st.one_of(
        st.tuples(st.just(Not), inner),
        st.tuples(st.just(Nested), TEXTS, inner),
        st.tuples(st.just(Joined), st.sampled_from(["and", "or"]), st.lists(inner, min_size=2, max_size=3)),
    ),
    max_leaves=6,
)
BINDING = {"or": 0, "and": 1, "not": 2}


def printed(tree, least_binding=0):
    """With brackets only where precedence needs them."""
    kind, *rest = tree
    if kind is Not:
        return "not " + printed(rest[0], BINDING["not"])
    if kind is Nested:
        return f"{field_text(rest[0])}({printed(rest[1])})"
    if kind is Joined:
        word, parts = rest
        text = f" {word} ".join(printed(part, BINDING[word] + 1) for part in parts)
        return text if BINDING[word] >= least_binding else f"({text})"
    field, operator, value = tree
    return f"{field_text(field)} {operator} {quoted(value)}"


def tree_of(node):
    match node:
        case Not(inner):
            return Not, tree_of(inner)
        case Nested(field, inner):
            return Nested, field.text, tree_of(inner)
        case Joined(word, parts):
            return Joined, word, list(map(tree_of, parts))
    return node.field.text, node.operator.text, node.value.text


@given(TREES)
@example(("back\\slash\\", "=", "\\n"))
@example(("李雷", "~", "two\nlines\x00\x85\u202e"))
def test_a_printed_filter_parses_to_the_same_tree(tree):
    assert tree_of(parse(printed(tree))) == tree


def test_any_text_is_a_filter_or_gets_a_message_that_points_into_it(demo):
    fields = Language(demo).spans()
    names = st.sampled_from([*fields.all_fields(), *KEYWORDS])
    values = st.sampled_from(["g1", "5ms", "1", "-1e99", '"a"', "²", "٤", "gc"]) | TEXTS | TEXTS.map(quoted)
    comparisons = st.tuples(names, st.sampled_from(["=", "!~", ">", "in (", "(", ""]), values).map(" ".join)
    pieces = st.lists(comparisons | names | values | st.sampled_from(SIGNS), min_size=1, max_size=5)

    @settings(max_examples=10 * settings().max_examples)
    @given(pieces, st.sampled_from(["", " ", " and "]), st.floats(0, 1))
    def check(pieces, between, cursor):
        source = between.join(pieces)
        complete(fields, source, round(cursor * len(source)))
        try:
            scope_of(demo, source)
        except FilterError as error:
            assert 0 <= error.start <= error.end <= len(source)
            assert all(line == printable(line) for line in str(error).split("\n"))

    check()
