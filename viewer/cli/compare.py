"""glviewer compare"""

import argparse
import json
from collections.abc import Iterator, Sequence

from glviewer.core.analysis.compare.change import Change
from glviewer.core.analysis.compare.comparison import Comparison, compare, comparison_json
from glviewer.core.base.errors import TraceError
from glviewer.core.base.text import printable, without_package_path
from glviewer.core.base.units import format_duration
from glviewer.viewer.cli.inputs import add_request_argument, load_one_of_many

_NAMES_SHOWN = 8
_FUNCTIONS_SHOWN = 8
_STATES_SHOWN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", help="the earlier trace")
    parser.add_argument("after", metavar="AFTER", help="the later trace")
    add_request_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, with every name and function")


def run(arguments: argparse.Namespace) -> None:
    if arguments.before == arguments.after == "-":
        raise TraceError("Only one of the traces can come from standard input.")
    comparison = compare(load_one_of_many(arguments, arguments.before), load_one_of_many(arguments, arguments.after))
    print(json.dumps(comparison_json(comparison)) if arguments.json else "\n".join(_describe(comparison)))


def _describe(comparison: Comparison) -> Iterator[str]:
    before, after = map(format_duration, comparison.durations)
    yield f"The traces last {before} and {after}. Totals are {comparison.basis}, summed over all that ran."
    yield ""
    yield comparison.verdict
    yield from (printable(text) for text, _ in comparison.headlines())
    lines: list[tuple[str, Change | None]] = []
    for each in comparison.names[:_NAMES_SHOWN]:
        lines += [(f"{each.annotation} {each.title}", None), ("  finished", each.rate)]
        lines += [(f"  {key}", change) for key, change in each.percentiles.items()]
    yield from _table("Tasks, requests and regions", lines, len(comparison.names) - _NAMES_SHOWN)
    lines = []
    for function in comparison.functions[:_FUNCTIONS_SHOWN]:
        states = comparison.states_of(function)
        lines += [(without_package_path(function.function) or "(unnamed)", None)] if states else []
        lines += [(f"  {comparison.phrase(category)}", change) for category, change in states[:_STATES_SHOWN]]
    yield from _table(
        f"Time by {comparison.format.column_names.get('function', 'function')}",
        lines,
        len(comparison.functions) - _FUNCTIONS_SHOWN,
    )
    yield from _table(
        "GC, locks and scheduler", [(each.title, comparison.per_unit(each.change)) for each in comparison.runtime], 0
    )


def _table(title: str, lines: Sequence[tuple[str, Change | None]], left_out: int) -> Iterator[str]:
    if not lines:
        return
    yield from ("", f"{title:<40}{'before':>12}{'after':>12}{'change':>9}")
    for label, change in lines:
        cells = change and f"{change.format(change.before):>12}{change.format(change.after):>12}{change.in_short():>9}"
        yield f"  {printable(label):<38}{cells or ''}".rstrip()
    if left_out > 0:
        yield f"  and {left_out:,} more; --json has them all"
