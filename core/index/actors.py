"""What an actor's name tells: whether it is the runtime's own, and what to call it and its like."""

import re

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role

_RUNTIME_ACTOR = re.compile(
    r"runtime[./](?!main$|pprof\.Do$|trace\.WithRegion$|corostart$)|IOManager on cap |TimerManager$"
)
_SERIAL_NUMBER = re.compile(r"(?<=\w[-_ #:])\d+$")


def of_the_runtime(trace: Trace, rows: Array) -> Array:
    """Which of these actors are the runtime's own."""
    names = trace.rows.name[rows]
    distinct = np.flatnonzero(np.bincount(names)).tolist()
    return np.isin(names, [name for name in distinct if _RUNTIME_ACTOR.match(trace.strings[name])])


def pool_name(name: str) -> str:
    """`worker-*` for `worker-7`: numbered threads count as one, as the goroutines of one function do."""
    return _SERIAL_NUMBER.sub("*", without_package_path(name))


def actor_noun(trace: Trace) -> str:
    kind = trace.kind_with(Role.ACTOR)
    return kind.noun if kind else "thread"


def processor_noun(trace: Trace) -> str:
    kind = trace.kind_with(Role.PROCESSOR)
    return kind.noun if kind else "processor"
