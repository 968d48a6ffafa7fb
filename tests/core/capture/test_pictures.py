"""A live trace appends and drops stretches, and shows what a file of the same bytes would."""

import os

import numpy as np
import pytest

from glviewer.core.capture import pictures as module
from glviewer.core.capture.following import Follower
from glviewer.core.capture.pictures import Pictures
from glviewer.core.formats.go import spec
from glviewer.core.model.vocabulary import CUT_END, CUT_START, GAP, WOKEN, LaneKind
from tests.core.capture.test_following import SECOND, fed, picture, until
from tests.core.formats.ghc import logs
from tests.core.formats.go.builder import Generation, hatched, header, running, status, timeline
from tests.pushing import pushed, split_at
from tests.support import TRACES


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(module, "_QUICK_TO_READ", 0)
    monkeypatch.setattr("glviewer.core.model.forgetting._FEWEST_STRINGS_TO_SWEEP", 20)


@pytest.fixture
def begun(monkeypatch):
    """Has an element for each reader that was made."""
    calls, begin = [], Pictures._begin
    monkeypatch.setattr(Pictures, "_begin", lambda *arguments: calls.append(1) or begin(*arguments))
    return calls


def between(trace, start, end):
    """Each row's spans and regions, cut to these times, in terms that do not depend on any numbering."""
    found = set()
    for row in range(len(trace.rows.id)):
        for lane in trace.lanes_of(row):
            for span in trace.spans_in(lane):
                since, until = np.clip(trace.extent_of(span), start, end).tolist()
                if since < until and trace.spans.state[span] != GAP:
                    is_region, link = trace.lanes.kind[lane] == LaneKind.REGIONS, trace.spans.link[span]
                    is_whole = start < since and until < end and trace.state_of(span).name != "held by a thread"
                    about = trace.strings[trace.regions.name[link]] if is_region else link >= 0 and trace.row_name(link)
                    details = (about, trace.spans.flags[span], *trace.stack(trace.spans.stack[span])) * is_whole
                    found.add((trace.row_name(row), since, until, trace.state_of(span).name, details))
    return found


def test_each_picture_of_a_real_trace_has_the_spans_of_its_time(begun):
    data = (TRACES / "generations.trace").read_bytes()
    whole, starts = pushed(data, []), set()
    follower, pictures = fed(keep=10**6), Pictures(10**6)
    for piece in split_at(data, range(0, len(data), 3000)):
        before = follower.latest
        follower.receive(piece)
        if follower.latest is not before:
            trace = picture(follower, pictures)
            assert trace.start <= follower.latest.held.extent[1] - follower.keep and not trace.warnings
            assert between(trace, trace.start, trace.end) == between(whole, trace.start, trace.end)
            starts.add(trace.start)
    assert len(starts) > 1 and len(begun) == 1


def second_of_a_server(number):
    """Goroutine 1 waits throughout. Goroutine 2 starts ten more, each of which has a task, a region and a log."""
    start = (number - 1) * SECOND
    made, events = Generation(number, start, start + SECOND), []
    for each in range(10):
        time, goroutine = start + 1000 * (each + 1), 100 * number + each
        events += [
            (time, spec.GO_STOP, "preempted", ["main.serve"]),
            (time + 1, spec.GO_CREATE, goroutine, ["main.handle"], []),
            (time + 2, spec.GO_START, goroutine, 1),
            (time + 3, spec.TASK_BEGIN, goroutine, 0, "request", []),
            (time + 4, spec.REGION_BEGIN, goroutine, "query", []),
            (time + 5, spec.LOG, goroutine, "id", f"request {goroutine}", []),
            (time + 6, spec.REGION_END, goroutine, "query", []),
            (time + 7, spec.TASK_END, goroutine, []),
            (time + 8, spec.GO_DESTROY),
            (time + 9, spec.GO_START, 2, each + 1),
        ]
    opening = [(start + 1, spec.REGION_BEGIN, 0, "for ever", [])] * (number == 1)
    made.thread(7, *running(start, 0, 2, 7), status(start, 1, spec.WAITING), *opening, *events)
    return b"".join(made.parts())


def test_following_a_server_for_long_takes_no_more_memory(begun):
    follower, pictures, sizes = fed(header(26), keep=3 * SECOND), Pictures(3 * SECOND), []
    for number in range(1, 61):
        follower.receive(second_of_a_server(number))
        trace, reader = picture(follower, pictures), pictures._reader
        tables = reader._decoder.rows, reader._builder.build.tasks, reader._decoder.symbols.strings
        sizes.append([*(each.used[0] for each in tables), len(reader._builder.draft.regions), len(trace.spans.data)])
    assert (np.max(sizes[30:], axis=0) <= 1.2 * np.max(sizes[:30], axis=0)).all() and len(begun) == 1

    goroutines = [100 * number + each for number in (58, 59, 60) for each in range(10)]
    assert trace.start == 57 * SECOND and trace.tasks.id.tolist() == goroutines
    assert [trace.strings[text] for text in trace.instants.text] == [f"request {each}" for each in goroutines]
    assert trace.rows.id[trace.instants.row].tolist() == trace.tasks.id[trace.instants.task].tolist() == goroutines
    assert trace.row_title(trace.find_row("g6009")) == "g6009 main.handle"
    assert timeline(trace, "g1") == [("waiting", trace.start, trace.end)]
    assert trace.strings[trace.regions.name[0]] == "for ever" and trace.regions.flags[0] == CUT_START | CUT_END
    first_spans = trace.spans.flags[trace.rows.first_span[[trace.find_row("g1"), trace.find_row("g2")]]]
    assert (first_spans & (CUT_START | WOKEN) == CUT_START).all()


@pytest.mark.parametrize("noted_at", [3, 5], ids=["in time", "after it was dropped"])
def test_what_a_note_is_about_stays_with_a_gap_after_it(noted_at, begun):
    follower, pictures, noted = fed(header(26), keep=2 * SECOND), Pictures(2 * SECOND), []
    for number in range(1, 10):
        follower.receive(second_of_a_server(number))
        if number <= 3:
            shown = follower.latest
        noted = [(SECOND + 10, SECOND + 5000)] if number >= noted_at else []
        follower.latest = follower.latest.keeping(shown, noted)
        trace = picture(follower, pictures, noted)
        shown = follower.latest if noted else shown
    assert trace.start == SECOND and sorted({each // 100 for each in trace.tasks.id.tolist()}) == [2, 8, 9]
    assert min(hatched(trace))[0] < 2 * SECOND + 1 and max(hatched(trace))[1] == 7 * SECOND
    assert [span[1] for span in timeline(trace, "g1") if span[0] == "waiting"] == [SECOND, 7 * SECOND]
    assert len(begun) == (1 if noted_at == 3 else 2)


def flush(number, capability):
    """A second of one capability, whose thread is the second's own."""
    start, thread = number * SECOND + 1000, 10 * number + capability + 2
    events = logs.create(start + 1, thread), logs.run(start + 2, thread), logs.say(start + 3, f"START {thread} job")
    events += logs.say(start + 50, f"STOP {thread} job"), logs.stop(start + SECOND // 2, thread, 5)
    return logs.block(capability, start, (number + 1) * SECOND + capability, *events)


def test_an_eventlog_is_read_as_far_as_every_capability_is_known(begun):
    blocks = [flush(number, capability) for number in range(40) for capability in (0, 1)]
    whole = pushed(logs.log(*blocks), [])
    follower, pictures = fed(logs.header(), *blocks[:2], keep=3 * SECOND), Pictures(3 * SECOND)
    for number, block in enumerate(blocks[2:], 2):
        follower.receive(block)
        trace = picture(follower, pictures)
        assert trace.end // SECOND == (number + 1) // 2 and not trace.warnings
        assert not between(trace, trace.start, trace.end) ^ between(whole, trace.start, trace.end)
    assert len(begun) == 1 and 0 <= follower.latest.held.extent[0] - trace.start < SECOND
    assert pictures._reader._builder._build.rows.used[0] < 25 and len(trace.strings) < 70
    assert len(trace.regions.row) == 6 and trace.facts["blocks"] <= 8


def test_a_silent_capability_is_left_behind_until_its_block_comes(begun):
    follower, pictures = fed(logs.header(), flush(0, 0), flush(0, 1)), Pictures(60 * SECOND)
    for number in range(1, 6):
        follower.receive(flush(number, 0))
        trace = picture(follower, pictures)
    assert hatched(trace) == [(SECOND + 1, 6 * SECOND)] and len(begun) == 1
    follower.receive(logs.block(1, SECOND + 9, 6 * SECOND, logs.run(2 * SECOND, 99), logs.stop(3 * SECOND, 99, 5)))
    trace = picture(follower, pictures)
    assert timeline(trace, "t99") == [("running", 2 * SECOND, 3 * SECOND)] and not trace.warnings and len(begun) == 2


def rename(path, file):
    path.rename(path.with_suffix(".1"))
    return open(path, "wb", buffering=0)


def copy_and_truncate(path, file):
    os.truncate(path, 0)
    return file


@pytest.mark.parametrize(("rotate", "mode"), [(rename, "wb"), (copy_and_truncate, "ab"), (copy_and_truncate, "wb")])
@pytest.mark.parametrize("is_go", [True, False], ids=["go", "ghc"])
def test_a_rotated_file_goes_on_with_the_same_trace(rotate, mode, is_go, tmp_path):
    seconds = [second_of_a_server(number + 1) if is_go else flush(number, 0) for number in range(4)]
    opening, path = header(26) if is_go else logs.header(), tmp_path / "trace.out"
    with open(path, mode, buffering=0) as file:
        file.write(opening + seconds[0] + seconds[1])
        follower = Follower(path).start()
        try:
            until(lambda: follower.latest and follower.latest.held.extent[1] >= 2 * SECOND)
            with rotate(path, file) as going_on:
                going_on.write(seconds[2] + seconds[3])
            until(lambda: follower.is_finished or follower.latest.held.extent[1] >= 4 * SECOND)
        finally:
            follower.stop()
    trace, whole = picture(follower), pushed(opening + b"".join(seconds), [])
    assert not hatched(trace) and between(trace, 0, trace.end) == between(whole, 0, trace.end)
