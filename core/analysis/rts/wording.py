"""The figures of `+RTS -s` as lines for people, in the terminal and in the window."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from glviewer.core.analysis.rts.sparks import FATES
from glviewer.core.base.units import counted, format_bytes, format_duration


class Line(NamedTuple):
    label: str
    figure: str
    note: str = ""


def rts_lines(figures: dict[str, Any]) -> Iterator[Line]:
    """For what `rts_figures` gives. A figure that is not known has no line."""
    rate = figures["allocated_bytes_per_s"]
    sizes = {
        "allocated_bytes": ("allocated", "" if rate is None else f"{format_bytes(rate)} for each second of MUT"),
        "copied_bytes": ("copied in GC", ""),
        "max_residency_bytes": ("max residency", counted(figures["residency_samples"] or 0, "sample")),
        "max_slop_bytes": ("max slop", ""),
        "max_heap_bytes": ("max heap", ""),
    }
    for key, (label, note) in sizes.items():
        if figures[key] is not None:
            yield Line(label, format_bytes(figures[key]), note)
    for each in figures["generations"]:
        total = format_duration(each["elapsed_ns"])
        longest = format_duration(each["max_pause_ns"])
        mean = format_duration(each["elapsed_ns"] / each["collections"])
        note = (
            f"{counted(each['collections'], 'collection')}, {each['parallel']:,} parallel; mean {mean}, max {longest}"
        )
        yield Line(f"gen {each['generation']}", total, note)
    if nonmoving := figures["nonmoving"]:
        mark, sweep, longest = (format_duration(nonmoving[key]) for key in ("mark_ns", "sweep_ns", "max_sync_ns"))
        concurrent = format_duration(nonmoving["mark_ns"] + nonmoving["sweep_ns"])
        yield Line("nonmoving GC", concurrent, f"beside the program: {mark} marking, {sweep} sweeping")
        syncs = counted(nonmoving["syncs"], "pause")
        yield Line("nonmoving sync", format_duration(nonmoving["sync_ns"]), f"{syncs}; max {longest}")
    if figures["work_balance"] is not None:
        yield Line("work balance", f"{figures['work_balance']:.1%}", "of parallel GC: 0% is serial")
    if sparks := figures["sparks"]:
        fates = ", ".join(f"{sparks[fate]:,} {fate}" for fate in FATES if sparks[fate] or fate == "converted")
        yield Line("sparks", f"{sparks['created']:,}", fates if sparks["created"] else "")
    if figures["productivity"] is not None:
        mutator = format_duration(figures["mutator_elapsed_ns"])
        yield Line("productivity", f"{figures['productivity']:.1%}", f"of elapsed time: MUT took {mutator}")
