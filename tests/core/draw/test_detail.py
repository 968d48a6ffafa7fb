"""Level of detail and picking, against brute force over every span."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from glviewer.core.draw.category_index import build_category_index
from glviewer.core.draw.counters import CounterIndex
from glviewer.core.draw.detail import RESOLVED, STRIP, WIDE, Columns, detail
from glviewer.core.draw.marks import visible_marks
from glviewer.core.draw.mixes import CATEGORIES
from glviewer.core.draw.overview import processor_load
from glviewer.core.draw.picking import REACH, pick
from glviewer.core.model.vocabulary import Category, InstantKind, Role
from tests.support import DEMO, TRACES, cached_load

NAMES = np.arange(CATEGORIES, dtype=np.uint32) << 2  # A palette that survives the darkening of a span's first column.
WIDTH = 400


def cases(count):
    """A trace, one of its fuller lanes, and a view of it between the whole and a few nanoseconds."""
    random = np.random.default_rng(7)
    for case in range(count):
        trace = cached_load((DEMO, TRACES / "swarm.trace")[case % 2])
        lane = int(random.choice(np.argsort(trace.lanes.first - trace.lanes.stop)[:25]))
        spans = np.array(trace.spans_in(lane), np.int64)
        span = trace.duration * 10 ** -(random.uniform(0, 2.5) ** 2)
        middle = int(trace.spans.start[random.choice(spans)]) if len(spans) else 0
        yield trace, lane, spans, Columns(int(middle - span / 2), random.random(), span / WIDTH, WIDTH)


def draw(trace, lane, columns, index=None, exact=False):
    lanes = slice(lane, lane + 1)
    index = index or trace.derived(build_category_index)
    pieces, strips = detail(index, trace.lanes.first[lanes], trace.lanes.stop[lanes], columns, NAMES, exact)
    return pieces, strips[0]


def in_pixels(trace, spans, columns):
    spans = spans[(trace.spans.state[spans] != 0) & (trace.spans.start[spans + 1] > trace.spans.start[spans])]
    left, right = (
        (trace.spans.start[each] - columns.origin - columns.offset) / columns.step for each in (spans, spans + 1)
    )
    return spans, left, right


def test_wide_spans_are_pieces_and_no_other_span_is_lost():
    for trace, lane, spans, columns in cases(120):
        pieces, strip = draw(trace, lane, columns)
        spans, left, right = in_pixels(trace, spans, columns)
        in_view, wide = (right > 0) & (left < WIDTH), right - left >= WIDE
        drawn = pieces[(pieces["span"] != STRIP) & (pieces["right"] > 0)]
        assert drawn["span"].tolist() == spans[in_view & wide].tolist()
        assert np.allclose(drawn["left"], left[in_view & wide].clip(-WIDE), atol=0.01)

        covered = np.zeros(WIDTH, bool)
        for run in pieces[pieces["span"] == STRIP]:
            covered[int(run["left"]) : int(run["right"])] = True
        painted = strip[:, 0] != 0
        assert covered[painted].all()
        for x in left[(left > 0) & (left < WIDTH - 1) & ~wide].astype(int):
            assert painted[max(x - 1, 0) : x + 2].any()


def test_merged_columns_hold_the_true_mix():
    checked = 0
    for trace, lane, spans, columns in cases(200):
        strip = draw(trace, lane, columns, exact=True)[1]
        spans, left, right = in_pixels(trace, spans, columns)
        category = trace.category_of_state[trace.spans.state[spans]]
        shares = np.diff((strip >> 24).astype(int), prepend=0).clip(0) / 255
        for x in range(0, WIDTH - 10, 10):
            near = (right > x - 1) & (left < x + 11)
            if near.sum() < 10 or (right - left)[near].max() >= RESOLVED:
                continue
            overlap = (right.clip(x, x + 10) - left.clip(x, x + 10))[near]
            true = np.bincount(category[near], overlap, CATEGORIES)
            drawn = np.bincount((strip[x : x + 10] & 0xFF).ravel() >> 2, shares[x : x + 10].ravel(), CATEGORIES)
            # A block of spans is spread evenly over up to three columns, which may straddle the ten.
            assert abs(drawn - true)[1:].max() <= 1.1
            checked += 1
    assert checked > 300


def test_threads_that_share_the_lanes_draw_what_one_does(monkeypatch):
    with ThreadPoolExecutor(3) as helpers:
        monkeypatch.setattr("glviewer.core.draw.detail._helpers", helpers)
        monkeypatch.setattr("glviewer.core.draw.detail._SPANS_FOR_A_HELPER", 1e-9)
        for trace, _, _, columns in cases(30):
            lanes, drawn = (trace.lanes.first[:300], trace.lanes.stop[:300]), []
            for count in (0, 3):
                monkeypatch.setattr("glviewer.core.draw.detail._MOST_HELPERS", count)
                drawn.append(detail(trace.derived(build_category_index), *lanes, columns, NAMES))
            assert len(drawn[0][0]) and all(map(np.array_equal, *drawn))


def test_work_is_bounded_by_pixels():
    for trace, lane, _, columns in cases(60):
        assert len(draw(trace, lane, columns)[0]) <= WIDTH // WIDE + 10


def test_a_short_span_in_a_long_wait_fills_its_column(demo):
    row = next(row for row in demo.rows_of(Role.ACTOR) if demo.row_title(row).endswith("bgscavenge"))
    lane = demo.lanes_of(row)[0]
    _, strip = draw(demo, lane, Columns(0, 0.0, demo.duration / WIDTH, WIDTH))
    assert (strip >> 24).max() == 255
    assert Category.RUNNING in (strip & 0xFF) >> 2


@pytest.mark.parametrize("hide", [False, True])
def test_a_filter_dims_or_hides(hide):
    trace = cached_load(TRACES / "swarm.trace")
    lane = int(np.argmax((trace.lanes.stop - trace.lanes.first) * (trace.lanes.first < len(trace.spans))))
    index = build_category_index(trace, trace.category_of_state[trace.spans.state[:]] == Category.RUNNING, hide)
    pieces, strip = draw(trace, lane, Columns(0, 0.0, trace.duration / WIDTH, WIDTH), index)
    solid = strip >> 24 == 255
    seen = {*((strip[(strip > 0) & ~solid] & 0xFF) >> 2).tolist(), *pieces["category"].tolist()} - {0}
    assert seen == ({Category.RUNNING} if hide else {Category.RUNNING, Category.DIMMED})


def test_picking():
    random, merged, single = np.random.default_rng(3), 0, 0
    for trace, lane, spans, columns in cases(300):
        spans = in_pixels(trace, spans, columns)[0]
        start, end = trace.spans.start[spans], trace.spans.start[spans + 1]
        time, reach = columns.origin + int(random.uniform(0, WIDTH) * columns.step), int(REACH * columns.step)
        small = spans[(end - start < RESOLVED * columns.step) & (end > time - reach) & (start <= time + reach)]
        expected = small if len(small) else spans[(start <= time) & (time < end)]
        assert pick(trace, lane, time, columns.step).tolist() == expected.tolist()
        merged, single = merged + (len(expected) > 1), single + (len(expected) == 1)
    assert min(merged, single) > 20


def test_counter_extremes(demo):
    for counter in demo.counters:
        for step in (demo.duration // 20, demo.duration // 3000):
            found = CounterIndex(counter).extremes(Columns(demo.duration // 4, 0.0, float(step), 12), demo.end)
            for x in range(12):
                first, stop = np.searchsorted(counter.time, demo.duration // 4 + np.array([x, x + 1]) * step, "right")
                values = counter.value[max(first - 1, 0) : stop]
                assert found[:, x].tolist() == [values.min(), values.max()]


def test_every_instant_is_a_mark_or_just_after_one(demo):
    rows, columns = np.unique(demo.instants.row), Columns(0, 0.0, demo.duration / WIDTH, WIDTH)
    marks = visible_marks(demo, rows, columns, 10)
    for instant in np.flatnonzero(demo.instants.kind != InstantKind.DETAIL):
        on_row = marks["x"][rows[marks["row"]] == demo.instants.row[instant]]
        assert (abs(demo.instants.time[instant] / columns.step - on_row - 5) <= 5.01).any()


def test_the_overview_adds_up_to_the_processors_time(demo):
    columns = Columns(0, 0.0, demo.duration / 1000, 1000)
    load = (processor_load(demo, demo.derived(build_category_index), columns, NAMES) >> 24).max(axis=1).mean() / 255
    hosted = [demo.spans_in(demo.lanes_of(row)[0]) for row in demo.rows_of(Role.PROCESSOR)]
    busy = np.mean([(demo.spans.start[spans + 1] - demo.spans.start[spans]).sum() for spans in hosted])
    assert load == pytest.approx(busy / demo.duration, abs=0.03)
