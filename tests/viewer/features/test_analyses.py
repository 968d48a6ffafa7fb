"""The panels by function and by name, the utilization curve and the heatmap."""

import pytest

from glviewer.core.base.errors import TraceError
from glviewer.viewer.features.explain.explainer import Explainer
from glviewer.viewer.features.functions.panel import FunctionsPanel
from glviewer.viewer.features.latency.panel import RegionLatencyPanel, TaskLatencyPanel
from glviewer.viewer.features.mmu.panel import MmuPanel
from glviewer.viewer.features.profiles.panel import ProfilePanel
from glviewer.viewer.features.utilization.panel import UtilizationPanel
from tests.support import TRACES

IN_THE_PLOT = 640, 600


def on(bar):
    return (bar.left + bar.right) // 2, bar.bottom - 20


def test_a_click_on_a_function_shows_its_states_and_goroutines(app):
    app.do("functions")
    panel = app.window.panels.get(FunctionsPanel)
    line = list(panel.table.shown)[2]
    app.click(*panel.table.place_of(2, "count"))
    members = panel.members.latest
    assert len(members.table) == line["count"]
    assert sum(each["total_ns"] for each in members.table) == line["total_ns"]
    assert sum(each["total_ns"] for each in panel.state_table.shown) == line["total_ns"]
    app.do("functions main.(*shop).database")
    assert len(panel.members.latest.table) == 3


@pytest.mark.parametrize(("kind", "name"), [(TaskLatencyPanel, "checkout"), (RegionLatencyPanel, "reserve")])
def test_a_bar_leads_to_its_instances_and_one_of_those_to_the_timeline(app, kind, name):
    app.do(f"latency {kind.annotation} {name}")
    panel = app.window.panels.get(kind)
    histogram = panel.instances.latest.histogram
    last = len(histogram.counts) - 1
    app.click(*on(panel.histogram.bars[last]))
    listed = list(panel.instance_table.shown)
    assert len(listed) == histogram.counts[last]
    assert all(histogram.edges[last] <= each["duration_ns"] < histogram.edges[last + 1] for each in listed)
    app.click(*panel.instance_table.place_of(0, "duration"))
    start, duration = listed[0]["start_ns"], listed[0]["duration_ns"]
    assert app.view[0] <= start and start + duration <= app.view[1] < app.view[0] + 1.2 * duration
    assert (app.state["selection"]["start_ns"], app.state["selection"]["end_ns"]) == (start, start + duration)


def test_y_explains_the_chosen_bars_until_something_else_is_selected(app):
    app.do("latency task checkout")
    panel, explainer = app.window.panels.get(TaskLatencyPanel), app.context.extension(Explainer)
    counts, bars = panel.instances.latest.histogram.counts, panel.histogram.bars
    app.drag(on(bars[-4]), on(bars[-1]))
    app.press("y")
    assert explainer.overview.count == counts[-4:].sum() and explainer.overview.parts[0].cause == "lock-contention"
    app.do("explain off", "view 20ms 50ms", "goto g42")
    app.click(*app.place_of("g42", 30_000_000))
    app.press("y")
    assert explainer.overview is None and explainer.explanation


def test_a_drag_chooses_several_bars_and_a_second_click_all(app):
    app.do("latency task checkout")
    panel = app.window.panels.get(TaskLatencyPanel)
    counts, bars = panel.instances.latest.histogram.counts, panel.histogram.bars
    app.drag(on(bars[6]), on(bars[2]))
    assert len(panel.instance_table.shown) == counts[2:7].sum()
    app.click(*on(bars[3]))
    app.click(*on(bars[3]))
    assert len(panel.instance_table.shown) == 300


def test_a_name_that_never_finishes_still_lists_its_instance(app):
    app.do("latency task serve")
    assert [each["cut"] for each in app.window.panels.get(TaskLatencyPanel).instance_table.shown] == ["end"]


def test_the_curve_follows_its_options_and_leads_to_the_worst_window(app):
    app.do("panel mmu")
    panel = app.window.panels.get(MmuPanel)
    usual = panel.found.latest.curve.minimum[-1]
    app.do("mmu option background off", "mmu option assist off", "mmu option percentiles on")
    curve = panel.found.latest.curve
    assert curve.minimum[-1] > usual and curve.percentiles is not None
    app.click(*IN_THE_PLOT)
    (point,) = (curve.window == panel.chosen_window).nonzero()[0]
    worst = panel.worst.latest[0]
    assert worst.utilization == pytest.approx(curve.minimum[point], abs=1e-6)
    app.do("mmu worst 1")
    assert app.view[0] < worst.start < worst.end < app.view[1] < app.view[0] + 2 * panel.chosen_window


def test_a_heatmap_cell_zooms_the_timeline(app):
    app.do("utilization collector")
    edges = app.window.panels.get(UtilizationPanel).found.latest.edges
    app.click(*IN_THE_PLOT)
    assert ((edges > app.view[0]) & (edges < app.view[1])).sum() == 2
    assert app.view[0] == pytest.approx(app.window.trace.end / 2, rel=0.1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("functions nope", "No goroutine starts in 'nope'"),
        ("latency span", "task, region or request"),
        ("latency between task 2ms 1ms", "must come before"),
        ("mmu option gc", "no option 'gc'"),
        ("mmu window 0", "longer than zero"),
        ("mmu worst 1", "no worst window"),
        ("utilization idle", "no measure 'idle'"),
    ],
)
def test_mistakes_are_named(app, line, message):
    with pytest.raises(TraceError, match=message):
        app.do(line)


def unavailable(window):
    return {action.line for action in window.session.commands.actions if not action.is_available(window.trace)}


def test_an_eventlog_is_offered_only_what_it_has(drive):
    driver = drive(TRACES / "workers.eventlog")
    driver.do("panel mmu", "profile cpu")
    window = driver.window
    assert unavailable(window) - {"panel tasks", "explain percentile 99"} == {
        "latency task",
        "latency request",
        "profile net",
        "heap-bands",
        "live",
    }
    assert list(window.panels.get(MmuPanel).offered) == ["stw", "per-processor", "percentiles"]
    assert "+RTS -l -p" in window.panels.get(ProfilePanel).found.latest.why_empty


def test_a_go_service_is_offered_all_but_what_only_haskell_or_a_stream_has(app):
    assert unavailable(app.window) == {"heap", "heap-bands", "sparks", "spark-plots", "panel rts", "live"}
    assert list(app.window.panels.get(MmuPanel).offered) == list(app.window.panels.get(MmuPanel).switches())


def test_a_group_of_one_has_no_mean(app):
    for function, has_mean in (("main.(*shop).database", True), ("main.main", False)):
        app.do(f"functions {function}")
        assert ("each_ns" in next(iter(app.window.panels.get(FunctionsPanel).state_table.shown))) == has_mean
