import json
from collections import Counter

import numpy as np
import pytest

from glviewer.core.analysis.options import KINDS
from glviewer.core.analysis.profiles.focus import Focus, intervals_of
from glviewer.core.analysis.profiles.stack_times import profile
from glviewer.core.base.errors import TraceError
from glviewer.core.index import intervals
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import CUT_END, Activity, Category, InstantKind, LaneKind, Role
from tests.support import ROOT, TRACES, cached_load

GO = json.loads((TRACES / "go_figures.json").read_text())
GO_ON_DEMO = GO["assets/demo.trace"]


def close_to(figures):
    # Go moves events that share a timestamp apart by a nanosecond each.
    return pytest.approx(figures, rel=1e-4, abs=2000)


def totals(trace, within=None):
    return {
        kind: profile(trace, Scope.whole(trace), kind, within).total for kind in ("net", "sync", "syscall", "sched")
    }


def random_scope(trace, seed):
    random = np.random.default_rng(seed)
    start, end = sorted(random.integers(trace.start, trace.end, 2).tolist())
    rows, spans = random.random(len(trace.rows.id)) < 0.7, random.random(len(trace.spans)) < 0.7
    return Scope(start, end, rows if seed & 1 else None, spans if seed & 2 else None)


@pytest.mark.parametrize("path", GO)
def test_totals_are_those_of_go(path):
    assert totals(cached_load(ROOT / path)) == close_to(GO[path]["profiles"])


@pytest.mark.parametrize(("by", "name"), [(by, name) for by in ("function", "region") for name in GO_ON_DEMO[by]])
def test_groups_and_regions_are_those_of_go(demo, by, name):
    assert totals(demo, intervals_of(demo, Focus(by, name))) == close_to(GO_ON_DEMO[by][name])


def test_stacks_are_those_of_go(demo):
    found, by_leaf = profile(demo, Scope.whole(demo), "sync"), Counter()
    for stack, time in zip(found.stack, found.time.tolist(), strict=True):
        by_leaf[demo.stack(stack)[0].function] += time
    assert dict(by_leaf) == close_to(GO_ON_DEMO["sync_by_leaf"])


@pytest.mark.parametrize("all_waits", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_scheduler_profile_against_a_plain_loop(demo, seed, all_waits):
    scope, times, counts = random_scope(demo, seed), Counter(), Counter()
    for row in demo.rows_of(Role.ACTOR):
        has_run = False
        for span in demo.spans_in(demo.lanes_of(row).start) if scope.rows is None or scope.rows[row] else ():
            activity, (start, end) = demo.state_of(span).activity, demo.extent_of(span)
            has_run |= activity == Activity.RUNNING
            overlap = min(end, scope.end) - max(start, scope.start)
            usual = has_run and not demo.spans.flags[span] & CUT_END
            wanted = (usual or all_waits) and (scope.spans is None or scope.spans[span])
            if activity == Activity.RUNNABLE and overlap > 0 and wanted:
                stack = demo.spans.stack[span]
                key = stack, 0 if stack else demo.rows.name[row], demo.spans.state[span]
                times[key] += overlap
                counts[key] += 1
    found = profile(demo, scope, "sched", all_waits=all_waits)
    assert times
    keys = list(zip(found.stack, found.row_name, found.state, strict=True))
    assert dict(zip(keys, found.time, strict=True)) == times
    assert dict(zip(keys, found.count, strict=True)) == counts


@pytest.mark.parametrize("seed", range(4))
def test_samples_against_a_plain_loop(demo, seed):
    scope, instants, regions = random_scope(demo, seed), demo.instants, demo.regions
    scope = Scope(demo.start, scope.end + demo.duration // 2, scope.rows, scope.spans)
    anywhere = in_regions = 0
    for sample in np.flatnonzero(instants.kind == InstantKind.SAMPLE):
        row, time = instants.row[sample], instants.time[sample]
        wanted = time <= scope.end and (scope.rows is None or scope.rows[row])
        if scope.spans is not None:
            lanes = [lane for lane in demo.lanes_of(row) if demo.lanes.kind[lane] != LaneKind.REGIONS]
            spans = [span for lane in lanes for span in demo.spans_in(lane) if scope.spans[span]]
            wanted = wanted and any(start <= time < max(end, start + 1) for start, end in map(demo.extent_of, spans))
        anywhere += bool(wanted)
        in_regions += bool(wanted) and ((regions.row == row) & (regions.start <= time) & (regions.end >= time)).any()
    assert profile(demo, scope, "cpu").count.sum() == anywhere > 0
    within = intervals.of_regions(regions, np.arange(len(regions.row)))
    assert profile(demo, scope, "cpu", within).total == in_regions * 10_000_000


def test_on_and_off_cpu_adds_up_to_each_life(demo):
    for row in demo.rows_of(Role.ACTOR)[:60]:
        found = profile(demo, Scope.whole(demo), "wall", intervals_of(demo, Focus("row", demo.row_name(row))))
        by_activity = Counter()
        for span in demo.spans_in(demo.lanes_of(row).start):
            by_activity[demo.state_of(span).activity] += np.diff(demo.extent_of(span))[0]
        assert found.total == by_activity.total() - by_activity[Activity.NONE]
        assert found.time[found.categories(demo) == Category.RUNNING].sum() == by_activity[Activity.RUNNING]


def test_off_cpu_stacks_are_never_the_wakers(demo):
    name = "main.(*shop).database"
    found = profile(demo, Scope.whole(demo), "wall", intervals_of(demo, Focus("function", name)))
    runnable = found.stack[(found.categories(demo) == Category.RUNNABLE) & (found.stack > 0)]
    assert {demo.stack(stack)[-1].function for stack in runnable} == {name}


def test_nested_regions_count_once(demo):
    outer = intervals_of(demo, Focus("region", "render"))
    inner = intervals_of(demo, Focus("region", "sign"))
    both = intervals.Intervals(*map(np.concatenate, zip(inner, outer, strict=True)))
    assert totals(demo, both) == totals(demo, outer)


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_scope_gives_an_empty_profile(demo, kind):
    assert profile(demo, Scope(demo.start, demo.end, np.zeros(len(demo.rows.id), bool)), kind).total == 0


@pytest.mark.parametrize("focus", [Focus(by, "p0") for by in ("function", "row", "region", "task")])
def test_an_unknown_focus_is_named(demo, focus):
    with pytest.raises(TraceError, match="'p0'"):
        intervals_of(demo, focus)
