"""A rule that pauses a live window."""

import time

import pytest

from glviewer.core import TraceError
from glviewer.viewer.features.explain.explainer import Explainer
from glviewer.viewer.features.trigger.watcher import Watcher
from tests.core.formats.go.builder import header
from tests.traffic import SECOND, second, slow_second

RULE = "p99(order) < 50ms"


def until(driver, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline and not driver.window.error
        if driver.app.jobs.deliver(wait=0.02):
            driver.app.session.redraw()
        driver.app.step(paint=False)
    driver.app.settle()


@pytest.fixture
def live(drive, tmp_path):
    """The driver, and a function that appends to its trace."""
    driver, path = drive(None), tmp_path / "growing"
    path.write_bytes(header(26) + second(1))
    driver.app.follow(path, 20 * SECOND, driver.window)
    until(driver, lambda: driver.context)

    def append(*seconds):
        with open(path, "ab") as file:
            file.writelines(seconds)

    return driver, append


def explained(driver):
    explainer = driver.context.extension(Explainer)
    return explainer.is_shown and explainer.explanation.subject.title


def test_it_pauses_at_the_worst_case_and_watches_again_on_resuming(live):
    driver, append = live
    box = driver.context.extension(Watcher).box
    driver.click(box.left + 20, box.top + 8)
    driver.type(RULE)
    driver.press("enter")
    append(second(2))
    until(driver, lambda: driver.state["until"]["status"] == "held" and driver.context.trace.end == 2 * SECOND)
    append(slow_second(3))
    until(driver, lambda: explained(driver))
    assert explained(driver) == "order (task 20)" and not driver.state["live"]["following"]
    assert driver.state["until"]["status"] == "broken"

    driver.do("explain off", "live on")
    append(second(4))
    until(driver, lambda: driver.state["until"]["status"] == "held")
    assert driver.state["live"]["following"]
    append(slow_second(5, first_id=21))
    until(driver, lambda: explained(driver) == "order (task 40)")


def test_a_view_that_the_user_paused_stays_until_they_ask(live):
    driver, append = live
    driver.do(f"until {RULE}", "live off")
    view = driver.view
    append(slow_second(2))
    until(driver, lambda: driver.state["until"]["status"] == "broken")
    assert driver.view == view and not explained(driver)
    driver.do("live on")
    until(driver, lambda: explained(driver))


def test_a_wrong_rule_is_refused_and_none_ends_the_watch(live, drive):
    driver, _ = live
    driver.do(f"until {RULE}")
    for rule, cause in (("slow", "not a rule"), ("max(order) < 1m", "--keep must be at least 77")):
        with pytest.raises(TraceError, match=cause):
            driver.do(f"until {rule}")
    assert driver.state["until"]["rule"] == RULE
    driver.do("until")
    until(driver, lambda: not driver.app.jobs.running)
    assert driver.state["until"] is None
    with pytest.raises(TraceError, match="not live"):
        drive().do(f"until {RULE}")
