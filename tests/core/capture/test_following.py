import io
import itertools
import os
import random
import threading
import time

import numpy as np
import pytest

from glviewer.core import TraceError, load, summary
from glviewer.core.capture import download, feeds
from glviewer.core.capture.following import Follower
from glviewer.core.capture.pictures import Pictures
from glviewer.core.capture.server import server_at
from glviewer.core.formats.go import spec
from glviewer.core.model.invariants import first_violation
from tests.core.formats.ghc import logs
from tests.core.formats.go.builder import Generation, hatched, header, modern, running, timeline
from tests.pushing import picture_of
from tests.servers import RECORDED, TRACE, go_server, holding_back, refuse, replay, seconds_of, serving
from tests.support import TRACES

SECOND = 10**9


def generation(number, start=None):
    start = (number - 1) * SECOND if start is None else start
    made = Generation(number, start, start + SECOND)
    made.thread(7, *running(start, 0, number, 7), (start + SECOND // 2, spec.GO_DESTROY))
    return made.samples((start + 10, 7, 0, number, ["main.f"]))


def fed(*pieces, keep=60 * SECOND):
    """A follower that has received these, without its thread. None is an interruption."""
    follower = Follower(TRACES, keep)
    for piece in pieces:
        follower.interrupt("Lost.") if piece is None else follower.receive(piece)
    return follower


def picture(follower, pictures=None, noted=()):
    trace = picture_of(follower, pictures, noted)
    assert first_violation(trace) is None
    return trace


def saved(follower, folder):
    out = io.BytesIO()
    warnings = follower.latest.held.write(out)
    (folder / "saved").write_bytes(out.getvalue())
    return load(folder / "saved"), warnings


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def follow():
    followers = []
    yield lambda *arguments: followers.append(Follower(*arguments).start()) or followers[-1]
    for follower in followers:
        follower.stop()


@pytest.mark.parametrize("path", [TRACES / "generations.trace", logs.WORKERS], ids=["go", "ghc"])
def test_pieces_of_any_size_give_the_trace_that_loading_does(path, tmp_path):
    data, cuts = path.read_bytes(), sorted(random.Random(1).sample(range(path.stat().st_size), 300))
    cuts = [*range(20), *(cut for cut in cuts if cut > 20), len(data)]
    follower, whole = fed(*(data[a:b] for a, b in itertools.pairwise(cuts))), load(path)
    assert summary(picture(follower)) == summary(whole) == summary(saved(follower, tmp_path)[0])
    assert np.array_equal(picture(follower).spans.start[:], whole.spans.start[:])


def test_a_generation_shows_without_its_end_mark_and_text_between_batches_is_skipped():
    parts = generation(1).parts()
    assert not fed(header(26), *parts[:-2]).latest
    follower = fed(b"starting\n", header(26), *parts[:2], b"request 42 done\n", *parts[2:-1])
    assert timeline(picture(follower), "g1") == [("running", 0, SECOND // 2)]


def test_only_the_last_seconds_are_held_and_keep_their_times(tmp_path):
    follower = fed(modern(*map(generation, range(1, 101))), keep=3 * SECOND)
    trace, held = picture(follower), follower.latest.held
    assert held.extent == (97 * SECOND, 100 * SECOND) and held.size < 2000
    assert trace.start == 97 * SECOND and not trace.warnings
    assert timeline(trace, "g100") == [("running", 99 * SECOND, 99 * SECOND + SECOND // 2)]
    assert picture(follower, Pictures(1)).start == 99 * SECOND
    copy, warnings = saved(follower, tmp_path)
    assert (copy.duration, copy.warnings, warnings) == (trace.duration, (), [])


def test_a_restart_on_another_clock_leaves_a_marked_gap(tmp_path):
    before, after = modern(generation(1), generation(2)), modern(generation(1, 5000 * SECOND))
    follower = fed(before + generation(3).parts()[0][:20], None, after)
    trace = picture(follower)
    ((start, end),) = hatched(trace)
    assert start == 2 * SECOND < end < 3 * SECOND
    assert sorted(trace.instants.time.tolist()) == [10, SECOND + 10, end + 10]
    copy, warnings = saved(follower, tmp_path)
    assert hatched(copy) == [(start, end)] and "gap" in warnings[0]


def second_of_log(number):
    """Thread 1 lasts, and each second has a thread of its own."""
    start, thread = number * SECOND, number + 2
    own = logs.label(start + 1, thread, f"w{thread}"), logs.run(start + 2, thread), logs.stop(start + 9, thread, 5)
    return logs.block(0, start, start + SECOND, *own, logs.run(start + 10, 1), logs.stop(start + 500, 1))


def test_an_eventlog_keeps_the_names_and_clock_of_dropped_blocks(tmp_path):
    opening = logs.header() + logs.block(logs.NONE, 0, 5, logs.clock(0, 1000), logs.label(1, 1, "main"))
    follower = fed(opening, *map(second_of_log, range(200)), keep=2 * SECOND + 1)
    assert sum(map(len, follower.latest.held.excerpt(0).pieces)) < len(opening) + 1000
    assert "--eventlog-flush-interval" in follower.advice
    for trace in (picture(follower), saved(follower, tmp_path)[0]):
        assert (trace.start, trace.end, trace.wall_origin) == (198 * SECOND - 1, 200 * SECOND, 1000 * SECOND)
        assert [trace.row_title(trace.find_row(name)) for name in ("t1", "t201")] == ["t1 main", "t201 w201"]
        assert not trace.warnings
    assert picture(follower, Pictures(1)).start > 199 * SECOND


@pytest.mark.parametrize("path", [TRACES / "generations.trace", logs.WORKERS], ids=["go", "ghc"])
def test_damage_is_survived(path):
    for seed in range(20):
        rng, data = random.Random(seed), bytearray(path.read_bytes())
        for _ in range(6):
            at = rng.randrange(4000, len(data))
            data[at : at + rng.choice((1, 50, 3000))] = rng.randbytes(rng.choice((0, 1, 80)))
        follower = fed(bytes(data), None, keep=20 * 10**6)
        assert not follower.latest or picture(follower).duration >= 0


def test_a_file_that_grows_and_is_begun_again(tmp_path, follow):
    path = tmp_path / "growing"
    path.touch()
    follower = follow(path)
    with open(path, "ab", buffering=0) as file:
        file.write(modern(generation(1)))
        first = follower.wait(None, 60)
        file.write(b"".join(generation(2).parts()))
        assert follower.wait(first, 60).held.extent == (0, 2 * SECOND)
    path.write_bytes(modern(*(generation(number, (number + 2) * SECOND) for number in (1, 2, 3))))
    until(lambda: follower.latest.held.extent[1] > 5 * SECOND)
    assert len(hatched(picture(follower))) == 1


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="There are no named pipes here.")
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"Usage: shop [options]", "This is text"),
        (header(26), "before any events"),
        ((TRACES / "shop-go1.21.trace").read_bytes()[:5000], "cannot be followed"),
        ((TRACES / "version1-go.catz").read_bytes()[:5000], "Only a plain"),
    ],
    ids=["empty", "text", "header", "old", "catz"],
)
def test_a_pipe_with_nothing_to_follow(tmp_path, follow, data, message):
    os.mkfifo(tmp_path / "pipe")
    follower = follow(tmp_path / "pipe")
    (tmp_path / "pipe").write_bytes(data)
    with pytest.raises(TraceError, match=message):
        follower.wait(None, 60)


def test_a_server_is_asked_again_but_only_once_it_has_answered(follow, monkeypatch):
    monkeypatch.setattr(feeds, "_RETRY_SECONDS", 0.01)
    back, answered = threading.Event(), []

    def route(reply):
        if seconds_of(reply) >= 10:
            refuse(400, "profile duration exceeds server's WriteTimeout")(reply)
        elif len(answered) >= 2 and not back.is_set():
            refuse(503, "restarting")(reply)
        else:
            answered.append(reply)
            reply.begin()
            reply.chunk(RECORDED)
            if back.is_set():
                reply.until_hang_up()

    with serving({TRACE: refuse(401, "no")}) as server:
        with pytest.raises(TraceError, match="401"):
            follow(server_at(server.url)).wait(None, 60)
        server.routes[TRACE] = route
        follower = follow(server_at(server.url))
        until(lambda: "restarting" in follower.problem)
        before = follower.latest
        back.set()
        until(lambda: follower.latest.held.size == 2 * before.held.size)
    assert len(hatched(picture(follower))) == 1 and not follower.problem


def test_a_server_that_holds_its_answer_back_is_followed_in_short_stretches(follow, monkeypatch):
    monkeypatch.setattr(download, "PROBE_SECONDS", 0.1)
    with serving({TRACE: holding_back}) as server:
        follower = follow(server_at(server.url))
        until(lambda: follower.latest and len(hatched(picture(follower))) >= 2)
        assert "holds its answer back" in picture(follower).warnings[-1].text and not follower.problem
        follower.stop()
    assert {seconds_of(each) for each in server.requests if each.path.startswith(TRACE)} == {0.1}


def test_a_server_must_be_seen_to_stream_again_after_a_restart(follow, monkeypatch):
    monkeypatch.setattr(download, "PROBE_SECONDS", 0.5)
    monkeypatch.setattr(feeds, "_RETRY_SECONDS", 0.01)
    asked = []

    def route(reply):
        asked.append(seconds_of(reply))
        refusal = refuse(500, "Could not enable tracing: tracing is already enabled")
        {1: replay(), 2: refusal, 3: replay()}.get(len(asked), holding_back)(reply)

    with serving({TRACE: route}) as server:
        follower = follow(server_at(server.url))
        until(lambda: len(asked) >= 5)
        follower.stop()
    assert [seconds > 60 for seconds in asked[:5]] == [False, True, True, False, False]


def test_a_real_go_server(tmp_path, follow):
    with go_server(tmp_path) as address:
        follower = follow(server_at(address), 2 * SECOND)
        until(lambda: follower.latest and follower.latest.held.extent[0] > 0)
        follower.stop()
        until(lambda: follower.is_finished)
    figures = summary(saved(follower, tmp_path)[0])
    assert figures["cpu_samples"] > 0 and not figures["warnings"] and figures["duration_ns"] >= 2 * SECOND
