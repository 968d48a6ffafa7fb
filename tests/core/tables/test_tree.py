import numpy as np
import pytest

from glviewer.core.tables.tree import outline


def plain_outline(parent, wanted, unfolded):
    children, placed = {}, set()
    for node in wanted:
        while True:
            placed.add(node)
            children.setdefault(parent[node], []).append(node)
            node = parent[node]
            if node < 0 or node in placed or node in wanted:
                break

    def below(node, depth, everything):
        for child in children.get(node, []):
            yield child, depth
            if everything or unfolded[child]:
                yield from below(child, depth + 1, everything)

    return [(node, depth, len(list(below(node, 0, True)))) for node, depth in below(-1, 0, False)]


@pytest.mark.parametrize("seed", range(40))
def test_outline_agrees_with_recursion(seed):
    random = np.random.default_rng(seed)
    count = int(random.integers(0, 40))
    names = random.permutation(count)
    parent = np.full(count, -1)
    for at in range(1, count):
        parent[names[at]] = names[random.integers(at)] if random.random() < 0.8 else -1
    wanted, unfolded = random.permutation(count)[: random.integers(count + 1)], random.random(count) < 0.7
    tree = outline(parent, wanted, unfolded)
    found = [(node, tree.depth[node], tree.descendants[node]) for node in tree.lines]
    assert found == plain_outline(parent.tolist(), wanted.tolist(), unfolded)


def test_a_chain_needs_no_recursion():
    count = 200_000
    tree = outline(np.arange(count) - 1, np.array([count - 1]), np.ones(count, bool))
    assert len(tree.lines) == count and tree.depth[-1] == tree.descendants[0] == count - 1
