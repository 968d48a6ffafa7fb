"""Sequence numbers, not timestamps, order the events of Go 1.22 and later."""

import pytest

from glviewer.core.formats.go import spec as go
from tests.core.formats.go.builder import Generation, guests, links, loaded, modern, running, status, timeline

MS = 10**6


@pytest.fixture
def whole(tmp_path):
    def whole(*generations):
        trace = loaded(tmp_path, modern(*generations))
        assert not trace.warnings
        return trace

    return whole


@pytest.mark.parametrize("lag", [5, 50 * MS])
def test_a_start_waits_for_its_wakeup_however_late_that_is_stamped(whole, lag):
    woken = 20 + lag
    generation = Generation(end=woken + 10)
    generation.thread(8, (0, go.PROC_STATUS, 1, go.PROC_RUNNING), (20, go.GO_START, 2, 2), (woken + 10, go.GO_DESTROY))
    generation.thread(7, *running(0, 0, 1, 7), status(0, 2, go.WAITING), (woken, go.GO_UNBLOCK, 2, 1, 0))
    assert timeline(whole(generation), "g2") == [
        *[("waiting", 0, woken), ("runnable", woken, woken), ("running", woken, woken + 10)]
    ]


def test_looking_ahead_leaves_no_trace(whole):
    busy = [(time * MS, go.GO_CREATE, 100 + time, 0, 0) for time in range(1, 40)]
    generation = Generation(end=50 * MS).thread(7, *running(0, 0, 1, 7), *busy, status(45 * MS, 2, go.RUNNABLE))
    generation.thread(8, (0, go.PROC_STATUS, 1, go.PROC_RUNNING), (5, go.GO_START, 2, 1))
    trace = whole(generation)
    assert [timeline(trace, f"g{100 + time}") for time in range(1, 40)] == [
        [("runnable", time * MS, 45 * MS)] for time in range(1, 40)
    ]


def test_a_syscall_ends_only_after_its_processor_was_stolen(whole):
    generation = Generation().thread(
        7, *running(0, 0, 1, 7), (10, go.SYSCALL_BEGIN, 1, 0), (20, go.SYSCALL_END_BLOCKED)
    )
    generation.thread(
        8, (30, go.PROC_STEAL, 0, 2, 7), (40, go.PROC_START, 0, 3), (50, go.GO_START, 1, 1), (60, go.GO_DESTROY)
    )
    trace = whole(generation)
    assert timeline(trace, "g1") == [("running", 0, 10), ("syscall", 10, 30), ("runnable", 30, 50), ("running", 50, 60)]
    assert links(trace, "p0", lane=1) == ["m7", "m8"]


def test_a_thread_takes_a_new_processor_only_after_losing_the_old(whole):
    generation = Generation().thread(
        7,
        *[*running(0, 0, 1, 7), (0, go.PROC_STATUS, 1, go.PROC_IDLE), (10, go.SYSCALL_BEGIN, 1, 0)],
        *[(20, go.PROC_START, 1, 1), (21, go.SYSCALL_END_BLOCKED), (50, go.GO_START, 1, 1), (60, go.GO_DESTROY)],
    )
    trace = whole(generation.thread(8, (30, go.PROC_STEAL, 0, 2, 7)))
    assert (timeline(trace, "p1", lane=1), guests(trace, "p1")) == ([("held by a thread", 30, 60)], [("g1", 50, 60)])


def test_another_thread_may_report_a_goroutine_in_a_syscall(whole):
    generation = Generation().thread(
        8,
        *[
            (0, go.PROC_STATUS, 0, go.PROC_ABANDONED),
            (10, go.PROC_STEAL, 0, 1, 7),
            status(90, 1, go.IN_SYSCALL, 1 << 62),
        ],
    )
    assert guests(whole(generation), f"m{1 << 62}") == [("g1", 0, 90)]


def test_cgo_callbacks_reuse_an_id_in_turn(whole):
    generation = Generation().thread(7, (10, go.GO_CREATE_SYSCALL, 5), (30, go.GO_DESTROY_SYSCALL))
    trace = whole(generation.thread(8, (20, go.GO_CREATE_SYSCALL, 5), (50, go.GO_DESTROY_SYSCALL)))
    assert (guests(trace, "m7"), guests(trace, "m8")) == ([("g5", 10, 30)], [("g5", 30, 50)])


def test_collections_follow_their_numbers(whole):
    generation = Generation().thread(7, (10, go.GC_BEGIN, 1, 0), (20, go.GC_BEGIN, 3, 0), (60, go.GC_END, 4))
    assert timeline(whole(generation.thread(8, (30, go.GC_END, 2))), "gc") == [("GC mark", 10, 30), ("GC mark", 30, 60)]


def test_sequence_numbers_and_names_start_again_in_each_generation(whole):
    first = Generation(1, 0, 100).thread(7, *running(0, 0, 1, 7), (10, go.GO_BLOCK, "sleep", 0))
    second = Generation(2, 100, 200)
    second.thread(8, (110, go.GO_UNBLOCK, 1, 1, 0))
    second.thread(7, (100, go.PROC_STATUS, 0, go.PROC_RUNNING), status(120, 1, go.WAITING), (130, go.GO_START, 1, 2))
    second.thread(9, (140, go.STW_BEGIN, "GOMAXPROCS", 0), (150, go.STW_END))
    trace = whole(first, second)
    assert timeline(trace, "g1") == [
        ("running", 0, 10),
        ("sleep", 10, 120),
        ("runnable", 120, 130),
        ("running", 130, 150),
    ]
    assert timeline(trace, "stw") == [("GOMAXPROCS", 140, 150)]


def test_a_goroutine_can_be_created_by_none(whole):
    trace = whole(Generation().thread(7, (0, go.PROC_STATUS, 0, go.PROC_RUNNING), (10, go.GO_CREATE, 2, 0, 0)))
    assert (links(trace, "g2"), trace.rows.parent[trace.find_row("g2")]) == ([None], -1)


@pytest.mark.parametrize(("reported", "blocks_at"), [(3 * MS, 3 * MS), (500 * MS, 2 * MS)])
def test_a_very_late_status_does_not_hold_back_the_next_generation(whole, reported, blocks_at):
    first = Generation(1, 0, reported).thread(7, *running(0, 0, 1, 7)).thread(8, status(reported, 2, go.WAITING))
    second = Generation(2, MS, 600 * MS).thread(
        7, *running(MS, 0, 1, 7), (2 * MS, go.GO_BLOCK, "sleep", 0), status(600 * MS, 2, go.WAITING)
    )
    assert timeline(whole(first, second), "g1") == [("running", 0, blocks_at), ("sleep", blocks_at, 600 * MS)]
