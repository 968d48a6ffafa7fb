"""Makes the HTTP client: which proxy a request takes, and which certificates it trusts."""

import functools
import ssl
from pathlib import Path

import httpx2
from httpx2._utils import get_environment_proxies

from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable

_CONNECT_SECONDS = 10.0


class _UnusableProxy(httpx2.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        raise TraceError(
            "HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is not an address that begins with http://, https:// or socks5://. "
            "To do without a proxy, put the server in NO_PROXY."
        )


def new_client(ca_file: Path | None) -> httpx2.AsyncClient:
    """Each request has a connection of its own, so that it can be hung up on.

    Left to itself, the library refuses to start if any proxy is unusable, also for a host that needs none.
    """
    trust = _trusted(ca_file)
    limits = httpx2.Limits(max_keepalive_connections=0)
    routes: dict[str, httpx2.AsyncBaseTransport | None] = {}
    for pattern, proxy in get_environment_proxies().items():
        if not proxy:
            routes[pattern] = routes[pattern.replace("://*.", "://*")] = None  # `.a.test` covers a.test, as for curl.
            continue
        try:
            routes[pattern] = httpx2.AsyncHTTPTransport(verify=trust, limits=limits, proxy=proxy)
        except (ValueError, httpx2.InvalidURL):
            routes[pattern] = _UnusableProxy()
    timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
    return httpx2.AsyncClient(verify=trust, limits=limits, timeout=timeout, mounts=routes, trust_env=False)


@functools.lru_cache(1)  # Reading the certificates is slow, and a live view tries again twice a second.
def _trusted(ca_file: Path | None) -> ssl.SSLContext:
    try:
        trust = httpx2.create_ssl_context()
        trust.load_default_certs()
        if ca_file:
            trust.load_verify_locations(ca_file)
    except OSError as error:
        cause = "it holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
        raise TraceError(f"Cannot use the CA file {printable(str(ca_file or 'SSL_CERT_FILE'))}: {cause}.") from None
    # As curl and Go do. From Python 3.13 on, the default demands extensions that a CA made with `openssl req` lacks.
    trust.verify_flags = trust.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    return trust
