"""How a format tells the analyses what its functions, states and labels mean, so that they match no names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntFlag, auto
from typing import NamedTuple

from glviewer.core.model.vocabulary import Owner


class Mark(IntFlag):
    """A fact about a function, a state or an actor's name. A stack has the marks of all its functions."""

    # What a wait is for.
    MUTEX = auto()
    FILE_LOCK = auto()  # the mutex that keeps two writes to one file apart
    POOL = auto()  # a library's pool of connections or slots
    STREAMS = auto()  # the pool of calls that one connection may carry at once
    DATABASE = auto()
    THUNK = auto()  # a value that another actor is evaluating
    HANDED_ON = auto()  # something that may be a lock, a signal or a mailbox: only its use tells
    SEND = auto()  # room in a channel
    RECEIVE = auto()
    JOIN = auto()  # others to finish
    CHOICE = auto()  # any of several events, one of which may be a timeout
    CONDITION = auto()
    ONCE = auto()
    CALL = auto()  # the reply to a remote call
    DIAL = auto()  # a new connection, or its handshake
    DNS = auto()
    CHILD = auto()  # a child process
    FOREIGN = auto()  # code in another language
    SOCKET = auto()
    WRITE = auto()
    LISTENS = auto()  # work from outside the process
    ACCEPTS = auto()
    SYNCHRONIZES = auto()  # The `sync` profile counts it, though it is on neither a lock nor a channel.

    # How a wait was ended.
    TIMER = auto()
    BROADCAST = auto()

    # What the runtime is doing.
    ALLOCATES = auto()
    GROWS_STACK = auto()
    FORCES_GC = auto()
    FINALIZES = auto()
    COLLECTS = auto()  # a pause of the collector's
    FILLS_IDLE_TIME = auto()  # work that gives way to any other
    ASSISTS = auto()  # An actor marks for the collector, to pay for what it allocates.
    SWEEPS = auto()
    DEDICATED = auto()  # The collector has the processor to itself.
    AWAITS_STRAGGLER = auto()  # A processor has stopped for the collector, and another has not.
    TRACER = auto()  # a cost of recording

    # What an actor is.
    RUNTIME = auto()
    MAIN = auto()
    SPARK = auto()
    CONNECTION = auto()  # It lives as long as a connection does.
    HOLDS_RESPONSE = auto()  # It lives until a response is closed.

    # Where a server is with a request.
    BETWEEN_REQUESTS = auto()
    REQUEST_BEGINS = auto()
    IN_REQUEST = auto()
    REQUEST_DONE = auto()
    WHOLE_CONNECTION = auto()  # It serves many requests at once, so its stack tells of none.
    SERVES_ONE = auto()  # An actor that starts here serves one request.
    SERVES_IN_TURN = auto()  # Each turn of its loop serves one.
    OPEN_ENDED = auto()  # The request lasts as long as its client likes.
    FLUSHES = auto()  # It sends a part of the response.

    # Functions that are passed over in naming a handler or a call site.
    ROUTES = auto()  # It may be a handler or a router.
    DISPATCHES = auto()  # What it calls is a handler.
    FRAMEWORK = auto()
    WRAPS_LOCK = auto()
    CONDUIT = auto()  # Every read and write passes through it.


class Combination(NamedTuple):
    """A stack has `gives` if each of `patterns` matches one of its functions, and `unless` matches none."""

    gives: Mark
    patterns: tuple[str, ...]
    unless: str


def _all_own(functions: Sequence[str], files: Sequence[str]) -> list[Owner]:
    return [Owner.OWN] * len(functions)


@dataclass(frozen=True, eq=False)
class Meanings:
    """Patterns are RE2's, and are searched for in the whole name."""

    of_functions: Mapping[Mark, str] = field(default_factory=dict)  # and of actors' names
    of_states: Mapping[Mark, str] = field(default_factory=dict)
    combinations: Sequence[Combination] = ()
    owners_of: Callable[[Sequence[str], Sequence[str]], list[Owner]] = _all_own  # of functions, with their files
    closure_suffix: str = "$^"  # what the compiler adds to a function's name to name a closure in it
    loop_body_suffix: str = "$^"  # and to name the body of a loop, which its author does not think of as a function
    time_slice: int | None = None  # The scheduler preempts a run that is longer than this.
    has_rts_figures: bool = False  # Its traces have what `analysis.rts` works on.
    # The classes of events that a program may be told not to log, each with a fact that a trace then lacks.
    optional_events: Mapping[str, str] = field(default_factory=dict)
    rules: Sequence[str] = ()  # findings that do not come from the account: keys of `findings.ranking.RULES`
    rules_out: Sequence[str] = ()  # the causes and kinds of finding whose absence a trace can show
    # By cause, or by cause and case, as in "gc-pressure forced". `findings.evidence` has the cases and the defaults.
    advice: Mapping[str, str] = field(default_factory=dict)
