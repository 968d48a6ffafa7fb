"""Outlining, listing and stepping through similar spans."""

import numpy as np
import pytest

from glviewer.core import TraceError
from glviewer.viewer.features.similar.listing import Similar
from glviewer.viewer.features.similar.panel import SimilarPanel
from tests.viewer.support import middle

MS = 10**6


@pytest.fixture
def waiting(app):
    """With the pointer on a wait for the shop's lock."""
    app.do("view 20ms 50ms", "goto g42", "scroll 0.25", "tooltips off")
    app.move(*app.place_of("g42", 32 * MS))
    return app


def test_hovering_outlines_the_spans_with_the_same_stack(waiting):
    def is_outlined(time):
        x, y = waiting.place_of("g42", time)
        return waiting.picture()[y - 8, x].min() > 180

    assert is_outlined(47 * MS) and not is_outlined(37 * MS)
    waiting.move(*waiting.place_of("g42", 25 * MS))  # A running span has no stack.
    assert not is_outlined(47 * MS)


def test_shared_lanes_are_outlined_too(drive):
    driver = drive(size=(1280, 1600), grouped=True)
    driver.do("collapse idle off", "collapse backgroundRead off", "tooltips off", "panel details", "panel similar")
    trace = driver.context.trace
    rows = [row for row in range(len(trace.rows.id)) if trace.row_title(row).endswith("backgroundRead")]
    spans = (span for row in rows for span in trace.spans_in(trace.lanes_of(row)[0]))
    wait = next(span for span in spans if trace.state_of(span).name == "network read")
    (start, end), row = trace.extent_of(wait), trace.owner_of(wait)
    driver.timeline.scroll.place(driver.timeline.rows.packed_lane_of(row), 100)
    driver.do(f"view {start} {end}")
    x, y = middle(driver.timeline.viewport.lane_box(row))
    before = driver.picture()[y - 8, x]
    driver.context.extension(Similar).list_like(wait)
    driver.app.settle()
    assert driver.picture()[y - 8, x].min() > 180 > before.min()


def test_the_list_marks_the_selected_span_and_keys_step_through_it(waiting):
    waiting.type("=")
    similar, panel = waiting.context.extension(Similar), waiting.window.panels.get(SimilarPanel)
    table, place, mark = list(similar.listed.latest), similar.place, panel.histogram.selected_x
    assert len(table) == waiting.do("similar")["count"] == similar.found.latest.histogram.counts.sum() > 30
    assert {(line["state"], line["site"]) for line in table} == {("sync.Mutex", "main.(*shop).reserve")}
    assert table[place]["start_ns"] == waiting.state["selection"]["start_ns"]
    waiting.press("j")
    assert waiting.state["selection"]["start_ns"] == table[place + 1]["start_ns"] > table[place]["start_ns"]
    assert panel.histogram.selected_x != mark
    waiting.click(*middle(panel.buttons["similar previous"]))
    assert (similar.place, panel.histogram.selected_x) == (place, mark)


def test_the_histogram_shows_counts_or_time_and_narrows_the_list(waiting):
    waiting.type("=")
    similar, panel = waiting.context.extension(Similar), waiting.window.panels.get(SimilarPanel)
    found, by_count = similar.found.latest, panel.histogram.bars[-1].height
    assert found.times.sum() == sum(line["duration_ns"] for line in found.table)
    waiting.click(*middle(panel.buttons["time"]))
    heights = np.array([bar.height for bar in panel.histogram.bars])
    assert heights[-1] / heights.max() == pytest.approx(found.times[-1] / found.times.max(), abs=0.02)
    assert heights[-1] != by_count
    waiting.click(*middle(panel.histogram.bars[-1]))
    waiting.press("j")
    selection = waiting.state["selection"]
    assert selection["end_ns"] - selection["start_ns"] >= found.histogram.edges[-2]
    assert len(similar.listed.latest) == found.histogram.counts[-1]


def test_a_lone_slow_request_shows_beside_the_many(app):
    app.do("latency task checkout")
    panel = app.window.panels.named("task-names")
    counts, bars = panel.instances.latest.histogram.counts, panel.histogram.bars
    assert bars[int((counts == 1).argmax())].height > bars[int(counts.argmax())].height / 8 and counts.max() > 20


def test_it_takes_one_span(app):
    with pytest.raises(TraceError, match="Select one span"):
        app.do("select g42", "similar")
