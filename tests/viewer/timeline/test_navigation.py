"""The mouse and keys, through injected input."""

import numpy as np
import pytest

from glviewer.core.base.errors import TraceError
from glviewer.core.model.vocabulary import Activity, Category, Role
from glviewer.viewer.timeline.paint.names import Fitter, row_names
from glviewer.viewer.timeline.state.camera import View
from glviewer.viewer.timeline.state.hit import Hit
from glviewer.viewer.timeline.state.tips import describe, describe_plot
from tests.support import TRACES, cached_load


def longest_span(trace, activity, woken=False):
    spans = np.flatnonzero(trace.activity_of_state[trace.spans.state[:]] == activity)
    spans = spans[np.argsort(trace.spans.start[spans] - trace.spans.start[spans + 1])]
    return next(
        int(s) for s in spans if not woken or (trace.wakeup_of(s) and trace.spans.link[trace.wakeup_of(s)] >= 0)
    )


def bring(driver, span):
    """Zoom to a span, and return where its middle is."""
    trace = driver.window.trace
    (start, end), name = trace.extent_of(span), trace.row_name(trace.owner_of(span))
    driver.do(f"view {2 * start - end} {2 * end - start}", f"goto {name}")
    return driver.place_of(name, (start + end) // 2)


def test_spans_are_drawn_in_their_colour(drive):
    driver = drive()
    x, y = bring(driver, longest_span(driver.window.trace, Activity.RUNNABLE))
    colour = driver.window.style.theme.categories[Category.RUNNABLE]
    assert driver.picture()[y, x + 100].tolist() == list(colour.to_bytes(4, "little")[:3])


def test_a_dense_display_shows_the_same_picture(drive):
    plain, dense = drive(size=(800, 500)), drive(size=(1600, 1000))
    dense.window.surface.density = 2.0
    for driver in (plain, dense):
        driver.do("view 20ms 20.2ms", "span-labels off")
    assert plain.state["rows"] == dense.state["rows"]
    assert (abs(plain.picture().astype(int) - dense.picture()[::2, ::2]).max(axis=2) > 24).mean() < 0.06


def test_zoom_keeps_the_time_under_the_pointer_down_to_nanoseconds(drive):
    driver = drive()
    driver.move(900, 400)
    time = driver.timeline.viewport.time_at(900.5)
    for _ in range(8):
        driver.wheel(7, "ctrl")
        assert abs(driver.timeline.viewport.time_at(900.5) - time) <= 1
    assert driver.view[1] - driver.view[0] <= 11


def test_a_deep_zoom_after_days_has_no_jitter():
    view = View.of(20 * 86400 * 10**9, 20 * 86400 * 10**9 + 10)
    places = [view.panned(step / 1000).fraction_of(view.start + 5) * 1000 for step in range(100)]
    assert np.allclose(np.diff(places), -1)


@pytest.mark.parametrize("button", [0, 2])
def test_dragging_pans_and_is_one_undo_step(drive, button):
    driver = drive()
    driver.do("view 20ms 30ms")
    before, time = driver.state, driver.timeline.viewport.time_at(800)
    driver.drag((800, 500), (600, 300), button)
    assert abs(driver.timeline.viewport.time_at(600) - time) <= 1
    assert driver.state["rows"] != before["rows"]
    moved = driver.state
    driver.press("ctrl+z")
    assert (driver.state["view"], driver.state["rows"]) == (before["view"], before["rows"])
    driver.press("ctrl+y")
    assert (driver.state["view"], driver.state["rows"]) == (moved["view"], moved["rows"])


def test_space_pans_like_the_middle_button(drive):
    driver = drive()
    driver.do("view 20ms 30ms")
    driver.move(800, 400)
    time = driver.timeline.viewport.time_at(800)
    driver.hold("space")
    driver.move(500, 400)
    driver.hold("space", False)
    driver.move(300, 400)
    assert abs(driver.timeline.viewport.time_at(500) - time) <= 1


def test_keys_move_the_view(drive):
    driver = drive()
    driver.do("view 20ms 30ms")
    top = driver.state["rows"]
    driver.press("d")
    assert driver.view == (21_000_000, 31_000_000)
    driver.press("left_arrow")
    driver.press("e")
    assert driver.view == (22_500_000, 27_500_000)
    for down, up in (("page_down", "page_up"), ("s", "w"), ("end", "home")):
        driver.press(down)
        assert driver.state["rows"] != top
        driver.press(up)
        assert driver.state["rows"] == top
    driver.do("set w_and_s zoom")
    driver.press("w")
    assert driver.view[1] - driver.view[0] < 5_000_000
    driver.press("ctrl+home")
    assert driver.view == (0, driver.window.trace.end)


def test_moves_are_animated_about_a_fixed_pivot(drive):
    driver = drive()
    now = [0.0]
    driver.app.session.animates, driver.app.session.clock = True, lambda: now[0]
    pivot, whole = driver.timeline.camera.view.time_at(0.5), driver.window.trace.duration
    driver.window.run("zoom by 100")
    spans = []
    for now[0] in (0.0, 0.05, 0.15, 0.25):
        driver.window.frame(paint=False)
        spans.append(driver.timeline.camera.view.span)
        assert driver.timeline.camera.view.fraction_of(pivot) == pytest.approx(0.5, abs=1e-5)
    assert whole == pytest.approx(spans[0]) and spans[0] > spans[1] > spans[2] > spans[3] == pytest.approx(whole / 100)
    driver.window.run("set animation_ms 0")
    driver.window.run("fit")
    assert driver.timeline.camera.view.span == whole


def test_an_idle_window_wants_no_frames(drive):
    driver = drive()
    driver.move(700, 400)
    assert not driver.window.wants_frame


def test_the_scrollbar_reaches_both_ends(drive):
    driver = drive()
    driver.do("collapse tasks off")
    bar, trace = driver.timeline.areas.scrollbar, driver.window.trace
    driver.drag((bar.left + 5, bar.top + 5), (bar.left + 5, bar.bottom + 50))
    assert driver.state["rows"][-1]["id"] == trace.row_name(len(trace.rows.id) - 1)
    driver.drag((bar.left + 5, bar.bottom - 5), (bar.left + 5, 0))
    assert driver.state["rows"][2]["id"] == "p0"


def test_ranges_are_selected_and_zoomed_to(drive):
    driver = drive()
    times = [driver.timeline.viewport.time_at(x) for x in (500, 700)]
    driver.drag((700, 400), (500, 400), modifier="shift")
    assert list(driver.timeline.range) == [driver.timeline.scope.start, driver.timeline.scope.end] == times
    driver.press("escape")
    assert driver.state["range"] is None
    times = [driver.timeline.viewport.time_at(x) for x in (400, 600)]
    driver.drag((400, 400), (600, 400), modifier="ctrl")
    assert list(driver.view) == times


def test_the_overview_moves_the_view(drive):
    driver = drive()
    driver.do("view 0 5ms")
    box = driver.timeline.areas.overview
    driver.click(box.left + box.width // 2, box.top + 10)
    assert sum(driver.view) / 2 == pytest.approx(driver.window.trace.duration / 2, rel=0.01)


def test_control_click_zooms_to_a_span(drive):
    driver = drive()
    span = longest_span(driver.window.trace, Activity.RUNNABLE)
    driver.click(*bring(driver, span), modifier="ctrl")
    start, end = driver.window.trace.extent_of(span)
    assert driver.view[0] < start < end < driver.view[1] < driver.view[0] + 1.2 * (end - start)


def test_a_double_click_zooms_until_nothing_is_merged(drive):
    driver = drive(TRACES / "swarm.trace")
    trace = driver.window.trace
    spans = max((trace.spans_in(trace.lanes_of(row)[0]) for row in trace.rows_of(Role.PROCESSOR)), key=len)
    name = next(
        trace.row_name(row)
        for row in trace.rows_of(Role.PROCESSOR)
        if len(trace.spans_in(trace.lanes_of(row)[0])) == len(spans)
    )
    time = trace.extent_of(spans[len(spans) // 2])[0]
    x, y = driver.place_of(name, time)
    driver.move(x, y)
    assert driver.state["hover"]["spans"] > 5
    driver.click(x, y, double=True)
    start, end = driver.view
    shown = spans[(trace.spans.start[spans] > start) & (trace.spans.start[spans] < end)]
    assert (
        np.median(trace.spans.start[shown + 1] - trace.spans.start[shown])
        > 2 * (end - start) / driver.timeline.areas.canvas_width
    )


def test_tooltips_give_state_reason_site_waker_and_processor(demo):
    wait = dict(describe(demo, Hit.of_span(demo, longest_span(demo, Activity.WAITING, woken=True)), "si").lines)
    assert {"Reason", "Duration", "Woken by"} <= set(wait)
    leak = next(span for span in np.flatnonzero(demo.spans.flags[:] & 2) if demo.state_of(span).name == "chan send")
    lines = dict(describe(demo, Hit.of_span(demo, leak), "si").lines)
    assert lines["Duration"].startswith("at least") and lines["Call site"].startswith(
        "main.(*shop).ServeHTTP.func4  shop.go:"
    )
    running = describe(demo, Hit.of_span(demo, longest_span(demo, Activity.RUNNING)), "exact")
    assert dict(running.lines)["Processor"].startswith("p") and dict(running.lines)["Duration"].endswith(" ns")


def test_a_plots_tooltip_also_has_the_counters_that_are_not_drawn():
    trace = cached_load(TRACES / "workers.eventlog")
    lines = {name: int(value.replace(",", "")) for name, value in describe_plot(trace, "Sparks", trace.end).lines[:-1]}
    assert lines["collected"] > 0 and lines.pop("created") == sum(lines.values())


def test_a_tooltip_stays_inside_the_window(drive):
    driver = drive(size=(700, 420))
    driver.do("goto g1")
    driver.timeline.scroll.place(driver.window.trace.find_row("g1"), driver.timeline.scroll.height - 18)
    driver.do("pointer 680 " + str(driver.timeline.areas.rows.bottom - 4), "tooltips off")
    without = driver.picture()
    driver.do("tooltips on")
    ys, xs = np.nonzero((driver.picture() != without).any(axis=2))
    assert len(xs) > 5000 and xs.min() > 0 and xs.max() < 680 and ys.max() < driver.timeline.areas.rows.bottom


def test_labels_fall_back_and_never_cut_a_number(drive):
    driver = drive()
    trace = driver.window.trace
    fitter = Fitter(lambda row: row_names(trace, row))
    row = next(
        row for row in trace.rows_of(Role.ACTOR) if trace.rows.id[row] > 100 and trace.row_title(row).endswith("func4")
    )
    name, seen = trace.row_name(row), []
    with driver.window._imgui_frame():
        for width in range(400, 0, -2):
            if (label := fitter.fit(row, width)) not in seen:
                seen.append(label)
    assert seen == [*(f"{name} {each}ServeHTTP.func4" for each in ("main.(*shop).", "main…", "")), name, "…"]


@pytest.mark.parametrize("relation", ["processor", "thread", "waker", "creator"])
def test_the_followed_row_arrives_at_the_pointer(drive, relation):
    driver = drive()
    trace = driver.window.trace
    span = next(
        int(span)
        for span in np.flatnonzero(trace.category_of_state[trace.spans.state[:]] == Category.RUNNING)[3000:]
        if trace.wakeup_of(span) and trace.spans.link[span - 1] >= 0 and trace.rows.parent[trace.owner_of(span)] >= 0
    )
    x, y = bring(driver, span)
    driver.click(x, y, button=1)
    driver.do(f"follow {relation}")
    target = driver.timeline.selection
    assert abs(driver.place_of(trace.row_name(target.row), 0)[1] - y) <= 1
    if relation in ("processor", "thread"):
        assert target.span == span
    else:
        assert target.row == (
            trace.spans.link[span - 1] if relation == "waker" else trace.rows.parent[trace.owner_of(span)]
        )


def test_arrows_show_who_woke_a_span_and_whom_it_woke(drive):
    driver = drive(TRACES / "swarm.trace")
    trace = driver.window.trace
    row = next(row for row in trace.rows_of(Role.ACTOR) if trace.row_title(row).endswith("main.serve"))
    span = next(span for span in trace.spans_in(trace.lanes_of(row)[0])[50:] if trace.state_of(span).name == "running")
    driver.move(*bring(driver, span))
    wakeups = driver.window.timeline.painter.wakeups[0].of(trace, driver.timeline.hover, 0, trace.end)
    partner = trace.rows.parent[row]
    assert [(waker, woken) for _, waker, woken in wakeups] == [(partner, row), (row, partner)]


def test_the_axis_counts_from_the_start_an_origin_or_zero(drive):
    driver = drive()
    driver.do("view 10ms 20ms")
    assert driver.timeline.axis_base == 0
    driver.do("zero 12ms")
    assert driver.timeline.axis_base == 12_000_000
    driver.do("axis origin")
    axis = driver.timeline.areas.axis
    driver.drag((axis.left + 100, axis.top + 8), (axis.left + axis.width // 4, axis.top + 8))
    assert driver.timeline.axis_base == pytest.approx(12_500_000, abs=20_000)
    assert driver.view == (10_000_000, 20_000_000)


def test_damage_is_hatched(drive, tmp_path):
    data = bytearray((TRACES / "generations.trace").read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = b"\xff" * 3000
    (tmp_path / "hurt").write_bytes(data)
    driver = drive(tmp_path / "hurt")
    assert "warnings" in driver.state["panels"]
    damage = next(each for each in driver.window.trace.warnings if each.end > each.start)
    x, y = (
        int(driver.timeline.viewport.x_of((damage.start + damage.end) // 2)),
        int(driver.timeline.areas.plots.top + 1),
    )
    assert len(np.unique(driver.picture()[y, x - 6 : x + 6], axis=0)) > 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("frobnicate", "no command 'frobnicate'"),
        ("view 1ms", "Usage: view START END"),
        ("view 2ms 1ms", "must come before"),
        ("goto g99999", "no row 'g99999'"),
        ("stacks maybe", "on or off"),
        ("window", "Usage: window new"),
        ("zoom by nan", "Expected a number"),
        ("follow waker", "Nothing is selected"),
    ],
)
def test_bad_commands_name_the_cause(drive, line, message):
    with pytest.raises(TraceError, match=message):
        drive().do(line)
