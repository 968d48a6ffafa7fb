"""A trace of Go 1.21 or older against `go tool trace`. GLVIEWER_BENCH_OLD_GO names the `go` that records it."""

import os
from collections.abc import Iterator

from tests.benchmarks.measure import FOLDER, Result, first_picture, go_peer, go_trace, megabytes

NAME, WORKLOAD = "old", "swarm.go -pairs 32 -rounds 80000"


def run() -> Iterator[Result]:
    old_go = os.environ.get("GLVIEWER_BENCH_OLD_GO")
    if not old_go and not (FOLDER / f"{NAME}.trace").exists():
        yield Result("old format", "skipped: set GLVIEWER_BENCH_OLD_GO to the `go` of Go 1.21 or older", "none", True)
        return
    trace = go_trace(NAME, WORKLOAD, old_go or "go")
    size = megabytes(trace)
    with open(trace, "rb") as file:
        version = file.read(7).decode()
    is_old = int(version.rpartition(".")[2]) < 22
    yield Result("old format: size", f"{size:.0f} MB, {version}", "50 MB or more, before 1.22", size >= 50 and is_old)

    ours, peer = first_picture(trace), go_peer(trace)
    ratio, allowed = peer.seconds / ours.seconds, 10 * size + 400
    figure = f"{ours.seconds:.2f} s, {ratio:.1f}× sooner than Go ({peer.seconds:.1f} s, {peer.megabytes:.0f} MB)"
    yield Result("old format: first picture", figure, "3× sooner", ratio >= 3)
    yield Result(
        "old format: memory", f"{ours.megabytes:.0f} MB", f"at most {allowed:.0f} MB", ours.megabytes <= allowed
    )
