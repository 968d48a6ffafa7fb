import math
from collections import Counter

import numpy as np
import pytest

from glviewer.core.analysis.latency import groups
from glviewer.core.analysis.summary import summary
from glviewer.core.index import intervals
from glviewer.core.index.breakdown import breakdown, time_by_state
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import CUT_START, Activity, Role
from tests.support import TRACES, cached_load


def plain_time(trace, row, start, end, wanted=None):
    times = Counter()
    for span in trace.spans_in(trace.lanes_of(row).start):
        first, last = trace.extent_of(span)
        if trace.state_of(span).activity != Activity.NONE and (wanted is None or wanted[span]):
            times[trace.state_of(span).category] += max(0, min(last, end) - max(first, start))
    return +times


def test_functions_against_a_plain_loop(demo):
    scope = Scope(demo.end // 4, demo.end // 2, np.random.default_rng(1).random(len(demo.rows.id)) < 0.8)
    found, expected = groups.by_function(demo, scope), {}
    for row in filter(scope.rows.__getitem__, demo.rows_of(Role.ACTOR)):
        if time := plain_time(demo, row, scope.start, scope.end):
            expected.setdefault(demo.rows.name[row], []).append(time)
    assert len(expected) > 5
    for group, name in enumerate(found.name):
        assert found.count[group] == len(found.members(group)) == len(expected[name])
        assert found.time.by_category(group) == sum(expected.pop(name), Counter())
        states = time_by_state(demo, scope, intervals.of_rows(demo, found.members(group)))
        assert states.sum() == found.time.total()[group]
    assert not expected


@pytest.mark.parametrize("masked", [False, True])
def test_long_overlapping_intervals_against_a_plain_loop(masked):
    trace, random = cached_load(TRACES / "swarm.trace"), np.random.default_rng(2)
    longest = max(trace.rows_of(Role.ACTOR), key=lambda row: len(trace.spans_in(trace.lanes_of(row).start)))
    times = trace.spans.start[trace.spans_in(trace.lanes_of(longest).start)]
    start, end = np.sort(random.integers(times[0] - 1000, times[-1] + 1000, (2, 12)), axis=0)
    wanted = random.random(len(trace.spans)) < 0.5 if masked else None
    covered = intervals.Intervals(np.full(12, longest, np.int32), start, end, np.arange(12, dtype=np.int32))
    found = breakdown(trace, Scope(trace.start, trace.end, spans=wanted), covered, np.arange(12), 12)
    for each in range(12):
        assert found.by_category(each) == plain_time(trace, longest, start[each], end[each], wanted)


@pytest.mark.parametrize("annotation", ["task", "region"])
def test_names_against_the_summary_and_sorting(demo, annotation):
    found, table = groups.by_name(demo, Scope.whole(demo), annotation), groups.annotations(demo, annotation)
    listed = summary(demo)[f"{annotation}s"]
    for group, name in enumerate(found.name):
        own = table.name == name
        durations = sorted((table.end - table.start)[own & (table.flags & CUT_START == 0)].tolist())
        assert found.count[group] == own.sum()
        assert found.durations_of(group).tolist() == durations
        assert not found.finished[group] or found.total[group] == listed[demo.strings[name]]["total_ns"]
        for percent in (0, 50, 99, 100):
            expected = durations[max(math.ceil(len(durations) * percent / 100), 1) - 1] if durations else 0
            assert found.percentile(percent)[group] == expected
    assert (found.finished == 0).sum() == 1


def test_a_regions_states_add_up_to_its_duration(demo):
    found = groups.by_name(demo, Scope(demo.end // 3, demo.end // 2), "region")
    assert 0 < found.count.sum() < len(demo.regions.row)
    assert found.time.total().tolist() == found.total.tolist()


def test_a_task_has_its_own_goroutine_and_its_regions_elsewhere(demo):
    found, tasks, regions = groups.by_name(demo, Scope.whole(demo), "task"), demo.tasks, demo.regions
    names = [demo.strings[name] for name in found.name]
    checkout, pricing = names.index("checkout"), names.index("pricing")
    assert found.time.total()[checkout] == found.total[checkout]  # Its regions are all on its own goroutine.
    queries = np.flatnonzero(np.isin(regions.task, found.members(pricing)))
    elsewhere = np.minimum(regions.end[queries], tasks.end[regions.task[queries]]) - regions.start[queries]
    assert found.time.total()[pricing] == found.total[pricing] + elsewhere.sum()


@pytest.mark.parametrize("seed", range(30))
def test_a_histogram_holds_every_duration(seed):
    random = np.random.default_rng(seed)
    durations = np.sort((10 ** random.uniform(*np.sort(random.uniform(-1, 15, 2)), 1 + seed * 7)).astype(np.int64))
    found = groups.histogram(durations)
    assert 0 < len(found.counts) <= 70 and found.counts[0] and found.counts[-1]
    assert found.counts.sum() == len(durations)
    for low, high, count in zip(found.edges, found.edges[1:], found.counts, strict=False):
        assert count == ((durations >= low) & (durations < high)).sum()


def test_a_stray_zero_does_not_coarsen_the_bins():
    durations = np.append(0, np.arange(50_000, 55_000))
    found = groups.histogram(durations)
    assert (found.edges[0], found.counts[0], found.counts.sum()) == (0, 1, len(durations))
    assert found.edges[1] > 20_000 and found.counts.max() < 3000
