import numpy as np
import pytest

from glviewer.core import TraceError
from glviewer.core.analysis.compare.change import Change
from glviewer.core.analysis.compare.comparison import compare, differential_flames
from glviewer.core.analysis.explain.subjects import instances_named
from glviewer.core.model.vocabulary import Category
from tests.staging import Stage
from tests.support import TRACES, cached_load

MS = 1_000_000


def planted(program):
    return cached_load(TRACES / "planted" / f"{program}.trace")


def steady(periods):
    stage = Stage()
    for start in range(0, periods * 10 * MS, 10 * MS):
        stage.at(start, "g1", "sleep", "time.Sleep main.rest").wake(start + 6 * MS, "g1", None, delay=MS)
    return stage.trace(periods * 10 * MS)


def test_the_same_behaviour_for_longer_is_no_change():
    before, after = steady(5), steady(20)
    comparison = compare(before, after)
    assert comparison.headlines() == []
    assert {each.change.difference for each in comparison.runtime} == {0}
    assert comparison.functions[0].time[Category.RUNNING] == Change(300 * MS, 300 * MS, "ns/s")
    tree = differential_flames(before, after, "wall")
    assert len(tree) > 2
    assert tree.weight.tolist() == tree.baseline.tolist()


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("convoy", "Time waiting for locks went from 0 to"),
        ("starvation", "Time waiting for a processor went from"),
        ("pressure", "gave to GC went from 0 to"),
        ("syscall", "In main.journal, time in a system call went from 0 to"),
    ],
)
def test_the_planted_cause_makes_the_headlines(program, words):
    headlines = compare(planted("healthy"), planted(program)).headlines()
    assert "The p99 of task “request”" in headlines[0][0]
    assert any(words in text and change.difference > 0 for text, change in headlines)


def test_percentiles_are_each_traces_own_and_a_name_may_be_missing_from_one(demo):
    names = {each.name: each for each in compare(planted("healthy"), demo).names}
    assert names["request"].finished == (120, 0)
    assert names["request"].percentiles["p50"].in_short() == "gone"
    durations = instances_named(demo, "checkout").durations
    assert names["checkout"].percentiles["p90"] == Change(
        None, np.percentile(durations, 90, method="inverted_cdf"), "ns"
    )


def test_a_new_wait_shows_in_the_flames_with_no_baseline():
    tree = differential_flames(planted("healthy"), planted("convoy"), "sync")
    (post,) = (node for node in range(len(tree)) if tree.name_of(node) == "main.post")
    assert tree.baseline[post] == 0
    assert tree.weight[post] > 200 * MS


def test_a_trace_of_no_length_is_refused(demo):
    with pytest.raises(TraceError, match="second trace covers no time"):
        compare(demo, Stage().at(0, "g1", "running").trace(0))
