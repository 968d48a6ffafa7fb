import pytest

from glviewer.core.graph.resources import resources_of
from glviewer.viewer.features.locks import lanes
from glviewer.viewer.features.profiles.panel import ProfilePanel
from glviewer.viewer.features.saving.saver import Saver
from glviewer.viewer.features.whatif.panel import WhatIfPanel
from tests.support import TRACES
from tests.viewer.support import HEALTHY

MS = 1_000_000
POOL, LOCK = "3 slots in main.(*Office).saveDraft", "lock in main.(*Office).assignNumber"


@pytest.fixture
def app(drive):
    app = drive(TRACES / "faults" / "stacked-limits.trace.zst", (1400, 850))
    yield app
    assert (app.window.error, app.window.panels.failures) == (None, {})


def lane_names(app):
    return [lane["name"] for lane in app.state["locks"]]


def test_a_key_shows_the_lanes_and_a_finding_opens_on_its_own(app):
    assert lane_names(app) == []
    app.press("k")
    assert lane_names(app) == [POOL, LOCK]
    app.do("locks off", "findings 1")
    assert lane_names(app) == [POOL]
    app.press("k")
    assert lane_names(app) == [POOL, LOCK]


def test_a_lane_shows_without_the_plots_and_is_no_unsaved_work(app):
    app.do("plots off", "findings 1")
    assert lane_names(app) == [POOL]
    assert not app.context.document.shared(Saver).is_lost_with(app.context)


def test_a_click_on_a_wait_shows_the_holders_and_the_queue(app, monkeypatch):
    listed = []
    monkeypatch.setattr(lanes.values, "row", lambda _, row: listed.append(row))
    app.do("locks on", "view 500ms 700ms")
    app.click(app.timeline.viewport.x_of(605 * MS), app.state["locks"][0]["y"])
    trace, selection, time = app.window.trace, app.state["selection"], app.timeline.selection.time
    waits = max(resources_of(trace).all, key=lambda each: each.queued.sum()).waits
    queue = waits[(waits["start"] <= time) & (time < waits["end"])]
    assert (selection["state"], selection["start_ns"]) == ("database/sql pool", queue["start"].min())
    assert sorted(listed[-len(queue) :]) == sorted(queue["row"])
    holders = listed[-len(queue) - 3 : -len(queue)]
    assert sorted(holders) == sorted(waits["holder"][waits["end"] > time][:3])


def test_the_queue_is_as_high_as_it_is_long(app):
    app.do("locks on", "view 500ms 700ms")
    picture, lock = app.picture(), app.state["locks"][1]
    (waits,) = (each.waits for each in resources_of(app.window.trace).all if len(each.waits) == 156)
    colour = list(app.context.theme.categories[7].to_bytes(4, "little")[:3])
    for time in range(505 * MS, 700 * MS, 7 * MS):
        if min(abs(waits["start"] - time).min(), abs(waits["end"] - time).min()) > MS // 2:
            is_drawn = picture[lock["y"], round(app.timeline.viewport.x_of(time))].tolist() == colour
            assert is_drawn == ((waits["start"] <= time) & (time < waits["end"])).any()


def test_a_trace_without_contention_has_no_lane(drive):
    app = drive(HEALTHY)
    app.do("locks on")
    assert app.state["locks"] == [] and app.timeline.areas.tracks


def test_a_lanes_name_leads_to_its_prediction_and_the_slider_moves_along_the_curve(app):
    app.do("locks on")
    app.click(60, app.state["locks"][0]["y"] - 10)
    panel = app.window.panels.get(WhatIfPanel)
    curve, point = panel.curve.latest, panel.point.latest
    assert (panel.change.text, curve.recorded) == ("--slots main.(*Office).saveDraft=12", 3)
    assert point.leading.culprit == "main.(*Office).assignNumber"
    assert point.recorded.sum() == point.predicted.sum() == 270
    means = dict(zip(curve.amounts, (each.mean_ns for each in curve.figures), strict=True))
    assert means[2] > 1.3 * means[3] and means[4] == pytest.approx(means[48], rel=0.03)
    y = panel.slider.top + 8
    app.drag((panel.slider.right - 60, y), (panel.slider.left + 2, y))
    assert panel.change.amount == 2 and panel.point.latest.prediction.after.mean_ns == means[2]


def test_the_panel_starts_from_the_top_findings_fix_and_says_where_it_cannot_tell(app):
    app.do("whatif")
    panel = app.window.panels.get(WhatIfPanel)
    assert panel.change.kind == "slots" and panel.saved_state() == panel.change.text
    app.do("whatif --slots saveDraft=12 --unlocked assignNumber")
    assert panel.point.latest.prediction.ratio("mean_ns") < 0.5
    app.do("whatif --slots main.main=4")
    assert "nobody waiting" in panel.point.latest.prediction.reason
    app.do("whatif --faster nothing=2")
    assert "nearest names" in panel.point.error


def test_a_flame_frame_offers_to_be_faster(app, monkeypatch):
    offered = []
    monkeypatch.setattr("glviewer.viewer.toolkit.menus.command_item", lambda _, title, line: offered.append(line))
    app.do("profile critical")
    box = app.window.panels.get(ProfilePanel).graph.boxes[1]
    app.click(box.left + 2, box.top + 5, button=1)
    assert offered[0] == "whatif --faster net/http.(*conn).serve=2"
