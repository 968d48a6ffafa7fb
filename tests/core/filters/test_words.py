"""What a word on its own finds."""

import numpy as np
import pytest

from glviewer.core.filters import FilterError, language_of, scope_of, understood
from glviewer.core.filters.words import WordSearch, nearest_names
from tests.support import TRACES, cached_load


@pytest.mark.parametrize(
    ("word", "counts"),
    [
        ("reserve", {"In stacks": 40, "Regions": 300}),
        ("MUTEX", {"In stacks": 51, "States": 44}),
        ("main.sign", {"In stacks": 2, "CPU samples": 3}),
        ("checkout", {"Tasks": 300}),
        ("order", {"Logs": 300}),
        ("running", {"States": 6461}),
    ],
)
def test_a_word_is_all_of_its_kinds(demo, word, counts):
    found = WordSearch(demo, word).found
    assert {each.title: each.number for each in found} == counts
    expected, scope = scope_of(demo, " or ".join(each.filter for each in found)), scope_of(demo, word)
    assert np.array_equal(scope.spans, expected.spans)
    assert np.array_equal(scope.spans, scope_of(demo, f"{word} and duration >= 0").spans)


@pytest.mark.parametrize("name", ["demo", "workers.eventlog"])
def test_every_drawn_name_is_found_as_it_is_written(demo, name):
    trace = demo if name == "demo" else cached_load(TRACES / name)
    stacks = np.unique(np.append(trace.spans.stack[:], trace.instants.stack))
    names = {frame.function for stack in stacks[:: max(len(stacks) // 15, 1)] for frame in trace.stack(stack)}
    names |= {trace.states[state].name for state in np.unique(trace.spans.state[:])} - {"region", "task"}
    names |= {trace.strings[each] for each in np.unique(np.append(trace.regions.name, trace.rows.name))}
    for each in filter(None, names):
        assert scope_of(trace, understood(language_of(trace), each)).rows.any(), each


def test_requests_are_found_by_name(demo):
    assert {each.title: each.number for each in WordSearch(demo, "shop).ServeHTTP").found}["Requests"] == 300


def test_a_rows_name_still_means_the_row(demo):
    scope = scope_of(demo, "g42")
    assert scope.spans is None
    assert list(map(demo.row_name, np.flatnonzero(scope.rows))) == ["g42"]


@pytest.mark.parametrize("source", ["duration >", "stat = 5", "reserve and", "(reserve", "duration 5 5"])
def test_a_broken_filter_is_not_taken_for_a_name(demo, source):
    with pytest.raises(FilterError):
        understood(language_of(demo), source)


def test_the_nearest_names_find_something(demo):
    nearest = nearest_names(demo, "resreve")
    assert nearest[0] == "reserve"
    assert all(WordSearch(demo, name).found for name in nearest)
