"""Servers on loopback: a real Go one where Go is installed, and one that replays recorded bytes as pprof would."""

import contextlib
import gzip
import http.server
import select
import shutil
import subprocess
import threading
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support import ROOT, TRACES

RECORDED = (TRACES / "generations.trace").read_bytes()
TRACE, PROFILE = "/debug/pprof/trace", "/debug/pprof/profile"


class Reply(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append(self)
        self.close_connection = True
        with contextlib.suppress(OSError):
            self.server.routes.get(urlsplit(self.path).path, refuse(404, "404 page not found"))(self)

    def log_message(self, *_):
        pass

    def begin(self, status=200, **headers):
        self.send_response(status)
        for name, value in {"Transfer-Encoding": "chunked", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def chunk(self, data):
        """An empty one ends the answer."""
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def until_hang_up(self):
        select.select([self.connection], [], [], 60)


def refuse(status, text, **headers):
    def route(reply):
        reply.begin(status, **headers)
        reply.chunk(text.encode())
        reply.chunk(b"")

    return route


def replay(data=RECORDED):
    def route(reply):
        reply.begin()
        for at in range(0, len(data), 5000):
            reply.chunk(data[at : at + 5000])
        reply.chunk(b"")

    return route


def seconds_of(reply):
    return float(parse_qs(urlsplit(reply.path).query)["seconds"][0])


def holding_back(reply):
    """As fasthttp's adaptor answers: all at the end, whether anybody still waits or not."""
    time.sleep(seconds_of(reply))
    replay()(reply)


def profile(reply):
    reply.until_hang_up()
    replay(gzip.compress(b"profile"))(reply)


@contextlib.contextmanager
def serving(routes=None, tls=None, handler=Reply):
    """Yields a server with its `url`, the `requests` that it got, and its `routes` by path."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.routes = [], {TRACE: replay(), PROFILE: profile, **(routes or {})}
        server.url = f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def go_server(folder, *options):
    """Yields the address of tests/workloads/server.go."""
    if not shutil.which("go"):
        pytest.skip("Go is not installed.")
    program = folder.parent / "server.exe"
    if not program.exists():
        subprocess.run(["go", "build", "-o", program, ROOT / "tests" / "workloads" / "server.go"], check=True)
    with subprocess.Popen([program, *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()
