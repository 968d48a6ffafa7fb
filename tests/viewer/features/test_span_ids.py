"""Pasting a span ID."""

import pytest

from glviewer.viewer.features.explain.explainer import Explainer
from tests.archiving import written
from tests.support import DEMO, TRACES

DATADOG = TRACES / "faults/span-ids-a.trace"


def explained(driver):
    explainer = driver.context.extension(Explainer)
    return explainer.is_shown and explainer.explanation.subject.title


@pytest.mark.parametrize("opener", ["filter-edit", "goto"])
def test_in_a_search_it_gets_the_critical_path(drive, opener):
    driver = drive(DATADOG)
    driver.do(opener)
    driver.type("0x11223344556677f1")
    driver.press("enter")
    assert explained(driver) == "web.request (task 4)" and driver.do("filter-state")["filter"] == ""


def test_a_part_of_one_is_searched_for_as_any_word(drive):
    driver = drive(DATADOG)
    driver.do("filter 123460561643650865")
    assert not explained(driver) and driver.do("filter-state")["kinds"] == {"logs": 2}


def test_in_a_list_of_traces_it_opens_the_one_that_holds_it(drive, tmp_path):
    for name, trace in (("a", DEMO), ("b", DATADOG), ("c", DEMO)):
        written(tmp_path / name, trace.read_bytes())
    driver = drive(tmp_path)
    driver.window.trace_list.query = "15352856648520921628"
    driver.press("enter")
    assert "No log in these 3 traces" in driver.state["error"]
    driver.window.trace_list.query = "15352856648520921629"
    driver.press("enter")
    assert (driver.window.path.name, explained(driver)) == ("b", "web.request (task 5)")
