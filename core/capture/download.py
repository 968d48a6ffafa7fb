"""Takes a trace from net/http/pprof, with a CPU profile running beside it so that the trace has samples."""

import asyncio
import contextlib
import functools
import math
import socket
import ssl
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import httpx

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.base.units import format_duration
from glviewer.core.capture.refusals import NotHere, refusal, unreachable
from glviewer.core.capture.server import Server
from glviewer.core.formats.go import spec
from glviewer.core.formats.go.header import HEADER, read_header

STALL_SECONDS = 10.0  # Since Go 1.22, a trace sends something every second or two.
_CONNECT_SECONDS = 10.0
_LAST_WORDS_SECONDS = 2.0
_POLL_SECONDS = 0.05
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

    def run(self, should_stop: Callable[[], bool], patience: float | None = None) -> None:
        """Until the trace ends or `should_stop`. Raises `TraceError` if it fails, also after some bytes have come.

        `patience` is how many seconds a server may hold back its trace; by default, all of them.
        """
        try:
            asyncio.run(self._run(should_stop, self._seconds if patience is None else patience))
        except TraceError as error:
            raise type(error)(self._server.scrubbed(str(error))) from None

    async def _run(self, should_stop: Callable[[], bool], patience: float) -> None:
        async with self._client() as client:
            for path in self._server.paths:
                try:
                    await self._take(client, path, should_stop, patience)
                    return
                except NotHere:
                    if path == self._server.paths[-1]:
                        raise

    def _client(self) -> httpx.AsyncClient:
        trust = _trusted(self._server.ca_file)
        try:
            # A connection of its own for each request, so that `_hang_up` ends them all.
            limits, timeout = httpx.Limits(max_keepalive_connections=0), httpx.Timeout(None, connect=_CONNECT_SECONDS)
            return httpx.AsyncClient(verify=trust, limits=limits, timeout=timeout)
        except (ValueError, ImportError, httpx.InvalidURL):
            raise TraceError("HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is not the address of an HTTP proxy.") from None

    async def _take(
        self, client: httpx.AsyncClient, path: str, should_stop: Callable[[], bool], patience: float
    ) -> None:
        self._is_ending, self._began, self._profile_problem = False, time.monotonic(), ""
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

    async def _trace(self, client: httpx.AsyncClient, path: str) -> None:
        async with self._get(client, path, f"{self._seconds:f}".rstrip("0").rstrip(".")) as response:
            head, pieces = b"", response.aiter_bytes()
            try:
                async for piece in pieces:
                    head += piece
                    if len(head) >= _EXCERPT_SIZE or (HEADER.match(head) and len(head) >= spec.HEADER_SIZE):
                        break
                if response.status_code != 200 or not HEADER.match(head):
                    raise self._refusal(response, head)
                self._is_streaming, self._heard = not read_header(head).is_legacy, time.monotonic()
                self._has_begun = True
                self._warn_of_profile()
                self._receive(head)
                async for piece in pieces:
                    self._heard = time.monotonic()
                    self._receive(piece)
            except httpx.HTTPError:
                if response.status_code != 200:
                    raise self._refusal(response, head) from None
                raise TraceError(dropped(time.monotonic() - self._began)) from None

    def _refusal(self, response: httpx.Response, head: bytes) -> TraceError:
        text = self._server.scrubbed(head[:_EXCERPT_SIZE].decode(errors="replace"))
        return refusal(response, text, head if "\ufffd" in text else text.encode())

    async def _profile(self, client: httpx.AsyncClient, path: str) -> None:
        """The profile itself is thrown away: while it runs, the runtime copies its samples into the trace."""
        problem = "" if path.endswith("/trace") else "The address does not tell where the CPU profile's handler is."
        path, longest = path.removesuffix("trace") + "profile", _LONGEST_PROFILE
        while not problem and not self._is_ending and (left := self._began + self._seconds - time.monotonic()) > 0:
            began, seconds = time.monotonic(), min(math.ceil(left), longest)
            try:
                async with self._get(client, path, str(seconds)) as response:
                    pieces = response.aiter_bytes()
                    head = await anext(pieces, b"")
                    if response.status_code != 200 or not head.startswith(b"\x1f\x8b"):
                        problem = str(self._refusal(response, head))
            except (TraceError, httpx.HTTPError) as error:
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
    async def _get(self, client: httpx.AsyncClient, path: str, seconds: str) -> AsyncIterator[httpx.Response]:
        """Follows redirects itself, as httpx would pass every header but one on to another host."""
        server, left_host = self._server, False
        try:
            url = home = httpx.URL(server.origin + path, params=[*server.query, ("seconds", seconds)])
            for _ in range(_MAX_REDIRECTS + 1):
                left_host = left_host or not _is_same_host(home, url)
                headers = httpx.Headers({"Accept-Encoding": "identity", "User-Agent": "glviewer"})
                headers.update(httpx.Headers([] if left_host else list(server.headers), encoding="utf-8"))
                request = client.build_request("GET", url, headers=headers, extensions={"trace": self._watcher(url)})
                response = await client.send(request, stream=True, auth=None if left_host else server.login)
                async with contextlib.aclosing(response):
                    if not response.next_request:
                        response.extensions["left_host"] = left_host
                        yield response
                        return
                    url = response.next_request.url
                    url = url if "seconds" in url.params else url.copy_add_param("seconds", seconds)
        except httpx.HTTPError as error:
            raise TraceError(unreachable(error, self._by_proxy)) from None
        except (httpx.InvalidURL, UnicodeError):
            raise TraceError("The address, or one that it redirects to, is not valid.") from None
        raise TraceError("The server redirects in a circle, as some do without a login.")

    def _watcher(self, url: httpx.URL) -> Callable[[str, dict[str, Any]], Any]:
        async def watch(event: str, details: dict[str, Any]) -> None:
            if event.endswith("connect_tcp.started"):
                self._by_proxy = (details["host"], details["port"]) != (url.raw_host.decode(), _port_of(url))
            elif event.endswith("connect_tcp.complete"):
                self._sockets = [each for each in self._sockets if each.fileno() >= 0]
                self._sockets.append(details["return_value"].get_extra_info("socket"))
            elif event.endswith("send_request_body.complete") and self._is_ending:
                self._hang_up()

        return watch


@functools.lru_cache(1)  # Reading the certificates is slow, and a live view tries again twice a second.
def _trusted(ca_file: Path | None) -> ssl.SSLContext:
    try:
        trust = httpx.create_ssl_context()
        trust.load_default_certs()
        if ca_file:
            trust.load_verify_locations(ca_file)
    except OSError as error:
        cause = "it holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
        raise TraceError(f"Cannot use the CA file {printable(str(ca_file or 'SSL_CERT_FILE'))}: {cause}.") from None
    return trust


def dropped(seconds: float) -> str:
    return (
        f"The connection dropped after {format_duration(seconds * 1e9)}. The program may have ended, or a write "
        "timeout of the server or a proxy may have run out."
    )


def _port_of(url: httpx.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def _is_same_host(home: httpx.URL, url: httpx.URL) -> bool:
    """The port counts, and so does the scheme, except on the way from plain HTTP to HTTPS."""
    upgrades = (home.scheme, _port_of(home), url.scheme, _port_of(url)) == ("http", 80, "https", 443)
    return url.host == home.host and (upgrades or (url.scheme, _port_of(url)) == (home.scheme, _port_of(home)))
