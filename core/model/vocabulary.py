"""The terms in which a reader describes its format to the rest of the program. Their numbers are stored in files."""

from dataclasses import dataclass
from enum import IntEnum

NO_ROW = NO_TASK = -1  # Check before indexing. String 0 is "" and stack 0 is empty, so those need no check.
GAP = 0  # State 0: nothing is there.
MAX_STATES = 256

# Flags of spans, regions and tasks.
CUT_START = 1  # It began before the trace did.
CUT_END = 2  # The trace does not hold its end.
WOKEN = 4  # A runnable span that another party caused: its link and stack are the waker's or creator's.


class Category(IntEnum):
    """A state's colour. Merged spans stack their categories in this order, from the bottom."""

    NONE = 0
    RUNNING = 1
    GC = 2
    STOP_THE_WORLD = 3
    FLUSH = 4
    SYSCALL = 5
    RUNNABLE = 6
    LOCK = 7
    CHANNEL = 8
    NETWORK = 9
    WAIT = 10  # Any other wait.
    SLEEP = 11
    IDLE = 12  # Parked with nothing to do, or unknown.
    REGION = 13  # Regions and tasks.
    SCHEDULER = 14
    DIMMED = 15  # Never a state's own: what a filter leaves out.


class Activity(IntEnum):
    """What the scheduler thinks an actor is doing, however finely the timeline colours it."""

    NONE = 0
    RUNNING = 1
    RUNNABLE = 2
    SYSCALL = 3
    WAITING = 4


class Owner(IntEnum):
    """Whose code a function is, the nearest to the user first."""

    OWN = 0
    DEPENDENCY = 1
    LIBRARY = 2  # the language's standard one
    PLUMBING = 3  # the runtime, and locks and system calls


class Role(IntEnum):
    """What a kind of row stands for."""

    GC = 0
    STOP_THE_WORLD = 1
    PROCESSOR = 2  # A Go processor or a GHC capability.
    OS_THREAD = 3
    ACTOR = 4  # What gets scheduled: a goroutine or a Haskell thread.
    TASK = 5
    OTHER = 6


class LaneKind(IntEnum):
    MAIN = 0
    STATUS = 1  # A thin lane: a row's own states, under the spans that it hosts.
    REGIONS = 2


class InstantKind(IntEnum):
    LOG = 0  # `name` is the category and `text` the message.
    SAMPLE = 1
    MARKER = 2
    DETAIL = 3  # Not drawn: `name` and `value` describe the span of its row that holds or ends at its time.


@dataclass(frozen=True)
class State:
    name: str
    category: Category
    activity: Activity = Activity.NONE


@dataclass(frozen=True)
class RowKind:
    role: Role
    noun: str  # "goroutine"
    title: str  # "Goroutines"
    prefix: str  # "g", as in g17
    numbered: bool = True  # False for a kind with one row, named by its prefix alone.


GAP_STATE = State("", Category.NONE)
REGION_STATE = State("region", Category.REGION)
TASK_STATE = State("task", Category.REGION)
TASK_KIND = RowKind(Role.TASK, "task", "Tasks", "task")
