import pytest

from glviewer.core.analysis.findings.ranking import findings
from tests.core.formats.ghc.logs import WORKERS, loaded
from tests.core.formats.ghc.recorded import PROGRAMS, recorded
from tests.hog import hog_log
from tests.support import cached_load


def first_of(name):
    return findings(recorded(name))[0]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda it: it.name)
def test_the_planted_cause_comes_first_and_a_healthy_program_has_no_problem(program):
    problems = [finding for finding in findings(recorded(program.name)) if finding.is_problem]
    assert [finding.cause for finding in problems] == ([] if program.cause == "healthy" else [program.cause])
    assert program.culprit == "-" or problems[0].culprit == program.culprit
    assert all(finding.advice for finding in problems)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("tables-par", "-A64m"),
        ("tables-par", "-qg"),
        ("forced", "performGC"),
        ("short-spins", "-fno-omit-yields"),
        ("tiny-sparks", "parListChunk"),
        ("lost-sparks", "+RTS -N"),
        ("sleep-in-lock", "across a wait"),
        ("work-in-lock", "before taking the MVar"),
        ("one-capability", "pinned"),
        ("cache", "-hT"),
    ],
)
def test_the_advice_fits_the_evidence(name, advice):
    assert advice in first_of(name).advice


def test_no_finding_blames_the_thread_that_asked_for_a_delayed_collection():
    trace = recorded("unsafe-call")
    assert trace.state_of(findings(trace)[0].span).name == "stopping for GC"
    assert not any("parser" in text for finding in findings(trace) for text in (finding.title, *finding.evidence))


def test_heap_growth_names_the_band_and_its_line():
    finding = first_of("hc")
    assert "Main.remember" in finding.title and (finding.site.file, finding.site.line) == ("Leak.hs", 12)
    assert "-hr" in first_of("hb").advice


def test_a_pool_is_named_as_one_and_its_slots_are_counted():
    assert first_of("semaphore").title == "12 threads (“fetch-*”) queued for about 3 slots"


def test_a_program_that_was_never_parallel_only_gets_a_note():
    assert [(each.cause, each.severity) for each in findings(recorded("sequential-2"))] == [("imbalance", "note")]


def test_nothing_rests_on_events_that_were_not_logged():
    (note,) = findings(recorded("no-scheduler-events"))
    assert (note.kind, note.is_problem) == ("not-logged", False) and "-l-aug" in note.evidence[1]


def test_a_log_has_its_contended_mvar_and_not_its_idle_io_managers():
    found = findings(cached_load(WORKERS))
    assert found[0].title == "4 threads (“worker *”) queued for an MVar"
    assert "long-syscall" not in [finding.kind for finding in found]


def test_a_thread_that_allocates_under_a_lock_is_named_by_every_finding_and_a_join_is_no_contention(tmp_path):
    trace = loaded(tmp_path, hog_log())
    found = {finding.kind: finding for finding in findings(trace)}
    assert found["stop-the-world"].title.startswith("Garbage collection stopped the world for 9")
    assert found["stop-the-world"].culprit == found["contended-lock"].culprit == "hog"
    assert "the holder was stopped for GC" in found["contended-lock"].evidence[1]
    assert "behind thread “hog” paused by garbage collection that it started" in found["slow-regions"].evidence[1]
    assert "t1" not in map(trace.row_name, found["contended-lock"].rows)
