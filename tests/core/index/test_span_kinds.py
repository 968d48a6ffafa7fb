"""The kernels over kinds of span, against plain loops."""

from collections import Counter

import numpy as np
import pytest

from glviewer.core.filters.areas import within_area
from glviewer.core.index import span_kinds
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import WOKEN, Category, Role
from tests.support import DEMO, TRACES, cached_load

NO_REQUESTS = np.zeros(0, np.int64)


@pytest.fixture(params=[DEMO, TRACES / "workers.eventlog"], ids=["go", "ghc"])
def trace(request, monkeypatch):
    monkeypatch.setattr(span_kinds, "_LEAST_FOR_A_CORE", 1000)
    monkeypatch.setattr(span_kinds, "cores", lambda: 3)
    return cached_load(request.param)


def test_the_census_and_marks(trace):
    spans, random = trace.spans, np.random.default_rng(1)
    is_woken, exists = spans.flags[:] & WOKEN != 0, spans.state[:] != 0
    census = span_kinds.census(trace)
    assert np.array_equal(census.by_state, np.bincount(spans.state[:], minlength=256))
    for counts, which in ((census.by_stack, ~is_woken), (census.by_waker_stack, is_woken)):
        assert np.array_equal(counts[1:], np.bincount(spans.stack[which & exists], minlength=len(counts))[1:])
    rows, states, stacks = (random.random(size) < 0.2 for size in (len(trace.rows.id), 256, len(trace.stacks)))
    mask, of_rows = np.zeros(len(exists), bool), np.repeat(rows, np.diff(trace.rows.first_span))
    others = span_kinds.mark_spans(trace, mask, rows, states, stacks)
    assert np.array_equal(mask, exists & (of_rows | states[spans.state[:]] | stacks[spans.stack[:]] & ~is_woken))
    assert others == (mask & ~of_rows).sum()


def test_similar_spans(trace):
    def kind(span):
        region, owner = trace.region_of(span), trace.owner_of(span)
        if trace.state_of(span).category != Category.REGION:
            return trace.spans.state[span], trace.spans.stack[span]
        return ("task", trace.rows.name[owner]) if region is None else ("region", trace.regions.name[region])

    kinds = {span: kind(span) for span in np.flatnonzero(trace.spans.state[:]).tolist()}
    for wanted, example in {each: span for span, each in kinds.items()}.items():
        assert span_kinds.similar_spans(trace, example).tolist() == [span for span in kinds if kinds[span] == wanted]


@pytest.mark.parametrize("role", [Role.ACTOR, Role.PROCESSOR])
def test_an_area_sums_what_its_rows_draw(trace, role):
    random = np.random.default_rng(2)
    for _ in range(4):
        start, end = sorted(random.integers(trace.start, trace.end, 2).tolist())
        rows, expected = np.zeros(len(trace.rows.id), bool), Counter()
        rows[random.choice(trace.rows_of(role), len(trace.rows_of(role)) // 2, replace=False)] = True
        for row in np.flatnonzero(rows):
            for span in trace.spans_in(trace.lanes_of(row)[0]):
                first, last = trace.extent_of(span)
                expected[trace.state_of(span).name] += max(min(last, end) - max(first, start), 0)
        sums = span_kinds.sum_by_kind(trace, within_area(trace, Scope(start, end), rows, NO_REQUESTS))
        found = Counter()
        for kind in sums.kinds:
            found[trace.states[kind["state"]].name] += kind["total"]
            assert trace.spans.state[kind["longest"]] == kind["state"]
        del expected[""]
        assert found == +expected
        assert sums.by_row.sum() == found.total()
