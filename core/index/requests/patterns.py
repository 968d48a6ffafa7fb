"""How the servers of net/http and gRPC-Go show in stacks. Each pattern is searched for in a function's full name."""

import re
from enum import IntEnum


class Phase(IntEnum):
    """Where an actor is in serving a request."""

    UNKNOWN = 0
    BETWEEN = 1  # waiting for the next one, or reading it
    BEGINNING = 2
    INSIDE = 3
    AFTER = 4  # The handler has returned.


_HTTP = r"^net/http\."
_HTTP2 = r"(^net/http\.\(\*http2|/http2\.\(\*)"  # bundled in net/http, or a package of its own
_GRPC = r"google\.golang\.org/grpc\.\(\*Server\)\."

# The first line that fits any of a stack's frames gives its phase.
PHASES = tuple(
    (phase, re.compile(pattern))
    for phase, pattern in (
        (Phase.UNKNOWN, _HTTP2 + r"serverConn\)\.serve$"),  # A whole connection, which h2c runs inside a handler.
        (Phase.AFTER, _HTTP2 + r"responseWriter\)\.handlerDone$"),
        (Phase.INSIDE, _HTTP + r"serverHandler\.ServeHTTP$"),
        (Phase.AFTER, _HTTP + r"\(\*response\)\.finishRequest$"),
        (Phase.BEGINNING, _HTTP + r"\(\*connReader\)\.startBackgroundRead$"),
        (Phase.BETWEEN, _HTTP + r"\(\*(conn\)\.(readRequest|close)|connReader\)\.Read)$"),
    )
)
# A goroutine that starts in one of these serves one request.
ONE_EACH = re.compile(_HTTP2 + r"serverConn\)\.runHandler$|" + _GRPC + r"serveStreams\.func\d+\.\d+$")
# Each turn of their receive loop serves one.
WORKERS = re.compile(_GRPC + "serverWorker$")

# What calls a handler, and what is never named as one.
DISPATCHERS = re.compile(r"Func\.ServeHTTP$|\._\w+_Handler(\.func\d+)?$|gin\.\(\*Context\)\.Next$|Echo\)\.add\.func1$")
FRAMEWORK = re.compile(r"^(net/http|runtime|sync|time)\.|google\.golang\.org/grpc[./]|\._\w+_Handler|/gin\.")
# Requests that last as long as their client likes, so that their duration says nothing.
OPEN_ENDED = re.compile(r"^net/http/pprof\.|" + _GRPC + r"processStreamingRPC$|" + _HTTP + r"\(\*response\)\.Hijack$")
