"""Searching for a name, by the keyboard and from the legend."""

import pytest

from glviewer.viewer.features.filters.bar import FilterBar
from tests.viewer.support import listed, middle


@pytest.fixture
def bar(app):
    return app.context.extension(FilterBar)


def search(app, text):
    app.type("/")
    app.press("ctrl+a")
    app.type(text)


def test_each_kind_is_counted_while_typing_and_can_be_picked(app, bar):
    search(app, "reserve")
    counts = [(lead.title, lead.count_words) for lead, _ in bar.field.leads]
    assert counts == [("In stacks", "40 spans"), ("Regions", "300 regions")]
    app.click(*middle(bar.field.leads[0][1]))
    assert (app.do("filter-state")["matches"], bar.field.is_editing) == ("40 spans", False)
    search(app, "reserve")
    for key in ("down_arrow", "down_arrow", "enter"):
        app.press(key)
    assert app.do("filter-state")["filter"] == bar.field.text == 'region = "reserve"'


def test_steps_go_from_one_named_thing_to_the_next(app):
    search(app, "checkout")
    app.press("enter")
    assert app.do("filter-state")["matches"] == "300 tasks"
    starts = []
    for _ in range(3):
        app.press("n")
        assert app.context.trace.row_title(app.timeline.selection.row).endswith("checkout")
        starts.append(app.state["selection"]["start_ns"])
    assert starts == sorted(set(starts))


def test_a_name_with_spaces_needs_no_quotes(app):
    search(app, "chan receive")
    app.press("enter")
    assert app.do("filter-state")["kinds"] == {"states": 1337}


def test_no_match_leaves_the_timeline_and_offers_the_nearest_name(app, bar):
    before = app.state["rows"], app.view
    search(app, "resreve")
    assert bar.field.leads[0][0].names == "reserve"
    app.press("enter")
    assert (app.state["rows"], app.view) == before
    app.click(*middle(bar.buttons["filter reserve"]))
    assert app.do("filter-state")["kinds"]["regions"] == 300


def test_the_message_of_a_vain_step_goes_with_the_next_filter(app):
    app.do("filter zzzz")
    app.press("n")
    assert app.state["error"] == "Nothing matches the filter."
    search(app, "Mutex")
    app.press("enter")
    assert app.state["error"] is None


def test_a_failure_that_is_no_refusal_outlasts_the_next_key(app):
    app.window.report_error("The disk is full.")
    app.press("e")
    assert app.state["error"] == "The disk is full."
    app.press("escape")


def test_a_click_on_the_legend_finds_that_state_and_another_shows_all(app):
    everything = listed(app)
    app.click(40, 707)
    assert (app.do("filter-state")["filter"], listed(app) != everything) == ("category = running", True)
    app.click(40, 707)
    assert listed(app) == everything
