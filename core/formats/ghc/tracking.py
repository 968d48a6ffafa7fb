"""What the kernels remember while they turn events into the model."""

from typing import NamedTuple

from glviewer.core.arrays import Array, record_type
from glviewer.core.model.draft import Sink
from glviewer.core.model.id_table import IdTable
from glviewer.core.model.interner import Symbols

# Events that the reader adds to the log's own.
FLUSH_BEGIN, FLUSH_END, LOST, STILL_RUNNING, STILL_COLLECTING = range(-1, -6, -1)

# The GC row's number, which no link or partner has, so that fresh zeros mean none.
NOBODY = 0

# A thread or a capability. `partner` is the other one of the two while the thread runs.
TRACKED = record_type(
    cycle="i8",  # the last collection that a capability took part in
    partner="i4",
    link="i4",
    waker="i4",  # who woke a thread from afar before its stop was logged
    flushes="i4",
    state="u1",
    collecting="u1",  # a capability's state in GC
    leads="?",  # The capability asked for the collection.
    seen="?",
    sampled="?",  # Only samples tell what the capability does.
)
TOTALS = record_type(
    start="i8",
    cycle="i8",
    cycle_start="i8",
    cycle_end="i8",
    cycle_state="i8",  # GAP once the cycle has its span
    cycle_flags="i8",
    cycles_shown="i8",
    collectors="i8",
    leaders="i8",
    sample_period="i8",
    has_runs="?",
    showing="?",  # The range to load has begun.
)
# Strings that the kernels use, interned first and in this order.
GC_DETAILS = ("generation", "bytes copied", "bytes of slop", "bytes of fragmentation", "GC threads")
WORDS = ("", "message", "marker", "binary", "runtime", "spark evaluator", "bytes live", "bytes of heap", *GC_DETAILS)
MESSAGE, MARKER, BINARY, RUNTIME, SPARK_EVALUATOR, LIVE_DETAIL, HEAP_DETAIL, FIRST_GC_DETAIL = range(1, 9)


class Build(NamedTuple):
    data: Array
    sizes: Array
    state_after_stop: Array
    sink: Sink
    rows: IdTable
    tracked: Array  # TRACKED, by provisional row
    totals: Array  # TOTALS[1]
    symbols: Symbols
    nests: IdTable  # a number for each pair of a row and a region's name
    innermost: Array  # int32 for each of those: the open region + 1
