from dataclasses import replace

import pytest

from glviewer.core import TraceError
from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.contrast import contrast
from glviewer.core.analysis.explain.explanation import explain
from glviewer.core.model.trace import Damage
from glviewer.core.model.vocabulary import CUT_START, Category, LaneKind
from tests.staging import Stage
from tests.support import TRACES, cached_load

PLANTED = {
    "convoy": "waiting for a lock, behind a goroutine asleep in main.audit",
    "starvation": "waiting for a processor",
    "pressure": "held up by garbage collection",
    "syscall": "waiting on a channel, behind a goroutine in a system call from main.flush",
}


def contrast_of(program):
    trace = cached_load(TRACES / "planted" / f"{program}.trace")
    return contrast(trace, subjects.instances_named(trace, "request"))


@pytest.mark.parametrize(("program", "cause"), PLANTED.items())
def test_the_planted_cause_is_most_of_what_sets_the_slowest_apart(program, cause):
    compared = contrast_of(program)
    first = compared.differences[0]
    assert first.text == cause
    assert first.slow - first.typical > (compared.slow_mean - compared.typical_mean) / 2


def test_a_cause_names_where_the_subject_waited_and_where_the_time_went():
    cause = next(each.causes[0] for each in contrast_of("convoy").slowest if each.causes[0].waited_at)
    assert (cause.waited_at.function, cause.site.function) == ("main.post", "main.audit")


def test_a_channel_that_a_timer_feeds_is_called_a_timer():
    assert contrast_of("healthy").slowest[-1].causes[0].text == "waiting for a timer in main.main.func1.1"


def test_slow_checkouts_are_traced_to_another_goroutines_sleep(demo):
    compared = contrast(demo, subjects.instances_named(demo, "checkout"))
    assert compared.differences[0].text == "waiting for a lock, behind a goroutine asleep in main.(*shop).reserve"
    slowest = compared.slowest[0]
    segment = slowest.longest_segment(slowest.causes[0])
    assert slowest.path.row[segment] != slowest.subject.row
    assert demo.stack(slowest.stack_of_segment[segment])[0].function == "time.Sleep"


def test_a_tasks_own_running_is_not_put_down_to_code_outside_it(demo):
    checkouts = subjects.instances_named(demo, "checkout")
    for rank in range(0, 300, 10):
        texts = [cause.text for cause in explain(demo, checkouts.subject(demo, rank)).causes]
        assert all("in main." in text for text in texts if text.startswith("running"))


def test_caveats_name_only_what_matters_to_this_path(demo):
    assert "kernel" in " ".join(contrast_of("syscall").slowest[0].caveats)
    assert "kernel" not in " ".join(contrast_of("convoy").slowest[0].caveats)
    assert "had not ended" in explain(demo, subjects.of_task(demo, 0)).caveats[0]


def test_a_wait_group_is_not_called_a_lock():
    stage = Stage().at(0, "g1", "sync", "sync.(*WaitGroup).Wait main.main").wake(50, "g1", "g2").at(0, "g2", "runnable")
    trace = stage.trace(50)
    (cause,) = explain(trace, subjects.of_row(trace, trace.find_row("g1"))).causes
    assert cause.text == "waiting for a WaitGroup, behind a goroutine waiting for a processor"
    assert cause.brief == "behind a goroutine waiting for a processor"
    assert cause.category == Category.RUNNABLE


def test_spans_stand_for_the_task_or_region_that_they_draw(demo):
    task_row = demo.find_row("task5")
    assert subjects.of_span(demo, demo.rows.first_span[task_row]).task_row == task_row
    region = subjects.instances_named(demo, "db.query").subject(demo, -1)
    lane = next(lane for lane in demo.lanes_of(region.row) if demo.lanes.kind[lane] == LaneKind.REGIONS)
    span = next(span for span in demo.spans_in(lane) if demo.extent_of(span) == (region.start, region.end))
    assert subjects.of_span(demo, span) == region


def test_what_cannot_be_explained_is_refused_with_the_reason(demo):
    with pytest.raises(TraceError, match="not p0"):
        subjects.of_row(demo, demo.find_row("p0"))
    with pytest.raises(TraceError, match="none of the life of g500"):
        subjects.of_row(demo, demo.find_row("g500"), 0, 10)
    with pytest.raises(TraceError, match="nearest names are: checkout"):
        subjects.instances_named(demo, "chekout")


def test_an_eventlog_is_explained_in_its_own_words_and_its_collections_stop_the_world():
    trace = cached_load(TRACES / "workers.eventlog")
    worker = subjects.instances_named(trace, "step").subject(trace, -1).row
    texts = [cause.text for cause in explain(trace, subjects.of_row(trace, worker)).causes]
    assert "waiting on MVar, behind thread “worker *” waiting for a capability" in texts
    assert any("paused by garbage collection" in text for text in texts)


def test_a_wait_in_library_code_is_named_for_more_than_the_socket():
    stack = "internal/poll.(*FD).Read net.(*conn).Read bufio.(*Reader).Peek net/http.(*persistConn).readLoop"
    trace = Stage().at(0, "g1", "network", stack).trace(50)
    (cause,) = explain(trace, subjects.of_row(trace, trace.find_row("g1"))).causes
    assert cause.text == "waiting for the network in http.(*persistConn).readLoop"


def test_a_pause_is_told_by_who_started_it(demo):
    texts = {
        cause.text.rpartition("behind a goroutine ")[2] for cause in explain(demo, subjects.of_task(demo, 0)).causes
    }
    assert "paused by garbage collection that “main.(*shop).database” started" in texts
    stage = Stage().at(0, "g1", "running").at(10, "stw", "stop the world", link="g1").at(50, "stw", "")
    trace = stage.at(50, "g1", "runnable").at(60, "stw", "stop the world").at(90, "stw", "").trace(100)
    causes = explain(trace, subjects.of_row(trace, trace.find_row("g1"))).causes
    assert [(cause.text, cause.time) for cause in causes[:2]] == [
        ("paused by a stop-the-world that it started", 40),
        ("paused by a stop-the-world", 30),
    ]


def test_damage_is_the_first_caveat_and_two_cut_ends_are_one():
    trace = replace(Stage().at(0, "g1", "running", flags=CUT_START).trace(100), warnings=(Damage("lost", 10, 35),))
    explanation = explain(trace, subjects.of_row(trace, trace.find_row("g1")))
    assert explanation.caveats[0] == explanation.damage
    assert "damaged in 25% of this interval" in explanation.damage
    assert sum("is explained" in caveat for caveat in explanation.caveats) == 1


def test_a_segment_says_when_it_is_only_a_part_of_its_span():
    trace = Stage().at(0, "g1", "sleep").at(60, "g1", "running").trace(100)
    explanation = explain(trace, subjects.of_row(trace, trace.find_row("g1"), 20))
    assert [explanation.segment_time(trace, segment) for segment in (0, 1)] == ["40 ns of 60 ns", "40 ns"]


def test_time_whose_events_were_lost_is_not_called_parked():
    trace = Stage().at(0, "g1", "running").at(10, "g1", "unknown").at(90, "g1", "running").trace(100)
    cause = explain(trace, subjects.of_row(trace, trace.find_row("g1"))).causes[0]
    assert (cause.text, cause.category, cause.time) == ("not accounted for by the trace", Category.NONE, 80)
