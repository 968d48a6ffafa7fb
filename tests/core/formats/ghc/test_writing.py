"""The streaming API, and `convert`, `cut` and `merge`, which are built on it."""

import gzip
import io
import random
import shutil
import tracemalloc
from collections import Counter

import pytest

from glviewer.core import TraceError, eventlog, load, table
from glviewer.core.formats.ghc.convert import convert
from glviewer.core.formats.ghc.cut import cut
from tests.core.formats.ghc import logs, reference
from tests.core.formats.ghc.logs import NONE, WORKERS, block, event, lane, loaded, log, run, say, stop
from tests.support import cached_load, glviewer

needs_ghc_events = pytest.mark.skipif(not shutil.which("ghc-events"), reason="needs the ghc-events command")


def through(write, data, *arguments):
    out = io.BytesIO()
    assert write(io.BytesIO(data), out, *arguments) == []
    return out.getvalue()


def merged(folder, *datas, options=()):
    paths = [folder / f"in{number}.eventlog" for number in range(len(datas))]
    for path, data in zip(paths, datas, strict=True):
        path.write_bytes(data)
    return glviewer("merge", *paths, "-o", folder / "out.eventlog", *options), folder / "out.eventlog"


def long_log(blocks):
    body = say(5, "x" * 1000) * 1500
    return log(*(block(number % 2, 1, 9, body) for number in range(blocks)))


WHOLE_LOGS = {
    "recorded": WORKERS.read_bytes,
    "flushes": lambda: logs.busy_log(1),
    "no events": log,
    "outside blocks": lambda: log(
        event(17, 1, "H", 1), block(0, 2, 9), run(3, 1), block(NONE, 2, 9, event(901, 5, text=""))
    ),
    "no markers": lambda: log(run(1, 1) * 5000, sizes={1: 4}),
    "longer markers": lambda: log(event(18, 1, "IQHH", 40, 9, 0, 77), run(2, 1), sizes=logs.SIZES | {18: 16}),
    "end in the last block": lambda: log(block(0, 1, 9), block(NONE, 1, 9, run(2, 1), size=40)),
    "several windows": lambda: long_log(4),
}


@pytest.mark.parametrize("name", WHOLE_LOGS)
def test_convert_is_byte_identical(name):
    data = WHOLE_LOGS[name]()
    assert through(convert, data) == data


def test_blocks_can_be_filtered_and_written_back(tmp_path):
    (tmp_path / "in.gz").write_bytes(gzip.compress(WORKERS.read_bytes()))
    out = io.BytesIO()
    with eventlog.read_blocks(tmp_path / "in.gz") as reader, eventlog.Writer(out, reader.header) as writer:
        for each in reader:
            writer.write(each.with_events(e for e in each.events() if e.name != "user message"))
    blocks, events = logs.walk(WORKERS.read_bytes())
    assert logs.walk(out.getvalue()) == (blocks, [each for each in events if each[2] != 19])
    assert reader.warnings == []
    with pytest.raises(TraceError, match="does not allow 1 bytes"):
        bytes(eventlog.Event(1, None, 1, b"x", reader.header))


@pytest.mark.parametrize("jitter", [0, 30, 10**5])
def test_events_come_in_time_order_with_ties_in_file_order(tmp_path, jitter):
    chance, parts = random.Random(jitter), []
    for number in range(400):
        times = [1 + number // 5 * 100 + step * 5 + chance.randint(0, jitter) for step in range(20)]
        parts.append(block(number % 5, 1, 10**6, *(run(time, chance.getrandbits(32)) for time in times)))
    (tmp_path / "log").write_bytes(log(*parts))
    with eventlog.read_events(tmp_path / "log") as reader:
        found = [(each.time, each.capability, each.type, each.payload) for each in reader]
    assert found == sorted(logs.walk(log(*parts))[1], key=lambda each: each[0])


@pytest.mark.parametrize("seed", range(12))
def test_cut_keeps_the_range_and_its_pauses(tmp_path, seed):
    data, chance = logs.busy_log(seed % 3, flush_every=10), random.Random(seed)
    start = chance.randrange(100, 20_000)
    end = start + chance.choice((100, 1000, 9000))
    blocks, events = logs.walk(data)
    out = io.BytesIO()
    cut(io.BytesIO(data), out, start, end)
    kept_blocks, kept = logs.walk(out.getvalue())
    inside = [each for each in events if start <= each[0] < end]
    definitions = [(time, NONE, kind, payload) for time, _, kind, payload in events if kind in (43, 44, 45)]
    last_before = {
        each[1]: each for each in sorted(events, key=lambda each: each[0]) if each[0] < start and each[2] in (1, 2)
    }
    under_way = [each for each in last_before.values() if each[2] == 1]
    assert Counter(kept) == Counter(inside + definitions + under_way)
    clipped = [(owner, max(a, start), min(b, end)) for owner, a, b in logs.pauses(blocks)]
    assert logs.pauses(kept_blocks) == [pause for pause in clipped if pause[1] < pause[2]]
    (tmp_path / "cut").write_bytes(out.getvalue())
    with eventlog.read_blocks(tmp_path / "cut") as reader:
        assert all(each.opened <= e.time <= each.closed for each in reader for e in each.events() if e.type != 1)
    trace = load(tmp_path / "cut")
    assert (trace.start, trace.end, trace.warnings) == (start, end, ())


def test_a_cut_log_shows_what_was_under_way(tmp_path):
    first = block(0, 1, 900, logs.label(5, 1, "main"), run(10, 1), say(20, "START x"), say(150, "STOP x"), stop(160, 1))
    shared = block(NONE, 1, 900, event(45, 2, "H", 0), logs.cost_centre(800, 1, "late"))
    data = through(cut, log(first, block(1, 1, 900, event(9, 50), event(10, 120)), shared), 100, 200)
    trace = loaded(tmp_path, data)
    assert (trace.start, trace.end) == (100, 200)
    assert (lane(trace, "cap0"), lane(trace, "cap1")) == ([(100, 160, "running", "t1")], [(100, 120, "GC", None)])
    assert [(line["row"], line["duration_ns"], line["cut"]) for line in table(trace, "regions")] == [
        ("t1", 50, "start")
    ]
    assert trace.row_title(trace.find_row("t1")) == "t1 main"
    assert list(table(trace, "events"))[-1]["event"] == "cost centre"


def test_cut_with_no_limits_changes_nothing_and_a_range_outside_the_log_is_refused():
    assert through(cut, WORKERS.read_bytes(), None, None) == WORKERS.read_bytes()
    with pytest.raises(TraceError, match="starts after the eventlog ends"):
        through(cut, WORKERS.read_bytes(), 10**12, None)
    with pytest.raises(TraceError, match="ends before the eventlog's first block"):
        through(cut, WORKERS.read_bytes(), None, 1000)


def test_cut_holds_one_block_at_a_time(tmp_path):
    peaks = []
    for blocks in (1, 4, 24):
        stream = io.BytesIO(long_log(blocks))
        with open(tmp_path / "out", "wb") as out:
            tracemalloc.start()
            cut(stream, out, 2, 8)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[2] < peaks[1] + 5e6


def test_merge_renumbers_and_aligns(tmp_path):
    def program(seconds, nanoseconds, name):
        own = [run(10, 1), logs.label(11, 1, name), logs.wake(12, 2, 0), stop(20, 1, logs.BLACK_HOLE, 2)]
        shared = [event(25, 2, "IH", 0, 2), event(27, 3, "IH", 0, 0), logs.clock(4, seconds, nanoseconds)]
        return log(
            block(0, 1, 50, *own), block(NONE, 1, 50, *shared, logs.cost_centre(5, 1, name), logs.sample(15, 0, 1))
        )

    outcome, path = merged(tmp_path, program(101, 0, "late"), program(100, 999_999_000, "early"))
    assert (outcome.status, outcome.err) == (0, "")
    trace = load(path)
    assert (lane(trace, "cap0"), lane(trace, "cap1")) == ([(1010, 1020, "running", "t1")], [(10, 20, "running", "t4")])
    assert [(line["capability"], line["details"]) for line in table(trace, "events") if line["time_ns"] < 1000] == [
        (None, 'capset=2 type="process"'),
        (None, "capset=2 cap=1"),
        (None, "capset=3 seconds=100 nanoseconds=999999000"),
        (None, 'id=3 label="early" module="Main" location="Main.hs:4:1-50" flags=0'),
        (1, "thread=4"),
        (1, 'thread=4 label="early"'),
        (1, "thread=5 on=1"),
        (None, "cap=1 tick=1 stack=[3]"),
        (1, 'thread=4 status="black hole" owner=5'),
    ]
    assert [trace.stack(stack)[0].function for stack in trace.instants.stack] == ["Main.late", "Main.early"]


def test_merge_keeps_every_figure(tmp_path):
    trace, one = load(merged(tmp_path, *[WORKERS.read_bytes()] * 3)[1]), cached_load(WORKERS)
    for name in ("capabilities", "threads"):
        assert [line["running_ns"] for line in table(trace, name)] == [
            line["running_ns"] for line in table(one, name)
        ] * 3
    assert (trace.facts["events"], trace.warnings) == (3 * one.facts["events"], ())


@pytest.mark.parametrize(
    ("shared", "options", "warning"),
    [
        (b"", (), "has no wall clock"),
        (logs.clock(4, 10**9), (), "over 26 days"),
        (logs.clock(4, 9), ("--align=start",), ""),
    ],
)
def test_logs_that_start_together(tmp_path, shared, options, warning):
    datas = (log(block(0, 1, 50, run(10, 1)), block(NONE, 1, 50, clock)) for clock in (logs.clock(4, 5), shared))
    outcome, path = merged(tmp_path, *datas, options=options)
    assert warning in outcome.err and bool(warning) == bool(outcome.err)
    assert lane(load(path), "cap1") == [(10, 50, "running", "t3")]


def test_merge_refusals(tmp_path):
    outcome, path = merged(tmp_path, log(), log(sizes=logs.SIZES | {53: 50}))
    assert (outcome.status, path.exists()) == (1, False)
    assert "type 53 (GC statistics) has 58 bytes" in outcome.err and "50 bytes in" in outcome.err
    assert "one is a Go trace, the other an eventlog" in merged(tmp_path, log(), b"go 1.26 trace\0\0\0")[0].err
    assert "more threads" in merged(tmp_path, *[log(run(1, 2**31 + 1))] * 2)[0].err
    assert glviewer("merge", WORKERS, tmp_path / "in0.eventlog", "-o", tmp_path / "in0.eventlog").status == 1
    assert glviewer("merge", WORKERS, "-o", path).status == 2


@needs_ghc_events
def test_ghc_events_reads_what_we_do_from_cut_and_merged_logs(tmp_path):
    whole = reference.shown_by_ghc_events(WORKERS)
    assert reference.differences(WORKERS, whole) == []
    start, end = whole[2000][0], whole[5000][0]
    (tmp_path / "cut").write_bytes(through(cut, WORKERS.read_bytes(), start, end))
    part = reference.shown_by_ghc_events(tmp_path / "cut")
    assert [each for each in part if each[0] >= start] == [each for each in whole if start <= each[0] < end]
    assert {"created cap 1", 'thread 6 has label "worker 1"'} <= {text for _, text in part}

    path = merged(tmp_path, WORKERS.read_bytes(), (tmp_path / "cut").read_bytes())[1]
    both = reference.shown_by_ghc_events(path)
    assert len(both) == len(whole) + len(part) and reference.differences(path, both) == []
    assert {"created cap 3", 'thread 18 has label "worker 1"'} <= {text for _, text in both}
