"""glviewer report"""

import argparse
from pathlib import Path

from glviewer.core.base.files import atomic_write, refuse_overwriting
from glviewer.core.export.report.page import report
from glviewer.core.formats.catz.notes import NOTES_KEY, notes_in
from glviewer.core.formats.catz.origin import work_of
from glviewer.viewer.cli.inputs import add_trace_argument, load_trace
from glviewer.viewer.session.source_folders import SourceFolders


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trace_argument(parser)
    parser.add_argument("-o", "--output", metavar="OUT.html", required=True, help="the page to write")
    parser.add_argument("--title", help="by default the file's name")
    parser.add_argument("--slowest", metavar="NAME", help="the task, region or request whose slowest one to explain")
    parser.add_argument("--no-source", action="store_true", help="name lines of source code, but do not quote them")


def run(arguments: argparse.Namespace) -> None:
    refuse_overwriting(arguments.file, arguments.output)
    trace, path = load_trace(arguments), Path(arguments.file)
    title = arguments.title or ("Standard input" if arguments.file == "-" else path.name)
    finder = None if arguments.no_source else SourceFolders().finder(path)
    page = report(trace, title, notes_in(trace, work_of(trace).get(NOTES_KEY)), finder, arguments.slowest)
    with atomic_write(arguments.output) as file:
        file.write(page)
