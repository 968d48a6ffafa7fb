"""Maximising, saving and sharing docks."""

import json

import pytest

from glviewer.core import TraceError, load
from glviewer.core.formats.catz.writer import save
from glviewer.viewer.features.profiles.panel import ProfilePanel
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.shell.features import load_features
from tests.support import DEMO, glviewer
from tests.viewer.support import middle


def in_front(app):
    app.window.surface.activate()
    return [name for name in app.state["panels"] if not imgui.internal.find_window_by_name(f"###{name}").hidden]


def test_a_panel_is_maximised_by_its_button_and_restored_by_escape(drive):
    app = drive()
    app.do("range 1ms 80ms", "profile sync")
    panels, before = app.window.panels, app.state["canvas"]
    graph = panels.get(ProfilePanel).graph
    narrow = graph.boxes[0]
    app.click(*middle(panels.size_buttons["profile"]))
    assert app.state["maximised"] == "profile" and graph.boxes[0].width > 1200 > narrow.width
    app.click(*middle(graph.boxes[1]))
    assert graph.zoomed == 1 and app.state["selection"] is None
    app.press("escape")
    assert (app.state["maximised"], app.state["canvas"], bool(app.state["range"])) == (None, before, True)
    app.press("shift+space")
    assert app.state["maximised"] == "profile"
    app.click(*middle(panels.size_buttons["profile"]))
    assert app.state["maximised"] is None


def test_any_panel_can_be_maximised(drive):
    app = drive(DEMO, (640, 400))
    with pytest.raises(TraceError, match="No panel is open"):
        app.do("maximise")
    for name in (panel.name for feature in load_features() for panel in feature.panels):
        app.do(f"maximise {name}")
        assert app.state["maximised"] == name
        app.do(f"panel {name} off")
        assert (app.state["maximised"], app.window.panels.failures) == (None, {})


@pytest.mark.parametrize(("size", "front"), [((800, 450), ["actors"]), ((1600, 900), ["actors", "details"])])
def test_details_does_not_cover_the_table_that_was_clicked(drive, size, front):
    app = drive(DEMO, size)
    app.do("list actors")
    for line in (0, 1):
        app.click(*app.window.panels.named("actors").view.place_of(line, "id"))
        assert in_front(app) == front and app.state["panels"] == ["actors", "details"]


def test_open_panels_are_saved_but_are_no_unsaved_work(drive, tmp_path):
    app = drive()
    app.do("profile wall", "profile fold library", "list logs", "findings", "panel profile")
    assert not any(each.has_unsaved_work() for each in app.context.extensions)
    app.do(f"save {tmp_path / 'a.catz'}")
    again = drive(tmp_path / "a.catz")
    assert again.state["panels"] == ["profile", "logs", "findings"] and in_front(again) == ["profile", "findings"]
    panel = again.window.panels.get(ProfilePanel)
    assert (panel.kind, panel.fold, again.window.error) == ("wall", "library", None)


def test_saved_panels_of_a_later_release_are_left_out(drive, tmp_path):
    panels = json.loads('{"open": {"later": 1, "logs": null}, "front": ["later"]}')
    save(tmp_path / "a.catz", load(DEMO), {"panels": panels})
    app = drive(tmp_path / "a.catz")
    assert (app.state["panels"], app.window.error) == (["logs"], None)


def test_a_picture_is_not_written_under_another_formats_name(tmp_path):
    outcome = glviewer("render", DEMO, "-o", tmp_path / "x.SVG")
    assert outcome.status == 1 and "only as PNG" in outcome.err and not list(tmp_path.iterdir())
