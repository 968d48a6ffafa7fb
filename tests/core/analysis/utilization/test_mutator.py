import json
from itertools import combinations

import numpy as np
import pytest

from glviewer.core.analysis.options import Options
from glviewer.core.analysis.utilization import mutator
from glviewer.core.analysis.utilization.windows import steps_of
from glviewer.core.model.scope import Scope
from glviewer.core.model.vocabulary import Role
from tests.core.formats.ghc.logs import loaded
from tests.hog import hog_log
from tests.support import ROOT, TRACES, cached_load

GO = json.loads((TRACES / "go_figures.json").read_text())


@pytest.mark.parametrize(("path", "flags"), [(path, flags) for path in GO for flags in GO[path]["mmu"]])
def test_the_curve_is_that_of_go(path, flags):
    trace, expected, chosen = cached_load(ROOT / path), GO[path]["mmu"][flags], set(flags.split("|"))
    options = Options(frozenset(chosen - {"perProc"}), "perProc" in chosen, like_go="background" in chosen)
    found = mutator.curve(mutator.utilization(trace, Scope.whole(trace), options), np.array(list(map(int, expected))))
    assert found.minimum.tolist() == pytest.approx(list(expected.values()), abs=0.001)


def test_background_workers_cost_only_the_time_that_they_run(demo):
    (steps,) = mutator.utilization(demo, Scope.whole(demo), Options(frozenset(["background"])))
    working = sum(
        np.diff(demo.extent_of(span))[0]
        for row in demo.rows_of(Role.ACTOR)
        for span in demo.spans_in(demo.lanes_of(row).start)
        if demo.state_of(span).name in ("GC (dedicated)", "GC (fractional)")
    )
    assert steps.duration - steps.area[-1] == pytest.approx(working / 4) != 0


def random_series(seed):
    random = np.random.default_rng(seed)
    time = np.cumsum(random.integers(1, 400, 300))
    level = np.where(random.random(300) < 0.7, 1, random.integers(0, 4, 300) / 4)
    area = np.append(0, np.cumsum(np.repeat(level[:-1], np.diff(time))))
    return [steps_of(time, level)], lambda window: (area[window:] - area[:-window]) / window


@pytest.mark.parametrize("seed", range(6))
def test_minimum_and_percentiles_against_every_window(seed):
    series, means = random_series(seed)
    windows = np.array([1, 90, 700, 5000, 30000, series[0].duration])
    found = mutator.curve(series, windows, percentiles=True)
    for point, window in enumerate(windows):
        assert found.minimum[point] == pytest.approx(means(window).min())
        expected = np.percentile(means(window), 100 - np.array(mutator.PERCENTILES))
        assert found.percentiles[:, point] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_worst_windows_are_true_ordered_and_apart(seed):
    series, means = random_series(seed)
    worst, every = mutator.worst_windows(series, 1500), means(1500)
    assert len(worst) == 10 and worst[0].utilization == pytest.approx(every.min())
    assert worst == sorted(worst, key=lambda window: window.utilization)
    assert all(each.utilization == pytest.approx(every[each.start - series[0].time[0]]) for each in worst)
    assert all(a.end <= b.start or b.end <= a.start for a, b in combinations(worst, 2))


def test_a_range_holds_its_windows(demo):
    scope = Scope(demo.end // 10, demo.end // 10 * 9)
    series = mutator.utilization(demo, scope, Options())
    assert mutator.default_windows(series)[-1] == scope.end - scope.start
    worst = mutator.worst_windows(series, 1_000_000)
    assert worst and all(scope.start <= each.start and each.end <= scope.end for each in worst)


def test_an_empty_range_has_no_curve(demo):
    series = mutator.utilization(demo, Scope(500, 500), Options())
    assert series == mutator.worst_windows(series, 10) == mutator.default_windows(series).tolist() == []


@pytest.mark.parametrize("per_processor", [False, True])
def test_a_ghc_collection_also_takes_the_capabilities_that_idle_through_it(tmp_path, per_processor):
    trace = loaded(tmp_path, hog_log())
    for steps in mutator.utilization(trace, Scope.whole(trace), Options(per_processor=per_processor)):
        assert mutator.curve([steps], np.array([30_000_000])).minimum[0] == pytest.approx(0)
        assert steps.duration - steps.area[-1] == pytest.approx(90_000_000, rel=0.001)
