"""A trace may take gigabytes, so it goes with its last window and does not wait for the collector."""

import pytest

from glviewer.core import load
from glviewer.core.base.progress import Progress
from glviewer.core.formats.catz.origin import work_of
from glviewer.core.model.vocabulary import Role
from glviewer.viewer.shell.features import load_features
from glviewer.viewer.timeline.opening import open_document
from glviewer.viewer.timeline.state.hit import Hit
from tests.cycles import assert_freed, no_collector, watch
from tests.support import DEMO, TRACES

PANELS = [panel.name for feature in load_features() for panel in feature.panels]
COMMANDS = ["stacks on", "magnifier on", "overlays on", "explain", "filter state = running", "match next", "sort cpu"]
COMMANDS += ["similar", "filter main", "match next", "range 1ms 9ms", "neighbour above"]

each_format = pytest.mark.parametrize("path", [DEMO, TRACES / "workers.eventlog"], ids=lambda path: path.name)


def use_everything(driver):
    driver.timeline.select(Hit(driver.window.trace.rows_of(Role.ACTOR)[0]))
    driver.move(700, 300)
    driver.do("annotate 1ms a note", *COMMANDS, f"compare {driver.window.path}", *(f"panel {name}" for name in PANELS))
    driver.picture()
    driver.press("g")
    driver.type("g1")
    driver.press("escape")


def finish_jobs(driver):
    while driver.app.jobs.running:
        driver.app.jobs.deliver(wait=0.1)
    driver.app.settle()


def assert_freed_after(drive, path, leave):
    use_everything(drive(path, grouped=True))  # A first import or compilation leaves cycles of its own.
    with no_collector():
        use_everything(driver := drive(path, grouped=True))
        references = watch(driver.window.trace)
        leave(driver)
        finish_jobs(driver)
        assert_freed(references)


@each_format
def test_a_trace_goes_with_its_last_window(drive, path):
    def close_both(driver):
        driver.do("window new", "filter-list")
        driver.close()

    assert_freed_after(drive, path, close_both)


def later_document(driver):

    return open_document(driver.window.path, None, None, Progress())


@each_format
def test_a_trace_goes_when_a_later_one_replaces_it(drive, path):
    assert_freed_after(drive, path, lambda driver: driver.window.replace_trace(later_document(driver)))


def test_a_dialog_that_is_answered_after_its_trace_was_replaced_still_saves_the_notes(drive, tmp_path):
    driver, answers = drive(), []
    driver.context.ask_path = lambda title, chosen, suggestion: answers.append(chosen)
    driver.do("annotate 1ms keep me", "save-as")
    driver.window.replace_trace(later_document(driver))
    finish_jobs(driver)
    answers[0](tmp_path / "late.catz")
    finish_jobs(driver)
    assert "keep me" in str(work_of(load(tmp_path / "late.catz")))
