"""Logs that were once read wrongly, with no warning."""

import io
import re

import pytest

from glviewer.core import load, summary, table
from glviewer.core.analysis.rts.collections import collections
from glviewer.core.formats.ghc.cut import cut
from tests.core.formats.ghc import logs
from tests.core.formats.ghc.logs import NONE, WORKERS, block, event, lane, loaded, log, run, say, stop
from tests.core.formats.ghc.recorded import path_of, recorded
from tests.core.formats.ghc.test_collections import collection
from tests.support import glviewer

MS = 10**6
STACK_OVERFLOW = 2


def test_a_collection_is_no_scheduler_latency_whatever_stopped_the_thread(tmp_path):
    events = [run(2, 1), stop(10, 1, STACK_OVERFLOW), *collection(12, 14, 500, 1), run(505, 1)]
    trace = loaded(tmp_path, log(block(0, 1, 600, *events)))
    assert [span[:3] for span in lane(trace, "t1")[1:3]] == [(10, 12, "growing its stack"), (12, 500, "stopped for GC")]


def test_a_wait_for_gc_sync_is_not_idle_time():
    trace = recorded("unsafe-call")
    waits = [end - start for start, end, state, _ in lane(trace, "cap0") if state == "waiting for GC sync"]
    assert max(waits) > 20 * MS and next(iter(table(trace, "capabilities")))["sync_ns"] == sum(waits)
    figures = summary(trace)
    assert sum(figures[f"{part}_ns"] for part in ("mutator", "gc", "sync", "flush", "idle")) == 2 * trace.duration


def test_a_path_through_a_delayed_collection_names_the_thread_that_did_not_stop():
    trace = recorded("unsafe-call")
    (parser,) = (line["id"] for line in table(trace, "threads") if line["label"] == "parser")
    assert "paused until “driver” stopped" in glviewer("explain", path_of("unsafe-call"), "--row", f"t{parser}").out


def test_a_capability_counts_only_while_it_exists():
    figures = summary(recorded("capabilities-grow"))
    assert figures["idle_ns"] < figures["duration_ns"] < figures["unused_ns"]


def test_idle_samples_are_no_cpu_time():
    out = glviewer("profile", path_of("idle-samples"), "cpu").out
    functions = [line.split()[-1] for line in out.splitlines()[3:]]
    assert functions[0] == "Main.fib" and {"GC", "SYSTEM", "MAIN"} < set(functions) and "IDLE" not in functions


def test_only_the_first_of_two_logs_is_read():
    figures = summary(recorded("two-logs"))
    assert figures["events"] == 263 and "begins at byte 7,864" in figures["warnings"][0]


@pytest.mark.parametrize("missing", [0, 2, 7])
def test_a_second_log_is_found_after_one_that_was_cut_short(tmp_path, missing):
    first = log(block(0, 1, 60, run(2, 1), stop(10, 1), run(20, 1)))
    first = first[: len(first) - missing]
    trace = loaded(tmp_path, first + log(block(0, 1, 60, run(2, 9))))
    assert trace.find_row("t9") < 0 and any(f"at byte {len(first):,}" in each.text for each in trace.warnings)


def test_numbered_instances_are_of_one_region_and_may_overlap(tmp_path):
    marks = [say(10, "START 7 req"), say(20, "START 8 req"), say(30, "STOP 7 req"), say(50, "STOP 8 req")]
    trace = loaded(tmp_path, log(block(0, 1, 90, run(2, 1), *marks, say(60, "START 404"), say(70, "STOP 404"))))
    regions = [(line["name"], line["start_ns"], line["duration_ns"]) for line in table(trace, "regions")]
    assert regions == [("req", 10, 20), ("req", 20, 30), ("404", 60, 10)]


def test_numbered_threads_are_one_group_in_haskells_words():
    lines = {line["label"]: line for line in table(recorded("turns"), "functions")}
    assert (lines["taker-*"]["count"], lines["main"]["count"]) == (24, 1)
    assert lines["taker-*"]["stm_ns"] == lines["taker-*"]["channel_ns"] > 0
    heading = glviewer("list", path_of("turns"), "functions").out.splitlines()[0].split()
    assert {"label", "stm", "foreign"} < set(heading) and not {"function", "channel", "syscall"} & set(heading)
    assert "taker-" in glviewer("profile", path_of("turns"), "wall", "--function", "taker-*").out


def test_the_only_one_of_a_pool_on_a_path_keeps_its_number(tmp_path):
    names = [logs.label(3, thread, f"shard-{thread - 2}") for thread in (2, 3)]
    first = block(0, 1, 900, run(2, 1), stop(5, 1, logs.MVAR), run(6, 2), logs.wake(800, 1), stop(801, 2), run(802, 1))
    (tmp_path / "log").write_bytes(log(first, block(1, 1, 900, *names, run(6, 3), stop(100, 3, logs.FINISHED))))
    out = glviewer("explain", tmp_path / "log", "--row", "t1").out
    assert "“shard-0”" in out and "shard-*" not in out


@pytest.mark.parametrize("start", [5 * MS, 12 * MS, 25 * MS])
def test_in_a_cut_every_thread_is_created_on_a_capability_and_runs_before_it_stops(start):
    cut(io.BytesIO(WORKERS.read_bytes()), out := io.BytesIO(), start, start + 10 * MS)
    created, running = set(), set()
    for _, capability, kind, payload in sorted(logs.walk(out.getvalue())[1], key=lambda each: each[0]):
        thread = payload[:4]
        if kind == 0:
            assert capability != NONE and thread not in created
            created.add(thread)
        elif kind in (1, 2):
            assert thread in created and (thread in running) == (kind == 2)
            running ^= {thread}
    assert created


def test_a_disabled_capability_is_not_idle(tmp_path):
    changes = [event(45, 2, "H", 0), event(45, 2, "H", 1), event(47, 40, "H", 1), event(48, 70, "H", 1)]
    running, sizes = block(0, 1, 100, run(2, 1), *collection(12, 14, 20)), logs.SIZES | {47: 2, 48: 2}
    trace = loaded(tmp_path, log(running, block(1, 1, 100), block(NONE, 1, 100, *changes), sizes=sizes))
    assert lane(trace, "cap1") == [(40, 70, "not in use", None)]


def test_generations_that_were_not_logged_are_unknown():
    trace = recorded("no-generations")
    assert collections(trace).major_count is None and summary(trace)["residency_samples"] is None
    assert not re.search(r"\b0 major|larger nursery", glviewer("findings", path_of("no-generations")).out)
    assert collections(recorded("tables-par")).major_count == 27


def test_a_log_that_does_not_count_its_generations_tells_major_collections_by_their_live_data(tmp_path):
    events = [*collection(10, 10, 20, 1), *collection(30, 30, 40, 2), event(51, 42, "IQ", 0, 5000)]
    trace = loaded(tmp_path, log(block(0, 1, 60, *events)))
    assert [span[2] for span in lane(trace, "gc")] == ["minor GC (gen 1)", "major GC (gen 2)"]


def test_a_header_alone_may_be_of_a_program_that_still_runs(tmp_path):
    (tmp_path / "log").write_bytes(logs.header())
    assert "still running or was killed" in glviewer("summary", tmp_path / "log").err


def test_the_summary_counts_the_same_in_text_and_json():
    text, figures = glviewer("summary", WORKERS).out, summary(load(WORKERS))
    counts = dict(re.findall(r"^  (logs|markers) +(\d+)$", text, re.MULTILINE))
    assert counts == {key: str(figures[key]) for key in ("logs", "markers")} == {"logs": "0", "markers": "2"}
