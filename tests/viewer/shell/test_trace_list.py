"""The window's list of the traces in a folder or an archive."""

import pytest

from glviewer.core import TraceError
from glviewer.viewer.features.compare.comparing import Comparing
from glviewer.viewer.features.compare.panel import _telling_apart
from glviewer.viewer.session.recent import recent_files
from tests.archiving import fleet_members, tarred, written, zipped
from tests.support import TRACES


@pytest.fixture
def bundle(tmp_path):
    return written(tmp_path / "debug.tar.gz", tarred(fleet_members(), "gz"))


def listed(driver):
    return [line["trace"].split("/")[1] for line in driver.state["traces"]["lines"]]


def click_line(driver, node, **how):
    driver.click(*driver.window.trace_list.view.place_of(listed(driver).index(node), "trace"), **how)


def test_one_trace_opens_at_once_and_its_work_is_saved_elsewhere(drive, tmp_path):
    archive = written(
        tmp_path / "one.zip", zipped({"a.txt": b"a", "s.catz": (TRACES / "version1-go.catz").read_bytes()})
    )
    driver = drive(archive)
    assert (driver.window.path, driver.state["traces"], recent_files()) == (
        archive / "s.catz",
        None,
        [archive / "s.catz"],
    )
    driver.do("save")
    assert driver.state["typed"] == str(tmp_path / "s.catz")


def test_several_are_listed_the_worst_first(drive, bundle):
    driver = drive(bundle)
    lines = driver.state["traces"]["lines"]
    assert set(listed(driver)[:3]) == {"2", "4", "5"} and listed(driver)[3:] == ["1", "3", "6"]
    assert lines[3]["worst_finding"] == "Nothing wrong" and lines[3]["length_ns"] > 0
    assert "Go 1.5" in lines[-1]["worst_finding"] and recent_files() == [bundle]
    with pytest.raises(TraceError, match="Select a trace"):
        driver.do("traces open")


def test_a_double_click_or_enter_opens_one_and_the_list_stays(drive, bundle):
    driver = drive(bundle)
    first = driver.window
    click_line(driver, "1", double=True)
    assert driver.window.trace and driver.window.path == bundle / "nodes/1/trace.out"
    driver.app.focus(first)
    driver.press("down_arrow")
    driver.press("enter")
    assert driver.window.path == bundle / "nodes/3/trace.out" and first.trace_list


def test_one_is_compared_with_a_typical_one_or_with_the_users_choice(drive, bundle):
    driver = drive(bundle)
    first = driver.window

    def compared():
        return [each.path.parent.name for each in driver.context.extension(Comparing).documents]

    click_line(driver, "2")
    driver.do("traces compare")
    assert compared() == ["3", "2"]
    assert _telling_apart(*driver.context.extension(Comparing).documents) == ["3/trace.out", "2/trace.out"]
    driver.app.focus(first)
    driver.do("traces baseline nodes/4/trace.out", "traces compare")
    assert compared() == ["4", "2"]


def test_a_cause_or_a_search_narrows_the_list(drive, bundle):
    driver = drive(bundle)
    driver.click(400, 135)
    assert listed(driver) == ["2", "5"]
    driver.click(400, 135)
    x, y = driver.window.trace_list.view.place_of(-1, "trace")
    driver.click(x + 60, y - 30)
    driver.type("CONTENDED 5")
    assert listed(driver) == ["5"]


def test_a_folder_can_be_chosen_in_the_dialog(drive, tmp_path, monkeypatch):
    for name, content in fleet_members().items():
        written(tmp_path / name, content)
    monkeypatch.chdir(tmp_path)
    driver = drive(None)
    driver.do("file folder")
    driver.press("enter")
    assert len(listed(driver)) == 6
