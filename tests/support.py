"""What tests share besides fixtures."""

import contextlib
import functools
import io
from pathlib import Path
from typing import NamedTuple

from glviewer.core import load
from glviewer.core.formats.catz.manifest import columns_of, describe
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
    return describe(trace, {}), {name: column.tobytes() for name, column in columns_of(trace).items()}
