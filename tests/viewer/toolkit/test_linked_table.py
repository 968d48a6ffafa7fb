import csv
import io
import sys

import numpy as np
import pyperclip
import pytest

from glviewer.core.tables.columns import Column, Table, Unit
from glviewer.viewer.features.tables.lists import LogsPanel
from glviewer.viewer.platform.gui import imgui
from glviewer.viewer.widgets.table_cells import fitted


@pytest.fixture
def logs(drive):
    driver = drive()
    driver.do("list logs")
    return driver, driver.window.panels.get(LogsPanel).view


def choose(driver, place, entry):
    """Right-click, then click the entry that is so many lines from the top, or from the bottom if negative."""
    driver.click(*place, button=1)
    popup = imgui.get_current_context().open_popup_stack[0].window
    pitch = imgui.get_text_line_height() + imgui.get_style().item_spacing.y
    y = popup.pos.y + 15 + entry * pitch if entry >= 0 else popup.pos.y + popup.size.y - 15 + (entry + 1) * pitch
    driver.click(popup.pos.x + 30, y)


def test_a_heading_sorts_both_ways(logs):
    driver, view = logs
    for descending in (False, True):
        driver.click(*view.place_of(-1, "message"))
        messages = [line["message"] for line in view.shown]
        assert messages == sorted(messages, reverse=descending)


def test_a_link_opens_its_target_and_the_rest_of_the_line_its_own(logs):
    driver, view = logs
    line = list(view.shown)[2]
    driver.click(*view.place_of(2, "row"))
    assert driver.do("details")["title"].split()[0] == line["row"]
    driver.click(*view.place_of(2, "category"))
    assert driver.do("details") == {"kind": "log", "title": line["category"]}


def test_a_timestamps_menu_sets_the_views_start_and_end(logs):
    driver, view = logs
    times = [line["time_ns"] for line in view.shown]
    choose(driver, view.place_of(0, "time"), 1)
    choose(driver, view.place_of(4, "time"), 2)
    assert driver.view == (times[0], times[4])


def test_a_rows_menu_zooms_to_it(logs):
    driver, view = logs
    choose(driver, view.place_of(0, "row"), 2)
    zoomed = driver.view
    driver.do("fit", f"zoom row {next(iter(view.shown))['row']}")
    assert driver.view == zoomed != (0, driver.window.trace.end)


def test_copying_a_cell_its_number_and_the_table(logs):
    driver, view = logs
    first = next(iter(view.shown))
    choose(driver, view.place_of(0, "time"), -3)
    assert imgui.get_clipboard_text() == str(first["time_ns"])
    choose(driver, view.place_of(0, "category"), -3)
    assert imgui.get_clipboard_text() == first["category"]
    choose(driver, view.place_of(0, "category"), -1)
    messages = [line["message"] for line in csv.DictReader(io.StringIO(imgui.get_clipboard_text()))]
    assert len(messages) == len(view.shown) and "'=1+1" in messages and "=1+1" not in messages


def test_every_line_of_twenty_million_can_be_reached(logs, monkeypatch):
    driver, view = logs
    count = 20_000_000
    huge = Table.of(Column("number", Unit.COUNT, np.arange(count, dtype=np.int32)))
    monkeypatch.setattr(LogsPanel, "make", lambda self, scope: huge)
    driver.do("range 1ms 2ms", "panel details off")
    x, (_, y) = 1280 - 16, view.place_of(0, "number")
    driver.drag((x, y), (x, 719))
    last_page = view.first
    assert count - 15 < last_page < count - 3
    driver.move(100, y)
    driver.wheel(1)
    driver.click(300, y)
    assert view.selected == view.first == last_page - 3


def test_the_widest_columns_give_way_first():
    assert fitted([50, 400, 200], [50, 100, 100], 1000) == [50, 400, 200]
    assert fitted([50, 400, 200], [50, 100, 100], 551) == [50, 300, 200]
    assert fitted([50, 400, 200], [50, 100, 100], 100) == [50, 100, 100]


def test_the_clipboard_falls_back_when_pyperclip_fails(drive, monkeypatch):
    driver, copied = drive(), []

    def refuse(text):
        raise pyperclip.PyperclipException

    monkeypatch.setattr(driver.window.surface, "has_display", True)
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr(pyperclip, "set_clipboard", lambda name: None)
    for text, attempt in (("first", copied.append), ("second", refuse)):
        monkeypatch.setattr(pyperclip, "copy", attempt)
        driver.context.copy(text)
        driver.app.settle()
    assert copied == ["first"] and imgui.get_clipboard_text() == "second"


@pytest.mark.skipif(sys.platform != "linux", reason="Only there does pyperclip turn to Qt.")
def test_without_a_clipboard_program_pyperclip_gets_no_chance_to_start_qt(drive, monkeypatch):
    driver, copied = drive(), []
    monkeypatch.setattr(driver.window.surface, "has_display", True)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(pyperclip, "copy", copied.append)
    driver.context.copy("text")
    driver.app.settle()
    assert not copied and imgui.get_clipboard_text() == "text"
