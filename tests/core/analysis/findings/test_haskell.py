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
    assert findings(trace)[0].title == "Pauses wait for “driver” to stop"
    assert "parser" not in [finding.culprit for finding in findings(trace) if finding.is_problem]


def test_heap_growth_names_the_band_and_its_line():
    finding = first_of("hc")
    assert "Main.remember" in finding.title and (finding.site.file, finding.site.line) == ("Leak.hs", 12)
    assert "-hr" in first_of("hb").advice


def test_a_pool_is_named_as_one_and_its_slots_are_counted():
    assert first_of("semaphore").title == "Work queues for 3 slots held by “fetch-*”"


def test_a_program_that_was_never_parallel_only_gets_a_note():
    assert [(each.cause, each.severity) for each in findings(recorded("sequential-2"))] == [("imbalance", "note")]


def test_nothing_rests_on_events_that_were_not_logged():
    (note,) = findings(recorded("no-scheduler-events"))
    assert (note.kind, note.is_problem) == ("not-logged", False) and "-l-aug" in note.evidence[1]


def test_a_log_has_its_contended_mvar_and_not_its_idle_io_managers():
    found = findings(cached_load(WORKERS))
    (lock,) = (finding for finding in found if finding.cause == "lock-contention")
    assert lock.is_problem and lock.evidence[0].startswith("4 threads waited 841 times")
    assert "long-syscall" not in [finding.kind for finding in found]


def test_a_thread_that_allocates_under_a_lock_is_blamed_for_the_collections_and_not_for_the_lock(tmp_path):
    (first,) = (finding for finding in findings(loaded(tmp_path, hog_log())) if finding.is_problem)
    assert (first.cause, first.culprit) == ("gc-pressure", "hog")
