"""glviewer summary"""

import argparse
import json
from typing import Any

from glviewer.core.analysis.summary import summary
from glviewer.core.base.text import printable
from glviewer.core.base.units import format_duration
from glviewer.viewer.cli.inputs import add_trace_argument, load_trace

_NAMES_SHOWN = 20
# Lines that go before a figure, and notes that go after it.
_HEADINGS = {"gc_elapsed_ns": "by the wall clock", "mutator_ns": "summed over all capabilities"}
_NOTES = {
    "cpu_sample_ns": "each, to judge by their spacing",
    "assumed_cpu_sample_ns": "each, as runtime/pprof sets it: the trace does not tell",
    "gc_elapsed_ns": "collecting, as +RTS -s reports it",
    "gc_sync_ns": "waiting for all capabilities to stop, which +RTS -s counts as MUT",
    "gc_ns": "with the time that they waited for each other",
    "unknown_ns": "their events are missing",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> None:
    figures = summary(load_trace(arguments))
    print(json.dumps(figures) if arguments.json else "\n".join(_describe(figures)))


def _describe(figures: dict[str, Any]) -> list[str]:
    lines = [f"{figures['version']} trace" + (f", from {figures['wall_start']}" if figures["wall_start"] else "")]
    for key, value in figures.items():
        label = (
            key.removesuffix("_ns").removeprefix("assumed_").replace("_", " ").replace("gc", "GC").replace("cpu", "CPU")
        )
        if isinstance(value, int):
            if key in _HEADINGS:
                lines += ["", f"  {_HEADINGS[key]}"]
            figure = format_duration(value) if key.endswith("_ns") else f"{value:,}"
            lines.append(f"  {label:<14}{figure:>12}   {_NOTES.get(key, '')}".rstrip())
        elif key in ("tasks", "regions") and value:
            lines += ["", f"  {label:<28}{'finished':>10}{'total':>12}{'mean':>12}"]
            for name, each in sorted(value.items(), key=lambda item: -item[1]["total_ns"])[:_NAMES_SHOWN]:
                total, mean = format_duration(each["total_ns"]), format_duration(each["total_ns"] / each["finished"])
                lines.append(f"  {printable(name):<28}{each['finished']:>10,}{total:>12}{mean:>12}")
            if len(value) > _NAMES_SHOWN:
                lines.append(f"  and {len(value) - _NAMES_SHOWN:,} more names; --json has them all")
        elif key == "warnings" and value:
            lines += ["", "  warnings", *(f"  - {printable(warning)}" for warning in value)]
    return lines
