"""GHC eventlogs."""

from glviewer.core.formats.format import Format, on_first_call

FORMAT = Format(
    name="ghc",
    magic=rb"hdrb",
    read=on_first_call(f"{__name__}.reader:read"),
    cut=on_first_call(f"{__name__}.cut:cut"),
    merge=on_first_call(f"{__name__}.merge:merge"),
    follow=on_first_call(f"{__name__}.held:HeldBlocks"),
    tables={"capabilities": "capabilities", "threads": "Haskell threads", "blocks": "blocks", "events": "log events"},
    how_to_record={
        "tasks": "Eventlogs never do.",
        "regions": 'A program marks one with traceEventIO "START name" and "STOP name".',
        "logs": "A program writes them with traceEventIO or traceMarkerIO.",
        "CPU samples": "Build with `-prof -fprof-auto` and run with `+RTS -l -p` to record them.",
    },
)
