"""What tests share besides fixtures."""

import contextlib
import dataclasses
import functools
import io
from pathlib import Path
from typing import NamedTuple

from glviewer.core import load
from glviewer.core.formats.catz.manifest import columns_of, describe
from glviewer.core.model.repacking import PlainSpans, repacked
from glviewer.viewer.cli import main

ROOT = Path(__file__).parent.parent
TRACES = ROOT / "tests" / "traces"
DEMO = ROOT / "assets" / "demo.trace"

cached_load = functools.cache(load)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def glviewer(*arguments) -> Outcome:
    """Run the command line in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, out.getvalue(), err.getvalue())


def contents(trace):
    """All of a trace, in a form that `==` compares."""
    columns = columns_of(trace) | plain_spans(trace.spans)._asdict()
    return describe(trace, {}), {name: column.tobytes() for name, column in columns.items()}


def plain_spans(spans):
    columns = spans.start, spans.state, spans.flags, spans.stack, spans.link
    return PlainSpans(*(column[:] for column in columns), spans.in_slot[len(spans) :])


def with_spans(trace, **columns):
    return dataclasses.replace(trace, spans=repacked(plain_spans(trace.spans)._replace(**columns)))
