"""Moments on the wall clock, as people and logs write them. A moment is nanoseconds since 1970 in UTC."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo

from glviewer.core.base.errors import TraceError
from glviewer.core.base.units import SECOND

MOMENTS = range(2**63)  # until the year 2262
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# RFC 3339, Go's log package and Go's Time.String, with or without the date.
_WRITTEN = re.compile(
    r"(?:(?P<date>\d{4}[-/]\d\d[-/]\d\d)[T ]\s*)?(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d)?)(?:[.,](?P<fraction>\d+))?"
    r"\s*(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?(?: [A-Z]{2,5})?)?",
    re.IGNORECASE | re.ASCII,
)


def _datetime(moment: int, zone: tzinfo | None) -> datetime:
    return (_EPOCH + timedelta(seconds=moment // SECOND)).astimezone(zone)


def rfc3339(moment: int) -> str:
    return f"{_datetime(moment, UTC):%Y-%m-%dT%H:%M:%S}.{moment % SECOND:09}Z"


def format_time_of_day(moment: int, resolution: int = 1, zone: tzinfo | None = None) -> str:
    """With just the digits that tell it from one `resolution` away. No zone means this machine's."""
    fraction = f"{moment % SECOND:09}"[: max(0, 10 - len(str(max(1, resolution))))]
    groups = " ".join(fraction[at : at + 3] for at in range(0, len(fraction), 3))
    return f"{_datetime(moment, zone):%H:%M:%S}{'.' if groups else ''}{groups}"


def format_date_and_zone(moment: int, zone: tzinfo | None = None) -> str:
    return f"{_datetime(moment, zone):%Y-%m-%d %Z}"


def is_time_of_day(text: str) -> bool:
    """Whether the text is meant as one: no row's name or duration has a colon."""
    return ":" in text


def parse_time_of_day(text: str, first: int, last: int) -> int:
    """The moment that the text names, which should lie from `first` to `last`.

    Without a date it is on the nearest day. Without a zone it is this machine's time, unless only UTC fits.
    """
    wrong = f"{text!r} is not a time of day. Write it as 14:03:27.5 or 2026-03-01T14:03:27.5Z."
    found = _WRITTEN.fullmatch(re.sub(r"(?<=\d{3}) (?=\d{1,3}\b(?!:))", "", text.strip().strip("\"'[]")))
    if not found:
        raise TraceError(wrong)
    zone_text = (found["zone"] or "").upper().split(" ")[0].replace("UTC", "Z")
    nanoseconds = int((found["fraction"] or "").ljust(9, "0")[:9])
    candidates = []
    try:
        clock = time.fromisoformat(f"{found['hour']:0>2}:{found['rest']}{zone_text}")
        for zone in (clock.tzinfo,) if zone_text else (None, UTC):
            if found["date"]:
                days = [datetime.fromisoformat(found["date"].replace("/", "-"))]
            else:
                days = [_datetime(first, zone) + timedelta(days=offset) for offset in (0, 1, -1)]
            # A local time occurs twice in the hour in which the clocks go back.
            moments = (datetime.combine(day, clock.replace(fold=fold), zone) for day in days for fold in (0, 1))
            candidates += [int(moment.timestamp()) * SECOND + nanoseconds for moment in moments]
    except (ValueError, OverflowError, OSError) as error:
        raise TraceError(wrong) from error
    return min(candidates, key=lambda moment: max(first - moment, moment - last, 0))
