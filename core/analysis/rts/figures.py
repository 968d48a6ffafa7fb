"""The figures that `+RTS -s` prints, for a whole log or a range of it. Each is None if its events were not logged."""

from typing import Any

import numpy as np

from glviewer.core.analysis.availability import not_logged
from glviewer.core.analysis.rts.collections import MISSING, Collections, collections
from glviewer.core.analysis.rts.sparks import FATES
from glviewer.core.base.arrays import Array
from glviewer.core.formats.ghc import spec, states
from glviewer.core.formats.ghc.counters import SPARKS_SEEN
from glviewer.core.formats.ghc.stored import definition
from glviewer.core.index.span_search import durations_of
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import CUT_END, CUT_START, NO_ROW, Role

_LONGEST_EXIT = 15_000_000  # After its last collection, the runtime waits for one tick of its timer.


def rts_figures(trace: Trace, start: int, end: int) -> dict[str, Any]:
    """As `summary --json` has them."""
    cycles = collections(trace).between(start, end)
    majors = cycles.keeping(cycles.is_major)
    shared = cycles.keeping(cycles.balanced != MISSING)
    allocated = _rise(trace, "heap allocated", start, end)
    mutator = _mutator_time(trace, start, end)
    samples = int(np.count_nonzero(majors.live != MISSING))
    knows_majors = cycles.major_count is not None and "GC events" not in not_logged(trace)
    return {
        "allocated_bytes": allocated,
        "allocated_bytes_per_s": round(allocated * 1e9 / mutator) if mutator and allocated is not None else None,
        "copied_bytes": _known(cycles.copied, sum),
        "max_residency_bytes": _known(majors.live, max),
        "residency_samples": samples if samples or knows_majors else None,
        "max_slop_bytes": _known(majors.slop, max),
        "max_heap_bytes": _known(cycles.heap, max),
        "generations": [_generation(cycles, number) for number in np.setdiff1d(cycles.generation, MISSING).tolist()],
        "nonmoving": _nonmoving(trace, start, end),
        "work_balance": _share(shared.balanced.sum(dtype=float), shared.copied.sum(dtype=float)),
        "sparks": spark_fates(trace, start, end),
        "mutator_elapsed_ns": mutator,
        "productivity": None if mutator is None else _share(mutator, end - start),
    }


def _share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole > 0 else None


def _known(values: Array, combine: Any) -> int | None:
    known = values[values != MISSING].tolist()
    return int(combine(known)) if known else None


def _rise(trace: Trace, name: str, start: int, end: int) -> int | None:
    """Of a total that the runtime counts from the program's start."""
    counter = next((each for each in trace.counters if each.name == name), None)
    if counter is None:
        return None
    if start > 0 and counter.time[0] > start:
        # In a log that begins late, the total is known once every capability has reported at the first collection.
        cycles = collections(trace)
        start = max(start, int(cycles.start[0] + cycles.duration[0])) if trace.start and len(cycles.start) else start
    first, last = np.append(0, counter.value)[np.searchsorted(counter.time, [start, max(start, end)], "right")]
    return max(int(last - first if start else last), 0)


def _generation(cycles: Collections, number: int) -> dict[str, int]:
    own = cycles.keeping(cycles.generation == number)
    return {
        "generation": number,
        "collections": len(own.span),
        "parallel": int(np.count_nonzero(own.threads > 1)),
        "elapsed_ns": int(own.duration.sum()),
        "max_pause_ns": int(own.duration.max()),
    }


def _nonmoving(trace: Trace, start: int, end: int) -> dict[str, int] | None:
    if (row := trace.find_row("nonmoving")) == NO_ROW:
        return None
    spans = np.asarray(trace.spans_in(trace.lanes_of(row)[0]), np.int64)
    spans = spans[(trace.spans.start[spans] >= start) & (trace.spans.start[spans] < end)]
    marks, syncs, sweeps = (
        durations_of(trace, spans[states.mask_of(trace, state)[trace.spans.state[spans]]])
        for state in (states.MARK, states.SYNC, states.SWEEP)
    )
    return {
        "syncs": len(syncs),
        "sync_ns": int(syncs.sum()),
        "max_sync_ns": int(syncs.max(initial=0)),
        "mark_ns": int(marks.sum()),
        "sweep_ns": int(sweeps.sum()),
    }


def spark_fates(trace: Trace, start: int, end: int) -> dict[str, int] | None:
    if not any(counter.name in (SPARKS_SEEN, "created") for counter in trace.counters):
        return None
    fates = {fate: _rise(trace, fate if fate == "converted" else f"sparks {fate}", start, end) or 0 for fate in FATES}
    return {"created": (_rise(trace, "created", start, end) or 0) + fates["dud"] + fates["overflowed"], **fates}


def nursery_size(trace: Trace) -> int | None:
    """Of each capability: `+RTS -A`."""
    size = definition(trace, spec.HEAP_PARAMETERS).get("nursery_size")
    return size if isinstance(size, int) else None


def program_extent(trace: Trace) -> tuple[int, int]:
    """Without the time that the runtime takes to start and to exit."""
    start = trace.start
    end = trace.end
    cycles = collections(trace)
    main = trace.find_row(f"t{trace.facts['main_thread']}") if "main_thread" in trace.facts else NO_ROW
    if main != NO_ROW and len(life := trace.spans_in(trace.lanes_of(main)[0])):
        start = start if trace.spans.flags[life[0]] & CUT_START else trace.extent_of(life[0])[0]
        if (first := trace.find_row("t1")) not in (main, NO_ROW) and len(
            setup := trace.spans_in(trace.lanes_of(first)[0])
        ):
            start = min(
                start, trace.extent_of(setup[-1])[1]
            )  # The runtime is ready once that has started its managers.
        if not trace.spans.flags[life[-1]] & CUT_END:
            return start, trace.extent_of(life[-1])[1]
        return start, _exit_time(trace, main, cycles)
    if len(cycles.span) and cycles.is_major[-1] and not trace.rows_of(Role.ACTOR):
        end = int(cycles.start[-1]) if end - cycles.start[-1] - cycles.duration[-1] < _LONGEST_EXIT else end
    return start, end


def _exit_time(trace: Trace, main: int, cycles: Collections) -> int:
    """For a main thread that never ends, as after `exitWith` or an exception. Without an exit, the trace's end.

    The runtime's exit begins with a thread of its own that flushes stdout, and goes on to a major collection.
    """
    later = np.arange(main + 1, trace.rows_of(Role.ACTOR).stop)
    calls = later[(trace.rows.parent[later] == NO_ROW) & (trace.rows.name[later] == 0)]
    if trace.warnings or not len(calls) or not len(life := trace.spans_in(trace.lanes_of(int(calls[-1]))[0])):
        return trace.end
    flushed = trace.extent_of(life[0])[0]
    return flushed if len(cycles.span) and cycles.is_major[-1] and cycles.start[-1] >= flushed else trace.end


def _mutator_time(trace: Trace, start: int, end: int) -> int | None:
    """By the wall clock, and with the time that the program waits, as the runtime counts it."""
    if "GC events" in not_logged(trace):
        return None
    cycles = collections(trace)
    began, ended = program_extent(trace)
    start, end = max(start, began), max(min(end, ended), start, began)
    return end - start - int(((cycles.start + cycles.duration).clip(start, end) - cycles.start.clip(start, end)).sum())
