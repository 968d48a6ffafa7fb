"""What Go's functions and states mean to the analyses, and what to advise a Go programmer."""

from glviewer.core.formats.go.owners import owners_of
from glviewer.core.model.meanings import Combination, Mark, Meanings

_HTTP = r"^net/http\."
_HTTP2 = r"(^net/http\.\(\*http2|/http2\.\(\*)"  # bundled in net/http, or a package of its own
_GRPC = r"google\.golang\.org/grpc"
_GRPC_SERVER = _GRPC + r"\.\(\*Server\)\."
_NEW_STREAM = "awaitOpenSlotForStream|" + _GRPC + r"/internal/transport\.\(\*http2Client\)\.[nN]ewStream$"
_GRPC_STUB = r"\._\w+_Handler(\.func\d+)?$"


def _any(*patterns: str) -> str:
    return "|".join(patterns)


_OF_FUNCTIONS = {
    Mark.MUTEX: r"^(internal/)?sync\.\(\*(RW)?Mutex\)\.|^internal/poll\.\(\*fdMutex\)\.",
    Mark.FILE_LOCK: r"^internal/poll\.\(\*fdMutex\)\.",
    Mark.POOL: _any(
        r"^database/sql\.\(\*DB\)\.conn$",
        _HTTP + r"\(\*Transport\)\.getConn$",
        r"/semaphore\.\(\*Weighted\)\.Acquire$",
        r"/pool\.\(\*ConnPool\)\.waitTurn$",
        r"/puddle(/v\d)?\.\(\*Pool.*\)\.[aA]cquire$",
        _NEW_STREAM,
    ),
    Mark.STREAMS: _NEW_STREAM,
    Mark.DATABASE: r"^database/sql\.",
    Mark.SEND: r"^runtime\.(chansend|selectnbsend)|^io\.\(\*pipe\)\.write$",
    Mark.RECEIVE: r"^runtime\.(chanrecv|selectnbrecv)|^io\.\(\*pipe\)\.read$",
    Mark.JOIN: r"^sync\.\(\*WaitGroup\)\.(Wait|Add|Done)$",
    Mark.CHOICE: r"^runtime\.selectgo$",
    Mark.CONDITION: r"^sync\.\(\*Cond\)\.Wait$",
    Mark.ONCE: r"^sync\.\(\*Once\)\.doSlow$",
    Mark.CALL: _any(
        _HTTP + r"\(\*Transport\)\.roundTrip$",
        _HTTP + r"\(\*persistConn\)\.roundTrip$",
        _HTTP + r"\(\*bodyEOFSignal\)\.Read$",
        _HTTP2 + r"ClientConn\)\.[rR]oundTrip$",
        r"http2\.?transportResponseBody\.Read$",
        _GRPC + r"\.invoke$",
    ),
    Mark.DIAL: _any(
        _HTTP + r"\(\*Transport\)\.dialConn",
        r"^net\.\(\*(Dialer\)\.Dial|sysDialer\)\.)",
        r"^crypto/tls\.\(\*Conn\)\.(client|server)Handshake$",
        r"/pgconn\.connect(One)?$|/redis(/v\d+)?\.\(\*baseClient\)\.initConn$",
    ),
    Mark.DNS: r"^net\.(\(\*Resolver\)\.([lL]ookup|goLookup|exchange)|cgoLookup)",
    Mark.CHILD: r"^os\.\(\*Process\)\.[wW]ait$|^os/exec\.\(\*Cmd\)\.",
    Mark.FOREIGN: r"^runtime\.cgocall$|\._C2?func_",
    Mark.SOCKET: r"^net\.\(\*netFD\)\.",
    Mark.WRITE: r"^internal/poll\.(\(\*FD\)\.(Write|Pwrite|RawWrite)|SendFile|splicePump)",
    Mark.LISTENS: _any(
        r"^net\.\(\*netFD\)\.(accept|readFrom|readMsg)",
        _HTTP + r"\(\*(connReader\)\.backgroundRead|conn\)\.readRequest|persistConn\)\.readLoop)$",
        r"Framer\)\.ReadFrame",
        r"^os/signal\.",
        r"^runtime/pprof\.(profileWriter|StopCPUProfile)$",
        r"^net/http/pprof\.sleep$",
    ),
    Mark.ACCEPTS: r"^net\.\(\*netFD\)\.accept$",
    Mark.TIMER: r"^time\.(sendTime|goFunc)$|^runtime\.(timerproc|runOneTimer|goroutineReady|\(\*timers?\)\.\w*[rR]un)",
    Mark.BROADCAST: r"^sync\.\(\*Cond\)\.Broadcast$|^runtime\.closechan$",
    Mark.ALLOCATES: r"^runtime\.(mallocgc|gcAssistAlloc|wbBufFlush|gcWriteBarrier|bulkBarrier)",
    Mark.GROWS_STACK: r"^runtime\.(newstack|copystack)$",
    Mark.FORCES_GC: r"^runtime\.GC$|^runtime/debug\.(FreeOSMemory|freeOSMemory)$",
    Mark.FINALIZES: r"^runtime\.(runfinq|runFinalizers|runCleanups)$",
    Mark.MAIN: r"^(main|runtime)\.main$",
    Mark.CONNECTION: r"^net/http[./]|^golang\.org/x/net/http2\.|^" + _GRPC + "[./]",
    Mark.HOLDS_RESPONSE: _HTTP + r"\(\*persistConn\)\.readLoop$",
    Mark.BETWEEN_REQUESTS: _HTTP + r"\(\*(conn\)\.(readRequest|close)|connReader\)\.Read)$",
    Mark.REQUEST_BEGINS: _HTTP + r"\(\*connReader\)\.startBackgroundRead$",
    Mark.IN_REQUEST: _HTTP + r"serverHandler\.ServeHTTP$",
    Mark.REQUEST_DONE: _HTTP2 + r"responseWriter\)\.handlerDone$|" + _HTTP + r"\(\*response\)\.finishRequest$",
    Mark.WHOLE_CONNECTION: _HTTP2 + r"serverConn\)\.serve$",  # h2c runs it inside a handler.
    Mark.SERVES_ONE: _HTTP2 + r"serverConn\)\.runHandler$|" + _GRPC_SERVER + r"serveStreams\.func\d+\.\d+$",
    Mark.SERVES_IN_TURN: _GRPC_SERVER + "serverWorker$",
    Mark.OPEN_ENDED: _any(
        r"^net/http/pprof\.",
        _GRPC_SERVER + "processStreamingRPC$",
        _HTTP + r"\(\*response\)\.Hijack$",
    ),
    Mark.FLUSHES: r"^net/http\.\(\*(response|http2responseWriter)\)\.Flush|/http2\.\(\*responseWriter\)\.Flush",
    Mark.ROUTES: r"\.ServeHTTP$",
    Mark.DISPATCHES: r"Func\.ServeHTTP$|" + _GRPC_STUB,
    Mark.FRAMEWORK: r"^(net/http|runtime|sync|time)\.|^net/http/internal/|" + _GRPC + r"[./]|\._\w+_Handler",
    Mark.WRAPS_LOCK: r"\)\.(Try)?[rR]?([lL]ock|[uU]nlock)$|/semaphore\.\(\*Weighted\)\.",
    Mark.CONDUIT: r"^(net|os|io|bufio|crypto/tls)\.",
}

_COMBINATIONS = (
    # runtime.main, and the wrappers that only call the program's function, are the program's own.
    Combination(Mark.RUNTIME, (r"^runtime[./]",), r"^runtime(\.main|/pprof\.Do|/trace\.WithRegion|\.corostart)$"),
    # A driver logs in.
    Combination(Mark.DIAL, (r"^database/sql\.\(\*DB\)\.(conn|openNewConnection)$", r"\.(Connect|Open)$"), "$^"),
    # From gRPC-Go 1.84, one function serves calls and streams.
    Combination(Mark.OPEN_ENDED, (_GRPC_SERVER + "processRPC$", _GRPC_STUB), r"\.wrapUnaryHandler\."),
)

_OF_STATES = {
    Mark.MUTEX: r"^sync\.((RW)?Mutex|Once)$",
    Mark.SEND: "^chan send$",
    Mark.RECEIVE: "^chan receive$",
    Mark.CHOICE: "^select$",
    Mark.CONDITION: r"^sync\.(\(\*Cond\)\.Wait|Cond)$",
    Mark.SYNCHRONIZES: "chan|sync|select",  # `go tool trace` goes by these words, so it counts "synctest" too.
    Mark.COLLECTS: "GC",
    Mark.ASSISTS: "^GC assist$",
    Mark.SWEEPS: "^GC sweep$",
    Mark.DEDICATED: r"^GC \(dedicated\)$",
    Mark.FILLS_IDLE_TIME: r"^GC \(idle\)$",
    Mark.TRACER: "^(start|stop) trace$",
}

_ADVICE = {
    "lock-contention file": "Writes to one file wait for each other. Find out why that write is slow, or buffer it "
    "and write from one goroutine.",
    "pool-limit database": "Raise SetMaxOpenConns, if the database can take more, or hold each for less time.",
    "pool-limit connection": "Raise the Transport's MaxConnsPerHost, if the peer can take more.",
    "pool-limit stream": "Raise the server's MaxConcurrentStreams, or spread the calls over more connections.",
    "cpu-hotspot unsampled": "Record with a CPU profile running, as `glviewer record` does, to see the functions.",
    "cpu-hotspot stack": "Each new goroutine grows its stack by copying it. Reuse long-lived workers, or make the "
    "frames smaller.",
    "syscall short": "Make fewer and larger calls, for instance through bufio.",
    "syscall foreign": "The time is in C code, called through cgo. Profile that with perf, or call it less often.",
    "gc-pressure": "Allocate less there, by reusing buffers or with sync.Pool, or trade memory for time with GOGC.",
    "gc-pressure forced": "Remove the call of runtime.GC or debug.FreeOSMemory, or make it far less often.",
    "gc-pressure limit": "Raise GOMEMLIMIT, or keep less data alive. A higher GOGC changes nothing at the limit.",
    "oversubscribed": "Run fewer of those at once, so that a processor stays free, or raise GOMAXPROCS.",
    "starved": "Look for other work on the machine or a container's CPU limit, and keep GOMAXPROCS within it.",
    "stop-the-world": "Make that call less often. runtime/metrics reads the runtime's figures without a pause.",
    "stop-the-world awaited": "Go cannot preempt one long copy or clear. Do it in pieces.",
    "connection-churn": "Keep connections open: share one client, read each body to its end, and raise "
    "MaxIdleConnsPerHost.",
    "wasted-wakeups": "Wake only the one that has work: Signal instead of Broadcast, or a channel for each key.",
    "goroutine-leak": "Give them a way out: a context that is cancelled, or a channel that is closed.",
    "goroutine-leak send": "Nobody receives what they send. Give the channel room for every reply, or select on a "
    "context too.",
    "goroutine-leak response": "Close the body of every response.",
    "goroutine-leak connection": "Each Transport keeps its own idle connections. Share one, or call "
    "CloseIdleConnections when you are done with it.",
    "deadlock": "Look for a path that returns without unlocking, a lock taken twice, or two taken in either order.",
}

MEANINGS = Meanings(
    of_functions=_OF_FUNCTIONS,
    of_states=_OF_STATES,
    combinations=_COMBINATIONS,
    owners_of=owners_of,
    loop_body_suffix=r"(-range\d+)+$",
    closure_suffix=r"(\.(func|gowrap|deferwrap)\d+(\.\d+)*|-range\d+)+$",
    time_slice=20_000_000,  # It looks every 10 ms for a run that has lasted 10 ms.
    rules=("starvation", "run queue", "deadlocks", "leaks", "finalizers"),
    rules_out=(
        *("lock-contention", "pool-limit", "slow-stage", "cpu-hotspot", "syscall", "gc-pressure", "oversubscribed"),
        *("wasted-wakeups", "goroutine-leak", "slow-dependency", "imbalance", "deadlock", "sleep", "stop-the-world"),
        *("starved", "connection-churn", "contended-lock", "long-syscall", "many-syscalls", "gc-assist"),
        *("scheduler-latency", "blocked-to-end", "idle-capabilities", "slow-tasks", "slow-regions", "slow-requests"),
    ),
    advice=_ADVICE,
)
