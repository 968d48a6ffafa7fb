"""What a .catz keeps of a window besides the user's notes and rows."""

import json
import shutil
import zipfile

import pytest

from tests.support import DEMO
from tests.viewer.support import explained, listed


def reopened(drive, driver, path):
    driver.do(f"save {path}")
    again = drive(path)
    assert again.window.error is None
    return again


def first_region(trace):
    return f"{trace.row_name(trace.regions.row[5])} {trace.regions.start[5]} {trace.regions.end[5]}"


@pytest.mark.parametrize("what", ["task 265", "request 20", "g42 40ms 50ms", "region {}", "run"])
def test_the_explanation_comes_back_in_the_saved_view(drive, tmp_path, what):
    driver = drive()
    driver.do(f"explain {what.format(first_region(driver.context.trace))}", "zoom by 3")
    assert not any(each.has_unsaved_work() for each in driver.window.extensions)
    again = reopened(drive, driver, tmp_path / "work.catz")
    before, after = explained(driver).subject, explained(again).subject
    assert (after.title, after.start, after.end) == (before.title, before.start, before.end)
    assert (again.view, listed(again)) == (driver.view, listed(driver))


def test_a_saved_explanation_runs_no_other_command(drive, tmp_path):
    driver = drive()
    driver.context.restore_state({"panels": {"open": {"explanation": {"command": "quit", "rows": 1}}, "front": []}})
    assert not driver.window.closing
    assert "explains nothing" in driver.window.error


def test_sources_are_found_from_wherever_the_work_is_saved(drive, tmp_path, monkeypatch):
    project, elsewhere = tmp_path / "project", tmp_path / "elsewhere"
    project.mkdir()
    elsewhere.mkdir()
    for path in (DEMO, DEMO.with_name("shop.go")):
        shutil.copy(path, project)
    monkeypatch.chdir(elsewhere)
    driver = drive(project / DEMO.name)
    driver.do("select g42 43ms", "source")
    assert driver.state["source"]["file"] == str(project / "shop.go")
    assert reopened(drive, driver, elsewhere / "work.catz").state["source"] == driver.state["source"]
    assert list(json.loads(zipfile.ZipFile(elsewhere / "work.catz").read("work.json"))["sources"].values()) == [
        str(project)
    ]
