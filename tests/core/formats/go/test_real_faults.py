"""Real traces of the kinds that are easy to read wrongly without noticing."""

import dataclasses
import json

import numpy as np
import pytest

from glviewer.core.formats.go.header import read_header
from glviewer.core.formats.go.samples import weigh_samples
from glviewer.core.model.processors import existing_time
from glviewer.core.model.vocabulary import InstantKind
from tests.support import TRACES, cached_load, glviewer

FAULTS = TRACES / "faults"


def listed(path, table):
    return json.loads(glviewer("list", path, table, "--format", "json").out)


def test_an_old_syscall_keeps_its_time_when_an_unknown_thread_takes_its_processor():
    path = FAULTS / "old-syscall-unknown-a.trace"
    main = next(each for each in listed(path, "goroutines") if each["id"] == 1)
    assert main["syscall_ns"] == pytest.approx(41.3e6, abs=0.05e6)
    assert "Syscalls: 50.4 ms" in glviewer("profile", path, "syscall").out


def test_a_second_end_makes_no_region():
    path = FAULTS / "region-ended-twice-a.trace"
    inner = [each for each in listed(path, "regions") if each["name"] == "inner"]
    assert len(inner) == 5 and all(each["start_ns"] > 0 for each in inner)
    assert 'Left out 5 region ends with no region to end, the first of "inner"' in cached_load(path).warnings[0].text


def test_only_a_region_older_than_the_trace_may_lack_its_start():
    trace = cached_load(TRACES / "regions.trace")
    names = sorted(trace.strings[name] for name in trace.regions.name)
    assert names == [*["recursive"] * 4, "to a new goroutine", "to an older goroutine", "twice"]
    assert "Left out 3 region ends" in trace.warnings[0].text


def test_samples_weigh_what_their_rate_says():
    outcome = glviewer("profile", FAULTS / "sampled-at-250hz.trace", "cpu")
    assert (outcome.out.splitlines()[0], outcome.err) == ("CPU: 1.30 s in 324 samples", "")


def test_too_few_samples_leave_the_rate_assumed():
    trace = cached_load(FAULTS / "sampled-at-250hz.trace")
    kind = np.where(np.arange(len(trace.instants.kind)) < 9, trace.instants.kind, InstantKind.DETAIL)
    few = dataclasses.replace(trace, facts={}, instants=dataclasses.replace(trace.instants, kind=kind))
    assert weigh_samples(few).facts == {"assumed_cpu_sample_ns": 10**7}


def test_a_processor_counts_only_while_it_exists():
    path = FAULTS / "gomaxprocs-shrinks.trace"  # 2, then 8 from 96 µs, then 1 from 1.344 448 ms
    trace = cached_load(path)
    assert existing_time(trace, 0, trace.end).tolist() == [trace.end, 1_344_448, 1_344_448 - 96_000]
    assert existing_time(trace, 10**8, 2 * 10**8).tolist() == [10**8, 0, 0]
    assert "33%" not in glviewer("findings", path).out


def test_every_wait_of_a_coroutine_says_so():
    trace = cached_load(TRACES / "coroutines.trace")
    used = {trace.states[state].name for state in np.unique(trace.spans.state[:])}
    assert "coroutine" in used and "waiting" not in used


@pytest.mark.parametrize(("minor", "releases"), [(11, "1.11 to 1.18"), (19, "1.19 to 1.20"), (23, "1.23 to 1.24")])
def test_a_format_is_named_for_all_the_releases_that_write_it(minor, releases):
    assert read_header(b"go 1.%d trace\0\0\0" % minor).releases == f"Go {releases}"


def test_a_trace_with_no_events_may_be_still_running():
    assert "still running" in glviewer("summary", FAULTS / "still-running-a.trace").err


def test_the_summary_gives_gomaxprocs_beside_the_processors_that_ran():
    figures = json.loads(glviewer("summary", FAULTS / "maxprocs-a.trace", "--json").out)
    assert (figures["processors"], figures["gomaxprocs"]) == (3, 16)
    assert "GOMAXPROCS              16" in glviewer("summary", FAULTS / "maxprocs-a.trace").out
