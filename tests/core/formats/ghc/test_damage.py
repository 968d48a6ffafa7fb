import io
import random

import pytest

from glviewer.core import TraceError, summary, table
from glviewer.core.analysis.findings.ranking import findings
from glviewer.core.formats.ghc import FORMAT
from glviewer.core.formats.ghc.blocks import BlockReader
from glviewer.core.formats.ghc.convert import convert
from glviewer.core.formats.ghc.cut import write_range
from tests.core.formats.ghc import logs
from tests.core.formats.ghc.logs import NONE, WORKERS, block, event, lane, loaded, log, run, say, stop
from tests.fuzz import fuzz


def messages(first, count):
    return [say(time, f"message {time}") for time in range(first, first + count)]


def repaired(data):
    out = io.BytesIO()
    warnings = convert(io.BytesIO(data), out)
    return *logs.walk(out.getvalue()), warnings


def test_a_killed_log_keeps_every_whole_event(tmp_path):
    data = log(block(1, 1, 500, run(5, 2), stop(400, 2)), block(0, 1, 900, run(10, 1), say(20, "a"), stop(800, 1)))
    trace = loaded(tmp_path, data[:-5])
    assert trace.facts["events"] == 4
    assert "has no end" in trace.warnings[0].text
    assert lane(trace, "t1") == [(10, 21, "running", "cap0"), (21, 900, "unknown", None)]
    assert (20, 900) in [(warning.start, warning.end) for warning in trace.warnings]


def test_every_prefix_loads_or_is_refused(tmp_path):
    data, counts = log(block(0, 1, 50, run(10, 1), say(20, "text")), block(0, 60, 90, stop(70, 1))), []
    for size in [4, 8, 30, *range(len(logs.header()) - 14, len(data))]:
        try:
            trace = loaded(tmp_path, data[:size])
        except TraceError as error:
            assert not counts and "header" in str(error)
        else:
            assert trace.warnings
            counts.append(trace.facts["events"])
    assert counts == sorted(counts) and counts[-1] == 3


@pytest.mark.parametrize(
    "garbage", [bytes(200), b"\xff" * 200, random.Random(1).randbytes(200)], ids=["0", "ff", "any"]
)
def test_reading_resumes_inside_a_block(tmp_path, garbage):
    data = bytearray(log(block(0, 1, 2000, *messages(1000, 100)), block(0, 2100, 3000, *messages(2200, 10))))
    at = data.index(say(1040, "message 1040"))
    data[at : at + 200] = garbage
    trace = loaded(tmp_path, data)
    assert (trace.facts["events"], trace.facts["flush_ns"]) == (110 - 9, 100)
    assert "216 bytes in 1 place" in trace.warnings[0].text
    assert (trace.warnings[1].start, trace.warnings[1].end) == (1039, 1049)
    blocks, events, warnings = repaired(data)
    assert (len(blocks), len(events), warnings) == (2, 101, [trace.warnings[0].text])


def test_a_lost_block_is_no_flush_pause(tmp_path):
    middle = block(0, 1100, 2000, *messages(1200, 10))
    data = log(
        block(0, 1, 1000, *messages(10, 10)), b"\xee" * 30 + middle[30:], block(0, 2100, 3000, *messages(2200, 10))
    )
    trace = loaded(tmp_path, data)
    assert (trace.facts["events"], trace.facts["blocks"], trace.facts["flush_ns"]) == (20, 2, 0)
    assert logs.pauses(repaired(data)[0]) == []


@pytest.mark.parametrize("size", [0, 60, 2**32 - 1])
def test_a_wrong_block_size_loses_nothing(tmp_path, size):
    data = log(block(0, 1, 1000, *messages(10, 10), size=size), block(1, 1, 1000, *messages(10, 10)))
    trace = loaded(tmp_path, data)
    assert [line["events"] for line in table(trace, "blocks")] == [10, 10]
    assert "1 block marker is wrong" in trace.warnings[0].text


def test_absurd_times_do_not_stretch_the_trace(tmp_path):
    first = block(0, 1, 1000, *messages(10, 5), say(2**45, "late"), *messages(20, 5))
    trace = loaded(tmp_path, log(first, block(0, 2**63, 2**49, *messages(1100, 5))))
    assert (trace.end, trace.facts["events"], trace.facts["flush_ns"]) == (1104, 15, 0)


@pytest.mark.parametrize(
    ("at", "size"), [(4, 4), (37, 1), (30, 70), (logs.header().index(b"type  18") - 6, 2), (len(logs.header()) - 12, 6)]
)
def test_a_garbled_header_falls_back_on_the_usual_sizes(tmp_path, at, size):
    data = bytearray(log(block(0, 1, 50, run(10, 1), event(900, 15, "3s", b"abc"), stop(20, 1, logs.FINISHED))))
    data[at : at + size] = b"\xee" * size
    trace = loaded(tmp_path, data)
    assert (lane(trace, "t1"), trace.facts["events"]) == ([(10, 20, "running", "cap0")], 3)
    assert ["header is damaged" in warning.text for warning in trace.warnings] == [True]
    assert repaired(data)[2] == [trace.warnings[0].text]


def test_text_after_the_end(tmp_path):
    trace = loaded(tmp_path, log(block(0, 1, 50, run(10, 1))) + b"PASS\n")
    assert [warning.text for warning in trace.warnings] == ["The eventlog's end is followed by 5 bytes more."]


def test_garbage_longer_than_the_stream_window():
    data = log(block(0, 1, 50, run(10, 1)), b"\xee" * 5_000_000, block(1, 1, 50, run(10, 2)))
    blocks, events, warnings = repaired(data)
    assert (len(blocks), len(events)) == (2, 2) and "5,000,000 bytes" in warnings[0]


def use_everything(trace):
    """The fuzzer's check: the tables work, and the writers make whole logs of the same events."""
    summary(trace)
    for name in FORMAT.tables:
        list(table(trace, name).head(200))
    findings(trace)
    data = trace.eventlog.tobytes()
    assert len(repaired(data)[1]) == trace.facts["events"]
    out = io.BytesIO()
    write_range(BlockReader(io.BytesIO(data)), out, trace.end // 4, trace.end // 2 + 1)
    logs.walk(out.getvalue())


def test_mutated_logs_load_or_are_refused(tmp_path):
    rare = [event(168, 2, "Q", 500), logs.cost_centre(3, 1, "main"), logs.sample(20, 0, 1, 1), event(200, 21)]
    rare += [
        event(162, 40, "Q", 0),
        event(164, 41, "BQ", 0, 8, text="T\0"),
        say(42, "START x"),
        event(58, 43, text="m"),
    ]
    collects = [
        run(10, 1),
        stop(15, 1),
        event(9, 20),
        logs.statistics(25, 0, 1),
        event(10, 30),
        event(50, 31, "IQ", 0, 9),
    ]
    seeds = [tmp_path / "busy", tmp_path / "rare"]
    seeds[0].write_bytes(logs.busy_log(0, steps=40))
    seeds[1].write_bytes(log(*[block(0, 1, 99, *collects * 3), block(NONE, 1, 99, *rare * 3)] * 4))
    report = fuzz([*seeds, WORKERS], 300, check="tests.core.formats.ghc.test_damage:use_everything")
    assert report.failures == []
    assert report.loaded > 150
