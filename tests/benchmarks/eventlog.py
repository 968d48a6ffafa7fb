"""A large eventlog: the time to the first picture against ghc-events, its memory, and that of `cut`."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.benchmarks.measure import FOLDER, GLVIEWER, WORKLOADS, Result, cost_of, first_picture, megabytes

ROUNDS = {"workers": 400_000, "workers-tenth": 40_000}


def eventlog(name: str) -> Path:
    """Recorded on first use, outside the repository."""
    path = FOLDER / f"{name}.eventlog"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
            build = ["ghc", "-O", "-threaded", "-eventlog", "-rtsopts", "-outputdir", ".", "-o", "Workers"]
            record = ["./Workers", str(ROUNDS[name]), "+RTS", "-N2", "-l", "-ollog"]
            for command in ([*build, WORKLOADS / "Workers.hs"], record):
                subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            Path(folder, "log").rename(path)
    return path


def cut_megabytes(log: Path) -> float:
    """Keeps nearly all of the log, which is the most work. The first run may warm the compile cache."""
    out = FOLDER / "cut.eventlog"
    least = min(cost_of(*GLVIEWER, "cut", log, out, "--from", "100ms").megabytes for _ in range(2))
    out.unlink()
    return least


def run() -> Iterator[Result]:
    large, tenth = map(eventlog, ROUNDS)
    size = megabytes(large)
    yield Result("eventlog: size", f"{size:.0f} MB", "200 MB or more", size >= 200)

    ours, peer = first_picture(large), cost_of("ghc-events", "profile", "threads", large)
    ratio, allowed = peer.seconds / ours.seconds, 2 * size + 400
    figure = (
        f"{ours.seconds:.2f} s, {ratio:.1f}× sooner than ghc-events ({peer.seconds:.1f} s, {peer.megabytes:.0f} MB)"
    )
    yield Result("eventlog: first picture", figure, "30× sooner", ratio >= 30)
    yield Result("eventlog: memory", f"{ours.megabytes:.0f} MB", f"at most {allowed:.0f} MB", ours.megabytes <= allowed)

    on_large, on_tenth = cut_megabytes(large), cut_megabytes(tenth)
    figure = f"{on_large:.0f} MB, and {on_tenth:.0f} MB on a tenth"
    yield Result("eventlog: memory of cut", figure, "at most 50 MB more", on_large <= on_tenth + 50)
