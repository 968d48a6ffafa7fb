"""Where running time went. A trace shows that in CPU samples, and less well in where goroutines were preempted."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, in_range
from glviewer.core.index.user_code import UserCode
from glviewer.core.model.bisection import spans_at
from glviewer.core.model.symbols import Frame
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Activity, Category, InstantKind, Role

_DOMINANT, _ITS_OWN = 0.6, 0.2


@dataclass(frozen=True, eq=False)
class Samples:
    """Those that fell on an actor running its own code."""

    row: Array
    time: Array
    span: Array
    stack: Array


class Hot(NamedTuple):
    site: Frame
    share: float  # of the stacks, with what it calls
    own_share: float  # with only libraries and, if it does much itself, the functions that it calls directly
    stack: int  # the commonest that has it


def running_samples(trace: Trace) -> Samples:
    """Call it through `Trace.derived`."""
    instants = trace.instants
    at = np.flatnonzero(instants.kind == InstantKind.SAMPLE)
    at = at[in_range(instants.row[at], trace.rows_of(Role.ACTOR)) & (instants.stack[at] != 0)]
    spans = spans_at(trace, instants.row[at], instants.time[at])
    state = trace.spans.state[spans]
    runs = (trace.activity_of_state[state] == Activity.RUNNING) & (trace.category_of_state[state] == Category.RUNNING)
    return Samples(instants.row[at[runs]], instants.time[at[runs]], spans[runs], instants.stack[at[runs]])


def hottest(trace: Trace, counts: Counter[int]) -> Hot | None:
    """The innermost of the user's functions that most of these stacks hold, or else the one that most end in."""
    code = trace.derived(UserCode)
    total = sum(count for stack, count in counts.items() if code.frames(stack))  # Others are of the system stack.
    holding, near, innermost, depth = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    for stack, count in counts.items():
        names = list(dict.fromkeys(frame.function for frame in code.frames(stack)))
        for place, name in enumerate(names):
            holding[name] += count
            near[name] += count * (place <= 1)
            innermost[name] += count * (place == 0)
            depth[name] += count * place
    if not holding:
        return None
    dominant = [name for name in holding if holding[name] >= _DOMINANT * total]
    name = min(dominant, key=lambda name: depth[name] / holding[name], default=innermost.most_common(1)[0][0])
    site = code.blamed(counts.items(), name)
    stack = next(each for each, _ in counts.most_common() if site in code.frames(each))
    own = near[name] if innermost[name] >= _ITS_OWN * total else innermost[name]
    return Hot(site, holding[name] / total, own / total, stack) if site else None


def sampled_site(trace: Trace, span: int) -> Frame | None:
    """Where a run most likely was: by its own samples, or those of its actor's like in runs that ended as it did."""
    samples = trace.derived(running_samples)
    if not len(samples.span):
        return None
    name, ending = int(trace.rows.name[trace.owner_of(span)]), int(trace.spans.stack[span + 1])
    known = trace.derived(_sites_by_ending)
    if (name, ending) not in known:
        alike = (trace.rows.name[samples.row] == name) & (trace.spans.stack[samples.span + 1] == ending)
        hot = hottest(trace, Counter(samples.stack[alike].tolist()))
        known[name, ending] = hot.site if hot and hot.share >= _DOMINANT else None
    return known[name, ending]


def _sites_by_ending(_: Trace) -> dict[tuple[int, int], Frame | None]:
    return {}
