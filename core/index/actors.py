"""What an actor's name tells: whether it is the runtime's own, and what to call it and its like."""

import re
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.index.marks import has, row_marks
from glviewer.core.model.meanings import Mark
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role

_SERIAL_NUMBER = re.compile(r"(?<=\w[-_ #:])\d+$")


def of_the_runtime(trace: Trace, rows: Array) -> Array:
    """Which of these actors are the runtime's own."""
    return has(row_marks(trace, rows), Mark.RUNTIME)


class Pools(NamedTuple):
    """Actors grouped by name. Functions stay apart, and labels that differ only in a final number go together."""

    of_row: Array  # a string: the name of the first of its group
    titles: dict[int, str]  # `worker-*`, for the groups that have several names


def pools_of(trace: Trace) -> Pools:
    return trace.derived(_pools)


def _pools(trace: Trace) -> Pools:
    actors = trace.rows_of(Role.ACTOR)
    first = dict[str, int]()
    labels = np.setdiff1d(
        np.flatnonzero(np.bincount(trace.rows.name[actors.start : actors.stop])), trace.frames.function
    )
    pool = np.arange(labels.max(initial=0) + 1, dtype=np.int32)
    titles = {}
    for label in labels.tolist():
        title = _SERIAL_NUMBER.sub("*", trace.strings[label])
        if (leader := first.setdefault(title, label)) != label:
            pool[label], titles[leader] = leader, title
    names = trace.rows.name
    return Pools(np.where(names < len(pool), pool.take(names, mode="clip"), names) if titles else names, titles)


def group_title(trace: Trace, string: int) -> str:
    return pools_of(trace).titles.get(string) or trace.strings[string]


def actor_noun(trace: Trace) -> str:
    kind = trace.kind_with(Role.ACTOR)
    return kind.noun if kind else "thread"


def processor_noun(trace: Trace) -> str:
    kind = trace.kind_with(Role.PROCESSOR)
    return kind.noun if kind else "processor"
