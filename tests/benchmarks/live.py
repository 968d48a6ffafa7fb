"""`glviewer live --keep 30s` in a real 1600×900 window, beside the Go server that it follows."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time

import numpy as np
import psutil

from tests.benchmarks.measure import FOLDER, Result
from tests.servers import go_server
from tests.xvfb import virtual_display

ROUNDS_FOR_A_MEGABYTE = 30_000
KEEP = 30 * 10**9


def run():
    (FOLDER / "live").mkdir(parents=True, exist_ok=True)
    fast = measure("speed", 10.5)
    rate, (usual, slowest), (live, loaded) = fast["rate"], fast["delays"], fast["frames"]
    yield Result("sustained input", f"{rate:.1f} MB/s", "10 MB/s", rate >= 10)
    yield Result("of what is held, the picture shows", f"{fast['shown']:.0%}", "all", fast["shown"] >= 0.99)
    figure = f"median {usual:.2f} s, slowest {slowest:.2f} s"
    yield Result("from a generation's arrival to its picture", figure, "1 s", slowest < 1)
    figure = f"{live:.1f} ms, {live / loaded:.1f}× the {loaded:.1f} ms with no input"
    yield Result("frames while scrolling, 95th percentile", figure, "2×", live <= 2 * loaded)
    early, late = measure("memory", 1)
    figure = f"{late:.0f} MB after 10 minutes, {early:.0f} MB after 2"
    yield Result("memory at 1 MB/s", figure, "within 10%", abs(late - early) <= 0.1 * early)


def measure(script, megabytes_per_second):
    """In a process of its own."""
    options = "-clients", "2", "-pause", "20ms", "-chatter", str(round(megabytes_per_second * ROUNDS_FOR_A_MEGABYTE))
    with (
        contextlib.nullcontext(os.environ["DISPLAY"]) if "DISPLAY" in os.environ else virtual_display() as display,
        tempfile.TemporaryDirectory() as home,
        go_server(FOLDER / "live", *options) as address,
    ):
        command = [sys.executable, "-m", "tests.benchmarks.live", script, address]
        environment = os.environ | {"DISPLAY": display, "GLVIEWER_HOME": home}
        return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def memory(window):
    """The median of the resident memory in the 40 seconds before each moment."""
    samples = []
    for _ in range(1200):
        time.sleep(0.5)
        samples.append(psutil.Process().memory_info().rss / 1e6)
    return [float(np.median(samples[end - 80 : end])) for end in (240, 1200)]


def speed(window):
    follower, present = window.context.document.live.follower, window.surface.present
    arrivals, pictures = {}, []

    def noting_present():
        present()
        pictures.append((time.monotonic(), window.context.document.live.arrival.time))

    time.sleep(10)
    window.surface.present = noting_present
    window.app.after_step.append(lambda: arrivals.setdefault(follower.latest.time))
    time.sleep(17)
    delays = [min(shown for shown, newest in pictures if newest >= each) - each for each in list(arrivals)[1:-2]]
    document = window.context.document
    since, until = document.live.arrival.held.extent
    shown = document.trace.duration / min(until - since, KEEP)
    live, held = _scrolling(window, 10), follower.latest.held
    follower.on_change = lambda: None
    follower.stop()
    time.sleep(5)
    return {
        "rate": held.size / (held.extent[1] - held.extent[0]) * 1000,
        "shown": min(shown, 1),
        "delays": [float(np.median(delays)), max(delays)],
        "frames": [live, _scrolling(window, 4)],
    }


def _scrolling(window, seconds):
    """The 95th percentile, in ms, of all that the main loop does for a frame, at up to 60 in a second."""
    ends, times = [], []

    def step():
        times.extend(time.perf_counter() - end for end in ends[-1:])
        time.sleep(max(0, 1 / 60 - times[-1]) if times else 0)
        window.surface.on_input()
        window.context.timeline.scroll.place(len(times) % 12, 0, animate=False)
        ends.append(time.perf_counter())

    window.app.after_step.append(step)
    window.app.jobs.post(window.redraw)
    time.sleep(seconds)
    window.app.after_step.remove(step)
    return float(np.percentile(times, 95)) * 1000


def _main(script, address):
    from glviewer.core.capture.server import server_at
    from glviewer.viewer.platform.desktop import DesktopSurface, start_desktop
    from glviewer.viewer.session.settings import SettingsFile
    from glviewer.viewer.shell.app import App
    from glviewer.viewer.shell.main_loop import run_until_closed

    def watch():
        try:
            while window.loading:
                time.sleep(0.1)
            time.sleep(1)
            print(json.dumps({"speed": speed, "memory": memory}[script](window)), flush=True)
        finally:
            app.jobs.post(lambda: window.close(force=True))

    start_desktop()
    app = App(lambda: DesktopSurface((1600, 900)), SettingsFile())
    app.follow(server_at(address), KEEP)
    window = app.windows[0]
    window.surface.wait_for_vsync(False)
    threading.Thread(target=watch).start()
    run_until_closed(app)


if __name__ == "__main__":
    _main(*sys.argv[1:])
