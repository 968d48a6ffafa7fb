import pytest

from glviewer.core.analysis.findings.ranking import findings
from tests.core.formats.ghc.recorded import PROGRAMS, recorded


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
