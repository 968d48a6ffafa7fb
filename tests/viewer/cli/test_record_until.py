"""`record --until`, against a server that streams made-up seconds faster than they would pass."""

import contextlib
import time

import pytest

from glviewer.core import load
from glviewer.core.capture.trigger import Trigger
from tests.core.formats.go.builder import header
from tests.servers import TRACE, seconds_of, serving
from tests.support import glviewer
from tests.traffic import SECOND, second, slow_second

RULE = "p99(order) < 50ms"


@pytest.fixture
def record(tmp_path, monkeypatch):
    """Each second is sent once the one before it has been judged."""
    looks, look_at = [], Trigger._look_at
    monkeypatch.setattr(Trigger, "_look_at", lambda *arguments: looks.append(1) or look_at(*arguments))

    def run(seconds, *options):
        def stream(reply):
            reply.begin()
            reply.chunk(header(26))
            for count, data in enumerate(seconds if seconds_of(reply) > 5 else (), 1):
                reply.chunk(data)
                deadline = time.monotonic() + 5
                while len(looks) < count and time.monotonic() < deadline:
                    time.sleep(0.002)
            reply.until_hang_up()
            with contextlib.suppress(OSError):
                reply.chunk(b"")

        with serving({TRACE: stream}) as server:
            return glviewer("record", server.url, "-o", tmp_path / "out", *options)

    return run


def test_it_writes_the_seconds_around_the_moment_and_says_why(record, tmp_path):
    seconds = [slow_second(at) if at == 9 else second(at) for at in range(1, 13)]
    status, out, err = record(seconds, "--until", RULE, "--keep", "6s")
    assert (status, err) == (0, "") and out.startswith(f"BROKEN  {RULE}: p99 is 200 ms") and "main.serve" in out
    assert "The moment is 3.30 s into it" in out
    trace = load(tmp_path / "out")
    assert (trace.duration, trace.warnings) == (6 * SECOND, ())
    assert glviewer("check", tmp_path / "out", "--rule", RULE).status == 3


def test_when_time_is_up_it_writes_the_last_seconds(record, tmp_path):
    status, out, _ = record([second(1), second(2)], "--until", RULE, "--seconds", "0.5")
    assert status == 0 and "The rule did not break." in out and load(tmp_path / "out").duration


def test_a_name_that_never_comes_is_told_of_at_once_and_fails_in_the_end(record):
    status, _, err = record([second(1), second(2)], "--until", "max(oder) < 1s", "--seconds", "0.5")
    assert status == 1 and "nearest names are: order" in err and "Still watching" in err and "never be judged" in err


def test_what_cannot_work_is_refused_before_the_watch(tmp_path):
    with serving() as server:
        for status, cause, options in (
            (2, "needs a baseline", ["--until", "p99(order) < 2x", "-o", tmp_path / "out"]),
            (2, "is not a rule", ["--until", "slow", "-o", tmp_path / "out"]),
            (2, "go with --until", ["--keep", "5", "-o", tmp_path / "out"]),
            (1, "Cannot write", ["--until", RULE, "-o", tmp_path / "no folder" / "out"]),
        ):
            outcome = glviewer("record", server.url, *options)
            assert outcome.status == status and cause in outcome.err
        assert not server.requests and not list(tmp_path.iterdir())
