"""Go runtime execution traces."""

from glviewer.core.formats.format import Format, on_first_call
from glviewer.core.formats.go.meanings import MEANINGS

FORMAT = Format(
    name="go",
    magic=rb"[^\0]*go 1\.\d{1,4} trace\0",  # A program that traces to its standard output may print text first.
    reader=on_first_call(f"{__name__}.reader:open_reader"),
    cut=on_first_call(f"{__name__}.cut:cut"),
    merge=on_first_call(f"{__name__}.snapshots:merge"),
    follow=on_first_call(f"{__name__}.held:HeldGenerations"),
    renew=on_first_call(f"{__name__}.naming:renew"),
    tables={"goroutines": "actors", "processors": "processors", "threads": "OS threads", "events": "model events"},
    meanings=MEANINGS,
    how_to_record={
        "tasks": "A program marks them with runtime/trace.NewTask.",
        "regions": "A program marks them with runtime/trace.WithRegion.",
        "requests": "Those of net/http and gRPC are inferred. For others, name their function with --request or "
        "“Treat as request”.",
        "logs": "A program writes them with runtime/trace.Log.",
        "CPU samples": "Run the CPU profiler while tracing, as in `go test -trace trace.out -cpuprofile cpu.out`.",
    },
)
