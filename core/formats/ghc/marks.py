"""Turns messages and samples into instants, and `START x` with `STOP x` into regions."""

from glviewer.core.base.arrays import Bools, Int32, UInt8
from glviewer.core.base.jit import helper, kernel
from glviewer.core.formats.ghc import spec, states
from glviewer.core.formats.ghc.tracking import BINARY, MARKER, MESSAGE, NOBODY, RUNTIME, Build
from glviewer.core.formats.ghc.wire import i64, u16, u32
from glviewer.core.model.draft import MAX_TIME, Sink, add_instant, add_region
from glviewer.core.model.id_table import number_of
from glviewer.core.model.interner import intern, intern_frame, intern_stack
from glviewer.core.model.vocabulary import CUT_END, CUT_START, GAP, NO_TASK, InstantKind

WITH_TEXT = (spec.USER_MESSAGE, spec.USER_MARKER, spec.RUNTIME_MESSAGE, spec.BINARY_MESSAGE)
ROOT_CENTRE = 1 << 32  # MAIN, which is left out of every stack
_STAR, _T_SPACE, _STOP, _SPACE, _ZERO = (int.from_bytes(word) for word in (b"STAR", b"T ", b"STOP", b" ", b"0"))
_OPEN = 1 << 62
_DROPPED = -1  # as a region's row
_BESIDE_HOLE = -1  # as a region's `outer`: its other end is among the missing events
_SAMPLE_HEAD = 13  # The capability, the tick and the depth.


@helper
def add_mark(build: Build, kind: int, time: int, capability: int, at: int, size: int) -> int:
    """Returns the capability whose state this may change, or NOBODY."""
    data, totals = build.data, build.totals[0]
    if kind in WITH_TEXT:
        row = _row_at_work(build, capability)
        starts = kind == spec.USER_MESSAGE and size > 6 and u32(data, at) == _STAR and u16(data, at + 4) == _T_SPACE
        stops = kind == spec.USER_MESSAGE and size > 5 and u32(data, at) == _STOP and data[at + 4] == _SPACE
        if not (starts or stops or totals["showing"]):
            return NOBODY
        skipped = 6 if starts else 5 if stops else 0
        text = intern(build.symbols.strings, data, at + skipped, size - skipped)
        if skipped:
            number = _instance_number(data, at + skipped, size - skipped)
            name = text
            if number:
                name = intern(build.symbols.strings, data, at + skipped + number, size - skipped - number)
            _update_region(build, row, time, text, name, starts)
        elif kind == spec.USER_MARKER:
            add_instant(build.sink, row, time, InstantKind.MARKER, MARKER, 0)["text"] = text
        else:
            name = MESSAGE if kind == spec.USER_MESSAGE else BINARY if kind == spec.BINARY_MESSAGE else RUNTIME
            add_instant(build.sink, row, time, InstantKind.LOG, name, 0)["text"] = text
    elif kind == spec.TIME_PROFILE_BEGIN and size >= 8:
        totals["sample_period"] = min(max(i64(data, at), 0), MAX_TIME)
    elif kind == spec.HEAP_PARAMETERS and size >= 6:
        totals["generations"] = u16(data, at + 4)
    elif kind == spec.TIME_SAMPLE and size >= _SAMPLE_HEAD and totals["showing"]:
        return _add_sample(build, time, at, size)
    elif kind in spec.CAPABILITY_CHANGES and size >= 2 and u16(data, at) != spec.NO_CAPABILITY:
        row = number_of(build.rows, states.CAPABILITY, u16(data, at))
        build.tracked[row]["unused"] = kind == spec.DISABLE_CAPABILITY
        return row
    return NOBODY


@helper
def _instance_number(data: UInt8, at: int, size: int) -> int:
    """The size of the `7 ` in `7 request`, which tells one instance of a region from others. Without one, 0."""
    digits = 0
    while digits < size and _ZERO <= data[at + digits] <= _ZERO + 9:
        digits += 1
    return digits + 1 if 0 < digits < size - 1 and data[at + digits] == _SPACE else 0


@helper
def _row_at_work(build: Build, capability: int) -> int:
    if capability == NOBODY:
        return states.RUNTIME_ROW
    return build.tracked[capability]["partner"] or capability


@helper
def _add_sample(build: Build, time: int, at: int, size: int) -> int:
    """A frame holds only its cost centre's number for now: the definition may come later."""
    data, symbols, capability = build.data, build.symbols, NOBODY
    if u32(data, at) < spec.NO_CAPABILITY:
        capability = number_of(build.rows, states.CAPABILITY, u32(data, at))
    depth = min(data[at + _SAMPLE_HEAD - 1], (size - _SAMPLE_HEAD) // 4)
    for level in range(depth):
        symbols.stack_frames[level] = intern_frame(symbols, 0, 0, 0, u32(data, at + _SAMPLE_HEAD + 4 * level))
    if not depth:
        symbols.stack_frames[0] = intern_frame(symbols, 0, 0, 0, ROOT_CENTRE)
    stack = intern_stack(symbols, max(depth, 1))
    sample = add_instant(build.sink, _row_at_work(build, capability), time, InstantKind.SAMPLE, 0, stack)
    sample["value"] = build.totals[0]["sample_period"]
    build.tracked[capability]["sampled"] = not build.totals[0]["has_runs"]
    return capability


@helper
def _update_region(build: Build, row: int, time: int, instance: int, name: int, starts: bool) -> None:
    """Until `finish_regions`, a region is named for its instance, and has its real name in place of a stack."""
    nest = number_of(build.nests, instance, row)
    used = build.sink.used[0]
    owner = build.tracked[row]
    index = build.innermost[nest] - 1
    if starts:
        added = add_region(build.sink, row, time, _OPEN, instance, NO_TASK, name, CUT_END)
        build.sink.regions[added]["outer"] = index + 1
        build.earlier_region[added] = owner["last_region"]
        build.innermost[nest] = owner["last_region"] = added + 1
    elif index < 0 or build.sink.regions[index]["end"] != _OPEN:
        added = add_region(build.sink, row, owner["known_since"], time, instance, NO_TASK, name, CUT_START)
        build.sink.regions[added]["outer"] = _BESIDE_HOLE if owner["known_since"] else 0
    else:
        region = build.sink.regions[index]
        region["end"], region["flags"], build.innermost[nest] = time, 0, region["outer"]
        if time < build.totals[0]["start"] and index == used["regions"] - 1:
            used["regions"], owner["last_region"] = index, build.earlier_region[index]


@helper
def cut_regions(build: Build, row: int, time: int) -> None:
    """The hole that begins here may hold their STOP, and the next STOP may belong to a START in it."""
    owner = build.tracked[row]
    while owner["last_region"]:
        region = build.sink.regions[owner["last_region"] - 1]
        if region["end"] == _OPEN:
            region["end"], region["outer"] = time, _BESIDE_HOLE
        owner["last_region"] = build.earlier_region[owner["last_region"] - 1]


@helper
def _settle(sink: Sink, before: int, is_thread: Bools, latest_open: Int32) -> None:
    """Give each STOP that its own thread did not start to the latest START of that name that has no STOP.

    Then end the regions of finished threads. Both only for what happened `before`. `latest_open` is zeroed scratch,
    with a place for each string.
    """
    regions = sink.regions[: sink.used[0]["regions"]]
    for index, region in enumerate(regions):
        name = region["name"]
        if region["outer"] == _BESIDE_HOLE or region["row"] == _DROPPED:
            continue
        if region["flags"] == CUT_END and region["start"] < before:
            region["outer"] = latest_open[name]
            latest_open[name] = index + 1
        elif region["flags"] == CUT_START and region["end"] < before and latest_open[name]:
            began = regions[latest_open[name] - 1]
            began["end"], began["flags"], latest_open[name] = region["end"], 0, began["outer"]
            region["row"] = _DROPPED
    for region in regions:
        if region["end"] == _OPEN and is_thread[region["row"]]:
            owner = sink.rows[region["row"]]
            if owner["state"] == GAP and owner["since"] < before:
                region["end"] = max(owner["since"], region["start"])


@kernel
def settle_regions(sink: Sink, before: int, is_thread: Bools, latest_open: Int32) -> None:
    """Before a live trace forgets them. Call `find_open_regions` afterwards."""
    _settle(sink, before, is_thread, latest_open)


@kernel
def find_open_regions(build: Build) -> None:
    """Fills in `nests`, `innermost` and each row's `last_region`, which must be blank."""
    for index, region in enumerate(build.sink.regions[: build.sink.used[0]["regions"]]):
        if region["end"] == _OPEN:
            nest = number_of(build.nests, region["name"], region["row"])
            owner = build.tracked[region["row"]]
            region["outer"], build.earlier_region[index] = build.innermost[nest], owner["last_region"]
            build.innermost[nest] = owner["last_region"] = index + 1


@kernel
def finish_regions(sink: Sink, start: int, is_thread: Bools, latest_open: Int32) -> None:
    """At the end of a trace that begins at `start`."""
    _settle(sink, _OPEN, is_thread, latest_open)
    regions, kept = sink.regions[: sink.used[0]["regions"]], 0
    for index, region in enumerate(regions):
        if region["row"] == _DROPPED:
            continue
        if region["end"] < start:
            continue
        if region["start"] < start:
            region["start"] = start
            region["flags"] |= CUT_START
        region["name"], region["stack"] = region["stack"], 0
        regions[kept] = regions[index]
        kept += 1
    sink.used[0]["regions"] = kept
