"""From an ID in a log to the task that logged it."""

import json
import struct

import pytest

from glviewer import core
from glviewer.core.analysis.explain.span_ids import pasted_id
from glviewer.core.formats.catz.writer import save
from glviewer.core.formats.go import builder
from glviewer.core.formats.go import spec as go
from glviewer.core.model.invariants import first_violation
from tests.archiving import written, zipped
from tests.core.formats.go.builder import Generation, loaded, modern, running
from tests.support import DEMO, TRACES, cached_load, glviewer

DATADOG = TRACES / "faults/span-ids-a.trace"
CATEGORY = "datadog.uint64_span_id"
# The first two differ only beyond a double's precision, and the raw bytes of the last are themselves digits.
IDS = {3: 0x11223344556677F0, 4: 0x11223344556677F1, 5: 15352856648520921629, 6: 42, 7: 0x3837363534333231}


def messages(trace):
    return [log["message"] for log in core.table(trace, "logs")]


def logging(*logs, end=900):
    """A trace in which task N logs the Nth (category, message), and lasts the longer the later it is."""
    events, now = list(running(0, 0, 1, 7)), 10
    for task, (category, message) in enumerate(logs, 1):
        events += [(now, go.TASK_BEGIN, task, 0, "serve", 0), (now + 1, go.LOG, task, category, message, 0)]
        events += [(now := now + 10 * task, go.TASK_END, task, 0)]
    return modern(Generation().thread(7, *(event for event in events if event[0] < end)))


def task_of(trace, span_id):
    return int(core.explain(trace, span_id=span_id)["subject"].removeprefix("serve (task ").rstrip(")"))


@pytest.mark.parametrize("task", IDS)
def test_a_binary_id_shows_as_a_number_and_finds_its_task(task):
    assert messages(cached_load(DATADOG))[task - 1] == str(IDS[task])
    by_task = glviewer("explain", DATADOG, "--task", task, "--json")
    for spelling in (IDS[task], hex(IDS[task]), f"{IDS[task]:016X}", f" {IDS[task]}\n"):
        assert glviewer("explain", DATADOG, "--span-id", spelling, "--json") == by_task


def test_ids_are_rewritten_once_whichever_release_saved_them(tmp_path, monkeypatch):
    raw = logging((CATEGORY, struct.pack("<Q", 0x01020304).decode()), ("order", "16909060"))
    trace = loaded(tmp_path, raw)
    assert messages(trace) == ["16909060"] * 2 and not first_violation(trace)
    assert trace.instants.text[0] == trace.instants.text[1]
    save(tmp_path / "new.catz", trace, {})
    monkeypatch.setattr(builder, "with_decimal_span_ids", lambda trace: trace)
    save(tmp_path / "old.catz", loaded(tmp_path, raw), {})
    assert messages(core.load(tmp_path / "new.catz")) == messages(core.load(tmp_path / "old.catz")) == messages(trace)


def test_a_textual_id_is_a_whole_message_or_a_word_of_one(tmp_path):
    uuid = "7C9E6679-7425-40de-944b-e07fc1f90ae7"
    logs = [("span", "00f067aa0ba902b7"), ("", f"begin request={uuid}, 10.77.0.1"), ("", "parent=00f067aa0ba902b7")]
    trace = loaded(tmp_path, logging(*logs, ("span_id", "88"), ("status", "88"), ("status", "500"), ("", "sent 500")))
    assert [task_of(trace, each) for each in ("00F067AA0BA902B7", 0xF067AA0BA902B7, "0xf067aa0ba902b7")] == [1, 1, 1]
    assert [task_of(trace, each) for each in (uuid.lower(), 88, "0x58", 500)] == [2, 4, 4, 6]
    for part in ("f067aa", "77", "8", "."):
        with pytest.raises(core.TraceError, match="No log in this trace has the ID"):
            task_of(trace, part)
    assert pasted_id(trace, uuid) and pasted_id(trace, "88") and not pasted_id(trace, "500")


def test_of_several_tasks_it_is_the_longest_and_says_so(tmp_path):
    trace = loaded(tmp_path, logging(*[("trace_id", "4bf92f3577b34da6")] * 3))
    assert task_of(trace, "4bf92f3577b34da6") == 3
    assert "also logged in 2 other places" in core.explain(trace, span_id="4bf92f3577b34da6")["caveats"][0]


def test_among_many_traces_it_is_the_one_that_has_all_of_the_task(tmp_path):
    log = ("span", "abcdef12")
    members = {"a": DEMO.read_bytes(), "b": logging(log), "cut": logging(log, end=15), "d": DATADOG.read_bytes()}
    archive = written(tmp_path / "all.zip", zipped(members))
    found = json.loads(glviewer("explain", archive, "--span-id", "abcdef12", "--json").out)
    assert (found["trace"], found["subject"]) == (f"{archive}/b", "serve (task 1)")
    assert glviewer("explain", archive, "--span-id", 42).out.startswith(f"In {archive}/d\nweb.request (task 6) took")
    assert "No log in these 4 traces has the ID" in glviewer("explain", archive, "--span-id", "99999999").err
    assert "is empty" in glviewer("explain", archive, "--span-id", " ").err
