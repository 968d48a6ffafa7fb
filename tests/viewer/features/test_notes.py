import pytest

from glviewer.core import TraceError
from glviewer.viewer.features.notes.marks import NoteMarks
from glviewer.viewer.features.notes.panel import NotesPanel

MS = 10**6


def texts(driver, words=""):
    return [note["text"] for note in driver.do(f"notes {words}")]


def paper(driver):
    return (driver.picture() == (0xFF, 0xD6, 0x66)).all(axis=2)


def test_notes_go_on_a_time_a_range_or_a_span(drive):
    driver = drive()
    driver.do("annotate 30ms range of 100% ## odd", "annotate range 40ms 50ms slow", "annotate span g1 10ms waits")
    span, time, extent = driver.do("notes")
    assert (time["start_ns"], time["end_ns"], time["text"]) == (30 * MS, 30 * MS, "range of 100% ## odd")
    assert (extent["start_ns"], extent["end_ns"]) == (40 * MS, 50 * MS)
    driver.do("select g1 10ms")
    assert all(span[key] == driver.state["selection"][key] for key in ("row", "start_ns", "end_ns"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("annotate 1ms", "needs some text"),
        ("annotate soon hello", "not a time"),
        ("annotate 9s hello", "within the trace"),
        ("annotate range 2ms 1ms hello", "before the end"),
        ("annotate span g999999 1ms hello", "no row"),
        ("annotate span g1 9s hello", "no span"),
        ("note delete 1", "no note"),
        ("note undelete", "No note"),
    ],
)
def test_a_wrong_note_is_refused(drive, line, message):
    with pytest.raises(TraceError, match=message):
        drive().do(line)


def test_a_note_is_drawn_at_its_time_in_every_window(drive):
    driver = drive()
    assert not paper(driver).any()
    first = driver.window
    driver.do("window new", "annotate 30ms here")
    for window in (driver.window, first):
        driver.app.focus(window)
        assert abs(paper(driver).any(axis=0).argmax() - driver.timeline.viewport.x_of(30 * MS)) <= 1
    driver.do("view 50ms 60ms")
    assert not paper(driver).any()
    driver.do("note show 1")
    assert paper(driver).any()


def test_notes_are_added_and_edited_with_keys_and_mouse(drive):
    driver = drive()
    x, y = driver.place_of("p0", 30 * MS)
    driver.move(x, y)
    driver.press("b")
    driver.type("first")
    driver.press("enter")
    (note,) = driver.do("notes")
    assert (note["text"], driver.timeline.viewport.x_of(note["start_ns"])) == ("first", pytest.approx(x, abs=1))
    driver.move(x + 1, y)
    assert driver.context.extension(NoteMarks).tooltip(driver.timeline.hover) == [("note", "first")]

    driver.click(x + 10, driver.timeline.areas.rows.top + 8)
    driver.type(" and more")
    driver.press("enter")
    driver.drag((x + 200, y), (x + 300, y), modifier="shift")
    driver.press("b")
    driver.type("second")
    driver.press("enter")
    assert texts(driver) == ["first and more", "second"]
    assert driver.do("notes")[1].items() >= driver.state["range"].items()


def test_the_panel_searches_and_a_deleted_note_comes_back(drive):
    driver = drive()
    driver.do(
        "annotate 20ms Cold cache", "annotate 30ms lock convoy", "annotate span g1 10ms cache miss", "panel notes"
    )
    panel = driver.window.panels.get(NotesPanel)
    driver.click(1150, driver.timeline.areas.whole.top + 42)
    driver.type("CACHE")
    assert [number for number, _ in panel.found] == [1, 2]
    assert texts(driver, "main.main cache") == ["cache miss"]
    driver.do("note edit 3 cache convoy", "note delete 1")
    assert [note.text for _, note in panel.found] == ["Cold cache", "cache convoy"]
    driver.do("note undelete")
    assert len(panel.found) == 3
