"""A picture at once, every core, and a trace larger than the memory budget. It takes 12 GB of disk."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time

import psutil

from glviewer.viewer.platform import channel
from tests.benchmarks.measure import FOLDER, GLVIEWER, Result, cost_of, first_picture, go_trace, megabytes
from tests.support import DEMO
from tests.xvfb import virtual_display

BUDGET_MB = 1000


@contextlib.contextmanager
def viewer_on(trace, display):
    """Yields a function that sends it a command."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["GLVIEWER_HOME"] = home
        with subprocess.Popen([*GLVIEWER, trace], env=os.environ | {"DISPLAY": display}) as viewer:

            def ask(line):
                while viewer.poll() is None:
                    if channel.address_file(viewer.pid).exists():
                        return channel.send(viewer.pid, {"command": line}, 600).get("result")
                    time.sleep(0.01)
                raise SystemExit("The viewer failed.")

            try:
                yield ask
            finally:
                viewer.terminate()
                del os.environ["GLVIEWER_HOME"]


def seconds_to_a_timeline(trace, display):
    """From launch until the window has drawn rows and answers a script."""
    began = time.perf_counter()
    with viewer_on(trace, display) as ask:
        assert ask("state")["rows"]
        return time.perf_counter() - began


def seconds_and_anonymous_megabytes(*arguments):
    """The peak is sampled. Mapped files do not count, as the system takes them back when it needs to."""
    began, peak = time.perf_counter(), 0
    with psutil.Popen([*GLVIEWER, *arguments], stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            used = child.memory_info()
            peak = max(peak, used.rss - used.shared)
            time.sleep(0.02)
    if child.returncode:
        raise SystemExit(f"failed: {' '.join(map(str, arguments))}")
    return time.perf_counter() - began, peak / 1e6


def _on_cores(count, trace):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        return first_picture(trace).seconds - first_picture(DEMO).seconds
    finally:
        os.sched_setaffinity(0, allowed)


def run():
    dense, vast, picture = go_trace("dense"), go_trace("vast"), FOLDER / "picture.png"
    index = FOLDER / "index"
    shutil.rmtree(index, ignore_errors=True)
    os.environ["GLVIEWER_INDEX"] = str(index)
    warm, whole = first_picture(DEMO).seconds, first_picture(dense).seconds

    with virtual_display() as display:
        demo = min(seconds_to_a_timeline(DEMO, display) for _ in range(3))
        for trace in (dense, vast):
            seconds = min(seconds_to_a_timeline(trace, display) for _ in range(3))
            figure = f"{seconds:.2f} s, {seconds / demo:.2f}× the demo's {demo:.2f} s"
            yield Result(f"{trace.stem}, launch to a usable timeline", figure, "2×", seconds <= 2 * demo)

    one = _on_cores(1, dense)
    for count in (count for count in (2, 8, 16) if count <= len(os.sched_getaffinity(0))):
        gain = one / _on_cores(count, dense)
        yield Result(
            f"dense, load on {count} cores", f"{gain:.2f}× faster than {one:.1f} s on one", "1.6×", gain >= 1.6
        )

    os.environ["GLVIEWER_MEMORY_MB"] = str(BUDGET_MB)
    seconds, peak = seconds_and_anonymous_megabytes("render", vast, "-o", picture)
    yield Result(f"vast, anonymous memory with a budget of {BUDGET_MB:,} MB", f"{peak:,.0f} MB", "1,500", peak <= 1500)
    ratio = seconds / megabytes(vast) / (whole / megabytes(dense))
    yield Result("vast, time for each byte", f"{seconds:.1f} s, {ratio:.2f}× dense's", "1.5×", ratio <= 1.5)
    share = sum(file.stat().st_blocks * 512 for file in index.rglob("*")) / vast.stat().st_size
    yield Result("vast, its index", f"{share:.2f}× the file", "2×", share <= 2)
    again = min(cost_of(*GLVIEWER, "render", vast, "-o", picture).seconds for _ in range(3))
    yield Result("vast, reopened", f"{again:.2f} s, {again / warm:.2f}× the demo's warm start", "2×", again <= 2 * warm)
    for analysis in ("findings", "explain"):
        seconds, peak = seconds_and_anonymous_megabytes(analysis, vast)
        yield Result(f"vast, {analysis}", f"{peak:,.0f} MB anonymous, in {seconds:.0f} s", "1,500 MB", peak <= 1500)
    shutil.rmtree(index)
