"""Goes back to the log that a trace keeps, for what the model does not hold."""

from collections.abc import Sequence

from glviewer.core.base.errors import TraceError
from glviewer.core.formats.ghc import spec
from glviewer.core.formats.ghc.fields import Value
from glviewer.core.formats.ghc.index import Events, LogIndex
from glviewer.core.model.trace import Trace


def index_of(trace: Trace) -> LogIndex:
    return trace.derived(_framed)


def _framed(trace: Trace) -> LogIndex:
    """A saved trace's copy of the log is as untrusted as a file, so it is framed again."""
    if trace.eventlog is None:
        raise TraceError("This trace was saved without its eventlog, so it has no events or blocks to list.")
    log = trace.eventlog.view()
    log.flags.writeable = False
    return LogIndex(log)


def shared_events(index: LogIndex, kinds: Sequence[int]) -> Events:
    """Of those that belong to no capability."""
    return index.of_kinds(kinds, index.runs[index.runs["capability"] == spec.NO_CAPABILITY])


def definition(trace: Trace, kind: int) -> dict[str, Value]:
    """The fields of the first such event, or none."""
    offsets = [] if trace.eventlog is None else shared_events(index_of(trace), [kind]).offset[:1].tolist()
    return index_of(trace).fields_at(offsets[0]) if offsets else {}
