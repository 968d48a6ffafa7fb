"""Lays a table's lines out as a tree. Parents are positions in the same table, and are never cyclic."""

from typing import NamedTuple

import numpy as np

from glviewer.core.base.arrays import Array, Bools, Int32, UInt8
from glviewer.core.base.jit import kernel


class Outline(NamedTuple):
    lines: Array  # The positions that show, each parent before its children.
    depth: Array  # This and the next are for each position.
    descendants: Array  # Also those that are folded away.


def outline(parent: Array, wanted: Array, unfolded: Array) -> Outline:
    """The positions in `wanted` and their ancestors. Siblings keep the order of `wanted`.

    An ancestor that is not wanted itself stands where its first wanted descendant would.
    """
    count = len(parent)
    lines, depth, descendants = (np.zeros(count, np.int32) for _ in range(3))
    first_child, last_child, sibling = (np.full(count + 1, -1, np.int32) for _ in range(3))
    parent = np.where(parent < 0, count, parent).astype(np.int32)  # The roots share one more parent.
    state = np.zeros(count + 1, np.uint8)
    state[wanted], state[count] = _WANTED, _PLACED
    _link(parent, wanted.astype(np.int32), state, first_child, last_child, sibling)
    shown = _walk(parent, first_child, sibling, np.array(unfolded, bool), lines, depth, descendants)
    return Outline(lines[:shown], depth, descendants)


_WANTED = 1
_PLACED = 2


@kernel
def _link(parent: Int32, wanted: Int32, state: UInt8, first_child: Int32, last_child: Int32, sibling: Int32) -> None:
    for index in range(len(wanted)):
        node = wanted[index]
        while True:
            state[node], above = _PLACED, parent[node]
            if last_child[above] < 0:
                first_child[above] = node
            else:
                sibling[last_child[above]] = node
            last_child[above] = node
            if state[above]:
                break
            node = above


@kernel
def _walk(
    parent: Int32, first_child: Int32, sibling: Int32, unfolded: Bools, lines: Int32, depth: Int32, descendants: Int32
) -> int:
    root, shown, level, folded = len(parent), 0, 0, -1
    node = first_child[root]
    while node >= 0:
        depth[node] = level
        if folded < 0:
            lines[shown] = node
            shown += 1
            folded = -1 if unfolded[node] else node
        if first_child[node] >= 0:
            node, level = first_child[node], level + 1
            continue
        while True:  # Leave the node, and each ancestor whose last child this is.
            folded = -1 if node == folded else folded
            if parent[node] != root:
                descendants[parent[node]] += descendants[node] + 1
            if sibling[node] >= 0 or parent[node] == root:
                break
            node, level = parent[node], level - 1
        node = sibling[node]
    return shown
