import pytest

from glviewer.core import TraceError, load
from glviewer.core.index.requests import requests_of
from glviewer.viewer.features.findings.search import Findings
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.timeline.state.hit import Hit
from tests.unannotated import path_of
from tests.viewer.support import explained

SIZE, WORKER = (1600, 900), "main.(*Spooler).work"


def test_a_rows_menu_makes_its_turns_requests_and_a_saved_file_remembers(drive, tmp_path, monkeypatch):
    places, draw_item = {}, imgui.menu_item_simple

    def noting_its_place(title, *arguments):
        pressed = draw_item(title, *arguments)
        places[title] = imgui.get_item_rect_min().x + 20, imgui.get_item_rect_min().y + 8
        return pressed

    monkeypatch.setattr(imgui, "menu_item_simple", noting_its_place)
    driver = drive(path_of("printer"), SIZE)
    trace = driver.window.trace
    row = next(row for row in range(len(trace.rows.id)) if trace.strings[trace.rows.name[row]] == WORKER)
    driver.do(f"goto {trace.row_name(row)}")
    x, y = 120, driver.place_of(trace.row_name(row), 0)[1]
    driver.click(x, y, button=1)
    driver.click(*places["Treat as request"])
    assert len(requests_of(driver.window.trace).row) == 2 * 252
    driver.do(f"save {tmp_path / 'kept.catz'}", "request off")
    assert len(requests_of(driver.window.trace).row) == 252
    assert load(tmp_path / "kept.catz").request_functions == ()
    assert drive(tmp_path / "kept.catz").window.trace.request_functions == (WORKER,)
    with pytest.raises(TraceError, match="has no function"):
        driver.do("request main.wrok")


def test_a_selected_request_has_its_details_and_its_explanation(drive):
    driver = drive(path_of("accounts"), SIZE)
    driver.do("latency request main.(*Repo).handleBalance")
    driver.timeline.select(Hit.of_request(driver.window.trace, 9))
    driver.do("explain")
    assert "details" in driver.window.panels.shown
    assert explained(driver.window).subject.title == "main.(*Repo).handleBalance (inferred request 10)"


def test_the_first_screen_has_the_top_finding_and_one_click_leads_to_its_place_or_its_line(drive, monkeypatch):
    monkeypatch.setattr(Findings, "is_unasked", True)
    driver = drive(path_of("accounts"), SIZE)
    below = driver.timeline.areas.whole.top
    driver.click(200, below - 12)
    assert explained(driver.window).causes[0].text.startswith("waiting for a database connection")
    for x in range(600, 760, 20):
        if not driver.state["source"]:
            driver.click(x, below - 12)
    assert (driver.state["source"]["file"].rpartition("/")[2], driver.state["source"]["line"]) == ("accounts.go", 46)
    driver.click(SIZE[0] - 15, below - 12)
    assert driver.timeline.areas.whole.top < below
