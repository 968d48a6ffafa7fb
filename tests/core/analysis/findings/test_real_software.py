"""Traces of real servers and libraries. A change cured each fault; the truths are model-labelled."""

import pytest

from glviewer import core
from glviewer.core.analysis.findings.ranking import findings
from tests.support import TRACES, cached_load


def real(name):
    return cached_load(TRACES / "real" / f"{name}.trace.zst")


def test_a_quota_that_freezes_only_the_bursts_comes_first():
    """Nomad in a cgroup with 20 ms of CPU in each 100. Without the quota, p99 fell from 164 ms to 22 ms."""
    assert findings(real("nomad-quota"))[0].cause == "starved"


def test_a_neighbour_that_takes_every_core_in_bursts_comes_first():
    """A registry loses both cores for 35 ms four times a second. Alone, its mean fell from 4.9 ms to 0.4 ms."""
    assert findings(real("registry-cron"))[0].cause == "starved"


def test_system_calls_that_wait_for_the_only_processor_are_not_the_cause():
    """MinIO with GOMAXPROCS=1. With 2, the mean fell from 21 ms to 12 ms."""
    first = findings(real("minio-oneproc"))[0]
    assert (first.cause, first.culprit.rpartition(".")[2]) == ("cpu-hotspot", "Encode")


def test_handlers_that_outlive_their_clients_are_a_leak():
    """Nomad's blocking queries wait for five minutes, and their clients hang up after 120 ms."""
    first = findings(real("nomad-watchers"))[0]
    assert (first.cause, first.culprit.rpartition(".")[2]) == ("goroutine-leak", "blockingRPC")


def test_a_pool_deep_in_a_library_is_found_and_helps_those_that_queue():
    """Three long polls fill a redigo pool of three. They stay the slowest requests however large it is."""
    first = findings(real("redigo-blpop"))[0]
    assert first.title.startswith("Work queues for 3 slots") and first.advice.startswith("Raise the limit")
    assert first.saves.metric == "mean" and first.saves.ratio < 0.25


@pytest.mark.parametrize(("streams", "measured"), [(8, 0.44), (100, 0.24)])
def test_the_streams_of_a_grpc_connection_are_a_pool(streams, measured):
    """Twenty clients call a back end that allows four streams."""
    trace = real("grpc-streams")
    first = findings(trace)[0]
    assert first.title.startswith("Work queues for 4 streams") and "MaxConcurrentStreams" in first.advice
    answer = core.predict(trace, f"--slots {first.culprit}={streams}")
    assert answer["after"]["mean_ns"] / answer["before"]["mean_ns"] == pytest.approx(measured, rel=0.2)


@pytest.mark.parametrize("name", ["caddy-events", "etcd-watchers"])
def test_streams_that_clients_keep_opening_are_neither_a_leak_nor_a_deadlock(name):
    """Caddy proxies server-sent events. etcd, built with Go 1.19, has watches that are older than the trace."""
    assert not [each.title for each in findings(real(name)) if each.is_problem]


def test_a_transport_for_each_call_leaks_its_connections():
    """rclone makes a new back end for each connection string."""
    first = findings(real("rclone-remotes"))[0]
    assert (first.cause, first.is_problem) == ("goroutine-leak", True) and "Share one" in first.advice
