"""Finds where running time went. A trace shows that in CPU samples, and less well where actors were interrupted."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from glviewer.core.analysis.account.entries import describe_runs
from glviewer.core.base.arrays import Array, Bools, in_range, offsets_of
from glviewer.core.base.indexing import runs
from glviewer.core.graph.edges import NO_SPAN, spans_before
from glviewer.core.index.user_code import functions_of, helpers, own_frames
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category, InstantKind, Role

_DOMINANT = 2 / 3  # of the stacks. One function with this much is where to look, whatever it calls.
_ONE_CALLER = 0.8  # of a helper's stacks. Then that caller says more than the helper.


class Hot(NamedTuple):
    frame: int
    share: float  # of the stacks, with what it calls
    near_share: float  # with only the libraries and the functions that it calls directly
    stack: int  # the commonest that has it


class _Samples(NamedTuple):
    """Sorted by `key`, with each stack once for each."""

    key: Array
    stack: Array
    counts: Array


def sampled_stacks(trace: Trace, entries: Array) -> tuple[Array, Array, Array]:
    """The samples of runs like those of each entry: the entry's place, the stack, and how many there were."""
    samples = trace.derived(_samples)
    keys = _keys(entries)
    keys += ~np.isin(keys, samples.key)  # Taking a sample makes a short run longer.
    first = samples.key.searchsorted(keys)
    sizes = (samples.key.searchsorted(keys, "right") - first) * (entries["run_length"] > 0)
    at = runs(first, sizes)
    return np.repeat(np.arange(len(entries)), sizes), samples.stack[at], samples.counts[at]


def sampled_share(trace: Trace, described: dict[str, Array], stacks: Bools) -> Array:
    """For each of some runs, the share of these stacks in the samples of runs like it; NaN if there are none."""
    samples = trace.derived(_samples)
    keys = _keys(described)
    keys += ~np.isin(keys, samples.key)
    first = samples.key.searchsorted(keys)
    stop = samples.key.searchsorted(keys, "right")
    inside, total = (offsets_of(samples.counts * each, np.int64) for each in (stacks[samples.stack], 1))
    with np.errstate(invalid="ignore"):
        return (inside[stop] - inside[first]) / (total[stop] - total[first])


def were_interrupted(trace: Trace, entries: Array) -> Array:
    """Whether each entry's runs ended where they happened to be, so that their last stack is a sample too."""
    run = np.where(entries["behind"] == NO_SPAN, entries["span"], entries["behind"])
    next_category = trace.category_of_state[trace.spans.state[run + 1]]
    is_chance = (next_category == Category.RUNNABLE) | (next_category == Category.GC)
    return is_chance & (entries["run_length"] > 0) & (entries["run_stack"] != 0)


def hottest(trace: Trace, stacks: Array, weights: Array) -> Hot | None:
    """The innermost of the user's functions that most of these stacks hold, or else the one that most end in."""
    distinct, which = np.unique(stacks, return_inverse=True)
    weighed = sorted(zip(np.bincount(which, weights).tolist(), distinct.tolist(), strict=True), reverse=True)
    paths = [(weight, stack, frames) for weight, stack in weighed if len(frames := own_frames(trace, stack))]
    holding, near, innermost, depth = (Counter[int]() for _ in range(4))
    for weight, _, frames in paths:
        for place, function in enumerate(dict.fromkeys(functions_of(trace, frames).tolist())):
            holding[function] += weight
            near[function] += weight * (place <= 1)
            innermost[function] += weight * (place == 0)
            depth[function] += weight * place
    if not (total := innermost.total()):
        return None
    dominant = [function for function in holding if holding[function] >= _DOMINANT * total]
    function = min(dominant, key=lambda each: depth[each] / holding[each], default=innermost.most_common(1)[0][0])
    frame, stack = _heaviest_line(trace, paths, function)
    return Hot(frame, holding[function] / total, near[function] / total, stack)


def _heaviest_line(trace: Trace, paths: list[tuple[float, int, Array]], function: int) -> tuple[int, int]:
    """A frame of the function and a stack with it; or for a helper, of the caller that nearly all come from."""
    lines = Counter[int]()
    callers = Counter[int]()
    stack_of_line = dict[int, int]()
    for weight, stack, frames in paths:
        functions = functions_of(trace, frames)
        if len(places := np.flatnonzero(functions == function)):
            lines[int(frames[places[0]])] += round(weight)
            callers[int(np.append(functions, 0)[places[-1] + 1])] += round(weight)
            stack_of_line.setdefault(int(frames[places[0]]), stack)
    frame, _ = lines.most_common(1)[0]
    caller, weight = callers.most_common(1)[0]
    if caller and helpers(trace)[frame] and weight >= _ONE_CALLER * lines.total():
        outer = [(weight, stack, frames[functions_of(trace, frames) != function]) for weight, stack, frames in paths]
        return _heaviest_line(trace, outer, caller)
    return frame, stack_of_line[frame]


def _samples(trace: Trace) -> _Samples:
    instants = trace.instants
    at = np.flatnonzero(instants.kind == InstantKind.SAMPLE)
    at = at[in_range(instants.row[at], trace.rows_of(Role.ACTOR)) & (instants.stack[at] != 0)]
    spans = spans_before(trace, instants.row[at], instants.time[at] + 1)
    described = describe_runs(trace, spans, instants.row[at])
    pairs = np.column_stack([_keys(described), instants.stack[at]])[described["run_length"] > 0]
    pairs, counts = np.unique(pairs, axis=0, return_counts=True)
    return _Samples(pairs[:, 0].copy(), pairs[:, 1].astype(np.int32), counts)


def _keys(described: Array | dict[str, Array]) -> Array:
    return (described["run_name"].astype(np.int64) << 28 ^ described["run_stack"]) << 5 | described["run_length"]
