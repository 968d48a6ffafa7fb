"""What an actor's name tells: whether it is the runtime's own, and what to call it and its like."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array
from glviewer.core.base.text import without_package_path
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Role

_RUNTIME_ACTOR = re.compile(
    r"runtime[./](?!main$|pprof\.Do$|trace\.WithRegion$|corostart$)|IOManager on cap |TimerManager$"
)
_SERIAL_NUMBER = re.compile(r"(?<=\w[-_ #:])\d+$")


def is_runtime_name(name: str) -> bool:
    return bool(_RUNTIME_ACTOR.match(name))


def of_the_runtime(trace: Trace, rows: Array) -> Array:
    """Which of these actors are the runtime's own."""
    names = trace.rows.name[rows]
    distinct = np.flatnonzero(np.bincount(names)).tolist()
    return np.isin(names, [name for name in distinct if is_runtime_name(trace.strings[name])])


def pooled(names: Iterable[str]) -> dict[str, str]:
    """What to call each of these labels among the others: the only one of its pool keeps its number."""
    pools = {name: pool_name(name) for name in names}
    sizes = Counter(pools.values())
    return {name: pool if sizes[pool] > 1 else without_package_path(name) for name, pool in pools.items()}


class Pools(NamedTuple):
    """Actors grouped by name. Functions stay apart, and labels that differ only in a final number go together."""

    of_row: Array  # a string: the name of the first of its group
    titles: dict[int, str]  # `worker-*`, for the groups that have several names


def pools_of(trace: Trace) -> Pools:
    return trace.derived(_pools)


def _pools(trace: Trace) -> Pools:
    actors, first = trace.rows_of(Role.ACTOR), dict[str, int]()
    labels = np.setdiff1d(
        np.flatnonzero(np.bincount(trace.rows.name[actors.start : actors.stop])), trace.frames.function
    )
    pool, titles = np.arange(labels.max(initial=0) + 1, dtype=np.int32), {}
    for label in labels.tolist():
        title = _SERIAL_NUMBER.sub("*", trace.strings[label])
        if (leader := first.setdefault(title, label)) != label:
            pool[label], titles[leader] = leader, title
    names = trace.rows.name
    return Pools(np.where(names < len(pool), pool.take(names, mode="clip"), names) if titles else names, titles)


def group_title(trace: Trace, string: int) -> str:
    return pools_of(trace).titles.get(string) or trace.strings[string]


def pool_name(name: str) -> str:
    """`worker-*` for `worker-7`: numbered threads count as one, as the goroutines of one function do."""
    return _SERIAL_NUMBER.sub("*", without_package_path(name))


def actor_noun(trace: Trace) -> str:
    kind = trace.kind_with(Role.ACTOR)
    return kind.noun if kind else "thread"


def processor_noun(trace: Trace) -> str:
    kind = trace.kind_with(Role.PROCESSOR)
    return kind.noun if kind else "processor"
