import pytest

from glviewer.core.base.errors import TraceError
from glviewer.core.catalog.named import table
from glviewer.core.catalog.search import searched
from glviewer.core.index.string_search import strings_containing
from tests.support import TRACES, cached_load


@pytest.mark.parametrize("word", ["a", "CHECK", "##", "ë", "Ë", "outdb", ".go", "x" * 100_000])
def test_strings_containing(demo, word):
    expected = [word.lower() in demo.strings[index].lower() for index in range(len(demo.strings))]
    assert strings_containing(demo.strings, word).tolist() == expected


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("CUSTOMER zoë", lambda log: log["message"] == "Zoë"),
        ('"100% a#"', lambda log: log["message"] == "100% a##b"),
        ("=1+1", lambda log: log["message"] == "=1+1"),
        ("g43", lambda log: log["row"] == "g43"),
        ("task3", lambda log: log["task"] == 3),
        ("3", lambda log: log["task"] == 3 or "3" in log["message"]),
        ('category = "order" and time < 9ms', lambda log: log["category"] == "order" and log["time_ns"] < 9e6),
    ],
)
def test_words_and_filters(demo, query, wanted):
    logs = table(demo, "logs")
    assert list(searched(demo, logs, query)) == [log for log in logs if wanted(log)] != []


def test_only_a_mistake_about_a_column_is_an_error(demo):
    assert not len(searched(demo, table(demo, "logs"), "user=7"))
    with pytest.raises(TraceError):
        searched(demo, table(demo, "logs"), "time > soon")


def test_an_eventlogs_details_are_searched():
    trace = cached_load(TRACES / "workers.eventlog")
    events = table(trace, "events")
    assert (
        list(searched(trace, events, "label worker"))
        == [event for event in events if "label" in event["event"] and "worker" in event["details"]]
        != []
    )
