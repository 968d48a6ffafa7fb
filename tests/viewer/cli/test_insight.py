import json

import pytest

from tests.support import DEMO, TRACES, glviewer

HEALTHY, CONVOY = TRACES / "planted" / "healthy.trace", TRACES / "planted" / "convoy.trace"


def printed_json(*arguments):
    outcome = glviewer(*arguments, "--json")
    assert (outcome.status, outcome.err) == (0, "")
    return json.loads(outcome.out)


@pytest.mark.parametrize("subject", [("--task", 5), ("--slowest", "checkout"), ("--slowest", "sign"), ("--row", "g1")])
def test_explain_prints_segments_that_tile_the_interval(subject):
    found = printed_json("explain", DEMO, *subject)
    segments = found["segments"]
    assert {"goroutine", "state", "start_ns", "end_ns", "stack"} <= set(segments[0])
    starts, ends = ([segment[edge] for segment in segments] for edge in ("start_ns", "end_ns"))
    assert [*starts, found["end_ns"]] == [found["start_ns"], *ends]
    assert sum(cause["duration_ns"] for cause in found["causes"]) == found["end_ns"] - found["start_ns"]
    assert ("contrast" in found) == (subject[0] == "--slowest")


def test_explain_takes_a_range_of_a_row():
    found = printed_json("explain", CONVOY, "--row", "g1", "--from", "20ms", "--to", "30ms")
    assert (found["start_ns"], found["end_ns"]) == (20_000_000, 30_000_000)


def test_explain_says_it_in_words_with_call_sites():
    out = glviewer("explain", CONVOY, "--slowest", "request").out
    for words in ("behind a goroutine asleep in main.audit", "convoy.go:12", "at the median"):
        assert words in out


@pytest.mark.parametrize(
    ("subject", "words"),
    [
        (("--task", 99999), "no task 99999"),
        (("--task", 10**30), "no task"),
        (("--slowest", "nothing"), "The nearest names"),
        (("--row", "g0x"), "no row 'g0x'"),
        (("--row", "p0"), "not p0"),
    ],
)
def test_explain_names_what_is_wrong_with_its_subject(subject, words):
    outcome = glviewer("explain", DEMO, *subject)
    assert (outcome.status, outcome.out) == (1, "")
    assert words in outcome.err


def test_explain_takes_at_most_one_subject():
    assert glviewer("explain", DEMO, "--task", 5, "--slowest", "a").status == 2


def test_findings_are_printed_with_evidence_and_a_place():
    leak = next(finding for finding in printed_json("findings", DEMO) if finding["kind"] == "blocked-to-end")
    assert (leak["count"], leak["stack"][-1]) == (15, "main.(*shop).ServeHTTP.func4")
    out = glviewer("findings", DEMO).out
    assert leak["title"] in out
    assert f"See {leak['row']} at" in out
    assert glviewer("findings", HEALTHY).out.startswith("All is well: 120 tasks took 1.20 ms at the median")
    assert "problem" not in [each["severity"] for each in printed_json("findings", HEALTHY)]


def test_compare_prints_both_sides():
    found = printed_json("compare", HEALTHY, CONVOY)
    (request,) = found["tasks"]
    assert request["finished"] == {"before": 120, "after": 180}
    assert request["p99_ns"]["after"] > 5 * request["p99_ns"]["before"]
    assert found["runtime"]["lock_wait_ns_per_s"]["before"] == 0
    assert all(line in glviewer("compare", HEALTHY, CONVOY).out for line in found["headlines"])
    assert "It is about as fast." in glviewer("compare", HEALTHY, HEALTHY).out


def test_compare_names_the_file_that_it_cannot_read(tmp_path):
    outcome = glviewer("compare", HEALTHY, tmp_path / "missing.trace")
    assert outcome.status == 1
    assert "missing.trace" in outcome.err
