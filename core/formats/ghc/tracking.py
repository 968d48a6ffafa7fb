"""What the kernels remember while they turn events into the model."""

from typing import Annotated, NamedTuple

from glviewer.core.base.arrays import Array, Int32, Int64, UInt8, record_type
from glviewer.core.base.jit import helper
from glviewer.core.formats.ghc import states
from glviewer.core.model.draft import Sink, amend_state, change_state
from glviewer.core.model.id_table import IdTable
from glviewer.core.model.interner import Symbols
from glviewer.core.model.vocabulary import CUT_START, NO_ROW, WOKEN

# Events that the reader adds to the log's own.
FLUSH_BEGIN, FLUSH_END, LOST, FOUND, STILL_RUNNING, STILL_COLLECTING = range(-1, -7, -1)

# The GC row's number, which no link or partner has, so that fresh zeros mean none.
NOBODY = 0

# A thread or a capability. `partner` is the other one of the two while the thread runs.
TRACKED = record_type(
    cycle="i8",  # the last collection that a capability took part in
    known_since="i8",  # when it last came out of a hole in the log, or 0
    created="i8",  # when a thread was, or 0
    finished="i8",
    partner="i4",
    link="i4",
    waker="i4",  # who woke a thread from afar before its stop was logged
    interrupted="i4",  # the thread that a capability stopped last, if it has run none since
    last_region="i4",  # + 1, of those that it began since the last hole
    flushes="i4",
    home="u2",  # the number of the capability that a thread belongs to
    state="u1",
    collecting="u1",  # a capability's state in GC
    leads="?",  # The capability asked for the collection.
    seen="?",
    lost="?",  # It is in a hole.
    sampled="?",  # Only samples tell what the capability does.
    unused="?",  # The capability is disabled, or yet to be created.
    from_outside="?",  # The runtime or foreign code created the thread.
)
TOTALS = record_type(
    start="i8",  # of the range to load
    first_time="i8",  # of the log
    cycle="i8",
    sync_start="i8",
    cycle_start="i8",
    cycle_end="i8",
    cycle_state="i8",  # GAP once the cycle has its span
    cycle_flags="i8",
    cause="i8",  # the thread whose allocation brought the cycle on, or NO_ROW
    last_to_stop="i8",  # the thread that the cycle's leader had to wait for longest, or NO_ROW
    cycles_shown="i8",
    collectors="i8",
    leaders="i8",  # Merged logs can have several at once.
    leading="i8",  # those of them that have started
    generations="i8",  # 0 if the log does not say
    capabilities_stop="i8",  # the row after the last capability that a collection's leader holds up
    sample_period="i8",
    under_way="?",  # The cycle has not ended.
    syncing="?",  # Its leader is waiting for the others to stop.
    measures_live="?",  # The log has readings of live data.
    has_runs="?",
    state_at_rest="i8",  # of a capability that the log shows doing nothing: GAP, or NOT_LOGGED
    has_holes="?",  # so far
    showing="?",  # The range to load has begun.
)
# Strings that the kernels use, interned first and in this order.
GC_DETAILS = ("generation", "bytes copied", "bytes of slop", "bytes of fragmentation", "GC threads")
_OTHER_DETAILS = ("bytes live", "bytes of heap", "bytes copied in balance")
_NAMES = ("", "message", "marker", "binary", "runtime", "spark evaluator", "main", "IOManager")
WORDS = (*_NAMES, *_OTHER_DETAILS, *GC_DETAILS)
MESSAGE, MARKER, BINARY, RUNTIME, SPARK_EVALUATOR, MAIN, IO_MANAGER = range(1, 8)
LIVE_DETAIL, HEAP_DETAIL, BALANCE_DETAIL, FIRST_GC_DETAIL = range(8, 12)


class Build(NamedTuple):
    data: UInt8
    sizes: Int32
    state_after_stop: Int64
    sink: Sink
    rows: IdTable
    tracked: Annotated[Array, TRACKED]  # by provisional row
    totals: Annotated[Array, TOTALS]  # one
    symbols: Symbols
    nests: IdTable  # a number for each pair of a row and a region's name
    innermost: Int32  # for each of those: the open region + 1
    earlier_region: Int32  # for each region: its row's `last_region` before it
    holes: Int32  # for each capability's number: how many holes it is in


@helper
def enter(build: Build, row: int, time: int, state: int, link: int, flags: int) -> None:
    now = build.tracked[row]
    if now["state"] != state or now["link"] != link:
        now["state"], now["link"] = state, link
        if build.totals[0]["showing"]:
            show(build, row, time, state, NO_ROW if link == NOBODY else link, flags)


@helper
def show(build: Build, row: int, time: int, state: int, link: int, flags: int) -> None:
    """Begin a row's next span. What `managers` needs to know of a span becomes the witness of its kind."""
    note_long_sync(build.sink, row, time)
    if build.sink.rows[row]["state"] == states.MVAR and flags & WOKEN and link != NO_ROW:
        amend_state(build.sink, row, states.MVAR, link)
    change_state(build.sink, row, time, state, 0, link, flags, NO_ROW)
    if state == states.FOREIGN_CALL:
        amend_state(build.sink, row, state, row)


@helper
def note_long_sync(sink: Sink, row: int, now: int) -> None:
    if sink.rows[row]["state"] == states.HANDSHAKE and now - sink.rows[row]["since"] >= states.LONG_SYNC:
        amend_state(sink, row, states.SYNC_WAIT, NO_ROW)


@helper
def awaits_turn(build: Build, row: int) -> bool:
    """Whether the thread that a capability stopped last is still there, and could go on."""
    thread = build.tracked[row]["interrupted"]
    state = build.tracked[thread]["state"]
    is_here = thread != NOBODY and build.tracked[thread]["home"] == build.rows.keys[row]["id"]
    return bool(is_here and (states.RUNNABLE <= state <= states.YIELDED or state == states.STOPPED_FOR_GC))


@helper
def show_capability(build: Build, row: int, time: int, began_earlier: bool) -> None:
    """A flush hides a collection, which hides a thread."""
    capability, totals = build.tracked[row], build.totals[0]
    state, link = totals["state_at_rest"], capability["partner"]
    if capability["collecting"]:
        state = states.FLUSH_IN_GC if capability["flushes"] else capability["collecting"]
        link = NOBODY
    elif link != NOBODY:
        state = states.FLUSH_IN_RUN if capability["flushes"] else states.RUNNING
    elif capability["flushes"]:
        state = states.FLUSH
    elif capability["unused"]:
        state = states.UNUSED
    elif capability["lost"]:
        state = states.UNKNOWN
    elif totals["syncing"] and (capability["leads"] or awaits_turn(build, row)):
        state = states.HANDSHAKE
    elif capability["sampled"]:
        state = states.SAMPLED
    flags = CUT_START if began_earlier else 0
    enter(build, row, time, state, link, flags)
    thread = capability["partner"]
    if thread != NOBODY and build.tracked[thread]["partner"] == row:
        enter(build, thread, time, states.HELD if capability["flushes"] else states.RUNNING, row, flags)
