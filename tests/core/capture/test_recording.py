"""`glviewer record`. The refusals are word for word those of net/http/pprof."""

import html
import json
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from urllib.parse import quote, unquote

import pytest

from glviewer.core import TraceError, load, summary
from glviewer.core.capture import download
from glviewer.core.capture.recording import Recording
from glviewer.core.capture.server import is_address, server_at
from tests.servers import PROFILE, RECORDED, TRACE, go_server, holding_back, refuse, replay, seconds_of, serving
from tests.support import glviewer

SECRET = "hunter2-s3cret"
BEARER = ("--header", f"X-Token: {SECRET}")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.trace"


def paths_of(server):
    return sorted(request.path for request in server.requests)


@pytest.mark.parametrize(
    ("address", "origin", "paths"),
    [
        ("http://localhost:6060", "http://localhost:6060", [TRACE]),
        (":6060", "http://localhost:6060", [TRACE]),
        (" HTTPS://me:pw@Example.test/debug/pprof/ ", "https://example.test", [TRACE]),
        ("[::1]:80/debug/pprof/profile?seconds=30", "http://[::1]:80", [TRACE]),
        ("http://h/admin/trace", "http://h", ["/admin/trace"]),
        ("http://h/admin", "http://h", [f"/admin{TRACE}", "/admin"]),
    ],
)
def test_addresses(address, origin, paths):
    server = server_at(address)
    assert is_address(address.strip()) and (server.origin, list(server.paths)) == (origin, paths)


def test_a_file_is_no_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run:12").touch()
    assert not any(map(is_address, ["run:12", "trace.out", "-", r"C:\trace.out"]))


@pytest.mark.parametrize("address", ["ftp://h", "http://", "http://h:port", f"http://me:1/{SECRET}@h"])
def test_wrong_addresses_are_not_repeated(address):
    with pytest.raises(TraceError, match="not a server's address") as caught:
        server_at(address)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    ("ending", "options", "seconds"),
    [
        ("", [], ("5", "5")),
        (f"{TRACE}?seconds=2", [], ("2", "2")),
        ("?seconds=2", ["--seconds", "0.25"], ("1", "0.25")),
    ],
)
def test_it_records_with_a_profile_beside(out, ending, options, seconds):
    with serving() as server:
        assert glviewer("record", server.url + ending, "-o", out, *options) == (0, "", "")
    assert out.read_bytes() == RECORDED
    assert paths_of(server) == [f"{PROFILE}?seconds={seconds[0]}", f"{TRACE}?seconds={seconds[1]}"]


def test_a_handler_elsewhere(out):
    with serving({"/own": replay()}) as server:
        status, _, said = glviewer("record", f"{server.url}/own", "-o", out)
    assert (status, out.read_bytes()) == (0, RECORDED) and said.count("without CPU samples") == 1


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (refuse(401, f"bad token {SECRET}"), "refuses access (401 Unauthorized)"),
        (refuse(404, "404 page not found"), 'import _ "net/http/pprof"'),
        (refuse(500, "Could not enable tracing: tracing is already enabled\n"), "A trace is already running"),
        (refuse(400, "profile duration exceeds server's WriteTimeout\n"), "write timeout is shorter"),
        (
            refuse(200, "<html><title>Sign in</title>", Content_Type="text/html"),
            'titled "Sign in", not a trace: a login',
        ),
        (refuse(302, "x", Location=TRACE), "redirects in a circle"),
        (refuse(503, f"no \x1b[2Jupstream for {SECRET}"), "503 Service Unavailable"),
        (refuse(200, f"hello {SECRET}"), "This is text, not a trace"),
        (lambda reply: None, "dropped before any answer"),
        (lambda reply: reply.wfile.write(b"SSH-2.0\r\n\r\n"), "does not speak HTTP"),
        (lambda reply: reply.begin() or reply.until_hang_up(), "stalled"),
    ],
)
def test_each_refusal_names_its_cause(out, monkeypatch, route, cause):
    monkeypatch.setattr(download, "STALL_SECONDS", 0.3 if cause == "stalled" else 30)
    out.write_bytes(b"earlier")
    with serving({TRACE: route}) as server:
        status, _, said = glviewer("record", server.url, "-o", out, "--seconds", "0.1", *BEARER)
    assert status == 1 and cause in said and SECRET not in said and "\x1b" not in said
    assert out.read_bytes() == b"earlier"


def test_connection_refused(out):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://me:{SECRET}@127.0.0.1:{unused.getsockname()[1]}?token={SECRET}"
        status, _, said = glviewer("record", address, "-o", out)
    assert status == 1 and "Connection refused" in said and SECRET not in said


def test_it_goes_on_when_a_profile_is_running(out):
    with serving({PROFILE: refuse(500, "Could not enable CPU profiling: cpu profiling already in use\n")}) as server:
        status, _, said = glviewer("record", server.url, "-o", out)
    assert (status, out.read_bytes()) == (0, RECORDED) and "CPU profile is already running" in said


@pytest.mark.parametrize("how", ["drops", "stalls", "states no length"])
def test_what_arrived_is_kept(out, monkeypatch, how):
    def route(reply):
        if how == "states no length":
            reply.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + RECORDED[:50_000])
            return
        reply.begin()
        reply.chunk(RECORDED[:50_000])
        if how == "stalls":
            reply.until_hang_up()

    monkeypatch.setattr(download, "STALL_SECONDS", 0.3 if how == "stalls" else 30)
    with serving({TRACE: route}) as server:
        status, _, said = glviewer("record", server.url, "-o", out, "--seconds", 60)
    assert status == 0 and ("stalled" if how == "stalls" else "dropped") in said and "50.0 kB" in said
    assert out.read_bytes() == RECORDED[:50_000]


def test_stopping_lets_the_server_finish(out):
    def route(reply):
        reply.begin()
        reply.chunk(RECORDED[:1000])
        reply.until_hang_up()
        reply.chunk(RECORDED[1000:])
        reply.chunk(b"")

    with serving({TRACE: route}) as server:
        recording = Recording(server_at(server.url), 60)
        warnings = recording.save(out, lambda: recording.size and recording.stop())
    assert out.read_bytes() == RECORDED and len(warnings) == 1 and "stopped early" in warnings[0]


def test_credentials_follow_a_redirect_only_on_their_host(out, tmp_path):
    (tmp_path / "headers").write_bytes(b"\xef\xbb\xbfCookie: id=abcdef\r\n\r\n")
    with serving() as other, serving({TRACE: refuse(307, "x", Location="/moved")}) as server:
        server.routes["/moved"] = refuse(302, "x", Location=other.url + TRACE)
        address = server.url.replace("//", "//me:p%40ss@") + f"?key={SECRET}"
        assert glviewer("record", address, "-o", out, *BEARER, "-H", f"@{tmp_path / 'headers'}").status == 0
    sent = {
        (each.headers["Authorization"], each.headers["X-Token"], each.headers["Cookie"]) for each in server.requests
    }
    assert sent == {("Basic bWU6cEBzcw==", SECRET, "id=abcdef")} and len(server.requests) == 3
    assert paths_of(other) == [f"{TRACE}?seconds=5"]
    assert not {"authorization", "x-token", "cookie"} & {name.lower() for name in other.requests[0].headers}


def test_a_long_recording_is_asked_only_of_a_server_that_streams(out, monkeypatch):
    monkeypatch.setattr(download, "PROBE_SECONDS", 0.5)
    with serving({TRACE: holding_back}) as server:
        status, _, said = glviewer("record", server.url, "-o", out, "--seconds", 3600)
        assert status == 1 and "holds its answer back" in said and max(map(seconds_of, server.requests)) == 1
        server.routes[TRACE] = replay()
        assert glviewer("record", server.url, "-o", out, "--seconds", 3600) == (0, "", "")
    assert out.read_bytes() == RECORDED and f"{TRACE}?seconds=3600" in paths_of(server)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals and limits")
@pytest.mark.parametrize("ending", ["SIGHUP", "SIGKILL", "full disk"])
def test_what_arrived_outlasts_the_process(out, ending):
    def route(reply):
        reply.begin()
        reply.chunk(RECORDED)
        reply.until_hang_up()
        reply.chunk(b"")

    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)); " * (ending == "full disk")
    with serving({TRACE: route}) as server:
        program = [sys.executable, "-c", f"{limit}from glviewer.viewer.cli import run; run()"]
        arguments = ["record", server.url, "-o", out, "--seconds", "60"]
        with subprocess.Popen([*program, *arguments], stderr=subprocess.PIPE, text=True) as process:
            while process.poll() is None and not (out.exists() and out.read_bytes() == RECORDED):
                time.sleep(0.02)
            if not limit:
                process.send_signal(getattr(signal, ending))
            said = process.stderr.read()
    assert out.read_bytes() == (RECORDED[:50_000] if limit else RECORDED) and list(out.parent.iterdir()) == [out]
    assert ending == "SIGKILL" or (process.returncode == 0 and "were kept" in said)
    assert not limit or "Cannot write any more of the trace: File too large" in said


@pytest.mark.parametrize("secret", ["A%2BB", "xq%2B7%2Fz%26k%3D%3D", "xq+7z", "xq%C3%A9%22z"])
@pytest.mark.parametrize("spelled", [str, unquote, quote, str.lower, lambda it: html.escape(unquote(it)), json.dumps])
def test_an_error_that_repeats_the_address_does_not_show_its_secret(out, secret, spelled):
    with serving({TRACE: lambda reply: refuse(502, spelled(f"no {reply.path.partition('?')[2]}"))(reply)}) as server:
        said = glviewer("record", f"{server.url}?token={secret}", "-o", out).err
    assert re.search(r"token(=|%3D)…(&|%26)", said), said


@pytest.mark.parametrize("address", [f"http://me:{SECRET}@localhost", f"me:{SECRET}@localhost:1", f":1/?t={SECRET}"])
@pytest.mark.parametrize(
    "line",
    ["render {} -o x.png", "summary {}", "summary x {}", "list x {}", "merge {} x -o y", "sql SELECT {}", "cut {} x"],
)
def test_a_command_for_files_does_not_repeat_an_address(line, address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, _, said = glviewer(*line.format(address).split())
    assert status and SECRET not in said and (not line.startswith("render") or "glviewer record" in said)


def test_a_header_or_scheme_in_the_wrong_place_is_not_repeated():
    assert SECRET not in glviewer("summary", "x", *BEARER).err
    assert "only http and https" in glviewer("live", f"ftp://me:{SECRET}@localhost").err


def test_a_real_go_server(out, tmp_path):
    with go_server(tmp_path, "-write-timeout", "500ms") as address:
        recording = Recording(server_at(address), 60)
        thread = threading.Thread(target=recording.save, args=(out,))
        thread.start()
        while not recording.size and thread.is_alive():
            thread.join(0.05)
        assert "A trace is already running" in glviewer("record", address, "-o", tmp_path / "second").err
        recording.stop()
        thread.join()
        assert glviewer("record", address, "-o", tmp_path / "second", "--seconds", 1) == (0, "", "")
    for path in (out, tmp_path / "second"):
        figures = summary(load(path))
        assert figures["cpu_samples"] > 0 and not figures["warnings"]
    assert glviewer("merge", out, tmp_path / "second", "-o", tmp_path / "both").status == 0
    assert [warning.start < warning.end for warning in load(tmp_path / "both").warnings] == [True]
