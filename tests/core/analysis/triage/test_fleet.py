"""Which of many traces is said to differ."""

from glviewer.core.analysis.findings.verdict import Verdict
from glviewer.core.analysis.triage.fleet import fleet_of
from glviewer.core.analysis.triage.judgement import Cause, Judgement, Problem


def judged(*culprits, p99=1_000_000, notes=()):
    problems = {Cause("lock-contention", each): Problem(f"Lock in {each}", None, "") for each in culprits}
    records = [{"cause": "lock-contention", "culprit": each} for each in (*culprits, *notes)]
    return Judgement(None, 10**9, p99, Verdict("problem" if culprits else "well", ""), problems, 0.5, records, [])


def differing(*judgements):
    return fleet_of({str(number): each for number, each in enumerate(judgements)}).differing


def test_one_that_alone_has_a_problem_or_lacks_it_or_is_far_slower():
    assert differing(judged(), judged("f"), judged()) == {"1": "Only it has this: Lock in f."}
    assert differing(judged("f"), judged("f"), judged()) == {"2": "Only it is free of this: Lock in f."}
    assert differing(judged(p99=9_000_000), judged(), judged()) == {
        "0": "Its p99 is 9.00 ms, and no other's is over 1.00 ms."
    }


def test_none_among_two_or_like_or_unrelated_traces():
    assert not differing(judged(), judged("f", p99=10**9))
    assert not differing(judged(p99=2_500_000), judged(), judged())
    assert not differing(judged("f"), judged("f"), judged(notes=["f"]))
    assert not differing(*map(judged, "abcd"), *[judged()] * 20)


def test_problems_come_first_and_then_the_slowest():
    fleet = fleet_of({"slow": judged(p99=10**9), "a": judged("f"), "b": judged("g", "f", p99=10**7), "ok": judged()})
    assert list(fleet.ranked) == ["b", "a", "slow", "ok"]
    assert [(group.cause.culprit, group.names) for group in fleet.groups] == [("f", ["b", "a"]), ("g", ["b"])]
