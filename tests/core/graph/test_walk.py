import random

import numpy as np
import pytest

from glviewer.core.analysis.explain import subjects
from glviewer.core.analysis.explain.causes import words_for
from glviewer.core.analysis.explain.explanation import explain
from glviewer.core.index.pauses import world_stops
from glviewer.core.model.vocabulary import WOKEN, Activity, Category, Role
from tests.staging import REASONS, Stage
from tests.support import DEMO, TRACES, cached_load

LOCK, UNLOCK = "sync.(*Mutex).Lock main.post:10 main.serve", "sync.(*Mutex).Unlock main.post:20 main.serve"
SLEEP_INSIDE, READ_OUTSIDE = "time.Sleep main.post:15 main.serve", "main.read main.serve"


def critical_path(trace, row, start, end):
    return explain(trace, subjects.Subject("", row, start, end)).path


def segments(stage, end, row="g1", start=0, trace_end=1000):
    trace = stage.trace(trace_end)
    path = critical_path(trace, trace.find_row(row), start, end)
    states = [words_for(category).state for category in path.category]
    return list(zip(map(trace.row_name, path.row), states, path.start.tolist(), path.end.tolist(), strict=True))


def waiting(state="chan receive", stack="main.wait"):
    """g1 waits from 10."""
    return Stage().at(0, "g1", "running").at(10, "g1", state, stack)


def test_a_wait_is_followed_through_the_wakers_own_waits_and_clipped_at_each_step():
    stage = waiting().wake(80, "g1", "g2", delay=5)
    stage.at(0, "g2", "chan receive").wake(60, "g2", "g3", delay=2)
    stage.at(0, "g3", "syscall").at(50, "g3", "running")
    assert segments(stage, 100) == [
        ("g1", "running", 0, 10),
        ("g3", "syscall", 10, 50),
        ("g3", "running", 50, 60),
        ("g2", "runnable", 60, 62),
        ("g2", "running", 62, 80),
        ("g1", "runnable", 80, 85),
        ("g1", "running", 85, 100),
    ]


def test_an_interval_that_ends_inside_a_wait_gets_the_path_that_ended_the_wait():
    stage = waiting().wake(80, "g1", "g2").at(0, "g2", "chan receive").wake(70, "g2", "g3").at(0, "g3", "sleep")
    assert segments(stage.wake(60, "g3", None), 30, start=20) == [("g3", "sleep", 20, 30)]


@pytest.mark.parametrize(
    ("state", "wake_stack", "expected"),
    [
        ("sleep", "runtime.gcStart", "sleep"),
        ("network", "runtime.netpoll", "network"),
        ("select", "runtime.selectnbsend time.sendTime runtime.timerproc", "sleep"),
        ("chan receive", "time.sendTime runtime.(*timer).unlockAndRun main.other", "sleep"),
    ],
)
def test_whoever_delivers_a_timer_or_the_network_is_not_the_cause(state, wake_stack, expected):
    stage = waiting(state).wake(80, "g1", "g2", wake_stack).at(0, "g2", "running")
    assert segments(stage, 80)[1:] == [("g1", expected, 10, 80)]


def test_a_waker_that_was_created_during_the_wait_leads_to_its_creator():
    stage = waiting().wake(80, "g1", "g2").wake(50, "g2", "g3", delay=10).at(0, "g3", "running")
    assert segments(stage, 80)[1:] == [("g3", "running", 10, 50), ("g2", "runnable", 50, 60), ("g2", "running", 60, 80)]


def test_a_waker_that_a_timer_created_stands_for_the_timer():
    stage = waiting().wake(80, "g1", "g2").wake(70, "g2", None)
    assert segments(stage, 80)[1:] == [("g1", "sleep", 10, 70), ("g2", "running", 70, 80)]


def test_a_parked_waker_is_not_blamed_for_the_time_it_was_parked():
    stage = waiting().wake(80, "g1", "g2").at(0, "g2", "system goroutine wait").wake(70, "g2", None)
    assert segments(stage, 80)[1:] == [("g1", "channel", 10, 70), ("g2", "running", 70, 80)]


def holder_sleeps(stage, until, wakes):
    stage.at(0, "g3", "sleep", SLEEP_INSIDE).wake(until, "g3", None)
    return stage.wake(until, wakes, "g3", UNLOCK, delay=10)


def test_in_a_convoy_the_time_before_the_waker_queued_falls_to_the_holder():
    stage = waiting("sync", LOCK).wake(80, "g1", "g2", UNLOCK)
    stage.at(0, "g2", "network", READ_OUTSIDE).wake(30, "g2", None).at(40, "g2", "sync", LOCK)
    assert segments(holder_sleeps(stage, 60, wakes="g2"), 80)[1:] == [
        ("g3", "sleep", 10, 60),
        ("g2", "runnable", 60, 70),
        ("g2", "running", 70, 80),
    ]


@pytest.mark.parametrize("newcomer", ["was idle", "was created"])
def test_a_newcomer_that_jumps_the_queue_is_not_blamed_for_the_time_before_it_came(newcomer):
    stage = waiting("sync", LOCK).wake(80, "g1", "g2", UNLOCK).at(5, "g4", "sync", LOCK)
    if newcomer == "was idle":
        stage.at(0, "g2", "network", READ_OUTSIDE)
    stage.wake(75, "g2", None)
    assert segments(holder_sleeps(stage, 60, wakes="g4"), 80)[1:] == [
        ("g3", "sleep", 10, 60),
        ("g1", "lock", 60, 75),
        ("g2", "running", 75, 80),
    ]


def test_another_lock_of_the_same_call_site_does_not_excuse_a_holder():
    stage = waiting("sync", LOCK).wake(80, "g1", "g2", UNLOCK).at(5, "g4", "sync", LOCK)
    stage.at(0, "g2", "network", "main.write main.post:15 main.serve").wake(80, "g2", None)
    assert segments(holder_sleeps(stage, 60, wakes="g4"), 80)[1:] == [("g2", "network", 10, 80)]


def test_a_stopped_world_takes_time_from_the_runnable_and_the_stopper_only():
    stage = Stage().at(0, "g1", "runnable").at(50, "g1", "running").at(0, "g2", "running").at(0, "g3", "running")
    stage.at(20, "stw", "stop the world", link="g2").at(30, "stw", "")
    for row, state in (("g1", "runnable"), ("g2", "running")):
        assert segments(stage, 50, row) == [(row, state, 0, 20), (row, "stop-the-world", 20, 30), (row, state, 30, 50)]
    assert {state for _, state, _, _ in segments(stage, 50, "g3")} == {"running"}


def test_a_flush_takes_time_from_whoever_ran_on_that_processor():
    stage = Stage().at(0, "g1", "running", link="p0").at(20, "p0", "flush").at(30, "p0", "")
    stage.at(35, "p1", "flush").at(45, "p1", "")
    assert segments(stage, 50) == [("g1", "running", 0, 20), ("g1", "flush", 20, 30), ("g1", "running", 30, 50)]


def test_a_long_chain_of_wakers_needs_no_deep_stack():
    length, stage = 20_000, Stage().at(0, "g1", "running")
    for link in range(2, length + 1):
        stage.at(0, f"g{link}", "chan receive").wake(link - 1, f"g{link}", f"g{link - 1}")
    found = segments(stage, length, f"g{length}", trace_end=length)
    assert found == [(f"g{link}", "running", link - 1, link) for link in range(1, length + 1)]


def test_actors_that_wake_each_other_at_one_instant_do_not_hang_the_walk():
    stage = waiting().wake(80, "g1", "g2").at(10, "g2", "chan receive").wake(80, "g2", "g1")
    assert [segment[1:] for segment in segments(stage, 80)] == [("running", 0, 10), ("channel", 10, 80)]


def assert_tiles(trace, subject):
    explanation = explain(trace, subject)
    path = explanation.path
    assert [*path.start.tolist(), subject.end] == [subject.start, *path.end.tolist()]
    assert (path.end > path.start).all()
    assert sum(cause.time for cause in explanation.causes) == subject.duration
    times = np.bincount(explanation.cause_of_segment, path.end - path.start)
    assert times.tolist() == sorted((cause.time for cause in explanation.causes), reverse=True)
    known = path.span >= 0
    assert (trace.spans.start[path.span[known]] <= path.start[known]).all()
    assert (trace.spans.start[path.span[known] + 1] >= path.end[known]).all()
    assert [trace.owner_of(span) for span in path.span[known]] == path.row[known].tolist()
    paused = trace.derived(world_stops).time_within(path.start, path.end)
    stopped = path.category == Category.STOP_THE_WORLD
    assert (paused[stopped] == (path.end - path.start)[stopped]).all()
    assert not paused[path.category == Category.RUNNABLE].any()


def random_range(trace, rng):
    row = rng.choice(trace.rows_of(Role.ACTOR))
    start = rng.randrange(trace.start, trace.end)
    return subjects.Subject("", row, start, rng.randrange(start, trace.end + 1))


@pytest.mark.parametrize(
    "path", [DEMO, *sorted(TRACES.glob("planted/*.trace")), TRACES / "coroutines.trace"], ids=lambda path: path.stem
)
def test_segments_tile_their_interval_in_real_traces(path):
    trace, rng = cached_load(path), random.Random(1)
    for task in rng.sample(range(len(trace.tasks.id)), min(25, len(trace.tasks.id))):
        assert_tiles(trace, subjects.of_task(trace, task))
    for _ in range(25):
        assert_tiles(trace, random_range(trace, rng))


def random_stage(rng, stacks):
    """Nothing here need make sense: a waker may be asleep, dead, or waiting for the one it wakes."""
    stage, rows = Stage(), [f"g{number}" for number in range(1, 6)]
    for row in rows:
        for time in sorted(rng.choices(range(100), k=rng.randrange(1, 25))):
            if rng.random() < 0.45:
                stage.at(time, row, "runnable", rng.choice(stacks), rng.choice([*rows, None]), WOKEN)
            else:
                stage.at(
                    time, row, rng.choice([*REASONS, "sync", "sync", "running", "syscall", ""]), rng.choice(stacks)
                )
    return stage


@pytest.mark.parametrize("seed", range(30))
def test_segments_tile_their_interval_whatever_the_events(seed):
    rng = random.Random(seed)
    stage = random_stage(rng, ["", LOCK, LOCK, UNLOCK, UNLOCK, SLEEP_INSIDE, READ_OUTSIDE, "time.sendTime"])
    for at, time in enumerate(sorted(rng.choices(range(100), k=6))):
        stage.at(time, "stw", "" if at % 2 else "stop the world", link="g1")
    trace = stage.trace(100)
    for _ in range(15):
        assert_tiles(trace, random_range(trace, rng))


def plain_path(trace, row, start, end):
    """The recursive definition, for traces with no locks, timers, pauses or creations."""
    for span in trace.spans_in(trace.rows.first_lane[row]):
        since, until = max(start, trace.extent_of(span)[0]), min(end, trace.extent_of(span)[1])
        if since < until and trace.state_of(span).activity == Activity.WAITING:
            yield from plain_path(trace, trace.spans.link[span + 1], since, until)
        elif since < until:
            yield span, since, until


@pytest.mark.parametrize("seed", range(10))
def test_the_walk_agrees_with_the_recursive_definition(seed):
    rng, stage = random.Random(seed), Stage()
    running, blocked = [f"g{number}" for number in range(1, 7)], []
    for row in running:
        stage.at(0, row, "running")
    time = 0
    while time < 600 or blocked:
        time += 3
        if blocked and (time >= 600 or len(running) == 1 or rng.random() < 0.4):
            stage.wake(time, row := blocked.pop(rng.randrange(len(blocked))), rng.choice(running), delay=2)
            running.append(row)
        else:
            blocked.append(running.pop(rng.randrange(len(running))))
            stage.at(time, blocked[-1], "chan receive")
    trace = stage.trace(1000)
    for row in trace.rows_of(Role.ACTOR):
        start, end = sorted(rng.sample(range(700), 2))
        path = critical_path(trace, row, start, end)
        assert list(zip(path.span, path.start, path.end, strict=True)) == list(plain_path(trace, row, start, end))
