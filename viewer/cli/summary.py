"""glviewer summary"""

import argparse
import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from glviewer.core.analysis.availability import has_rts_figures, lacking
from glviewer.core.analysis.summary import summary
from glviewer.core.base.text import printable
from glviewer.core.base.units import format_duration
from glviewer.core.model.trace import Trace
from glviewer.viewer.cli.inputs import add_trace_argument, load_trace

_NAMES_SHOWN = 20
_NOTES = {
    "gomaxprocs": "at the end; a processor that never ran is not counted above",
    "cpu_sample_ns": "each, to judge by their spacing",
    "assumed_cpu_sample_ns": "each, as runtime/pprof sets it: the trace does not tell",
}
# For a trace with the runtime's own figures: the headings, the figures under each, and the notes that go after them.
_SECTIONS = {
    "by the wall clock": {
        "gc_elapsed_ns": "collecting, as +RTS -s reports it",
        "gc_sync_ns": "waiting for all capabilities to stop, which +RTS -s counts as MUT",
    },
    "summed over all capabilities": {
        "mutator_ns": "",
        "gc_ns": "with the time that they waited for each other",
        "sync_ns": "waiting for GC sync: another capability was slow to stop",
        "flush_ns": "",
        "idle_ns": "",
        "unknown_ns": "their events are missing",
        "unused_ns": "before they were created, or while disabled",
    },
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> None:
    trace = load_trace(arguments)
    figures = summary(trace)
    print(json.dumps(figures) if arguments.json else "\n".join(_describe(trace, figures)))


def _label(key: str) -> str:
    words = key.removesuffix("_ns").removeprefix("assumed_").split("_")
    return " ".join(word.upper() if word in ("gc", "cpu", "gomaxprocs") else word for word in words)


def _line(label: str, figure: str, note: str = "") -> str:
    return f"  {label:<14}{figure:>12}   {note}".rstrip()


def _figure(key: str, value: int | None, note: str = "") -> str:
    if value is None:
        return _line(_label(key), "unknown")
    return _line(_label(key), format_duration(value) if key.endswith("_ns") else f"{value:,}", note)


def _runtime_lines(trace: Trace, figures: dict[str, Any]) -> Iterator[str]:
    from glviewer.core.analysis.rts.wording import rts_lines

    for heading, notes in _SECTIONS.items():
        yield from ("", f"  {heading}")
        yield from (_figure(key, figures[key], note) for key, note in notes.items() if key in figures)
    if lines := list(rts_lines(figures)):
        yield from ("", "  as +RTS -s counts them", *(_line(*line) for line in lines))
    if figures["not_logged"]:
        yield from ("", "  not logged", *(f"  - {lacking(trace, events)}" for events in figures["not_logged"]))


def _describe(trace: Trace, figures: dict[str, Any]) -> list[str]:
    placed = {"main_thread", "wall_start", *(key for notes in _SECTIONS.values() for key in notes)}
    counts = [key for key in takewhile(lambda key: key != "allocated_bytes", figures) if key not in placed]
    lines = [f"{figures['version']} trace" + (f", from {figures['wall_start']}" if figures["wall_start"] else "")]
    lines += [_figure(key, figures[key], _NOTES.get(key, "")) for key in counts if isinstance(figures[key], int | None)]
    lines += _runtime_lines(trace, figures) if has_rts_figures(trace) else ()
    for key, value in figures.items():
        if key in ("tasks", "regions") and value:
            lines += ["", f"  {key:<28}{'finished':>10}{'total':>12}{'mean':>12}"]
            for name, each in sorted(value.items(), key=lambda item: -item[1]["total_ns"])[:_NAMES_SHOWN]:
                total, mean = format_duration(each["total_ns"]), format_duration(each["total_ns"] / each["finished"])
                lines.append(f"  {printable(name):<28}{each['finished']:>10,}{total:>12}{mean:>12}")
            if len(value) > _NAMES_SHOWN:
                lines.append(f"  and {len(value) - _NAMES_SHOWN:,} more names; --json has them all")
        elif key == "warnings" and value:
            lines += ["", "  warnings", *(f"  - {printable(warning)}" for warning in value)]
    return lines
