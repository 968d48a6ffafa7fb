"""GHC eventlogs."""

from glviewer.core.formats.format import Format, on_first_call
from glviewer.core.formats.ghc.meanings import MEANINGS
from glviewer.core.model.vocabulary import Category

FORMAT = Format(
    name="ghc",
    magic=rb"hdrb",
    reader=on_first_call(f"{__name__}.reader:open_reader"),
    cut=on_first_call(f"{__name__}.cut:cut"),
    merge=on_first_call(f"{__name__}.merge:merge"),
    follow=on_first_call(f"{__name__}.held:HeldBlocks"),
    why_late=(
        "An eventlog arrives only when GHC flushes a capability's 2 MB buffer. "
        "To flush every second, build with -threaded and run with +RTS -l --eventlog-flush-interval=1 "
        "(GHC 9.2 and later)."
    ),
    renew=on_first_call(f"{__name__}.renew:renew"),
    tables={
        "capabilities": "capabilities",
        "threads": "Haskell threads",
        "blocks": "blocks",
        "events": "log events",
        "collections": "collections",
        "census": "census",
        "bands": "bands",
        "sparks": "sparks",
        "spark-fates": "spark fates",
    },
    column_names={"function": "label", "syscall_ns": "foreign_ns", "channel_ns": "stm_ns", "network_ns": "io_ns"},
    phrases={
        Category.RUNNABLE: "waiting for a capability",
        Category.GC: "stopped for GC",
        Category.SYSCALL: "in a foreign call",
        Category.LOCK: "on MVars and black holes",
        Category.CHANNEL: "in STM retry",
        Category.NETWORK: "waiting for I/O",
        Category.SLEEP: "in threadDelay",
    },
    meanings=MEANINGS,
    how_to_record={
        "tasks": "Eventlogs never do.",
        "regions": 'A program marks one with traceEventIO "START name" and "STOP name".',
        "logs": "A program writes them with traceEventIO or traceMarkerIO.",
        "CPU samples": "Build with `-prof -fprof-auto` and run with `+RTS -l -p` to record them.",
        "heap profile": "Run with `+RTS -l -hT`, or build with `-prof` and run with `+RTS -l -hc`.",
        "sparks": "A program makes them with `par` or a strategy, and `+RTS -l` counts them.",
        "scheduler events": "`+RTS -l` logs them, and so does the class `s`, as in `-l-aus`.",
        "GC events": "`+RTS -l` logs them, and so does the class `g`, as in `-l-aug`.",
    },
)
