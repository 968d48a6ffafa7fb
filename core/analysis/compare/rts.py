"""The figures of `+RTS -s` for two eventlogs, side by side. They are totals, as the runtime prints them."""

from collections.abc import Iterator
from typing import Literal

from glviewer.core.analysis.availability import has_rts_figures
from glviewer.core.model.trace import Trace

Unit = Literal["ns", "bytes", "bytes/s", "count", "share"]

HEADLINE_FIGURES = ("productivity", "allocated_bytes", "max_residency_bytes")
BETTER_IF_HIGHER = ("productivity", "work_balance", "sparks_converted", "allocated_bytes_per_s")
_PLAIN: dict[str, tuple[str, Unit]] = {
    "productivity": ("Productivity", "share"),
    "allocated_bytes": ("Allocation", "bytes"),
    "allocated_bytes_per_s": ("Allocation rate in MUT", "bytes/s"),
    "copied_bytes": ("Copied in GC", "bytes"),
    "max_residency_bytes": ("Maximum residency", "bytes"),
    "max_slop_bytes": ("Maximum slop", "bytes"),
    "work_balance": ("Parallel GC work balance", "share"),
}


def compared_figures(before: Trace, after: Trace) -> Iterator[tuple[str, str, Unit, float | None, float | None]]:
    """The key, title, unit and two values of each figure that either has."""
    old, new = (dict(_figures(trace)) if has_rts_figures(trace) else {} for trace in (before, after))
    for figure in old | new:
        if old.get(figure) or new.get(figure):
            yield *figure, old.get(figure), new.get(figure)


def _figures(trace: Trace) -> Iterator[tuple[tuple[str, str, Unit], float | None]]:
    from glviewer.core.analysis.rts.figures import rts_figures

    figures = rts_figures(trace, trace.start, trace.end)
    for key, (title, unit) in _PLAIN.items():
        yield (key, title, unit), figures[key]
    for each in figures["generations"]:
        number = each["generation"]
        yield (f"gen{number}_collections", f"Collections of generation {number}", "count"), each["collections"]
        yield (f"gen{number}_elapsed", f"Time collecting generation {number}", "ns"), each["elapsed_ns"]
    for fate, count in (figures["sparks"] or {}).items():
        yield (f"sparks_{fate}", f"Sparks {fate}", "count"), count
