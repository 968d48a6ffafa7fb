"""`merge` for Go traces."""

import gzip

import pytest

from glviewer.core import load
from glviewer.core.formats.go import spec
from glviewer.core.model.invariants import first_violation
from glviewer.core.model.vocabulary import CUT_END, CUT_START
from tests.core.formats.go import builder
from tests.core.formats.go.builder import (
    Generation,
    counter,
    hatched,
    header,
    modern,
    regions,
    running,
    timeline,
    varints,
)
from tests.support import DEMO, TRACES, glviewer
from tests.traffic import second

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


def tasks_of(tmp_path, *generations):
    trace = builder.loaded(tmp_path, header(26) + b"".join(generations))
    assert first_violation(trace) is None
    tasks = trace.tasks
    return {
        each: (start // 10**6, end // 10**6, flags)
        for each, start, end, flags in zip(
            *(column.tolist() for column in (tasks.id, tasks.start, tasks.end, tasks.flags)), strict=True
        )
    }


def test_a_task_lasts_through_a_gap_only_if_it_shows_on_both_sides(tmp_path):
    before = second(1, begins=[(1, 900), (2, 950)])
    tasks = tasks_of(tmp_path, before, second(5, ends=[(2, 10), (3, 20)]), second(6))
    assert tasks[1][::2] == (900, CUT_END) and 950 <= tasks[1][1] <= 1000
    assert tasks[2] == (950, 4010, 0)
    assert tasks[3] == (4000, 4020, CUT_START)


def test_a_task_id_that_is_used_again_after_a_gap_leaves_both_tasks(tmp_path):
    runs = (second(number, begins=[(1, 100)], ends=[(1, 300)]) for number in (1, 5))
    tasks = tasks_of(tmp_path, *runs)
    assert (tasks[1 - 10**12], tasks[1]) == ((100, 300, 0), (4100, 4300, 0))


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


def in_container(number, *events, base=0, booted=0):
    """A generation with the thread IDs and clock that any container has. Its code is loaded at `base`."""
    start = number * SECOND
    made = Generation(number, start, start + 1000)
    made.thread(7, *running(start, 0, 1, 7), *((start + 10 + at, *event) for at, event in enumerate(events)))
    made.stack_records = lambda: [
        varints(id, len(stack), *(part for name in stack for part in (base + int(name[6:]), made.id_of(name), 0, 10)))
        for stack, id in made.stacks.items()
    ]
    parts = made.parts()
    clock = varints(spec.SYNC, spec.FREQUENCY, SECOND, spec.CLOCK_SNAPSHOT, 0, start, number + booted, 0)
    return header(26) + made.batch(-1, start, clock) + b"".join(parts[1:])


def waits(goroutine, *stack):
    return spec.GO_STATUS_STACK, goroutine, -1, spec.WAITING, list(stack or ["main.f1"])


def creates(goroutine):
    return spec.GO_CREATE, goroutine, ["main.f1"], ["main.f2"]


def begins(task):
    return spec.TASK_BEGIN, task, 0, "job", 0


ENDS = [(spec.GO_BLOCK, "sleep", 0), (spec.GO_STATUS, 5, -1, spec.RUNNABLE), (spec.GO_START, 5, 1), (spec.GO_DESTROY,)]
DEEP = waits(5, *(f"main.f{number}" for number in range(9)))
CODE = 0x400000


@pytest.mark.parametrize(
    ("earlier", "later", "message"),
    [
        (in_container(1, waits(5)), in_container(9, creates(5)), "goroutine 5 is in one before the other creates it"),
        (in_container(1, *ENDS), in_container(9, waits(5)), "goroutine 5 ends in one"),
        (in_container(1, waits(5)), in_container(9, waits(5, "main.f2")), "runs main.f1 in one and main.f2 in"),
        (in_container(1, waits(900)), in_container(9, *map(creates, range(10, 50))), "goroutine IDs count backwards"),
        (in_container(1, begins(70)), in_container(9, begins(30)), "task IDs count backwards"),
        (in_container(1, DEEP, base=CODE), in_container(9, DEEP, base=CODE + 1), "stacks have different code"),
        (in_container(1, DEEP, base=CODE), in_container(9, DEEP, base=2 * CODE), "stacks have different code"),
        (in_container(1), in_container(9, booted=20), "clocks disagree"),
    ],
    ids=["created", "ended", "root", "IDs", "tasks", "rebuilt", "relocated", "machine"],
)
def test_processes_in_containers_are_told_apart(tmp_path, earlier, later, message):
    outcome, out = merged(tmp_path, later, earlier)
    assert outcome.status == 1 and message in outcome.err and not out.exists()


def test_one_process_may_use_old_ids_and_show_a_wrapper(tmp_path):
    earlier = in_container(1, DEEP, waits(900), begins(70), base=CODE)
    wrapped = waits(900, "main.f1", "main.f20")
    later = in_container(9, DEEP, wrapped, *map(creates, range(10, 25)), begins(71), base=CODE)
    outcome, out = merged(tmp_path, later, earlier)
    assert outcome.status == 0 and len(load(out).warnings) == 1
