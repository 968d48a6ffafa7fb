"""What the benchmarks share. Each benchmark is a module here with `run() -> Iterator[Result]`."""

import functools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

WORKLOADS = Path(__file__).parent.parent / "workloads"
FOLDER = Path(os.environ.get("GLVIEWER_BENCH_DIR") or Path(tempfile.gettempdir()) / "glviewer-bench")
GLVIEWER = (sys.executable, "-m", "glviewer.viewer")
GO_TRACES = {
    "dense": "swarm.go -pairs 32 -rounds 330000",
    "service": "../../assets/shop.go -requests 160000",
    "wide": "swarm.go -pairs 500000 -rounds 1",
    "vast": "swarm.go -pairs 32 -rounds 3300000",
    "snapshot": "../../assets/shop.go -requests 11500",
    "dense-tenth": "swarm.go -pairs 32 -rounds 33000",
    "dense-hundredth": "swarm.go -pairs 32 -rounds 3300",
}


class Result(NamedTuple):
    name: str
    figure: str
    target: str
    met: bool


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory


def cost_of(*command, may_refuse: bool = False, **environment) -> Cost:
    """With `may_refuse`, a rule may break or a prediction be declined."""
    began = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | environment)
    _, status, usage = os.wait4(child.pid, 0)
    if status and not (may_refuse and os.WIFEXITED(status)):
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def median_cost(*command, runs: int = 5, **options) -> Cost:
    costs = [cost_of(*command, **options) for _ in range(runs)]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def first_picture(trace: Path) -> Cost:
    return median_cost(*GLVIEWER, "render", trace, "-o", FOLDER / "picture.png")


@functools.cache
def go_peer(trace: Path) -> Cost:
    return cost_of("go", "tool", "trace", "-pprof=sched", trace)


def go_trace(name: str, command: str | None = None, go: str = "go") -> Path:
    """Recorded on first use, outside the repository."""
    path = FOLDER / f"{name}.trace"
    if not path.exists():
        if not shutil.which(go):
            raise SystemExit(f"Recording {path} needs Go on PATH. Or copy the trace there.")
        FOLDER.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        arguments = [go, "run", *(command or GO_TRACES[name]).split(), "-o", partial]
        subprocess.run(arguments, cwd=WORKLOADS, env=os.environ | {"GOMAXPROCS": "4"}, check=True)
        partial.rename(path)
    return path


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6
