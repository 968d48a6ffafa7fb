from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from glviewer.core.tables import sorting
from glviewer.core.tables.columns import Column, Table, Unit, listed_in_parts

cells = st.lists(st.tuples(st.integers(-3, 3) | st.integers(-(2**62), 2**62), st.booleans()), max_size=300)


def in_parts(lines, size):
    return listed_in_parts(len(lines) // size + 1, lambda part: lines[part * size :][:size], lines.dtype)


@given(cells, st.sampled_from(["number", "text", "missing", "nan"]), st.booleans(), st.none() | st.integers(0, 12))
def test_a_sort_in_parts_or_with_a_limit_equals_a_plain_stable_one(cells, kind, descending, limit):
    values, marked = np.array([each for each, _ in cells], np.int64), np.array([each for _, each in cells], bool)
    values = np.where(marked, np.nan, values) if kind == "nan" else values
    column = Column("x", Unit.COUNT, values, str if kind == "text" else None, marked if kind == "missing" else None)
    lines = np.arange(len(cells), dtype=np.int32)[::-1].copy()

    keys = [str(each) if kind == "text" else np.inf if each != each else each for each in values.tolist()]
    expected = sorted(lines.tolist(), key=keys.__getitem__, reverse=descending)
    expected.sort(key=lambda line: kind == "missing" and marked[line])
    with mock.patch.multiple(sorting, LINES_AT_ONCE=32, _SAMPLES_PER_BUCKET=4):
        found = Table((column,), in_parts(lines, 7)).sorted_by("x", descending, limit)
    assert found.lines.tolist() == expected[:limit]


def test_a_limit_sorts_only_a_few_lines():
    values = np.random.default_rng(1).integers(0, 10**9, 10**6)
    with mock.patch.object(sorting, "sorted_lines", wraps=sorting.sorted_lines) as full_sort:
        found = Table.of(Column("x", Unit.COUNT, values)).sorted_by("x", descending=True, limit=10)
    assert values[found.lines].tolist() == np.sort(values)[::-1][:10].tolist()
    assert len(full_sort.call_args.args[0]) < 100


@given(st.lists(st.lists(st.integers(0, 99), max_size=4), max_size=8), st.slices(20))
def test_lines_listed_in_parts_are_indexed_as_an_array_is(parts, where):
    lines = listed_in_parts(len(parts), lambda part: np.array(parts[part], np.int64), np.int32)
    plain = np.array([each for part in parts for each in part], np.int32)
    assert len(lines) == len(plain) and lines[where].tolist() == plain[where].tolist()
    assert [lines[at] for at in range(-len(plain), len(plain))] == 2 * plain.tolist()
    assert np.arange(100)[lines].tolist() == plain.tolist()
