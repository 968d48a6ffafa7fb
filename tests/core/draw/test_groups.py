"""Groups, their packing, their counts by state and their scatter plots, against plain references."""

from collections import Counter

import numpy as np
import pytest

from glviewer.core.base.jit import kernel
from glviewer.core.draw.category_index import CategoryIndex, build_category_index, span_in
from glviewer.core.draw.detail import BANDS, Columns
from glviewer.core.draw.groups import actor_groups, main_lanes, task_groups, timed_groups
from glviewer.core.draw.packing import Packing
from glviewer.core.draw.scatter import Scatter
from glviewer.core.draw.state_counts import _WORTH, Grid, count_states, mean_counts, stack_counts
from glviewer.core.model.vocabulary import Category, Role
from tests.support import DEMO, TRACES, cached_load


def random_group(trace, seed, count):
    random = np.random.default_rng(seed)
    start, nothing = random.integers(0, 1000, count), np.zeros(count, np.int32)
    end = start + 1 + random.geometric(0.03, count)
    return timed_groups(trace, nothing, start, end, nothing, nothing.astype(np.uint8))


def test_goroutines_are_grouped_by_function_with_the_runtime_last(demo):
    groups, actors = actor_groups(demo), demo.rows_of(Role.ACTOR)
    sizes = {groups.title(group): len(groups.members(group)) for group in range(len(groups))}
    assert sizes == Counter(demo.strings[demo.rows.name[row]] or "unnamed" for row in actors)
    busy, idle = list(sizes)[: groups.busy], list(sizes)[groups.busy :]
    assert busy[0] == "net/http.(*conn).serve" and "runtime.gcBgMarkWorker" in idle
    assert busy.index("main.main.func1") < busy.index("net/http.(*persistConn).readLoop")
    assert not [name for name in busy if name.startswith("runtime.")]


def test_numbered_threads_are_one_group():
    groups = actor_groups(cached_load(TRACES / "workers.eventlog"))
    pools = [group for group in range(len(groups)) if groups.title(group).endswith("*")]
    assert any(group < groups.busy and len(groups.members(group)) > 1 for group in pools)


def test_an_endless_task_does_not_come_first(demo):
    groups = task_groups(demo)
    assert [groups.title(group) for group in range(len(groups))] == ["checkout", "pricing", "serve"]


@pytest.mark.parametrize("count", [1, 2, 7, 64, 500])
def test_members_take_as_few_lanes_as_were_alive_at_once(demo, count):
    groups = random_group(demo, count, count)
    packing, (start, end) = Packing(groups, groups.members(0)), groups.extents(np.arange(count))
    assert len(packing) == max(((start <= time) & (time < end)).sum() for time in start)
    assert sorted(packing.members) == list(range(count))
    for lane in range(len(packing)):
        members = packing.members[packing.offsets[lane] : packing.offsets[lane + 1]]
        assert (end[members[:-1]] <= start[members[1:]]).all()
        for member in members.tolist():
            assert (packing.lane_of(member), packing.member_near(lane, start[member] + 1, 0)) == (lane, member)
        assert packing.member_near(lane, end[members[-1]] + 5, 4) is None


def test_packed_lanes_hold_every_span_once_and_in_order(demo):
    groups = actor_groups(demo)
    members = groups.members(int(np.diff(groups.offsets).argmax()))
    index, first, stop = Packing(groups, members).span_lanes(demo, build_category_index(demo))
    lanes = [[span_at(index, slot) for slot in range(*each)] for each in zip(first, stop, strict=True)]
    expected = [span for row in groups.row[members] for span in demo.spans_in(demo.lanes_of(row)[0])]
    assert sorted(span for lane in lanes for span in lane) == expected
    assert len(lanes) < len(members) and all((np.diff(demo.spans.start[lane]) >= 0).all() for lane in lanes)


def plain_counts(trace, rows, edges):
    counts = np.zeros((len(Category), len(edges) - 1))
    for row in rows:
        spans = np.array(trace.spans_in(trace.lanes_of(row)[0]), int)
        inside = np.diff(np.clip(edges, trace.spans.start[spans][:, None], trace.spans.end[spans][:, None]))
        np.add.at(counts, trace.category_of_state[trace.spans.state[spans]], inside / np.diff(edges))
    return counts


@pytest.mark.parametrize(
    ("path", "role"), [(DEMO, Role.ACTOR), (DEMO, Role.OS_THREAD), (TRACES / "swarm.trace", Role.ACTOR)]
)
@pytest.mark.parametrize("zoom", [1, 30, 10_000])
def test_counts_by_state_are_the_mean_over_each_column(path, role, zoom):
    trace, width = cached_load(path), 64
    rows, index = trace.rows_of(role), build_category_index(trace)
    lanes, step = main_lanes(trace, np.array(rows)), 1 << (trace.duration // zoom // width).bit_length() - 1
    start = (trace.duration // 3 if zoom > 1 else 0) // step * step
    whole = count_states(index, *lanes, Grid.of_whole(trace.start, trace.end))
    closer = count_states(index, *lanes, Grid.of_view(start, start + step * width, 16 * width), whole.categories)
    counts = mean_counts([whole, closer], Columns(start, 0.0, float(step), width))
    expected = plain_counts(trace, rows, start + np.arange(width + 1) * step)
    assert set(np.flatnonzero(expected[1:].any(axis=1)) + 1) <= set(whole.categories)
    # A block of the index is spread evenly, and keeps four categories.
    assert np.abs(counts - expected[whole.categories]).max() <= (0.3 if zoom < 1000 else 1e-6)


def test_a_band_keeps_running_in_sight_and_its_height_true():
    counts = np.array([[0.001, 0.0], [10, 0.0], [20, 0.0], [1, 0.0], [19, 100.0]])
    categories, texels = np.array([1, 6, 7, 8, 9], np.uint8), np.zeros((2, BANDS), np.uint32)
    stack_counts(counts, categories, 100.0, np.arange(16, dtype=np.uint32), 6.0, texels)
    assert (texels & 255).tolist() == [[1, 6, 7, 9], [9, 0, 0, 0]]
    assert (texels >> 24)[0, 1] == 6 + 26
    assert (texels >> 24)[:, 0].tolist() == [6, 255] and (texels >> 24)[0, 3] == pytest.approx(255 / 2 + 6, abs=1)


def test_a_crowded_band_keeps_the_largest_and_the_most_telling():
    random, categories = np.random.default_rng(3), np.arange(1, len(Category), dtype=np.uint8)
    counts = 10 ** random.uniform(-3, 5, (len(categories), 400)) * (random.random((len(categories), 400)) < 0.5)
    texels, ceiling = np.ones((400, BANDS), np.uint32), counts.sum(axis=0).max()
    assert stack_counts(counts, categories, ceiling, np.arange(16, dtype=np.uint32), 0.0, texels) == (0, 400)
    for column, texel in zip(counts.T, texels, strict=True):
        worth = np.where(column == column.max(), np.inf, column * _WORTH[categories])
        expected = sorted(categories[each] for each in worth.argsort()[-BANDS:] if column[each])
        assert [each for each in texel & 255 if each] == expected
        assert texel.max() >> 24 == pytest.approx(255 * column.sum() / ceiling, abs=1)


@pytest.mark.parametrize("count", [1, 50, 3001])
def test_a_scatter_plot_is_thinned_but_keeps_the_slowest(demo, count):
    groups = random_group(demo, count, count)
    scatter = Scatter(groups, groups.members(0))
    for start, end in ((0, 1000), (300, 420), (2000, 3000)):
        points, inside = scatter.points(start, end, 100), (scatter.start >= start) & (scatter.start <= end)
        assert len(points) <= 204 and (inside.sum() >= 100 or list(points) == list(np.flatnonzero(inside)))
        assert scatter.duration[points].max(initial=0) >= scatter.duration[inside].max(initial=0)
    assert scatter.height.min() >= 0 and scatter.height.max() == pytest.approx(1, abs=0.01)


def test_of_many_names_three_frequent_ones_lead(demo):
    name = np.repeat(np.arange(1, 7, dtype=np.int32), [1, 20, 2, 30, 10, 11])
    start, end = np.zeros(len(name), np.int64), np.where(name == 1, 10**9, 100)
    groups = timed_groups(demo, name * 0, start, end, name, np.zeros(len(name), np.uint8))
    assert (groups.name.tolist(), groups.busy) == ([4, 2, 6, 5, 1, 3], 3)


@kernel
def span_at(index: CategoryIndex, slot: int) -> int:
    return span_in(index, slot)
