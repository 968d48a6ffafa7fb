"""The export as Perfetto's own message classes read it."""

import dataclasses
import io
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

from glviewer import core
from glviewer.core.export.perfetto import packets
from glviewer.core.export.perfetto.writer import write_perfetto
from glviewer.core.model.scope import Scope
from glviewer.core.model.symbols import Strings
from glviewer.core.model.vocabulary import WOKEN, Role
from tests.support import DEMO, TRACES, cached_load, glviewer


class Slice(NamedTuple):
    name: str
    start: int
    end: int | None
    notes: dict
    function: str


class Parsed:
    """`slices` and `values` go by the path of a track's names, below the root."""

    def __init__(self, data):
        self.slices, self.values, self.flows = defaultdict(list), defaultdict(list), defaultdict(list)
        paths, places, begun, latest = {}, {0: ""}, {}, Counter()
        for packet in Trace.FromString(data).packet:
            assert packet.trusted_packet_sequence_id == 1
            places |= {each.iid: each.function_name for each in packet.interned_data.source_locations}
            if packet.HasField("track_descriptor"):
                track = packet.track_descriptor
                assert track.uuid not in paths
                paths[track.uuid] = (*paths[track.parent_uuid], track.name) if track.parent_uuid else ()
            if not packet.HasField("track_event"):
                continue
            event, time = packet.track_event, packet.timestamp
            uuid, path = event.track_uuid, paths[event.track_uuid]
            for flow in (*event.flow_ids, *event.terminating_flow_ids):
                self.flows[flow].append((path[-1].split()[0], time))
            if event.type == TrackEvent.TYPE_COUNTER:
                self.values[path].append((time, event.counter_value))
            elif event.type == TrackEvent.TYPE_SLICE_END:
                assert time >= latest[uuid]
                self.slices[path].append(begun.pop(uuid)._replace(end=time))
                latest[uuid] = time
            else:
                notes = {each.name: each.string_value or each.int_value for each in event.debug_annotations}
                found = Slice(event.name, time, None, notes, places[event.source_location_iid])
                if event.type == TrackEvent.TYPE_INSTANT:
                    self.slices[path].append(found)
                else:
                    assert uuid not in begun and time >= latest[uuid]
                    begun[uuid], latest[uuid] = found, time
        assert not begun

    def lasting(self, wanted):
        """(track, slice) for the paths that are wanted, without instants."""
        tracks = (item for item in self.slices.items() if item[0] and wanted(item[0]))
        return [(path[-1], each) for path, slices in tracks for each in slices if each.end is not None]


def exported(trace, scope=None):
    write_perfetto(trace, scope or Scope.whole(trace), out := io.BytesIO())
    return Parsed(out.getvalue())


def is_actor(path):
    return path[0] in ("Goroutines", "Threads") and not path[-1].endswith(" regions")


@pytest.fixture(scope="module", params=[DEMO, TRACES / "workers.eventlog"], ids=["go", "ghc"])
def both(request):
    return cached_load(request.param), exported(cached_load(request.param))


def test_each_actors_slices_are_its_spans(both):
    trace, parsed = both
    actors = set(map(trace.row_name, trace.rows_of(Role.ACTOR)))
    ours = [
        (each["row"], each["state"], each["start_ns"], each["duration_ns"], each["cut"], each["site"])
        for each in core.table(trace, "spans")
        if each["row"] in actors and each["state"] != "region"
    ]
    theirs = [
        (track.split()[0], each.name, each.start, each.end - each.start, each.notes.get("cut", ""), each.function)
        for track, each in parsed.lasting(is_actor)
    ]
    assert ours and sorted(theirs) == sorted(ours)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("requests", lambda path: path[0] == "Requests (inferred)"),
        ("tasks", lambda path: path[0] == "Tasks"),
        ("regions", lambda path: path[-1].endswith("regions")),
    ],
)
def test_requests_tasks_and_regions_are_all_there(both, name, wanted):
    trace, parsed = both
    ours = [(each["name"], each["start_ns"], each["duration_ns"]) for each in core.table(trace, name)]
    assert sorted((each.name, each.start, each.end - each.start) for _, each in parsed.lasting(wanted)) == sorted(ours)


@pytest.mark.parametrize("both", [DEMO], ids=["go"], indirect=True)
def test_a_processor_shows_who_ran_on_it(both):
    demo, parsed = both
    time, functions = Counter(), {each["id"]: each["function"] for each in core.table(demo, "goroutines")}
    for track, each in parsed.lasting(lambda path: path[0] == "Processors" and "status" not in path[-1]):
        time[track] += each.end - each.start
        assert each.name == functions[each.notes["id"]] or each.name.startswith("GC")
    assert time == {f"p{each['id']}": each["running_ns"] for each in core.table(demo, "processors")}


def test_each_wake_up_is_a_flow_from_the_waker(both):
    trace, parsed = both
    woken = np.flatnonzero((trace.spans.flags[:] & WOKEN != 0) & (trace.spans.link[:] >= 0)).tolist()
    ours = [
        [(trace.row_name(row), int(trace.spans.start[span])) for row in (trace.spans.link[span], trace.owner_of(span))]
        for span in woken
    ]
    assert ours and sorted(parsed.flows.values()) == sorted(ours)


def test_counters_and_logs_keep_every_value(both):
    trace, parsed = both
    ours = [list(zip(each.time.tolist(), each.value.tolist(), strict=True)) for each in trace.counters]
    assert list(parsed.values.values()) == list(filter(None, ours))
    instants = (each for slices in parsed.slices.values() for each in slices if each.end is None)
    logs = [(each.start, each.notes.get("message", "")) for each in instants if each.name != "wakes"]
    assert sorted(logs) == sorted((each["time_ns"], each["message"]) for each in core.table(trace, "logs"))


def test_a_range_is_cut_exactly(demo, tmp_path):
    start, end = 20_000_000, 30_000_000
    assert glviewer("convert", DEMO, tmp_path / "t.pftrace", "--from", start, "--to", end) == (0, "", "")
    parsed = Parsed((tmp_path / "t.pftrace").read_bytes())
    slices = [each for _, each in parsed.lasting(lambda path: True)]
    assert (min(each.start for each in slices), max(each.end for each in slices)) == (start, end)
    ours = sum(each["running_ns"] for each in core.table(demo, "processors", Scope(start, end)))
    running = parsed.lasting(lambda path: path[0] == "Processors" and "status" not in path[-1])
    assert sum(each.end - each.start for _, each in running) == ours
    assert [each.notes["cut"] for _, each in parsed.lasting(lambda path: path == ("Tasks", "serve"))] == ["both"]


@pytest.mark.parametrize("padding", [40, 200])
def test_names_of_any_length_survive_a_buffer_that_is_too_small(demo, monkeypatch, padding):
    monkeypatch.setattr(packets, "_BUFFER_SIZE", 300 if padding == 200 else 1 << 16)
    texts = packets.Texts.of(
        [(demo.strings[at] and demo.strings[at] + "é" * (padding // 2)).encode() for at in range(len(demo.strings))]
    )
    trace = dataclasses.replace(demo, strings=Strings(*texts))
    scope = Scope(20_000_000, 23_000_000)
    names = {each.name for _, each in exported(trace, scope).lasting(lambda path: path[0] == "Tasks")}
    assert names == {each["name"] for each in core.table(trace, "tasks", scope)}
