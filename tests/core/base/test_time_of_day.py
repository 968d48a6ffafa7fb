import time
from datetime import UTC

import pytest

from glviewer.core import TraceError
from glviewer.core.base.time_of_day import format_date_and_zone, format_time_of_day, parse_time_of_day, rfc3339

SECOND = 10**9
NOON = 1_772_366_400 * SECOND  # 2026-03-01 12:00 UTC


@pytest.fixture(autouse=True)
def in_berlin(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("The zone cannot be set here.")
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def test_writing():
    assert rfc3339(NOON + 5) == "2026-03-01T12:00:00.000000005Z"
    assert format_time_of_day(NOON + 123_456_789, 10**5) == "13:00:00.123 4"
    assert format_time_of_day(NOON, 5 * SECOND, UTC) == "12:00:00"
    assert format_date_and_zone(NOON) == "2026-03-01 CET"


@pytest.mark.parametrize(
    "text",
    [
        "13:00:01.25",
        "12:00:01.25",
        "13:00:01,250",
        "13:00:01.250 000 0",
        "12:00:01.25 utc",
        "7:00:01.25-05:00",
        "2026-03-01T12:00:01.250000000999Z",
        "2026/03/01 13:00:01.250000",
        '"2026-03-01 13:00:01.25 +0100 CET"',
    ],
)
def test_reading_what_logs_write(text):
    assert parse_time_of_day(text, NOON, NOON + 5 * SECOND) == NOON + 1_250_000_000


def test_the_day_and_the_repeated_hour_are_those_of_the_trace():
    midnight = NOON + 11 * 3600 * SECOND
    assert parse_time_of_day("00:00:01", midnight - SECOND, midnight + 2 * SECOND) == midnight + SECOND
    second_half_past_two = 1_792_891_800 * SECOND
    assert parse_time_of_day("02:30", second_half_past_two - 1, second_half_past_two + 1) == second_half_past_two


@pytest.mark.parametrize("text", ["25:00:00", "12:", "2026-13-01 12:00:00", "0001-01-01 00:00", "noon:ish"])
def test_what_is_no_time_of_day(text):
    with pytest.raises(TraceError, match="not a time of day"):
        parse_time_of_day(text, NOON, NOON)
