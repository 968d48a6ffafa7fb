"""Takes a trace from net/http/pprof, with a CPU profile running beside it so that the trace has samples."""

import asyncio
import contextlib
import math
import socket
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

import httpx2
import socksio

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import format_duration
from glviewer.core.capture.connections import new_client
from glviewer.core.capture.refusals import AlreadyTracing, NotHere, refusal, unreachable
from glviewer.core.capture.server import Server
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.header import HEADER, read_header

STALL_SECONDS = 10.0  # Since Go 1.22, a trace sends something every second or two.
PROBE_SECONDS = 3.0  # Go writes its first generation after a second.
_LAST_WORDS_SECONDS = 2.0
_POLL_SECONDS = 0.05
_RETRY_SECONDS = 0.2
_LONGEST_PROFILE = 600  # A profile grows in the server's memory, so a long recording takes several.
_MAX_REDIRECTS = 5
_EXCERPT_SIZE = 4096


class Download:
    """`receive` gets the trace's bytes. `warn` gets what went wrong with the profile, which fails nothing."""

    def __init__(
        self, server: Server, seconds: float, receive: Callable[[bytes], object], warn: Callable[[str], object]
    ) -> None:
        self._server, self._seconds, self._receive, self._warn = server, seconds, receive, warn
        self._sockets: list[Any] = []
        self._by_proxy = self._is_ending = self._has_begun = self._is_streaming = False
        self._profile_problem = ""
        self._began = self._heard = time.monotonic()

    def run_after_probe(self, should_stop: Callable[[], bool], patience: float | None = None) -> None:
        """As `run`, for a server that streams. Behind a proxy, the probe's trace may take a moment to end."""
        due = time.monotonic() + PROBE_SECONDS
        while True:
            try:
                return self.run(should_stop, patience)
            except AlreadyTracing:
                if time.monotonic() > due:
                    raise
                time.sleep(_RETRY_SECONDS)

    def run(self, should_stop: Callable[[], bool], patience: float | None = None) -> None:
        """Until the trace ends or `should_stop`. Raises `TraceError` if it fails, also after some bytes have come.

        `patience` is how many seconds a server may hold back its trace; by default, all of them.
        """
        try:
            asyncio.run(self._run(should_stop, self._seconds if patience is None else patience))
        except TraceError as error:
            raise type(error)(self._server.scrubbed(str(error))) from None

    async def _run(self, should_stop: Callable[[], bool], patience: float) -> None:
        async with new_client(self._server.ca_file) as client:
            for path in self._server.paths:
                try:
                    await self._take(client, path, should_stop, patience)
                    return
                except NotHere:
                    if path == self._server.paths[-1]:
                        raise

    async def _take(
        self, client: httpx2.AsyncClient, path: str, should_stop: Callable[[], bool], patience: float
    ) -> None:
        self._is_ending = False
        self._began = time.monotonic()
        self._profile_problem = ""
        tasks = [
            asyncio.create_task(self._profile(client, path)),
            trace := asyncio.create_task(self._trace(client, path)),
        ]
        try:
            while not (await asyncio.wait([trace], timeout=_POLL_SECONDS))[0]:
                if should_stop():
                    return
                quiet_since = self._heard if self._is_streaming else max(self._heard, self._began + patience)
                if time.monotonic() - quiet_since > STALL_SECONDS:
                    silence = format_duration((time.monotonic() - self._heard) * 1e9)
                    tasks.remove(trace)
                    trace.cancel()
                    raise TraceError(
                        f"The connection stalled: nothing has arrived for {silence}. The program may be stopped, "
                        "or a proxy may hold the answer back."
                    )
            trace.result()
        finally:
            self._hang_up()
            await asyncio.wait(tasks, timeout=_LAST_WORDS_SECONDS)
            for task in tasks:
                task.cancel()
            await asyncio.gather(trace, *tasks, return_exceptions=True)

    def _hang_up(self) -> None:
        """Close only our half of each connection. Go then stops at once, and still sends the trace's end."""
        self._is_ending = True
        while self._sockets:
            with contextlib.suppress(OSError):
                self._sockets.pop().shutdown(socket.SHUT_WR)

    async def _trace(self, client: httpx2.AsyncClient, path: str) -> None:
        async with self._get(client, path, f"{self._seconds:f}".rstrip("0").rstrip(".")) as response:
            head = b""
            pieces = response.aiter_bytes()
            try:
                async for piece in pieces:
                    head += piece
                    if len(head) >= _EXCERPT_SIZE or (HEADER.match(head) and len(head) >= spec.HEADER_SIZE):
                        break
                if response.status_code != 200 or not HEADER.match(head):
                    raise self._refusal(response, head)
                self._is_streaming = not read_header(head).is_legacy
                self._heard = time.monotonic()
                self._has_begun = True
                self._warn_of_profile()
                self._receive(head)
                async for piece in pieces:
                    self._heard = time.monotonic()
                    self._receive(piece)
            except httpx2.HTTPError:
                if response.status_code != 200:
                    raise self._refusal(response, head) from None
                raise TraceError(dropped(time.monotonic() - self._began)) from None

    def _refusal(self, response: httpx2.Response, head: bytes) -> TraceError:
        text = self._server.scrubbed(head[:_EXCERPT_SIZE].decode(errors="surrogateescape"), is_foreign=True)
        head = text.encode(errors="surrogateescape")
        return refusal(response, head.decode(errors="replace"), head)

    async def _profile(self, client: httpx2.AsyncClient, path: str) -> None:
        """The profile itself is thrown away: while it runs, the runtime copies its samples into the trace."""
        problem = "" if path.endswith("/trace") else "The address does not tell where the CPU profile's handler is."
        path = path.removesuffix("trace") + "profile"
        longest = _LONGEST_PROFILE
        while not problem and not self._is_ending and (left := self._began + self._seconds - time.monotonic()) > 0:
            began = time.monotonic()
            seconds = min(math.ceil(left), longest)
            try:
                async with self._get(client, path, str(seconds)) as response:
                    pieces = response.aiter_bytes()
                    head = await anext(pieces, b"")
                    if response.status_code != 200 or not head.startswith(b"\x1f\x8b"):
                        problem = str(self._refusal(response, head))
            except (TraceError, httpx2.HTTPError) as error:
                problem = "" if self._is_ending else f"The CPU profile failed. {error}"
            if time.monotonic() - began < seconds / 2:  # What does not wait is no profiler, and is not asked again.
                break
        self._profile_problem = problem.partition(" The program must")[0]
        self._warn_of_profile()

    def _warn_of_profile(self) -> None:
        """Only once there is a trace: what keeps that from starting is the better thing to tell."""
        if self._profile_problem and self._has_begun:
            problem = self._server.scrubbed(self._profile_problem)
            self._warn(f"{problem} The trace goes on without CPU samples of its own.")

    @contextlib.asynccontextmanager
    async def _get(self, client: httpx2.AsyncClient, path: str, seconds: str) -> AsyncIterator[httpx2.Response]:
        """Follows redirects itself, as httpx2 would pass every header but one on to another host."""
        server, left_host = self._server, False
        try:
            url = home = httpx2.URL(server.origin + path, params=[*server.query, ("seconds", seconds)])
            for _ in range(_MAX_REDIRECTS + 1):
                left_host = left_host or not _is_same_host(home, url)
                headers = httpx2.Headers({"Accept-Encoding": "identity", "User-Agent": "glviewer"})
                headers.update(httpx2.Headers([] if left_host else list(server.headers), encoding="utf-8"))
                request = client.build_request("GET", url, headers=headers, extensions={"trace": self._watcher(url)})
                response = await client.send(request, stream=True, auth=None if left_host else server.login)
                async with contextlib.aclosing(response):
                    if not response.next_request:
                        response.extensions["left_host"] = left_host
                        yield response
                        return
                    url = response.next_request.url
                    url = url if "seconds" in url.params else url.copy_add_param("seconds", seconds)
        except httpx2.HTTPError as error:
            raise TraceError(unreachable(error, self._by_proxy)) from None
        except socksio.ProtocolError:
            raise TraceError("What answers at the proxy's address does not speak SOCKS 5.") from None
        except (httpx2.InvalidURL, UnicodeError):
            raise TraceError("The address, or one that it redirects to, is not valid.") from None
        raise TraceError("The server redirects in a circle, as some do without a login.")

    def _watcher(self, url: httpx2.URL) -> Callable[[str, dict[str, Any]], Any]:
        async def watch(event: str, details: dict[str, Any]) -> None:
            if event.endswith("connect_tcp.started"):
                self._by_proxy = (details["host"], details["port"]) != (url.raw_host.decode(), _port_of(url))
            elif event.endswith("connect_tcp.complete"):
                self._sockets = [each for each in self._sockets if each.fileno() >= 0]
                self._sockets.append(details["return_value"].get_extra_info("socket"))
            elif event.endswith("send_request_body.complete") and self._is_ending:
                self._hang_up()

        return watch


def probe(server: Server, seconds: float, should_stop: Callable[[], bool]) -> tuple[bytes, list[str]] | None:
    """None if the server streams, which shows in that it answers before the time is up. Else its trace and warnings.

    One that holds its answer back keeps all of it in memory, and may not notice that nobody waits for it any more.
    """
    pieces: list[bytes] = []
    warnings: list[str] = []
    due = time.monotonic() + seconds
    is_early = False

    def receive(piece: bytes) -> None:
        nonlocal is_early
        is_early = is_early or time.monotonic() < due
        pieces.append(piece)

    try:
        Download(server, seconds, receive, warnings.append).run(lambda: is_early or should_stop())
    except TraceError:
        if not is_early:
            raise
    return None if is_early else (b"".join(pieces), warnings)


def dropped(seconds: float) -> str:
    return (
        f"The connection dropped after {format_duration(seconds * 1e9)}. The program may have ended, or a write "
        "timeout of the server or a proxy may have run out."
    )


def _port_of(url: httpx2.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def _is_same_host(home: httpx2.URL, url: httpx2.URL) -> bool:
    """The port counts, and so does the scheme, except on the way from plain HTTP to HTTPS."""
    upgrades = (home.scheme, _port_of(home), url.scheme, _port_of(url)) == ("http", 80, "https", 443)
    return url.host == home.host and (upgrades or (url.scheme, _port_of(url)) == (home.scheme, _port_of(home)))
