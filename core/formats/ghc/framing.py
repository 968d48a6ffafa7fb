"""Finds where a log's blocks and events lie, and where to go on after garbage.

The result is a list of runs: short stretches of one block in which every event is declared and lies wholly inside the
data. All other code reads only runs, and so needs no further checks to step from event to event.

After garbage, reading resumes where events fit the block's times again, or else at the next marker. A block whose
marker is destroyed is lost. Where a marker's size or time disagrees with the events, the events are trusted.
"""

from typing import Annotated, NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, Int64, Record, UInt8, record_type
from glviewer.core.base.jit import helper, kernel
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.header import OPENING
from glviewer.core.formats.ghc.wire import i64, payload_of, u16, u32
from glviewer.core.model.draft import MAX_TIME

# `marker` is the offset of the block's marker, or LOOSE. `opened` and `closed` are the marker's, or NO_TIME if absurd.
# `earliest` and `latest` cover all events, and `began` and `ended` those that are no definitions, and that `cut` has
# not carried over from before its range.
RUN = record_type(
    first="i8",
    stop="i8",
    marker="i8",
    opened="i8",
    closed="i8",
    earliest="i8",
    latest="i8",
    began="i8",
    ended="i8",
    events="i4",
    capability="i4",
    opens="?",  # It is its block's first. Each run of events outside all blocks counts as a block of its own.
    broken="?",  # Some of its block is missing after it.
    after_loss="?",  # Whole blocks may be missing before it.
)
CURSOR = record_type(
    at="i8",
    limit="i8",  # where the marker says that the block ends
    marker="i8",
    opened="i8",
    closed="i8",
    previous="i8",  # the last event's time
    capability="i8",
    skipping="i8",  # bytes passed since the garbage began
    skipped="i8",
    gaps="i8",
    bad_markers="i8",
    passed="i8",  # bytes of the file before the window
    next_log="i8",  # where in the file another log begins, or 0
    in_block="?",
    sized="?",  # `limit` is believed.
    intact="?",
    lost="?",
    after_loss="?",
    past_end="?",  # The garbage began with an end marker.
    ended="?",
    end_in_block="?",  # Since GHC 9.2, the last block's size counts the end marker.
)
LOOSE = NO_TIME = -1
NEVER = 1 << 62
_EVENTS_PER_RUN = 4096
_BYTES_PER_RUN = 1 << 18
_EVENTS_TO_RESUME = 3  # sound ones in a row, which noise seldom gives
LOOKAHEAD = (_EVENTS_TO_RESUME + 2) << 16  # No decision looks further ahead than this.
_CLOCK_SLACK = 10**9  # An event may be stamped a little after its block.
_USUAL_EVENT_SIZE = 256  # at most
_OPENING = int.from_bytes(OPENING)


class Window(NamedTuple):
    data: UInt8  # read-only
    horizon: int  # Nothing that begins here or later is looked at: the end, or LOOKAHEAD before it if more will come.
    sizes: Int32
    marker_size: int
    is_definition: Bools  # for each type


IS_DEFINITION = np.zeros(1 << 16, np.bool_)
IS_DEFINITION[list(spec.DEFINITIONS)] = True


@kernel
def find_runs(window: Window, cursors: Annotated[Array, CURSOR], runs: Annotated[Array, RUN]) -> int:
    """Fill `runs` from the cursor on, until they are full or the horizon is reached. Returns how many there are."""
    cursor, data, count = cursors[0], window.data, 0
    while count < len(runs) and cursor["at"] < window.horizon and not cursor["next_log"]:
        at = cursor["at"]
        if cursor["lost"]:
            _search(window, cursor)
            continue
        marks = _has_marker(window, at)
        ends = _is_last_word(data, at)
        last = at + spec.END_SIZE
        if cursor["in_block"] and (marks or ends or (cursor["sized"] and at == cursor["limit"])):
            cursor["end_in_block"] = ends and cursor["limit"] == last
            cursor["bad_markers"] += cursor["intact"] and at != cursor["limit"] and not cursor["end_in_block"]
            cursor["in_block"] = False
        if ends:
            cursor["at"], cursor["ended"] = last, True
            cursor["next_log"] = 0 if last == len(data) else cursor["passed"] + last
            continue
        if marks:
            _enter_block(window, cursor)
        run = runs[count]
        _walk(window, cursor, run)
        run["opens"] = marks or not cursor["in_block"]
        if cursor["in_block"] or run["events"]:
            run["after_loss"], cursor["after_loss"] = cursor["after_loss"], False
            count += 1
    return count


@helper
def _has_marker(window: Window, at: int) -> bool:
    fits = window.marker_size > 0 and at + window.marker_size <= len(window.data)
    return fits and u16(window.data, at) == spec.BLOCK_MARKER


@helper
def _is_last_word(data: UInt8, at: int) -> bool:
    is_end = at + 2 <= len(data) and u16(data, at) == spec.END_OF_LOG
    return is_end and (at + 2 == len(data) or _has_word(data, at + 2, _OPENING))


@helper
def _has_word(data: UInt8, at: int, word: int) -> bool:
    return at + 8 <= len(data) and i64(data, at) == word


@helper
def _enter_block(window: Window, cursor: Record) -> None:
    data, at = window.data, cursor["at"]
    opened = i64(data, at + 2)
    size = u32(data, at + 10)
    closed = i64(data, at + 14)
    cursor["opened"] = opened if 0 <= opened <= MAX_TIME else NO_TIME
    cursor["closed"] = closed if 0 <= closed <= MAX_TIME else NO_TIME
    cursor["bad_markers"] += cursor["opened"] == NO_TIME or cursor["closed"] == NO_TIME
    cursor["marker"] = at
    cursor["limit"] = at + size
    cursor["capability"] = u16(data, at + 22)
    cursor["in_block"] = True
    cursor["intact"] = True
    cursor["sized"] = size >= window.marker_size
    cursor["previous"] = cursor["opened"]
    cursor["at"] = at + window.marker_size


@helper
def _end_of_event(window: Window, at: int) -> int:
    """Where the event at `at` ends, or -1 if no whole event of a declared type is there."""
    data = window.data
    if at + spec.EVENT_HEAD > len(data):
        return -1
    size = window.sizes[u16(data, at)]
    if size == spec.UNDECLARED or (size == spec.VARIABLE and at + spec.EVENT_HEAD + 2 > len(data)):
        return -1
    payload, size = payload_of(data, window.sizes, at)
    return payload + size if payload + size <= len(data) else -1


@helper
def _is_timely(cursor: Record, kind: int, time: int) -> bool:
    """Zeros read as events of type 0. A time must be believable by the marker or else by the event before."""
    if time < 0 or time > MAX_TIME or (time == 0 and kind == 0 and cursor["previous"] > 0):
        return False
    bounded = cursor["in_block"] and cursor["closed"] >= max(cursor["opened"], 1)
    return not bounded or time <= max(cursor["closed"], cursor["previous"]) + _CLOCK_SLACK


@helper
def _walk(window: Window, cursor: Record, run: Record) -> None:
    data, at, in_block = window.data, cursor["at"], cursor["in_block"]
    run["first"], run["broken"] = at, False
    run["marker"] = cursor["marker"] if in_block else LOOSE
    run["capability"] = cursor["capability"] if in_block else spec.NO_CAPABILITY
    run["opened"], run["closed"] = cursor["opened"], cursor["closed"]
    earliest, latest, began, ended, events = NEVER, NO_TIME, NEVER, NO_TIME, 0
    limit = cursor["limit"] if in_block and cursor["sized"] else NEVER
    stop = min(window.horizon, at + _BYTES_PER_RUN)
    while at < stop and at != limit and events < _EVENTS_PER_RUN:
        if _has_marker(window, at) or _is_last_word(data, at):
            break
        end = _end_of_event(window, at)
        sound = end >= 0 and _is_timely(cursor, u16(data, at), i64(data, at + 2))
        if sound and end > limit:  # Either this event's size is wrong or the block's is.
            sound = not (_has_marker(window, limit) or _is_last_word(data, limit))
            cursor["sized"], limit = not sound, NEVER
        if not sound:
            cursor["lost"], cursor["intact"], run["broken"] = True, False, in_block
            cursor["past_end"] = not in_block and at + 2 <= len(data) and u16(data, at) == spec.END_OF_LOG
            break
        time = i64(data, at + 2)
        earliest = min(earliest, time)
        latest = max(latest, time)
        is_carried = u16(data, at) <= spec.RUN_THREAD and in_block and time < cursor["opened"] <= cursor["closed"]
        if not (window.is_definition[u16(data, at)] or is_carried):
            began = min(began, time)
            ended = max(ended, time)
        cursor["previous"] = time
        at = end
        events += 1
    run["earliest"], run["latest"], run["began"], run["ended"] = earliest, latest, began, ended
    run["stop"], run["events"], cursor["at"] = at, events, at


@helper
def _search(window: Window, cursor: Record) -> None:
    """Pass garbage, up to a block marker or to more events of the same block."""
    first = cursor["at"]
    at = first + (cursor["skipping"] == 0)
    for start in range(max(first - _USUAL_EVENT_SIZE, 1), at):  # An event that was cut short may cover a header.
        if _has_word(window.data, start, _OPENING):
            at = start
            break
    while at < window.horizon:
        if _has_word(window.data, at, _OPENING):
            cursor["next_log"] = cursor["passed"] + at
            cursor["skipping"] = 0
            return
        if cursor["in_block"] and cursor["sized"] and at >= cursor["limit"]:
            if at == cursor["limit"] and _has_marker(window, at):
                break
            cursor["in_block"] = False
        if _is_likely_marker(window, at):
            cursor["after_loss"] = True
            break
        if _is_last_word(window.data, at) or (cursor["in_block"] and _continues_block(window, cursor, at)):
            break
        at += 1
    cursor["at"] = at
    cursor["skipping"] += at - first
    if at < window.horizon:
        cursor["gaps"] += 1
        cursor["skipped"] += cursor["skipping"]
        cursor["lost"], cursor["past_end"], cursor["skipping"] = False, False, 0


@helper
def _is_likely_marker(window: Window, at: int) -> bool:
    if not _has_marker(window, at):
        return False
    data = window.data
    body = at + window.marker_size
    opened = i64(data, at + 2)
    size = u32(data, at + 10)
    closed = i64(data, at + 14)
    if not 0 <= opened <= closed <= MAX_TIME or size < window.marker_size:
        return False
    if size == window.marker_size:
        return _has_marker(window, body) or _is_last_word(data, body)
    return _end_of_event(window, body) >= 0 and max(1, opened - _CLOCK_SLACK) <= i64(data, body + 2) <= closed


@helper
def _continues_block(window: Window, cursor: Record, at: int) -> bool:
    for step in range(_EVENTS_TO_RESUME):
        if step and (_has_marker(window, at) or _is_last_word(window.data, at) or at == len(window.data)):
            break
        end = _end_of_event(window, at)
        if end < 0 or not max(cursor["opened"], 1) <= i64(window.data, at + 2) <= cursor["closed"]:
            return False
        at = end
    return True


@kernel
def list_events(
    data: UInt8, sizes: Int32, runs: Annotated[Array, RUN], start: int, end: int, out: tuple[Int64, Int64, Int32, Int32]
) -> int:
    """Put the time, offset, type and capability of each event from `start` up to `end` in `out`, in the runs' order."""
    times, offsets, kinds, capabilities = out
    count = 0
    for run in runs:
        at = run["first"]
        for _ in range(run["events"]):
            # The checks matter only if the file is rewritten while it is read.
            if at + spec.EVENT_HEAD + 2 * (sizes[u16(data, min(at, len(data) - 2))] == spec.VARIABLE) > run["stop"]:
                break
            payload, size = payload_of(data, sizes, at)
            if size < 0 or payload + size > run["stop"]:
                break
            time = i64(data, at + 2)
            if start <= time < end:
                times[count], offsets[count] = time, at
                kinds[count] = u16(data, at)
                capabilities[count] = run["capability"]
                count += 1
            at = payload + size
    return count
