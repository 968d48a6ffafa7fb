"""Searches against a fifth of the load's time, and frames with outlines or lock lanes against those without."""

import contextlib
import math
import os
import tempfile
import time
from collections.abc import Iterator

import numpy as np

from tests.benchmarks.measure import Result, go_trace
from tests.xvfb import virtual_display

WORDS = {
    "service": ("reserve", "Mutex", "main.sign", "checkout", "ServeHTTP", "order", "running", "main", "resreve"),
    "dense": ("chan", "running", "chansend", "main", "resreve"),
}
_RUNS, _FRAMES = 3, 150


def run() -> Iterator[Result]:
    from glviewer.viewer.platform.desktop import start_desktop

    display = contextlib.nullcontext(os.environ["DISPLAY"]) if "DISPLAY" in os.environ else virtual_display()
    with display as name, tempfile.TemporaryDirectory() as home:
        os.environ.update(DISPLAY=name, GLVIEWER_HOME=home, GLVIEWER_INDEX=home)
        start_desktop()
        for trace in os.environ.get("GLVIEWER_BENCH_TRACES", "service dense").split():
            yield from _measure(trace) if trace in WORDS else ()
        from glviewer.viewer.platform.gui import glfw

        glfw.terminate()


def _seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _measure(name):
    from glviewer.core import load
    from glviewer.core.filters import language_of
    from glviewer.viewer.features.filters.advice import advise
    from glviewer.viewer.features.locks.lanes import LockLanes
    from glviewer.viewer.platform.desktop import DesktopSurface
    from glviewer.viewer.session.settings import SettingsFile
    from glviewer.viewer.shell.app import App

    def do(*lines):
        for line in lines:
            window.run(line)
            app.settle()

    loading = min(_seconds(lambda: load(go_trace(name))) for _ in range(_RUNS))
    app = App(lambda: DesktopSurface((1600, 900)), SettingsFile())
    app.session.animates = False
    window = app.open(go_trace(name))
    window.surface.wait_for_vsync(False)
    app.settle()
    while app.jobs.running:
        app.jobs.deliver(wait=0.1)
    for word in WORDS[name]:
        counted = _seconds(lambda: advise(language_of(window.trace), word, len(word)))  # noqa: B023
        times = []
        for _ in range(_RUNS):
            do("filter")
            times.append(_seconds(lambda: _search(app, window, word)))  # noqa: B023
        figure = f"counts in {counted * 1000:.0f} ms, shown in {min(times) * 1000:.0f} ms"
        figure += f", {min(times) / loading:.2f} of the load's {loading:.2f} s"
        yield Result(f"{name}, search for {word}", figure, "0.2 of the load", max(counted, min(times)) < loading / 5)
    do("filter", "group off")
    do("locks on")
    lanes = window.context.extension(LockLanes)
    extras = {
        "outlines": lambda wait: setattr(window.context.timeline, "similar_to", wait),
        f"{len(window.run('state')['locks'])} lock lanes": lambda wait: setattr(lanes, "is_shown", wait is not None),
    }
    for extra, show in extras.items():
        do("locks off")
        plain, richer = _frame_times(window, show)
        show(None)
        figure = f"{richer:.1f} ms, {richer / plain:.2f}× {plain:.1f} ms"
        yield Result(f"{name}, frames with {extra}, 95th percentile", figure, "1.2×", richer <= 1.2 * plain)
    window.close(force=True)
    app.step()


def _search(app, window, word):
    """Until the timeline has its result. A group's band follows in a job of its own."""
    window.run(f"filter {word}")
    while not window.run("filter-state")["matches"]:
        app.jobs.deliver(wait=0.01)


def _frame_times(window, show):
    """In ms, of a zoom into the busiest rows and out again. In turns, `show` gets None and a common wait."""
    from glviewer.core.model.vocabulary import Activity, Role

    trace, timeline = window.trace, window.context.timeline
    actors = trace.rows_of(Role.ACTOR)
    row = actors.start + int(np.diff(trace.rows.first_span[actors.start : actors.stop + 1]).argmax())
    spans = trace.spans_in(trace.lanes_of(row)[0])
    wait = next(span for span in spans[len(spans) // 2 :] if trace.state_of(span).activity == Activity.WAITING)
    timeline.scroll.place(row, 0, may_leave_gap=False, animate=False)
    whole, times = timeline.camera.whole, {None: [], wait: []}
    for frame in range(2 * _FRAMES):
        depth = 1 - abs(frame / _FRAMES - 1)
        view = whole.holding(trace.extent_of(wait)[0], 0.5, whole.span * (2000 / whole.span) ** depth)
        timeline.camera.go(view.panned(0.2 * math.sin(frame / 10) * min(1, 5 * depth)), animate=False)
        show(outlined := wait if frame % 2 else None)
        window.app.jobs.deliver()
        times[outlined].append(_seconds(lambda: (window.frame(), window.canvas.context.finish())))
    return [float(np.percentile(each, 95)) * 1000 for each in times.values()]
