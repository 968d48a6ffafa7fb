"""Names the cause when a server gives no trace. The texts that are matched are those of net/http/pprof."""

import re
import socket
import ssl
from collections.abc import Iterator

import httpx2

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable
from glviewer.core.formats.mistakes import diagnose, quoted

_LOG_IN = 'Give credentials with --header "Authorization: …" or "Cookie: …", or as http://USER:PASSWORD@HOST.'
_PROXIES = "Check HTTP_PROXY, HTTPS_PROXY and NO_PROXY."


class NotHere(TraceError):
    """There is no trace handler at this path."""


class TooLong(TraceError):
    """Before Go 1.23, a server refuses to record for as long as its WriteTimeout."""


class AlreadyTracing(TraceError):
    """Go allows one trace at a time."""


def refusal(response: httpx2.Response, text: str, head: bytes) -> TraceError:
    """For an answer that is no trace. `text` is how its body begins, with no credentials in it."""
    status = response.status_code
    path = printable(response.url.path)
    answer = f"{status} {httpx2.codes.get_reason_phrase(status)}".strip()
    is_page = "html" in response.headers.get("content-type", "") or bool(re.match(r"\s*<", text))
    title = re.search(r"<title[^>]*>([^<]+)", text, re.IGNORECASE)
    said = quoted(title[1]) if title else "" if is_page or not text.strip() else quoted(text)
    if status in (401, 403):
        lost = " They do not follow a redirect to another host." if response.extensions.get("left_host") else ""
        return TraceError(f"The server refuses access ({answer}). {_LOG_IN}{lost}")
    if status == 407:
        return TraceError(f"The proxy wants credentials ({answer}). Put them in its address. {_PROXIES}")
    if status == 404:
        return NotHere(
            f'Nothing is served at {path} ({answer}). The program must import _ "net/http/pprof" and serve '
            "http.DefaultServeMux on this port; if its handler is elsewhere, give the whole address."
        )
    if "exceeds server's WriteTimeout" in text:
        return TooLong(
            "The server's write timeout is shorter than the recording. Ask for fewer --seconds, or raise its "
            "WriteTimeout; from Go 1.23 on, pprof extends it by itself."
        )
    if "Could not enable tracing" in text:
        return AlreadyTracing(f"A trace is already running there, and Go allows one at a time. The server says {said}.")
    if "Could not enable CPU profiling" in text:
        return TraceError("A CPU profile is already running there, and Go allows one at a time.")
    if "HTTP request to an HTTPS server" in text:
        return TraceError("The server speaks HTTPS. Write https:// in its address.")
    if status != 200:
        return TraceError(f"The server answers {answer}{f': {said}' if said else ''}.")
    if is_page:
        titled = f" titled {said}" if said else ""
        return NotHere(f"{path} is a web page{titled}, not a trace: a login page, or the wrong address. {_LOG_IN}")
    return NotHere(f"{path} gives no Go trace. {diagnose(head) if head else 'The answer is empty.'}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__


def unreachable(error: Exception, by_proxy: bool) -> str:
    """For a request that got no answer."""
    causes = list(_causes(error))
    who, cure = ("proxy", _PROXIES) if by_proxy else ("server", "Is the program running, and listening on that port?")
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"Its certificate is not trusted: {cause.verify_message}. Name the CA's certificate with --ca-file."
        if isinstance(cause, ssl.SSLError) and cause.reason:
            reason = cause.reason.lower().replace("_", " ")
            return f"No TLS connection could be made ({reason}). If the server speaks plain HTTP, write http://."
        if isinstance(cause, socket.gaierror):
            return f"The {who}'s name cannot be resolved: {cause.strerror}."
        if isinstance(cause, ConnectionRefusedError):
            return f"Connection refused{' by the proxy' * by_proxy}. {cure}"
    if isinstance(error, httpx2.ProxyError):
        return f"The proxy does not connect to it: {quoted(str(error))}. {_PROXIES}"
    if isinstance(error, httpx2.ConnectTimeout):
        return f"The connection timed out before the {who} accepted it. {cure}"
    if isinstance(error, httpx2.ConnectError):
        return f"Cannot connect to the {who}: {printable(str(causes[-1]) or type(causes[-1]).__name__)}."
    if isinstance(error, httpx2.RemoteProtocolError) and "disconnected" not in str(error):
        return "What answers on that port does not speak HTTP. If it speaks HTTPS, write https://."
    return (
        "The connection dropped before any answer. The program may have ended, or a write timeout of the server or "
        "a proxy may have run out."
    )
