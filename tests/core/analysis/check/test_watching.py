"""A rule over a few seconds that are cut out of a running program."""

import pytest

from glviewer.core.analysis.check.watching import parse_trigger, reading_of, window_for
from tests.core.formats.go.builder import header, loaded
from tests.traffic import MILLISECOND, SECOND, second, slow_second

P99, MAX = "p99(order) < 50ms", "max(order) < 50ms"


@pytest.fixture
def read(tmp_path):
    def reading(rule, *seconds, since=0):
        return reading_of(loaded(tmp_path, header(26) + b"".join(seconds)), parse_trigger(rule), 6 * SECOND, since)

    return reading


@pytest.mark.parametrize("rule", [P99, MAX])
def test_quick_work_that_the_edges_cut_breaks_nothing(read, rule):
    cut = [second(1, ends=[(1, 1), (2, 2)]), second(2), second(3, begins=[(3, 998), (4, 999)])]
    assert read(rule, *cut).verdict.status == "held"


def test_work_whose_end_a_gap_took_breaks_nothing(read):
    assert read(MAX, second(1, begins=[(1, 999)]), second(5), second(6)).verdict.status == "held"


def test_findings_are_judged_in_spite_of_a_gap_once_enough_has_been_seen(read):
    assert read("no deadlock", second(1)).verdict.status == "error"
    assert read("no deadlock", second(1), second(3), second(4)).verdict.status == "held"


def test_slow_work_breaks_it_unless_it_came_before_the_watch(read):
    seconds = second(1), slow_second(2), second(3)
    reading = read(P99, *seconds)
    assert (reading.is_broken, reading.moment, reading.command) == (True, 1300 * MILLISECOND, "explain task20")
    assert read(P99, *seconds, since=2 * SECOND).verdict.status == "held"


def test_unfinished_work_breaks_it_once_what_shows_is_too_long(read):
    assert read(MAX, second(1, begins=[(1, 940)])).is_broken


def test_a_program_that_hangs_breaks_a_percentile_that_its_past_would_keep(read):
    busy, quiet = [second(1), second(2), second(3, begins=[(1, 900)])], [second(at, quick=0) for at in (4, 5, 6)]
    assert read(P99, *busy, quiet[0]).verdict.status == "held"
    reading = read("p50(order) < 50ms", *busy, *quiet)
    assert (reading.verdict.text, reading.moment) == ("1 task still unfinished, after up to 3.10 s", 2900 * MILLISECOND)
    assert read(P99, *busy, *quiet).is_broken and not read("p99(order) < 4s", *busy, *quiet).is_broken


def test_one_that_hangs_among_hundreds_breaks_only_the_maximum(read):
    seconds = [second(1, begins=[(1, 900)]), *map(second, range(2, 7))]
    assert (read(P99, *seconds).verdict.status, read(MAX, *seconds).verdict.status) == ("held", "broken")


def test_too_few_or_an_unknown_name_is_neither(read):
    few, unknown = read(P99, second(1, quick=9)), read("max(oder) < 1s", second(1))
    assert (few.verdict.status, few.is_name_known, unknown.verdict.status, unknown.is_name_known) == (
        *("error", True),
        *("error", False),
    )


def test_the_window_fits_the_limit():
    assert window_for(parse_trigger(P99), 10 * SECOND) == 10 * SECOND
    assert window_for(parse_trigger("max(order) < 20s"), 10 * SECOND) > 22 * SECOND
