import random
from collections import Counter

import numpy as np
import pytest

from glviewer.core.analysis.options import KINDS
from glviewer.core.analysis.profiles import flame
from glviewer.core.analysis.profiles.flame import flame_tree
from glviewer.core.analysis.profiles.stack_times import profile
from glviewer.core.model.scope import Scope
from tests.staging import named_stacks
from tests.support import TRACES, cached_load


def random_stacks(seed, letters):
    chance = random.Random(seed)
    return [(chance.choices(letters, k=chance.randrange(6)), chance.randrange(50)) for _ in range(60)]


def by_prefix(stacks, inverted):
    weights = Counter()
    for names, weight in stacks:
        for length in range(len(names) + 1):
            weights[tuple((names[::-1] if inverted else names)[:length])] += weight
    return +weights


def paths(tree):
    return [tuple(map(tree.name_of, tree.path(node))) for node in range(len(tree))]


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_weights_and_layout_against_counting_prefixes(seed, inverted):
    after, before = random_stacks(seed, "abc"), random_stacks(seed + 100, "dcb")
    tree = flame_tree(named_stacks(after), named_stacks(before), inverted=inverted)
    found = paths(tree)
    assert len(set(found)) == len(tree)
    assert +Counter(dict(zip(found, tree.weight, strict=True))) == by_prefix(after, inverted)
    assert +Counter(dict(zip(found, tree.baseline, strict=True))) == by_prefix(before, inverted)
    for node in range(len(tree)):
        children = np.flatnonzero(tree.parent[1:] == node) + 1
        widths = tree.width[children]
        assert tree.find(found[node]) == node
        assert tree.weight[node] == tree.own[node] + tree.weight[children].sum()
        assert widths.tolist() == sorted(widths, reverse=True)
        assert tree.left[children].tolist() == (tree.left[node] + np.cumsum(widths) - widths).tolist()


def test_a_recursive_function_counts_once():
    pairs = random_stacks(1, "abc")
    stacks = named_stacks(pairs)
    tree, (own, total) = flame_tree(stacks), flame.by_function(stacks)
    for number, name in enumerate(stacks.names):
        assert own[number] == sum(weight for names, weight in pairs if names[-1:] == [name])
        assert total[number] == sum(weight for names, weight in pairs if name in names)
        assert tree.weight_under(tree.name == number) == total[number]


def test_no_stacks_make_a_bare_root():
    tree = flame_tree(named_stacks([]))
    assert (len(tree), tree.weight[0], tree.baseline) == (1, 0, None)


@pytest.mark.parametrize("kind", KINDS)
def test_a_profiles_stacks_keep_their_frames_and_weight(demo, kind):
    found = profile(demo, Scope.whole(demo), kind)
    stacks = flame.named_stacks(demo, found)
    assert flame_tree(stacks).weight[0] == found.total > 0
    for number, stack in enumerate(found.stack):
        names = [stacks.names[frame] for frame in stacks.frames[stacks.offsets[number] : stacks.offsets[number + 1]]]
        expected = [frame.function for frame in demo.stack(stack)[::-1]] or [demo.strings[found.row_name[number]]]
        assert [name for name in names if name[0] != "["] == list(filter(None, expected))
        assert (names[0] == flame.LOST_FRAMES) == demo.stacks.incomplete[stack]


def test_a_trace_without_stacks_goes_by_thread_and_state():
    trace = cached_load(TRACES / "workers.eventlog")
    found = paths(flame_tree(flame.named_stacks(trace, profile(trace, Scope.whole(trace), "wall"))))
    assert {("worker 1", "[MVar]"), ("worker 1", "[running]")} <= set(found)
