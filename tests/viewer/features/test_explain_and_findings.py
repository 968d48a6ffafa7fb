import numpy as np
import pytest

from glviewer.core import TraceError
from glviewer.core.analysis.explain.subjects import instances_named
from glviewer.viewer.features.explain import explainer as explainer_module
from glviewer.viewer.features.explain.explainer import Explainer
from glviewer.viewer.features.explain.path_overlay import path_in_view
from glviewer.viewer.features.findings.search import Findings
from glviewer.viewer.platform.gui import imgui
from tests.viewer.support import CONVOY, HEALTHY, explained, listed

SIZE = (1600, 900)


def contrast_at(driver, picture, row, time):
    """How far the foot of a row's main lane is from the background colour."""
    x, y = driver.place_of(driver.window.trace.row_name(row), time)
    background = list(driver.window.style.theme.background.to_bytes(4, "little")[:3])
    return np.abs(picture[y + 6, x].astype(int) - background).sum()


def test_explaining_brings_the_rows_together_lights_the_path_and_dims_the_rest(drive):
    driver = drive(size=SIZE)
    before = listed(driver)
    driver.do("explain slowest checkout")
    trace, explanation = driver.window.trace, explained(driver.window)
    subject, path = explanation.subject, explanation.path
    assert listed(driver)[:2] == [trace.row_name(subject.task_row), trace.row_name(subject.row)]
    assert set(listed(driver)[1:]) == set(map(trace.row_name, path.row))
    assert driver.view[0] < subject.start < subject.end < driver.view[1] < subject.end + subject.duration / 10

    segment, picture = explanation.longest_segment(explanation.causes[0]), driver.picture()
    time = int(path.start[segment] + path.end[segment]) // 2
    bystander = next(row for row in explanation.rows if row not in (subject.row, path.row[segment]))
    assert contrast_at(driver, picture, path.row[segment], time) > 3 * contrast_at(driver, picture, bystander, time)

    driver.do("explain off")
    assert listed(driver) == before
    assert driver.window.panels.shown == []


def test_closing_the_panel_or_showing_all_rows_removes_the_path(drive):
    driver = drive()
    explainer = driver.context.extension(Explainer)
    driver.do("explain task 403", "rows all")
    assert explainer.explanation
    assert not explainer.is_shown
    driver.do("explain task403")
    assert explainer.is_shown
    driver.do("panel explanation off")
    assert (explainer.explanation, driver.timeline.rows.focus) == (None, None)


def tap(driver, key):
    imgui.get_io().add_key_event(key, True)
    driver.send("add_key_event", key, False)


def slow_wait(driver):
    """Shows a wait for the lock, and returns its subject and a point on it."""
    trace = driver.window.trace
    subject = instances_named(trace, "request").subject(trace, -2)
    name = trace.row_name(subject.row)
    driver.do(f"view {subject.start} {subject.end}", f"goto {name}")
    return subject, driver.place_of(name, (subject.start + subject.end) // 2)


def test_the_context_menu_explains_the_task_that_a_wait_is_in(drive, monkeypatch):
    places, draw_item = {}, explainer_module.command_item

    def noting_its_place(context, title, line):
        draw_item(context, title, line)
        places[title] = imgui.get_item_rect_min().x + 20, imgui.get_item_rect_min().y + 8

    monkeypatch.setattr(explainer_module, "command_item", noting_its_place)
    driver = drive(CONVOY, SIZE)
    subject, point = slow_wait(driver)
    driver.click(*point, button=1)
    assert [title.split()[1] for title in places] == ["task", "this", "all"]
    driver.click(*next(iter(places.values())))
    assert explained(driver.window).subject == subject


def test_a_key_explains_the_wait_under_the_pointer_or_its_part_of_the_selected_range(drive):
    driver = drive(CONVOY, SIZE)
    subject, point = slow_wait(driver)
    driver.move(*point)
    tap(driver, imgui.Key.y)
    assert explained(driver.window).causes[0].text.endswith("asleep in main.audit")
    assert explained(driver.window).subject.title.startswith("sync.Mutex on")

    times = subject.start + 1_000_000, subject.start + 2_000_000
    driver.timeline.select_range(times)
    driver.do("explain off")
    driver.move(*slow_wait(driver)[1])
    tap(driver, imgui.Key.y)
    assert (explained(driver.window).subject.start, explained(driver.window).subject.end) == times


def test_clicking_the_first_cause_zooms_to_its_longest_segment(drive):
    driver = drive(size=SIZE)
    driver.do("explain task 403")
    explanation = explained(driver.window)
    segment = explanation.longest_segment(explanation.causes[0])
    start, end = explanation.path.start[segment], explanation.path.end[segment]
    driver.click(SIZE[0] - 200, 145)
    assert driver.view[0] < start < end < driver.view[1] < driver.view[0] + 2 * (end - start)


def test_a_path_of_more_segments_than_pixels_draws(drive):
    driver = drive()
    driver.do("explain g1")
    assert len(explained(driver.window).path) > 1000
    driver.do("view 20ms 21ms", "compact on")
    assert driver.picture().any()
    assert driver.window.error is None


def test_with_nothing_selected_the_whole_run_is_explained_and_a_cause_leads_to_its_place(drive):
    driver = drive(size=SIZE)
    driver.press("y")
    whole_run = driver.context.extension(Explainer).overview
    assert whole_run.parts[0].culprit == "main.(*shop).reserve"
    assert explained(driver.window) is whole_run.example
    driver.click(SIZE[0] - 200, 100)
    assert driver.timeline.selection.span == whole_run.parts[0].span


def test_a_wrong_command_says_why(drive):
    driver = drive(HEALTHY)
    for line, words in (
        ("explain p0", "not p0"),
        ("explain g1 5ms", "Usage"),
        ("explain task checkout", "explain slowest NAME"),
        ("explain span", "Select a span"),
        ("findings first", "number of a finding"),
    ):
        with pytest.raises(TraceError, match=words):
            driver.do(line)


def test_a_picture_does_not_wait_for_findings_but_a_display_starts_them(drive, monkeypatch):
    driver = drive()
    assert driver.context.extension(Findings).search.job is None
    monkeypatch.setattr(type(driver.window.surface), "has_display", True)
    driver.do("window new")
    search = driver.context.extension(Findings).search
    assert not search.job.awaited
    driver.do("findings")
    assert search.found


def test_every_finding_leads_to_its_place(drive):
    driver = drive(size=SIZE)
    driver.do("findings")
    driver.click(SIZE[0] - 200, 90)
    assert explained(driver.window).causes[0].text.startswith("waiting for a lock")
    trace = driver.window.trace
    for number, finding in enumerate(driver.context.extension(Findings).search.found, 1):
        driver.do(f"findings {number}")
        start, end = trace.extent_of(finding.span)
        assert driver.view[0] <= start < end <= driver.view[1]
        assert trace.row_name(trace.owner_of(finding.span)) in [row["id"] for row in driver.state["rows"]]
        assert finding.kind != "blocked-to-end" or len(listed(driver)) == 15
    driver.do("findings 99")
    assert "no finding 99" in driver.window.error


def test_a_cause_that_appears_under_a_resting_pointer_is_not_pointed_at(drive, monkeypatch):
    pointed = []
    monkeypatch.setattr(explainer_module, "path_in_view", lambda *each: pointed.append(each[-1]) or path_in_view(*each))
    driver = drive(size=SIZE)
    driver.move(1400, 200)
    driver.do("explain slowest checkout")
    driver.move(1400, 201)
    assert set(pointed) == {None}
    driver.move(1420, 201)
    assert pointed[-1] is not None


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_labels_beside_the_path_stay_legible(app, theme):
    app.do(f"set theme {theme}", "explain slowest checkout")
    path = explained(app.window).path
    x, y = app.place_of("g43", int(path.start[0]))  # It waits for the lock meanwhile.
    brightness = app.picture()[y - 5 : y + 6, x + 10 : x + 90].mean(axis=2)
    assert brightness.max() - brightness.min() > 100
