"""What Go's stacks mean, as tables. Functions are named by prefix, so that one entry fits every Go version."""

from enum import Enum, auto
from typing import NamedTuple

from glviewer.core.model.vocabulary import Category


class Place(Enum):
    ANYWHERE = auto()
    TOP = auto()  # In the PLUMBING at the top of the stack, or the frame that called it.


PLUMBING = (
    *("runtime.", "sync.", "internal/", "syscall.", "golang.org/x/sys/", "time.Sleep", "weak."),
    *("os/signal.signal_recv", "runtime/pprof.readProfile"),
)
_POLL = "internal/poll.(*FD)."

# A stack bears a mark if one of the functions is at the place.
MARKS: dict[str, tuple[Place, tuple[str, ...]]] = {
    "read": (Place.TOP, (_POLL + "Read", _POLL + "Pread", _POLL + "RawRead", "internal/poll.spliceDrain")),
    "write": (
        Place.TOP,
        (_POLL + "Write", _POLL + "Pwrite", _POLL + "RawWrite", "internal/poll.splicePump", "internal/poll.SendFile"),
    ),
    "accept": (Place.TOP, (_POLL + "Accept",)),
    "dial": (Place.ANYWHERE, ("net.(*Dialer).Dial", "net.(*sysDialer).", "net.(*netFD).connect", "net.dialSingle")),
    "dns": (Place.ANYWHERE, ("net.(*Resolver).", "net.cgoLookup")),
    "file": (Place.TOP, ("os.",)),
    "socket": (Place.ANYWHERE, ("net.(*netFD).",)),
    "tcp": (Place.ANYWHERE, ("net.(*TCPConn).", "net.(*TCPListener).", "net.(*sysDialer).dialTCP", "net.newTCPConn")),
    "udp": (Place.ANYWHERE, ("net.(*UDPConn).", "net.(*sysDialer).dialUDP", "net.(*dnsPacketConn).")),
    "tls": (Place.ANYWHERE, ("crypto/tls.",)),
    "http": (Place.ANYWHERE, ("net/http.", "golang.org/x/net/http2.")),
    "sql": (Place.ANYWHERE, ("database/sql.",)),
    "sql-pool": (Place.TOP, ("database/sql.(*DB).conn\n",)),
    "mutex": (Place.TOP, ("sync.(*Mutex).Lock", "sync.(*Mutex).lockSlow", "internal/sync.(*Mutex).Lock")),
    "rwmutex": (Place.TOP, ("sync.(*RWMutex).Lock", "sync.(*RWMutex).RLock")),
    "once": (Place.TOP, ("sync.(*Once).",)),
    "waitgroup": (Place.TOP, ("sync.(*WaitGroup).Wait",)),
    "cond": (Place.TOP, ("sync.(*Cond).Wait",)),
    "sleep": (Place.TOP, ("time.Sleep",)),
    "allocation": (Place.TOP, ("runtime.mallocgc",)),
    "cgo": (Place.ANYWHERE, ("runtime.cgocall",)),
    # Marks that start with an underscore only serve the rules below. The others are also tags.
    "_poller": (Place.TOP, ("runtime.netpollblock", "internal/poll.runtime_pollWait")),
    "_semaphore": (Place.TOP, ("runtime.semacquire",)),
    "_receive": (Place.TOP, ("runtime.chanrecv",)),
    "_send": (Place.TOP, ("runtime.chansend",)),
    "_select": (Place.TOP, ("runtime.selectgo",)),
    "_forever": (Place.TOP, ("runtime.block\n",)),
    "_coroutine": (Place.TOP, ("runtime.coroswitch",)),
    "_gc_start": (Place.TOP, ("runtime.gcStart",)),
    "_gc_finish": (Place.TOP, ("runtime.gcMarkDone",)),
    "_gc_assist": (Place.TOP, ("runtime.gcParkAssist",)),
    "_gc_wait": (Place.TOP, ("runtime.gcWaitOnMark",)),
    "_stop_world": (Place.TOP, ("runtime.stopTheWorld",)),
    "_note": (Place.TOP, ("os/signal.loop", "runtime.notetsleepg", "runtime/pprof.readProfile")),
}

# A stack of nothing but these belongs to one of the runtime's own goroutines, and bears the tag RUNTIME.
RUNTIME = "runtime"
HOUSEKEEPING = (
    *("runtime.", "runtime/trace.", "runtime/pprof.profileWriter", "runtime/pprof.readProfile", "unique."),
    *("os/signal.loop", "os/signal.signal_recv", "time.Sleep"),
)

# Reads and writes of all sockets share their code, so only the caller tells that one is TCP.
IMPLIED_TAGS = {"tcp": ({"socket", "http"}, {"socket", "tls"})}

NO_REASON = "waiting"


class Rule(NamedTuple):
    """A span that the runtime reports as `reported`, and whose stack bears all `marks`, gets a finer state."""

    reported: tuple[str, ...]
    marks: set[str]
    name: str
    category: Category


_SYNC = ("sync", NO_REASON)
_NETWORK = ("network", NO_REASON)
_UNKNOWN = (NO_REASON,)

# The first rule that fits wins.
RULES = (
    Rule(_SYNC, {"_gc_finish"}, "finishing a GC", Category.GC),
    Rule(_UNKNOWN, {"_gc_assist"}, "GC mark assist wait for work", Category.GC),
    Rule(_UNKNOWN, {"_gc_wait"}, "wait until GC ends", Category.GC),
    Rule(_SYNC, {"_gc_start", "allocation"}, "allocation started a GC", Category.GC),
    Rule(_SYNC, {"_gc_start"}, "starting a GC", Category.GC),
    Rule(_SYNC, {"_stop_world"}, "waiting to stop the world", Category.WAIT),
    Rule(("sync",), {"allocation"}, "allocation started a GC", Category.GC),  # The tracer may skip gcStart's frame.
    Rule(("chan receive", "sleep", NO_REASON), {RUNTIME}, "parked", Category.IDLE),
    Rule(("syscall",), {RUNTIME, "_note"}, "parked", Category.IDLE),
    Rule(_SYNC, {"mutex", "once"}, "sync.Once", Category.LOCK),
    Rule(_SYNC, {"rwmutex"}, "sync.RWMutex", Category.LOCK),
    Rule(_SYNC, {"mutex"}, "sync.Mutex", Category.LOCK),
    Rule(_SYNC, {"waitgroup"}, "sync.WaitGroup", Category.LOCK),
    Rule(("sync.(*Cond).Wait", NO_REASON), {"cond"}, "sync.Cond", Category.LOCK),
    Rule(("select", NO_REASON), {"sql-pool"}, "database/sql pool", Category.LOCK),
    Rule(_UNKNOWN, {"_semaphore"}, "sync", Category.LOCK),
    Rule(_UNKNOWN, {"sleep"}, "sleep", Category.SLEEP),
    Rule(_UNKNOWN, {"_select"}, "select", Category.CHANNEL),
    Rule(_UNKNOWN, {"_receive"}, "chan receive", Category.CHANNEL),
    Rule(_UNKNOWN, {"_send"}, "chan send", Category.CHANNEL),
    Rule(_UNKNOWN, {"_forever"}, "forever", Category.IDLE),
    Rule(_UNKNOWN, {"_coroutine"}, "coroutine", Category.WAIT),
    Rule(_NETWORK, {"accept"}, "network accept", Category.NETWORK),
    Rule(_NETWORK, {"read"}, "network read", Category.NETWORK),
    Rule(_NETWORK, {"write"}, "network write", Category.NETWORK),
    Rule(_NETWORK, {"dial"}, "network dial", Category.NETWORK),
    Rule(_UNKNOWN, {"_poller"}, "network", Category.NETWORK),
)

SYSCALL_PACKAGES = ("syscall.", "internal/syscall/", "golang.org/x/sys/")
SYSCALL_GATES = ("syscall", "rawsyscall", "runtime_", "(")  # Functions that any call passes through.
