"""Flame trees: weighted stacks of function names, merged from their roots."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from glviewer.core.analysis.profiles.stack_times import Profile, state_name
from glviewer.core.base.arrays import Array, Int64, UInt8, offsets_of
from glviewer.core.base.indexing import runs, summed
from glviewer.core.model.trace import Trace
from glviewer.core.model.vocabulary import Category

ROOT = 0
LOST_FRAMES = "[outer frames lost]"


@dataclass(frozen=True, eq=False)
class NamedStacks:
    """Weighted stacks that need no trace, so that those of two traces can be compared."""

    names: tuple[str, ...]  # distinct
    frames: Array  # into `names`, stack after stack, outermost first
    offsets: Array  # one more than there are stacks
    weight: Int64
    category: UInt8  # Category


@dataclass(frozen=True, eq=False)
class FlameTree:
    """Nodes level by level, from left to right, with the widest child first. Node 0 is the root of all stacks."""

    names: tuple[str, ...]
    name: Array  # into `names`
    parent: Array  # the root is its own
    depth: Array
    left: Array  # in the units of `width`
    weight: Int64  # with that of its descendants
    own: Int64  # the weight of the stacks that end here
    baseline: Int64 | None  # the second weight, such as that of an earlier trace
    width: Array  # both weights together, so that what only one side has still shows
    category: UInt8  # the Category with most of its width

    def __len__(self) -> int:
        return len(self.name)

    def name_of(self, node: int) -> str:
        return self.names[self.name[node]]

    def path(self, node: int) -> list[int]:
        """From the outermost frame down to `node`, without the root."""
        nodes = []
        while node != ROOT:
            nodes.append(node)
            node = int(self.parent[node])
        return nodes[::-1]

    def find(self, names: Sequence[str]) -> int:
        """The deepest node along a path of names."""
        node = ROOT
        for name in names:
            children = (np.flatnonzero(self.parent[1:] == node) + 1).tolist()
            child = next((child for child in children if self.name_of(child) == name), None)
            if child is None:
                break
            node = child
        return node

    def weight_under(self, marked: Array) -> int:
        """The weight of the stacks that pass through any of the marked nodes."""
        covered = marked.copy()
        levels = np.searchsorted(self.depth, np.arange(1, self.depth[-1] + 2))
        for first, stop in pairwise(levels):
            covered[first:stop] |= covered[self.parent[first:stop]]
        return int(self.own[covered].sum())


def named_stacks(trace: Trace, profile: Profile) -> NamedStacks:
    """A profile's stacks. Where there is none, a row's name and a state in brackets stand in for it."""
    numbers = {LOST_FRAMES: 0}

    def numbered(values: Array, name_of: Callable[[int], str]) -> Array:
        distinct, which = np.unique(values, return_inverse=True)
        found = [numbers.setdefault(name_of(each), len(numbers)) for each in distinct.tolist()]
        return np.array(found, np.int64)[which]

    stacks = profile.stacks(trace)
    stack = profile.stack
    category = profile.categories(trace)
    ends = stacks.offsets[stack + 1]
    depth = ends - stacks.offsets[stack]
    position = runs(0, depth)
    function = trace.frames.function[stacks.frames[np.repeat(ends - 1, depth) - position]]
    named = profile.row_name > 0
    headed = stacks.incomplete[stack] | named
    with_state = (depth == 0) | ((category == Category.RUNNABLE) & (profile.kind == "wall"))
    with_state |= (category != Category.RUNNING) & (profile.kind == "critical")
    offsets = offsets_of(depth + headed + with_state, np.int64)
    frames = np.full(offsets[-1], numbers[LOST_FRAMES], np.int64)
    frames[offsets[:-1][named]] = numbered(profile.row_name[named], trace.strings.__getitem__)
    frames[np.repeat(offsets[:-1] + headed, depth) + position] = numbered(function, lambda at: trace.strings[at] or "?")
    frames[offsets[1:][with_state] - 1] = numbered(profile.state[with_state], lambda at: f"[{state_name(trace, at)}]")
    return NamedStacks(tuple(numbers), frames, offsets, profile.time, category)


def _joined(stacks: NamedStacks, more: NamedStacks) -> NamedStacks:
    numbers = {name: number for number, name in enumerate(stacks.names)}
    renumbered = np.array([numbers.setdefault(name, len(numbers)) for name in more.names], np.int64)
    return NamedStacks(
        tuple(numbers),
        np.append(stacks.frames, renumbered[more.frames]),
        np.append(stacks.offsets, more.offsets[1:] + stacks.offsets[-1]),
        np.append(stacks.weight, more.weight),
        np.append(stacks.category, more.category),
    )


def flame_tree(
    stacks: NamedStacks, baseline: NamedStacks | None = None, *, inverted: bool = False, root: str = "all"
) -> FlameTree:
    """Merge the stacks from their outermost frames, or if `inverted` from their innermost."""
    both = stacks if baseline is None else _joined(stacks, baseline)
    weight = np.where(np.arange(len(both.weight)) < len(stacks.weight), both.weight, 0)
    length = np.diff(both.offsets)
    names = len(both.names) + 1
    levels: list[tuple[Array, ...]] = []
    alive = np.flatnonzero(both.weight > 0)
    # `node` is each live stack's place in the level above, whose nodes are numbered from `above` and lie at `left`.
    key = np.array([names - 1])
    node = np.zeros(len(alive), np.int64)
    left = np.zeros(1, np.int64)
    above = 0
    numbered = 0
    while True:
        depth = len(levels)
        width = summed(node, both.weight[alive], len(key))
        order = np.lexsort((-width, key // names))
        node = np.argsort(order)[node]
        width = width[order]
        parent, name = np.divmod(key[order], names)
        packed = offsets_of(width, np.int64)[:-1]
        left = left[parent] + packed - packed[np.searchsorted(parent, parent)]
        ends = length[alive] == depth
        mix = summed(node * len(Category) + both.category[alive], both.weight[alive], len(key) * len(Category))
        weights = summed(node, weight[alive], len(key)), summed(node[ends], weight[alive[ends]], len(key))
        category = mix.reshape(len(key), -1).argmax(axis=1).astype(np.uint8)
        levels.append((name, parent + above, np.full(len(key), depth), left, *weights, width, category))
        above = numbered
        numbered = numbered + len(key)
        alive, node = alive[~ends], node[~ends]
        if not len(alive):
            break
        frame = both.offsets[alive + 1] - 1 - depth if inverted else both.offsets[alive] + depth
        key, node = np.unique(node * names + both.frames[frame], return_inverse=True)
    name, parent, depths, left, weight, own, width, category = map(np.concatenate, zip(*levels, strict=True))
    second = None if baseline is None else width - weight
    return FlameTree((*both.names, root), name, parent, depths, left, weight, own, second, width, category)


def by_function(stacks: NamedStacks) -> tuple[Array, Array]:
    """For each name, the weight of the stacks that end in it, and of those that hold it however often."""
    length = np.diff(stacks.offsets)
    names = len(stacks.names)
    own = summed(stacks.frames[stacks.offsets[1:][length > 0] - 1], stacks.weight[length > 0], names)
    pairs = np.unique(np.repeat(np.arange(len(length)), length) * names + stacks.frames)
    return own, summed(pairs % max(names, 1), stacks.weight[pairs // max(names, 1)], names)
