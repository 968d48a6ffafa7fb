from glviewer.viewer.features.details.panel import DetailsPanel
from tests.support import TRACES


def titles_for(driver, query):
    driver.press("ctrl+p")
    driver.type(query)
    popup = driver.window.popups.dialog
    return [popup.describe(choice)[0] for choice in range(popup.search(query))]


def test_actions_come_before_commands_that_need_arguments(drive):
    driver = drive()
    titles = titles_for(driver, "profile")
    assert all(title.endswith(" profile") for title in titles[:6]) and "profile find [TEXT]" in titles
    driver.press("enter")
    assert driver.state["panels"] == ["profile"]


def test_a_command_that_matches_better_is_still_first(drive):
    titles = titles_for(drive(), "pin")
    assert titles[0] == "pin ROW" and "Unpin all" in titles


def test_the_table_of_actors_is_among_the_tables_in_the_traces_words(drive):
    titles = titles_for(drive(TRACES / "workers.eventlog"), "")
    assert titles[titles.index("Creation tree") - 1] == "Thread table"


def test_letters_far_apart_are_no_match(drive):
    assert "Remove the critical path" in titles_for(drive(), "crpath")
    assert "Remove the critical path" not in titles_for(drive(), "heap")


def test_garbage_collections_opens_their_page(drive):
    driver = drive(TRACES / "workers.eventlog")
    assert titles_for(driver, "garbage")[0] == "Garbage collections"
    driver.press("enter")
    assert driver.window.panels.get(DetailsPanel).page.title == "GC"
