"""glviewer list"""

import argparse

from glviewer.core.analysis.availability import has_regions, has_tasks, lacking
from glviewer.core.base.errors import TraceError
from glviewer.core.base.files import atomic_write
from glviewer.core.base.units import counted
from glviewer.core.catalog.named import table
from glviewer.core.filters import scope_of, where
from glviewer.core.model.trace import Trace
from glviewer.core.tables import parquet
from glviewer.core.tables.columns import Table
from glviewer.core.tables.metadata import TYPES, Mapping, log_categories, with_metadata
from glviewer.viewer.cli.inputs import add_trace_argument, load_trace, print_warnings
from glviewer.viewer.cli.outputs import add_output_arguments, checked_format, write_as_text


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a count")
    return int(text)


def _mapping(text: str) -> Mapping:
    try:
        return Mapping.parse(text)
    except TraceError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    parser.add_argument(
        "table",
        metavar="TABLE",
        help="goroutines, processors, threads, capabilities, tasks, regions, logs, spans, events, blocks or one of the "
        "analyses; a wrong name shows all that the trace has",
    )
    parser.add_argument("--where", metavar="EXPR", help="""a filter, such as 'name = "checkout" and duration > 5ms'""")
    parser.add_argument("--within", metavar="EXPR", help="a filter for the rows and spans that an analysis looks at")
    parser.add_argument(
        "--map",
        metavar="CATEGORY=TYPE",
        type=_mapping,
        action="append",
        default=[],
        help=f"make a log category a column of tasks and regions; TYPE is one of: {', '.join(TYPES)}",
    )
    parser.add_argument("--sort", metavar="COLUMN", help="ascending; COLUMN:desc for descending")
    parser.add_argument("--limit", metavar="N", type=_count, help="at most this many lines")
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    format = checked_format(arguments, arguments.file)
    listed = _chosen_lines(arguments)
    if format == "parquet":
        with atomic_write(arguments.output) as file:
            parquet.write_parquet(listed, file)
    else:
        write_as_text(format, arguments.output, listed)


def _chosen_lines(arguments: argparse.Namespace) -> Table:
    trace = load_trace(arguments)
    unused = [mapping.category for mapping in arguments.map if mapping.category not in log_categories(trace)]
    print_warnings(f"No log has the category {category!r}." for category in unused)
    scope = scope_of(trace, arguments.within, arguments.map) if arguments.within else None
    listed = with_metadata(trace, table(trace, arguments.table, scope), arguments.map)
    count, listed = len(listed), where(trace, listed, arguments.where or "", arguments.map)
    if not len(listed):
        print_warnings([_why_empty(trace, arguments, count)])
    if arguments.sort:
        name = arguments.sort.removesuffix(":asc").removesuffix(":desc")
        listed = listed.sorted_by(name, arguments.sort.endswith(":desc"), arguments.limit)
    return listed if arguments.limit is None else listed.head(arguments.limit)


def _why_empty(trace: Trace, arguments: argparse.Namespace, unfiltered: int) -> str:
    name = arguments.table
    if unfiltered:
        return f"--where leaves nothing of the {counted(unfiltered, 'line')} in `{name}`."
    for noun, other, has, has_other in (
        ("task", "region", has_tasks, has_regions),
        ("region", "task", has_regions, has_tasks),
    ):
        if name.startswith(noun) and not has(trace):
            return lacking(trace, f"{noun}s") + (f" Try `{name.replace(noun, other)}`." if has_other(trace) else "")
    if arguments.within:
        return f"`{name}` has nothing for what --within lets through."
    if arguments.start is not None or arguments.end is not None:
        return f"`{name}` has nothing for this part of the trace."
    return lacking(trace, name) if name == "logs" else f"`{name}` has nothing for this trace."
