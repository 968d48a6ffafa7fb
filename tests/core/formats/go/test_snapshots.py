"""`merge` for Go traces."""

import gzip

import pytest

from glviewer.core import load
from glviewer.core.formats.go import spec
from glviewer.core.model.invariants import first_violation
from glviewer.core.model.vocabulary import CUT_END, CUT_START
from tests.core.formats.go import builder
from tests.core.formats.go.builder import Generation, counter, hatched, modern, regions, running, timeline
from tests.support import DEMO, TRACES, glviewer

WHOLE = TRACES / "generations.trace"
SECOND = 10**9


def merged(folder, *inputs):
    paths = [folder / f"in{number}" for number in range(len(inputs))]
    for path, data in zip(paths, inputs, strict=True):
        path.write_bytes(data)
    return glviewer("merge", *paths, "-o", folder / "out"), folder / "out"


def part(folder, *options):
    assert glviewer("cut", WHOLE, folder / "part", *options).status == 0
    return (folder / "part").read_bytes()


def generation(number, start, thread=7):
    made = Generation(number, start, start + 1000)
    return made.thread(thread, *running(start, 0, 1, thread), (start + 500, spec.GO_BLOCK, "sleep", ["main.f"]))


@pytest.mark.parametrize("first_until", ["10ms", "20ms"], ids=["adjacent", "overlapping"])
def test_snapshots_give_back_the_whole(tmp_path, first_until):
    early, late = part(tmp_path, "--to", first_until), part(tmp_path, "--from", "20ms")
    outcome, out = merged(tmp_path, gzip.compress(late), early, early)
    assert outcome == (0, "", "") and out.read_bytes() == WHOLE.read_bytes()


def test_snapshots_whose_sizes_are_not_padded(tmp_path, monkeypatch):
    """As the flight recorder in golang.org/x/exp writes them."""
    expected = modern(*(generation(number, number * 1000) for number in (1, 2, 3)))
    monkeypatch.setattr(builder, "padded", builder.varints)
    inputs = (modern(generation(first, first * 1000), generation(first + 1, first * 1000 + 1000)) for first in (1, 2))
    outcome, out = merged(tmp_path, *inputs)
    assert outcome == (0, "", "") and out.read_bytes() == expected


def test_a_gap_is_marked(tmp_path):
    outcome, out = merged(tmp_path, part(tmp_path, "--to", "10ms"), part(tmp_path, "--from", "36ms"))
    trace, whole = load(out), load(WHOLE)
    assert "There is a gap from 1" in outcome.err and (trace.end, trace.wall_origin) == (whole.end, whole.wall_origin)
    ((start, end),) = hatched(trace)
    assert 13 * 10**6 < start < 20 * 10**6 < end < 36 * 10**6


def test_numbers_that_run_on_do_not_hide_a_gap_and_merging_can_be_repeated(tmp_path):
    first, second, third = (modern(generation(number, number * SECOND)) for number in (1, 2, 3))
    two = merged(tmp_path, first, second)[1].read_bytes()
    assert hatched(load(merged(tmp_path, two, third, second)[1])) == [(1000, SECOND), (SECOND + 1000, 2 * SECOND)]


def test_nothing_lasts_through_a_gap(tmp_path):
    def snapshot(number, start, edge):
        made = Generation(number, start, start + 1000)
        events = (start + 100, edge, 0, "job", ["main.f"]), (start + 1000, spec.GO_STATUS, 2, -1, spec.WAITING)
        return modern(made.thread(7, *running(start, 0, 1, 7), *events))

    trace = load(merged(tmp_path, snapshot(1, 0, spec.REGION_BEGIN), snapshot(4, SECOND, spec.REGION_END))[1])
    assert first_violation(trace) is None
    for row, lane in (("g1", 0), ("g2", 0), ("p0", 0), ("p0", 1)):
        assert [span[1:] for span in timeline(trace, row, lane)] == [(0, 1000), (SECOND, SECOND + 1000)]
    assert regions(trace) == [("job", 100, 1000, 0, CUT_END), ("job", SECOND, SECOND + 100, 0, CUT_START)]
    assert {value for _, value in counter(trace, "alive")} == {2}


def test_a_cut_generation_is_taken_from_the_other_snapshot(tmp_path):
    outcome, out = merged(tmp_path, WHOLE.read_bytes()[:-6000], part(tmp_path, "--from", "20ms"))
    assert "cut short" in outcome.err and out.read_bytes() == WHOLE.read_bytes()


@pytest.mark.parametrize(
    ("one", "other", "message"),
    [
        (WHOLE.read_bytes(), DEMO.read_bytes(), "different processes"),
        (modern(generation(1, 0)), modern(generation(5, SECOND, thread=8)), "no thread in common"),
        (modern(generation(1, 0)), modern(generation(5, 99 * SECOND)), "clocks disagree"),
        (modern(generation(1, 0)), modern(generation(1, 0)).replace(b"1.26", b"1.25"), "Go 1.26 and 1.25"),
        (WHOLE.read_bytes(), (TRACES / "shop-go1.21.trace").read_bytes(), "from Go 1.22 on"),
        (WHOLE.read_bytes(), (TRACES / "workers.eventlog").read_bytes(), "the other an eventlog"),
        (WHOLE.read_bytes(), (TRACES / "version1-go.catz").read_bytes(), "A .catz file cannot be merged"),
        (WHOLE.read_bytes(), WHOLE.read_bytes()[:16], "no events"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(tmp_path, one, other, message):
    outcome, out = merged(tmp_path, one, other)
    assert outcome.status == 1 and message in outcome.err and not out.exists()
