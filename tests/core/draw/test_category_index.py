"""The levels of the drawing index, against brute force."""

from dataclasses import replace

import numpy as np
import pytest

from glviewer.core.base.jit import kernel
from glviewer.core.draw.category_index import CategoryIndex, build_category_index, first_ending_after
from glviewer.core.draw.detail import Columns, detail
from glviewer.core.draw.mixes import BANDS, CATEGORIES
from glviewer.core.model.repacking import PlainSpans, repacked
from glviewer.core.model.vocabulary import Category

NAMES = np.arange(CATEGORIES, dtype=np.uint32)
SPANS, FIRST, WIDTH = 300_000, 77, 100


@kernel
def search(index: CategoryIndex, first: int, stop: int, time: int, pixel: float) -> int:
    return first_ending_after(index, first, stop, time, pixel)


def one_lane(trace, categories, lengths):
    """`trace` with a lane of these spans in place of its own, from slot FIRST."""
    state_of = {category: state for state, category in enumerate(trace.category_of_state.tolist())}
    states = np.array([state_of.get(category, 0) for category in range(CATEGORIES)], np.uint8)[categories]
    start, state = np.cumsum(np.r_[[0] * (FIRST + 1), lengths]), np.pad(states, (FIRST, 1))
    none = np.zeros(len(start), np.int32)
    spans = repacked(PlainSpans(start, state, none.astype(np.uint8), none, none, none[:0]))
    lanes = replace(trace.lanes, first=np.int64([FIRST]), stop=np.int64([FIRST + len(states)]))
    return replace(trace, spans=spans, lanes=lanes, start=0, end=int(spans.start[-1]))


def whole_view(trace, index, exact=True):
    """[column, category]: the share drawn."""
    columns = Columns(0, 0.0, trace.end / WIDTH, WIDTH)
    (strip,) = detail(index, trace.lanes.first, trace.lanes.stop, columns, NAMES, exact)[1]
    heights = np.diff((strip >> 24).astype(int), prepend=0).clip(0) / 255
    return np.stack([(heights * (strip & 0xFF == category)).sum(axis=1) for category in NAMES], axis=1)


@pytest.mark.parametrize("longest", [3, 1000, 10**9])
def test_coarse_levels_draw_the_true_shares(demo, longest):
    random, kinds = np.random.default_rng(longest), [Category.NONE, Category.RUNNING, Category.RUNNABLE, Category.GC]
    categories = np.array(kinds)[(random.random(SPANS) * np.linspace(1, 4, SPANS)).astype(int).clip(0, 3)]
    trace = one_lane(demo, categories, lengths := random.integers(0, longest, SPANS))
    drawn, column = whole_view(trace, build_category_index(trace)), trace.spans.start[FIRST:-1] / trace.end * WIDTH
    for category in kinds[1:]:
        true = np.bincount(column.astype(int), lengths * (categories == category))[:WIDTH] * WIDTH / trace.end
        assert abs(drawn[:, category] - true).max() < 0.06
        assert drawn[:, category].mean() == pytest.approx(true.mean(), abs=0.01)


def test_a_whole_view_reads_neither_the_spans_nor_the_fine_levels(demo):
    trace = one_lane(demo, np.resize([Category.RUNNING, Category.CHANNEL], SPANS), np.resize([10, 30], SPANS))
    index = build_category_index(trace)
    before = whole_view(trace, index)
    for data in (*trace.spans.data[1:-1], trace.spans.data[0][1000:], trace.spans.data[-1][:-1000]):
        data[:] = 0
    for level in range(2):
        index.blocks[index.levels[level] + 20 : index.levels[level + 1] - 20, 1] = 0
    assert np.array_equal(whole_view(trace, index), before)
    assert before[:, Category.CHANNEL] == pytest.approx(0.75, abs=0.01)


def test_a_view_that_begins_in_mid_lane_reads_no_span_either(demo):
    trace = one_lane(demo, np.resize([Category.RUNNING, Category.CHANNEL], SPANS), np.resize([10, 30], SPANS))
    index, lanes = build_category_index(trace), (trace.lanes.first, trace.lanes.stop)
    views = [Columns(trace.end * part // 23, 0.0, trace.end / WIDTH / 2, WIDTH) for part in range(1, 11)]
    before = [detail(index, *lanes, each, NAMES)[1] for each in views]
    for data in trace.spans.data:
        data[:] = 0
    for columns, strips in zip(views, before, strict=True):
        assert strips[0, :, 0].all() and np.array_equal(detail(index, *lanes, columns, NAMES)[1], strips)


@pytest.mark.parametrize("count", [1, 32, 33, 128, 5000])
def test_the_search_down_the_levels_finds_what_a_plain_one_does(demo, count):
    random = np.random.default_rng(count)
    trace = one_lane(demo, np.full(count, Category.RUNNING), random.integers(0, 3, count) ** 5)
    index, ends = build_category_index(trace), trace.spans.start[FIRST + 1 :]
    for time in random.integers(-2, trace.end + 3, 300).tolist():
        exact = FIRST + ends.searchsorted(time, "right")
        assert search(index, FIRST, FIRST + count, time, 0.0) == exact
        coarse = search(index, FIRST, FIRST + count, time, 200.0)
        assert coarse == exact or (coarse < exact and time - trace.spans.start[coarse] <= 3 * 200)


def test_one_short_span_among_many_shows_at_every_level(demo):
    categories = np.full(SPANS, Category.RUNNING)
    categories[SPANS * 555 // 1000] = Category.GC
    trace = one_lane(demo, categories, np.where(categories == Category.GC, 1, 10**6))
    (columns,) = whole_view(trace, build_category_index(trace), exact=False)[:, Category.GC].nonzero()
    assert 1 <= len(columns) <= 2 and abs(columns - 55).max() <= 1


def test_beyond_four_categories_the_largest_fill_the_column(demo):
    kinds = [each for each in np.unique(demo.category_of_state).tolist() if each][:6]
    trace = one_lane(demo, np.resize(kinds, SPANS), np.resize([50, 1, 40, 30, 2, 80], SPANS))
    drawn = whole_view(trace, build_category_index(trace))[2:-2]
    assert (np.count_nonzero(drawn, axis=1) == BANDS).all()
    assert drawn[:, kinds].mean(axis=0) == pytest.approx([0.25, 0, 0.2, 0.15, 0, 0.4], abs=0.01)
