from itertools import pairwise

import numpy as np
import pytest

from glviewer.core.graph.edges import wakers_of
from glviewer.core.graph.lanes import Lane
from glviewer.core.graph.queues import Kind
from glviewer.core.graph.resources import resources_of
from glviewer.core.graph.sites import sites_of
from glviewer.core.model.vocabulary import GAP, NO_ROW, Activity, Category, Role
from tests.queueing import MS, TICK, Server
from tests.staging import Stage

SERVERS = [Server("lock"), Server("pool", 3, clients=9), Server("workers", 2, clients=6), Server("workers", seed=3)]
KINDS = {"lock": Kind.LOCK, "pool": Kind.POOL, "workers": Kind.WORKERS}
each_server = pytest.mark.parametrize("server", SERVERS, ids=lambda each: f"{each.kind}-{each.size}")


def test_each_wait_points_at_its_waker_as_a_plain_walk_finds(demo):
    spans = [span for row in demo.rows_of(Role.ACTOR) for span in demo.spans_in(demo.rows.first_lane[row])]
    waits = [span for span in spans if demo.state_of(span).category in (Category.LOCK, Category.CHANNEL)]
    plain = [NO_ROW if demo.wakeup_of(span) is None else demo.spans.link[demo.wakeup_of(span)] for span in waits]
    assert wakers_of(demo, np.array(waits)).tolist() == plain and len(set(plain)) > 100


def test_the_sites_add_up_to_the_lives_of_the_actors(demo):
    expected = {}
    for row in demo.rows_of(Role.ACTOR):
        for span in demo.spans_in(demo.rows.first_lane[row]):
            if (state := demo.spans.state[span]) != GAP:
                expected[state] = expected.get(state, 0) + np.ptp(demo.extent_of(span))
    sites = sites_of(demo)
    assert {state: sites["time"][sites["state"] == state].sum() for state in set(sites["state"])} == expected


@each_server
def test_a_resource_has_its_size_and_the_time_that_each_was_queued(server):
    (resource,) = resources_of(server.trace()).all
    queued = sorted(granted - asked for _, asked, granted, _, _ in server.requests() if granted > asked)
    assert (resource.kind, resource.size) == (KINDS[server.kind], server.size)
    assert np.sort(resource.queued) == pytest.approx(queued, abs=1)


def test_the_holder_of_a_lock_is_known_from_when_it_took_it():
    server = Server("lock")
    served, (lock,) = server.requests(), resources_of(server.trace()).all
    held = [before[2:4] for before, (_, asked, granted, _, _) in pairwise(served) if granted > asked]
    assert np.column_stack([lock.waits["since"], lock.waits["end"]]) == pytest.approx(np.array(held), abs=TICK)


@each_server
def test_a_lane_counts_the_queue_and_names_the_holders_at_any_time(server):
    trace, served = server.trace(), server.requests()
    lane, checked = Lane(resources_of(trace).all[0]), 0
    for time in range(MS // 3, trace.end, 3 * MS):
        queue = sorted(
            (asked, f"g{number}")
            for number, (_, asked, granted, _, _) in enumerate(served, 100)
            if asked <= time < granted
        )
        assert list(map(trace.row_name, lane.resource.waits["row"][lane.queued_at(time)])) == [row for _, row in queue]
        assert lane.mean_lengths(np.array([time, time + 1.0])) == pytest.approx([len(queue)])
        holding = {
            f"g{unit + 2 if server.kind == 'workers' else number}"
            for number, (_, _, granted, released, unit) in enumerate(served, 100)
            if granted <= time < released
        }
        if len(queue) >= server.size:
            checked += 1
            assert set(map(trace.row_name, lane.holders_at(time))) == holding
    assert checked > 20


def test_two_locks_in_two_functions_are_two_resources_and_a_join_is_none():
    stage = Stage().at(0, "g1", "sync", "sync.(*WaitGroup).Wait main.main")
    for number, function in enumerate(("main.a", "main.b")):
        holder, waiter = f"g{2 + number}", f"g{4 + number}"
        stage.at(0, holder, "sleep", f"time.Sleep {function}:15").wake(50, holder, None)
        stage.at(5, waiter, "sync", f"sync.(*Mutex).Lock {function}:10")
        stage.wake(60, waiter, holder, f"sync.(*Mutex).Unlock {function}:20")
    trace = stage.wake(90, "g1", "g4", "sync.(*WaitGroup).Done main.a").trace(100)
    found = [(each.kind, trace.row_name(each.waits["holder"][0])) for each in resources_of(trace).all]
    assert sorted(found, key=str) == [(Kind.LOCK, "g2"), (Kind.LOCK, "g3")]
    assert trace.state_of(resources_of(trace).waits["span"][0]).activity == Activity.WAITING
