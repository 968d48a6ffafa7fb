from dataclasses import replace

import pytest

from glviewer.core.analysis.explain.explanation import explain
from glviewer.core.analysis.findings.ranking import findings
from glviewer.core.analysis.wording import function_names
from glviewer.core.base.errors import Cancelled
from glviewer.core.base.progress import Progress
from glviewer.core.model.trace import Damage
from glviewer.core.model.vocabulary import CUT_START
from tests.staging import Stage
from tests.support import TRACES, cached_load

MS = 1_000_000


def planted(program):
    return findings(cached_load(TRACES / "planted" / f"{program}.trace"))


@pytest.mark.parametrize(
    ("program", "kind", "words"),
    [
        ("convoy", "contended-lock", "main.post"),
        ("starvation", "scheduler-latency", "main.crunch"),
        ("pressure", "gc-assist", "main.render"),
        ("syscall", "long-syscall", "(nanosleep) from main.flush"),
    ],
)
def test_the_cause_of_a_few_slow_tasks_is_the_only_problem(program, kind, words):
    cause, *others = planted(program)
    assert (cause.kind, cause.severity, cause.percentile) == (kind, "problem", 99)
    assert words in cause.title
    assert {finding.severity for finding in others} <= {"note"}


def test_a_healthy_trace_has_at_most_two_notes():
    assert [finding.severity for finding in planted("healthy")] in ([], ["note"], ["note", "note"])


def test_the_leaked_receipts_are_one_finding_and_idle_workers_none(demo):
    (leak,) = (finding for finding in findings(demo) if finding.kind == "blocked-to-end")
    assert leak.count == len(leak.rows) == 15
    assert function_names(demo, leak.stack)[-1] == "main.(*shop).ServeHTTP.func4"


def test_slow_tasks_are_no_finding_beside_their_cause_nor_are_the_regions_in_them(demo):
    assert not [finding for finding in findings(demo) if finding.kind.startswith("slow-")]
    (slow,) = (finding for finding in findings(demo, every=True) if finding.kind.startswith("slow-"))
    assert slow.name == "checkout"
    assert "waiting for a lock held in main.(*shop).reserve" in slow.evidence[-1]


def test_only_sends_and_locks_that_began_in_the_trace_and_lasted_are_suspects():
    stage, lock = Stage().at(0, "g1", "chan send", "main.older", flags=CUT_START), "sync.(*Mutex).Lock main.transfer"
    stage.at(0, "g2", "running").at(99 * MS, "g2", "chan send", "main.inflight")
    stage.at(0, "g3", "running").at(10 * MS, "g3", "chan receive", "main.background")
    stage.at(0, "g4", "running").at(10 * MS, "g4", "chan send", "main.stuck")
    stage.at(0, "g5", "sync", lock).wake(1, "g5", None).at(5 * MS, "g5", "sync", lock)
    (stuck,) = (each for each in findings(stage.trace(100 * MS)) if each.kind == "blocked-to-end")
    assert stuck.title == "1 goroutine stuck waiting for a lock in main.transfer"
    assert stuck.evidence[1] == "Others are stuck in main.stuck."


def test_the_tracers_own_pause_is_no_finding():
    trace = Stage().at(0, "g1", "sleep").at(1, "stw", "stop the world").at(50 * MS, "stw", "").trace(100 * MS)
    states = tuple(
        replace(each, name="start trace") if each.name == "stop the world" else each for each in trace.states
    )
    assert findings(replace(trace, states=states)) == []


def test_a_long_pause_is_not_also_scheduler_latency():
    stage = Stage().at(0, "g1", "runnable").at(50 * MS, "g1", "running")
    stage.at(1, "stw", "stop the world").at(50 * MS, "stw", "")
    assert [finding.kind for finding in findings(stage.trace(100 * MS))] == ["stop-the-world"]


def test_flush_pauses_are_summed_over_processors():
    stage = Stage().at(0, "g1", "running")
    for processor in ("p0", "p1"):
        stage.at(10 * MS, processor, "flush").at(12 * MS, processor, "")
    (found,) = findings(stage.trace(100 * MS))
    assert (found.kind, found.count) == ("flush-overhead", 2)
    assert "4.00 ms, 2.0%" in found.evidence[0]


def test_a_trace_with_nothing_in_it_has_no_findings():
    assert findings(Stage().at(0, "p0", "held by a thread").trace(10)) == []


def test_findings_can_be_cancelled(demo):
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        findings(demo, progress)


def test_a_lock_is_judged_by_all_its_waits_and_leads_to_one_that_shows_the_cause():
    stage, lock, unlock = Stage(), "sync.(*Mutex).Lock main.post:10", "sync.(*Mutex).Unlock main.post:20"
    for number in range(200):
        start, freak = number * 10 * MS, number < 12
        end = start + (9 if freak else 3) * MS
        stage.at(start, "g2", *(["runnable"] if freak else ["sleep", "time.Sleep main.post:15"]))
        stage.at(start, "g1", "sync", lock).at(end, "g2", "running").wake(end, "g1", "g2", unlock)
    trace = stage.trace(2000 * MS)
    (found,) = (finding for finding in findings(trace) if finding.kind == "contended-lock")
    assert found.evidence[-1] == "100% of that time went to a goroutine asleep in main.post."
    assert explain(trace, found.subject).causes[0].text == "waiting for a lock, behind a goroutine asleep in main.post"


def test_only_a_finding_whose_example_meets_damage_has_a_caveat():
    stage = Stage().at(0, "g1", "running").at(10 * MS, "stw", "stop the world").at(50 * MS, "stw", "")
    trace = stage.trace(100 * MS)
    elsewhere = Damage("no range"), Damage("no length", 20 * MS, 20 * MS), Damage("later", 50 * MS, 60 * MS)
    assert findings(replace(trace, warnings=elsewhere))[0].caveat == ""
    overlapping = Damage("one", 0, 20 * MS), Damage("other", 15 * MS, 30 * MS)
    assert "damaged in 50% of" in findings(replace(trace, warnings=elsewhere + overlapping))[0].caveat


def test_one_call_that_fills_the_run_is_found_and_waits_that_delay_nothing_are_not():
    stage = (
        Stage().at(0, "g1", "running").at(MS, "g1", "syscall", "syscall.Wait main.main").at(70 * MS, "g1", "running")
    )
    for number in range(2, 50):
        stage.at(0, f"g{number}", "runnable").at(6 * MS, f"g{number}", "running")
    assert [finding.kind for finding in findings(stage.trace(100 * MS, named=True))] == ["long-syscall"]
