"""A Go server as the user names it. Its credentials stay in here: `name` and `scrubbed` are what may be shown."""

import base64
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.base.units import parse_time

DEFAULT_SECONDS = 5.0
MAX_SECONDS = 7 * 24 * 3600
MAX_HELD_BACK_SECONDS = 60  # the most to ask of a server that has not been seen to stream
DEFAULT_KEEP = 60 * 10**9  # of a trace that is followed
_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_ANY_SCHEME = re.compile(r"[a-z][a-z\d+.-]+://", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"([^/@\s]*@)?([\w.-]*|\[[\da-fA-F:]+\]):\d{1,5}([/?].*)?")
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([^\0\r\n]*)", re.ASCII)
_HANDLERS = r"(/(trace|profile|heap|allocs|goroutine|block|mutex|threadcreate|cmdline|symbol)?)?"


def is_address(text: str) -> bool:
    """`http://host:6060`, or `host:6060` unless a file has that name. `server_at` refuses other schemes."""
    return bool(_ANY_SCHEME.match(text) or (_HOST_AND_PORT.fullmatch(text) and not os.path.lexists(text)))


def parse_seconds(text: str) -> float:
    """`5`, `0.5` or, with a unit, `90s` and `2m`."""
    try:
        seconds = parse_time(text + "s" if text.strip()[-1:].isdigit() else text) / 10**9
    except TraceError:
        seconds = math.nan
    if not 0 < seconds <= MAX_SECONDS:
        raise TraceError(f"{printable(text)!r} is no length of time. Write it as 5, 0.5 or 2m; the most is a week.")
    return seconds


@dataclass(frozen=True)
class Server:
    origin: str  # http://host:port
    paths: tuple[str, ...]  # where its trace handler may be, in the order to try
    seconds: float | None  # as the address has it
    ca_file: Path | None
    query: tuple[tuple[str, str], ...] = field(repr=False)
    login: tuple[str, str] | None = field(repr=False)
    headers: tuple[tuple[str, str], ...] = field(repr=False)

    @property
    def name(self) -> str:
        return printable(self.origin.partition("://")[2])

    def scrubbed(self, text: str, is_foreign: bool = False) -> str:
        """For text that may repeat the request. Where it is all the server's own, even short secrets are looked for."""
        from glviewer.core.capture.scrubbing import scrubbed

        values = [*(value for _, value in self.headers), *(value or name for name, value in self.query)]
        if self.login:
            values += [*self.login, base64.b64encode(":".join(self.login).encode(errors="replace")).decode()]
        return scrubbed(text, values, is_foreign)


def server_at(address: str, headers: Sequence[str] = (), ca_file: Path | None = None) -> Server:
    """A header is `Name: value`, or `@FILE` for one on each line. No message repeats what was given."""
    parts, host = _split(address.strip())
    query = parse_qsl(parts.query, keep_blank_values=True)
    seconds = dict(query).get("seconds")
    return Server(
        origin=f"{parts.scheme}://{host}",
        paths=_paths_for(parts.path),
        seconds=parse_seconds(seconds) if seconds else None,
        ca_file=ca_file,
        query=tuple(pair for pair in query if pair[0] != "seconds"),
        login=None if parts.username is None else (unquote(parts.username), unquote(parts.password or "")),
        headers=tuple(_header(line) for header in headers for line in _lines_of(header)),
    )


def _split(address: str) -> tuple[SplitResult, str]:
    wrong = "This is not a server's address. Write it as http://localhost:6060"
    if "://" in address and not _SCHEME.match(address):
        raise TraceError(f"{wrong}: only http and https are spoken.")
    try:
        parts = urlsplit(address if "://" in address else f"http://{address}")
        host = parts.hostname or ("localhost" if parts.port else "")
        port = parts.port
    except ValueError:
        host = ""
    if not host or re.search(r"\s", host) or "@" in parts.path.partition("/debug/")[0] + parts.fragment:
        raise TraceError(f"{wrong}, with any / ? # or @ in a password percent-encoded.")
    return parts, (f"[{host}]" if ":" in host else host) + (f":{port}" if port is not None else "")


def _paths_for(path: str) -> tuple[str, ...]:
    if found := re.fullmatch(rf"(.*/pprof){_HANDLERS}/?", path):
        return (f"{found[1]}/trace",)
    below = f"{path.rstrip('/')}/debug/pprof/trace"
    return (below,) if not path.strip("/") else (path,) if path.endswith("/trace") else (below, path)


def _lines_of(header: str) -> list[str]:
    if not header.startswith("@"):
        return [header]
    try:
        return [line for line in Path(header[1:]).expanduser().read_text("utf-8-sig").splitlines() if line.strip()]
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it is not UTF-8 text"
        raise TraceError(f"Cannot read headers from {printable(header[1:])}: {cause}.") from None


def _header(line: str) -> tuple[str, str]:
    if not (found := _HEADER.fullmatch(line.strip())):
        raise TraceError('A header is one line, as in "Authorization: Bearer TOKEN".')
    return found[1], found[2]
