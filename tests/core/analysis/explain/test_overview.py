import pytest

from glviewer.core import explain
from glviewer.core.analysis.compare.comparison import compare
from tests.support import TRACES, cached_load
from tests.unannotated import FAULTY, TRUTHS, program

DELAYED = [name for name in FAULTY if TRUTHS[name]["kind"] != "goroutine-leak"]


@pytest.mark.parametrize("name", DELAYED)
def test_the_whole_run_leads_with_the_planted_cause(name):
    found = explain(program(name))
    assert found["causes"][0]["cause"] == TRUTHS[name]["kind"]
    assert found["causes"][0]["culprit"] in TRUTHS[name]["culprit"]
    assert sum(cause["duration_ns"] for cause in found["causes"]) + found["unexplained_ns"] == found["whole_ns"]
    assert found["example"]["segments"]


def test_the_example_shows_the_leading_cause_though_a_request_of_mean_length_does_not(demo):
    found = explain(demo)
    assert found["causes"][0]["cause"] == "lock-contention"
    assert found["example"]["causes"][0]["text"].startswith("waiting for a lock")


def test_an_eventlog_is_explained_by_its_main_thread():
    found = explain(cached_load(TRACES / "workers.eventlog"))
    assert found["subject"].startswith("The run took")
    assert found["causes"] and found["example"]["causes"]


@pytest.mark.parametrize("name", FAULTY)
def test_a_comparison_leads_with_the_slowdown_and_its_cause(name):
    (first, change), *others = compare(program(f"{name}-fixed"), program(name)).headlines()
    assert change.after > 2 * change.before
    assert any(words in first for words in ("of all requests", "wall time", "pile up"))
    told = others[0][0] if name in DELAYED else first
    assert any(culprit in told for culprit in TRUTHS[name]["culprit"])


def test_a_smaller_pool_does_not_look_like_less_work():
    comparison = compare(program("printer-fixed"), program("printer"))
    worker = next(each for each in comparison.functions if each.function == "main.(*Spooler).work")
    asleep = next(change for category, change in comparison.states_of(worker) if category.name == "SLEEP")
    assert comparison.basis == "for each request"
    assert asleep.after == pytest.approx(asleep.before, rel=0.1)
