"""Frame times in a real 1600×900 window, against an empty frame (clear and swap) in the same window."""

import contextlib
import json
import math
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from tests.benchmarks.measure import Result, go_trace
from tests.xvfb import virtual_display

FRAMES = 150  # for each zoom in and out
TRACES = os.environ.get("GLVIEWER_BENCH_TRACES", "dense wide service vast").split()
_TARGETS = {"groups": 4, "rows": 4, "magnifier and flame lanes": 15}


def run():
    with contextlib.nullcontext(os.environ["DISPLAY"]) if "DISPLAY" in os.environ else virtual_display() as display:
        figures = {name: measure(name, display) for name in (*TRACES, "dense-hundredth")}
    for name in TRACES:
        for kind, wanted in _TARGETS.items():
            slow, empty, back_to_back = figures[name]["frames"][kind]
            figure = f"{slow:.1f} ms, {slow / empty:.1f}× an empty frame of {empty:.1f} ms"
            figure += f" ({slow / back_to_back:.1f}× one of {back_to_back:.1f} ms that follows other empty ones)"
            yield Result(f"{name}, {kind}, 95th percentile", figure, f"{wanted}×", slow <= wanted * empty)
        slow, empty, _ = figures[name]["frames"]["still"]
        yield Result(f"{name}, the whole view again", f"{slow:.1f} ms, {slow / empty:.1f}×", "4×", slow <= 4 * empty)
    if "dense" in figures:
        ratio = figures["dense"]["frames"]["rows"][0] / figures["dense-hundredth"]["frames"]["rows"][0]
        yield Result("dense against a hundredth of it", f"{ratio:.2f}×", "1.5×", ratio <= 1.5)
    if "wide" in figures:
        size = figures["wide"]["bytes for each row"]
        yield Result("wide, viewer state for each row", f"{size:.1f} bytes", "64 bytes", size <= 64)
    frames, seconds = figures[TRACES[0]]["idle"]
    yield Result(
        "idle for 3 s", f"{frames} frames, {seconds * 1000:.0f} ms of CPU", "none", not frames and seconds < 0.02
    )


def measure(name, display, python=sys.executable):
    """In a process of its own. With no `display` it draws through EGL."""
    with tempfile.TemporaryDirectory() as home:
        environment = {"GLVIEWER_INDEX": home} | os.environ | {"DISPLAY": display or "", "GLVIEWER_HOME": home}
        command = [python, "-m", "tests.benchmarks.frames", go_trace(name)]
        return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def _zoom(timeline, time):
    """From the whole trace to 2 µs around `time` and back, panning as it goes."""
    whole = timeline.camera.whole
    for frame in range(FRAMES):
        depth = 1 - abs(2 * frame / FRAMES - 1)
        view = whole.holding(time, 0.5, whole.span * (2000 / whole.span) ** depth)
        timeline.camera.go(view.panned(0.2 * math.sin(frame / 5) * min(1, 5 * depth)), animate=False)
        yield


def _over_groups(window):
    """The screen that a trace opens on."""
    return _zoom(window.context.timeline, window.trace.start + window.trace.duration // 2)


def _still(window):
    window.context.timeline.camera.go(window.context.timeline.camera.whole, animate=False)
    return range(FRAMES)


def _over_rows(window):
    """Where the busiest rows are alive."""
    from glviewer.core.draw.picking import extent_of_row
    from glviewer.core.model.vocabulary import Role

    trace, timeline = window.trace, window.context.timeline
    actors = trace.rows_of(Role.ACTOR)
    totals = np.diff(trace.rows.first_span[actors.start : actors.stop + 1])
    busiest = actors.start + int(np.convolve(np.minimum(totals, np.sort(totals)[-30]), np.ones(30), "valid").argmax())
    start, end = extent_of_row(trace, busiest + 15)
    for top in (-3, busiest):  # With the processors and threads in view, then over actors alone.
        timeline.scroll.place(top, 0, may_leave_gap=False, animate=False)
        yield from _zoom(timeline, (start + end) // 2)


def _frame_times(window, script, paint=True):
    """In ms: the script's 95th percentile, and the medians of the first and third empty frame after each."""
    from glviewer.viewer.platform.gui import glfw

    def timed(draw):
        began = time.perf_counter()
        draw()
        window.canvas.context.finish()
        return (time.perf_counter() - began) * 1000

    def empty():
        window.canvas.target.clear(0.1, 0.1, 0.1, 1.0)
        window.surface.present()

    full, blank = [], []
    for _ in script(window):
        if window.surface.has_display:
            glfw.poll_events()
        window.move_pointer(900, 500)
        window.app.jobs.deliver()
        full.append(timed(lambda: window.frame(paint)))
        blank.append([timed(empty) for _ in range(3)])
    return float(np.percentile(full, 95)), *np.median(blank, axis=0)[::2].tolist()


def _idle_cost(app):
    import threading

    from glviewer.viewer.shell.main_loop import run_until_closed

    window, frames, readings = app.windows[0], [], []
    draw = window.frame
    window.frame = lambda paint: (frames.append(1), draw(paint))

    def watch():
        for pause in (2, 3):
            time.sleep(pause)
            readings.append((len(frames), time.process_time()))
        app.jobs.post(lambda: window.close(force=True))

    threading.Thread(target=watch).start()
    run_until_closed(app)
    return [after - before for before, after in zip(*readings, strict=True)]


def _main(path):
    from glviewer.viewer.platform.desktop import DesktopSurface, start_desktop
    from glviewer.viewer.render.offscreen import OffscreenSurface
    from glviewer.viewer.session.settings import SettingsFile
    from glviewer.viewer.shell.app import App

    def quiet():
        app.settle()
        while app.jobs.running:
            app.jobs.deliver(wait=0.1)

    def after(*lines):
        for line in lines:
            window.run(line)
        quiet()
        return window

    if has_display := bool(os.environ.get("DISPLAY")):
        start_desktop()
    app = App(lambda: (DesktopSurface if has_display else OffscreenSurface)((1600, 900)), SettingsFile())
    window = app.open(path)
    if has_display:
        window.surface.wait_for_vsync(False)
    frames = {
        "groups": _frame_times(after(), _over_groups),
        "rows": _frame_times(after("group off"), _over_rows),
        "still": _frame_times(after(), _still),
        "magnifier and flame lanes": _frame_times(after("stacks on", "magnifier on"), _over_rows),
    }
    canvas = window.canvas
    figures = {"frames": frames, "renderer": canvas.context.info["GL_RENDERER"], "software": canvas.is_software}
    if not has_display:
        figures["not painted"] = {
            "rows": _frame_times(after("stacks off", "magnifier off"), _over_rows, paint=False),
            "groups": _frame_times(after("group on", "scroll top"), _over_groups, paint=False),
        }
        print(json.dumps(figures))
        return

    tracemalloc.start()
    for line in ("window new", "group off", "sort cpu", "hide-idle on", "scroll bottom"):
        app.focused.run(line)
        quiet()
    figures["bytes for each row"] = tracemalloc.get_traced_memory()[0] / len(window.trace.rows.id)
    tracemalloc.stop()
    app.focused.close(force=True)
    quiet()
    print(json.dumps(figures | {"idle": _idle_cost(app)}))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
