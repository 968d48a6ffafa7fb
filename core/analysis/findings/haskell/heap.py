"""Finds live data that climbs throughout the run, and the band of the heap profile that it climbs in."""

from collections.abc import Iterator

import numpy as np

from glviewer.core.analysis.findings.finding import Finding
from glviewer.core.analysis.findings.judging import PROBLEM
from glviewer.core.analysis.rts.census import Band, heap_profile
from glviewer.core.analysis.rts.collections import MISSING, collections
from glviewer.core.analysis.rts.figures import nursery_size, program_extent
from glviewer.core.analysis.wording import percent
from glviewer.core.base.arrays import Array
from glviewer.core.base.units import format_bytes, format_time
from glviewer.core.graph.processors import occupancy_of
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category

_LEAST_GROWTH = 1 << 20  # Buffers and tables that fill once come to less.
_LEAST_UNPROFILED_GROWTH = 4 << 20  # Major collections are rare, so their readings are coarser.
_GROWTH_SHARE = 0.1  # of the peak
_FEWEST_READINGS = 3  # Fewer cannot tell a climb from a step.
_LATE = 0.6  # of the program's own time
_LATE_MAJOR = 0.4  # One comes when the old generation has doubled, so steady growth has its last after about a half.
_RISE_IN_A_THIRD = 0.1  # of the whole rise
_SMALLEST_DEFAULT_NURSERY = 1 << 20
_WEIGHT = 0.9  # It has no share of the time, but it ends the program sooner or later.


def growth(trace: Trace) -> Iterator[Finding]:
    profile = heap_profile(trace)
    finding = _in_censuses(trace) if len(profile.time) > _FEWEST_READINGS else _in_major_collections(trace)
    yield from [finding] if finding else []


def _progress(trace: Trace, time: Array) -> Array:
    """From 0 to 1, without the pauses: they grow with the heap, and would make any growth seem to slow down."""
    occupancy = occupancy_of(trace)
    own_time = np.cumsum(~occupancy.paused)
    return np.asarray(np.interp(time, occupancy.moments, own_time / max(own_time[-1], 1)))


def _steady_climb(progress: Array, size: Array, least: int, late: float) -> int | None:
    """The reading at which it peaks, if that is late and it rises for good in each third of the way there."""
    peak = int(size.argmax())
    if peak < _FEWEST_READINGS - 1 or progress[peak] < late:
        return None
    progress = progress[: peak + 1]
    size = size[: peak + 1]
    floor = np.minimum.accumulate(size[::-1])[::-1]  # what is never given back
    rise = int(size[peak] - floor[0])
    thirds = np.interp(np.linspace(progress[0], progress[peak], 4), progress, floor)
    is_steady = np.diff(thirds).min() >= _RISE_IN_A_THIRD * rise and progress[peak] - progress[0] >= late / 2
    return peak if is_steady and rise >= least else None


def _in_censuses(trace: Trace) -> Finding | None:
    profile = heap_profile(trace)
    progress = _progress(trace, profile.time)
    totals = profile.totals()
    band = int(profile.trends(range(int(totals.argmax()) + 1)).growth.argmax())
    own = profile.stacked(np.array([band]))[0]
    peak = _steady_climb(progress, totals, _LEAST_GROWTH, _LATE) or _steady_climb(progress, own, _LEAST_GROWTH, _LATE)
    if peak is None or totals[peak] - totals[0] < _GROWTH_SHARE * totals[peak]:
        return None
    named = profile.bands[band]
    part = percent(min(own[peak] - own[0], totals[peak] - totals[0]), totals[peak] - totals[0])
    about = "; ".join(filter(None, (named.details, named.source)))
    evidence = (
        f"The band “{named.label}”{f' ({about})' if about else ''} grew most, from {format_bytes(own[0])} to "
        f"{format_bytes(own[peak])}: {part} of the rise."
    )
    title = f", most of all in “{named.label}”"
    advice = _advice(named)
    return _finding(trace, profile.time, totals, peak, title, evidence, advice, named.site)


def _advice(band: Band) -> str:
    if band.is_thunk:
        advice = "Unevaluated thunks pile up. Force them as they are made: modifyIORef', foldl', a strict field."
    elif band.label in ("STACK", "TSO"):
        advice = "Stacks grow: look for deep recursion, such as mapM over a long list, or for threads that never end."
    elif band.label in ("DRAG", "VOID"):
        advice = "This data is kept after its last use, or never used. -hr tells what retains it."
    else:
        advice = "Look for a structure that is only added to, a list whose head is kept, or a lazy accumulator."
    return advice if band.source else f"{advice} To find the place, profile by info table (-hi) or cost centre (-hc)."


def _in_major_collections(trace: Trace) -> Finding | None:
    cycles = collections(trace).between(*program_extent(trace))
    majors = cycles.keeping(cycles.is_major & (cycles.live != MISSING))
    minors = cycles.keeping(cycles.is_minor)
    if len(majors.span) < _FEWEST_READINGS:
        return None
    progress = _progress(trace, majors.start)
    peak = _steady_climb(progress, majors.live, _LEAST_UNPROFILED_GROWTH, _LATE_MAJOR)
    if peak is None:
        return None
    # After the last reading, only what minor collections copy tells whether data still survives.
    copied = np.histogram(_progress(trace, minors.start), 5, (0, 1), weights=minors.copied.clip(0))[0]
    if progress[peak] < _LATE + 0.1 and copied[3] < copied[:2].mean() / 3:
        return None
    evidence = "Only major collections measure it, and they cannot tell what it is."
    return _finding(
        trace, majors.start, majors.live, peak, "", evidence, "To see what grows, run with +RTS -l -hT.", None
    )


def _finding(
    trace: Trace, time: Array, size: Array, peak: int, where: str, evidence: str, advice: str, site: Frame | None
) -> Finding | None:
    cycles = collections(trace)
    resolution = max(trace.duration // 100, 1)
    examples = (
        cycles.span[cycles.start <= time[peak]]
        if len(cycles.span)
        else occupancy_of(trace).span.max(axis=0)[-1:].clip(0)
    )
    if not len(examples):
        return None
    # With a nursery that someone has shrunk, the collections are the nearer cause of a slow run.
    is_cramped = 0 < (nursery_size(trace) or 0) < _SMALLEST_DEFAULT_NURSERY and not where
    return Finding(
        kind="heap-growth",
        category=Category.GC,
        title=f"Live data climbed to {format_bytes(size[peak])}{where}",
        evidence=[
            f"It rose steadily from {format_bytes(size[0])} at {format_time(int(time[0]), resolution)} to "
            f"{format_bytes(size[peak])} at {format_time(int(time[peak]), resolution)}. A log cannot tell a leak from "
            "data that the program needs.",
            evidence,
        ],
        count=peak + 1,
        span=int(examples[-1]),
        is_problem=not (is_cramped and occupancy_of(trace).paused.mean() >= PROBLEM),
        cause="heap-growth",
        weight=_WEIGHT,
        advice=advice,
        site=site,
    )
